// Where a run's point-to-point messages go, and how large they are. An unknown amount is NaN.
#pragma once

#include "analysis/studies/profile/path_times.h"
#include "store/datasets/traffic.h"

typedef struct {
    TrafficTotal within, leaving, entering;
} TrafficSplit;

typedef struct {
    double all, small, bytes;
} MessageCounts;

// What the matrix leaves out. Shares are NaN, and names NULL, where they are unknown.
typedef struct {
    double time_share, byte_share; // of the collective operations, in all communication
    const char *longest;           // the one that takes most time
    const char *largest;           // the one that carries most bytes,
    double largest_share;          // of all bytes
    bool is_all_to_all;            // most of all bytes go from every member to every other
} CollectiveShares;

// Operations and times are known only for the whole run.
CollectiveShares messages_collectives(const Analysis *analysis, const Run *run, const Traffic *traffic);
// All that passes between hosts is `leaving`. It is unknown unless every rank has a host.
TrafficSplit messages_by_host(const Analysis *analysis, const Run *run, const Traffic *traffic);
TrafficSplit messages_by_selection(const Traffic *traffic, const bool *is_selected);
// The messages in each of TRAFFIC_BINS bins. Where they were not counted one by one, each pair's are in the bin of
// their mean size. NULL if that is unknown too.
const double *messages_sizes(const Traffic *traffic, Arena *arena);
// From the run's traffic, else from the mean sizes of the call paths in `times`, which may be NULL. `small_bytes` is a
// power of two. All is 0 if the sizes are unknown.
MessageCounts messages_count(const Analysis *analysis, const Run *run, const PathTimes *times, uint64_t small_bytes);
RegionFilter messages_is_point_to_point;
