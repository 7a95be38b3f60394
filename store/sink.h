// The one way in. Importers and the spool reader stream runs into a sink, which checks them and writes a sealed
// file in the store's inbox/. It never opens store.db, so it is safe in a batch job; store_adopt finishes the move.
//
//   sink_open, { sink_begin_run, anything below, sink_end_run }..., sink_seal or sink_publish, sink_close
//
// A run's profile is built with the calls of profile_builder.h.
// The first failure sticks and later calls do nothing, so only long loops need to ask sink_ok.
// Text may be NULL, meaning "". A program's symbols and paths need not be UTF-8, so their bytes are kept as they are.
#pragma once

#include "base/parse/doubts.h"
#include "store/profile_builder.h"

enum {
    SINK_RUN_LIMIT = 1000000,
    SINK_LOCATION_LIMIT = 4 * 1024 * 1024,
    SINK_NODE_LIMIT = 8 * 1024 * 1024, // regions too
    SINK_METRIC_LIMIT = 65536,         // events of a pass and notes too
    SINK_ROW_LIMIT = 64 * 1024 * 1024,
    SINK_TEXT_LIMIT = 1024 * 1024,
};

Sink *sink_open(const char *store_directory, Error *error);
// KEY=VALUE from the user, which wins over what the source says, for every run. Not part of the content hash.
bool sink_override(Sink *sink, const char *assignment, Error *error);
// The file that the following runs come from. A run that names no app is named after it.
void sink_set_file(Sink *sink, const char *path);
// For another tool's file. Impossible wall times, figures, counts and values of the profile then become unknown, and a
// NaN that sink_add joins to a sum makes it unknown. Each run gets the file's doubts as notes, and its own.
void sink_distrust(Sink *sink, const Doubts *of_file);
// False after a failure, or once the task is cancelled.
bool sink_ok(Sink *sink);
// Hands over the failure, if any.
bool sink_check(Sink *sink, Error *error);
size_t sink_run_count(const Sink *sink);
// The run that ended last.
const Run *sink_last_run(const Sink *sink);
// Finishes the file and returns its path, for store_adopt; NULL on failure.
const char *sink_seal(Sink *sink, Error *error);
// Seals the file and renames it, so that the next command to open the store adopts it.
bool sink_publish(Sink *sink, Error *error);
// Removes the file unless it was published.
void sink_close(Sink *sink);

// Fill in the identity, scale, wall time and status of the result before sink_end_run; its text must live until
// then. Ranks and threads that stay 0 are taken from the locations. Returns the run's UUID in `uuid`.
Run *sink_begin_run(Sink *sink, const char *source);
void sink_end_run(Sink *sink);

// Takes all runs of a file that edit_export wrote, in place of sink_begin_run and what follows it.
void sink_copy_file(Sink *sink, const char *path);

// Sets an attribute, or the field of that name.
void sink_set(Sink *sink, const char *key, const char *value);
void sink_note(Sink *sink, const char *topic, const char *format, ...) PRINTF_LIKE(3);
// Those of the present run.
Doubts *sink_doubts(Sink *sink);
// doubts_amount with those, for a value that is added up or computed with before the sink sees it.
double sink_amount(Sink *sink, const char *name, double value);
// A NaN is left out.
void sink_figure(Sink *sink, const Figure *figure);
void sink_counter_pass(Sink *sink, const CounterPass *pass);
// The same, an event at a time. Their names must live until the pass ends; one without events is left out.
void sink_count(Sink *sink, const char *event, double count);
void sink_end_pass(Sink *sink, Origin origin, const char *per);
void sink_dataset(Sink *sink, const char *name, const Dataset *dataset);
