// Where each rank ran. The dataset has a row for each rank, in order.
#pragma once

#include "store/datasets/dataset.h"

#define PLACEMENT_DATASET "placement"

typedef enum { PLACEMENT_BINDING_UNKNOWN = -1, PLACEMENT_UNBOUND, PLACEMENT_BOUND } PlacementBinding;

// Where the rank's main thread ran most. An unknown number is -1, and an unknown host "".
typedef struct {
    size_t rank;
    const char *host;
    int socket;
    int core;                 // physical, counted from 0 within its socket
    int cpu;                  // the operating system's number
    PlacementBinding binding; // bound: it was allowed fewer CPUs than its host has
    double share;             // of its CPU time that it spent on that core; NaN if unknown
    size_t host_index;        // into Placement.hosts, or NO_INDEX; filled in by placement_read
} RankPlace;
DATASET(placement, RankPlace, FIELD(RankPlace, rank), FIELD(RankPlace, host), FIELD(RankPlace, socket),
        FIELD(RankPlace, core), FIELD(RankPlace, cpu), FIELD_NAMED(RankPlace, binding, "bound"),
        FIELD(RankPlace, share));

typedef struct {
    const RankPlace *ranks; // by rank
    size_t rank_count;
    const char *const *hosts; // in the order of their first ranks
    size_t host_count;
} Placement;

// For each rank, a place of which nothing is known.
RankPlace *placement_blank(size_t rank_count, Arena *arena);
// A run without the dataset gives the host and CPU of each rank's first thread. With no locations it has no ranks.
Placement placement_read(Store *store, Arena *arena, int64_t run);
// Whether so many ranks all have a host.
bool placement_has_hosts(const Placement *placement, size_t rank_count);
