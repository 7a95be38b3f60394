// What sink.c, sink_checks.c and profile_builder.c share.
#pragma once

#include "base/hash.h"
#include "base/map.h"
#include "base/names.h"
#include "store/db/blob.h"
#include "store/db/sql.h"
#include "store/sink.h"

typedef struct {
    size_t region, file; // the file is NO_INDEX for the region as a whole
    int line;
    const char *paradigm;
} ProfileFrame;

typedef struct {
    uint32_t metric, node, location; // the node is one more, so that 0 is the whole run; UINT32_MAX is all locations
    double value;
} ProfileCell;

// The lists and maps are on the heap, since an arena would keep each size that they grow through.
typedef struct {
    Names metric_names, frame_keys, files;
    ProfileOutline outline;
    LIST(ProfileFrame) frames;
    LIST(ProfileCell) cells;
    Map nodes, threads; // to the index + 1
    size_t region_count, written_locations;
} ProfileBuilder;

// What is known of the run being written.
typedef struct {
    Arena arena;
    Run run;
    Hash content, counter_set;
    Names kinds;
    size_t notes, passes;
    LIST(const char *) events; // with their counts, of the pass that is being added
    LIST(double) counts;
    int ranks, threads;
    ProfileBuilder profile;
    Doubts doubts;
} RunDraft;

struct Sink {
    Sql sql;
    Arena arena;
    const char *path, *published_path, *file;
    LIST(Attribute) overrides;
    BlobPacker *packer;
    int64_t run_id;
    const Doubts *file_doubts; // NULL unless the runs are distrusted
    RunDraft draft;
};

#define REFUSE(sink, ...) (sql_ok(&(sink)->sql) ? error_raise(&(sink)->sql.error, ERROR_FAILED, __VA_ARGS__) : (void)0)

// These check what is given, and add it to the content hash.
const char *sink_take_text(Sink *sink, const char *text);
void sink_take_numbers(Sink *sink, const double *values, size_t count);
#define TAKE_NUMBERS(sink, ...)                                                                                        \
    sink_take_numbers(sink, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

// Refuses the run if it is not.
bool sink_is_within(Sink *sink, size_t count, size_t limit, const char *what);
// For run_has.
void sink_mark_kind(Sink *sink, const char *name);
void sink_free_profile(Sink *sink);

// These give NaN for what is impossible in a distrusted run.
double sink_check_value(Sink *sink, size_t metric, double value);
double sink_check_figure(Sink *sink, const Figure *figure);
// Checks what needs the whole run, and writes the notes.
void sink_check_run(Sink *sink);
