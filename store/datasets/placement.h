// Where each rank ran. The dataset `placement` has a row for each rank: rank, host, socket, core, cpu, bound, share.
#pragma once

#include "store/read.h"
#include "store/sink.h"

#define PLACEMENT_DATASET "placement"

typedef enum { PLACEMENT_BINDING_UNKNOWN, PLACEMENT_UNBOUND, PLACEMENT_BOUND } PlacementBinding;

// Where the rank's main thread ran most. An unknown number is -1, and an unknown host "".
typedef struct {
    const char *host;
    int socket;
    int core;                 // physical, counted from 0 within its socket
    int cpu;                  // the operating system's number
    PlacementBinding binding; // bound: it was allowed fewer CPUs than its host has
    double share;             // of its CPU time that it spent on that core; NaN if unknown
    size_t host_index;        // into Placement.hosts, or NO_INDEX; filled in by placement_read
} RankPlace;

typedef struct {
    const RankPlace *ranks; // by rank
    size_t rank_count;
    const char *const *hosts; // in the order of their first ranks
    size_t host_count;
} Placement;

// A place of which nothing is known.
RankPlace placement_blank(void);
void placement_write(Sink *sink, const RankPlace *ranks, size_t rank_count);
// A run without the dataset gives the host and CPU of each rank's first thread. With no locations it has no ranks.
Placement placement_read(Store *store, Arena *arena, int64_t run);
