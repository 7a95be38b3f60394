// The marked regions of one thread, as the spool has them.
#pragma once

#include "collectors/record/spool/spool_read.h"

typedef struct {
    const char *name;
    size_t parent; // an earlier path, or NO_INDEX
    double visits;
    double useful_s, elapsed_s; // without the regions inside it; a visit in progress counts up to the process's end
    const double *work;         // declared, likewise; see MARKING_FP64
} MarkedPath;

typedef LIST(MarkedPath) MarkedPaths;

MarkedPaths marked_paths(const Process *process, size_t thread, Arena *arena);
// Whether a path lies inside another of its name, which then counts for both.
bool marked_is_within_itself(const MarkedPaths *paths, size_t index);
// The name under which a region is stored beside the whole run, which has the name REGION_ALL.
const char *marked_stored_name(const char *name);

// One name's values, over all threads and with the regions inside it. A region within itself counts once.
typedef struct {
    const char *name;
    double seconds; // elapsed, on the thread that spent longest in it
    double *values;
} MarkedSum;

typedef LIST(MarkedSum) MarkedSums;

// Fills in `width` values for each of a thread's paths, without those of the regions inside. They start as 0.
typedef void MarkedValues(const Process *process, size_t thread, const MarkedPaths *paths, size_t width,
                          double *values);

// Of the first `thread_limit` threads of each process.
MarkedSums marked_sums(const Spool *spool, size_t thread_limit, size_t width, MarkedValues *fill, Arena *arena);
