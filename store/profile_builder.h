// Builds the profile of a sink's present run: its locations, metrics, call tree, and exclusive values.
// Everything may come in any order and any number of times, and the cost follows the values that are present.
// Indices count from 0 in each run. Text is copied.
#pragma once

#include "store/run.h"

typedef struct Sink Sink;

// Adds one, after the others.
size_t sink_location(Sink *sink, const Location *given);
// For a source that names its threads as it goes: finds or adds one. Such a run has only sink_add's values, and its
// locations are stored in the order of rank and thread.
size_t sink_thread(Sink *sink, int rank, int thread);
void sink_set_host(Sink *sink, size_t location, const char *host);

// These find what is there, or add it. A metric is known by its name.
size_t sink_metric(Sink *sink, const Metric *metric);
// A frame is a function, or one source line in it. The first returns the frame that the second refines.
size_t sink_region(Sink *sink, const Region *region);
size_t sink_line(Sink *sink, size_t frame, const char *file, int line);
// `parent` is NO_INDEX for a root.
size_t sink_node(Sink *sink, size_t parent, size_t frame);
// Always adds one, for a source that keeps like call paths apart.
size_t sink_new_node(Sink *sink, size_t parent, size_t frame);

typedef struct {
    size_t parent;
    const char *paradigm; // of its region
} ProfileNode;

// What has been added to the present run, by index. After a failure, locations may be missing.
typedef struct {
    LIST(Metric) metrics;
    LIST(Location) locations;
    LIST(ProfileNode) nodes;
} ProfileOutline;

const ProfileOutline *sink_outline(const Sink *sink);

// A metric at a node, which may be NODE_WHOLE_RUN, is given in one of these three ways; if in none, it is unknown.
//
// Joins a value to the location's by the metric's aggregation. Other locations have 0 of a sum, and else are unknown.
// NO_INDEX stands for all locations together, and yields to their own values. To make an inclusive value exclusive,
// subtract it from the parent; a sum that only rounding leaves below zero is 0.
void sink_add(Sink *sink, size_t metric, size_t node, size_t location, double value);
// One value for each location, NaN for unknown. They are written at once, so memory does not grow with them.
void sink_values(Sink *sink, size_t metric, size_t node, const double *values);
// For a source that has no values per location.
void sink_summary(Sink *sink, size_t metric, size_t node, const Summary *summary);

// Writes what sink_add has gathered, as sink_end_run would. `visit` sees each row first, and may change its values,
// or drop it by setting its count to 0. A row for all locations together has the one location NO_INDEX.
typedef void SinkRowVisitor(void *context, size_t metric, size_t node, SparseRow *row);
void sink_flush(Sink *sink, SinkRowVisitor *visit, void *context);
