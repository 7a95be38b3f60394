// The bytes that a run's traffic puts on each link of its network, beside those that were measured.
#pragma once

#include "analysis/studies/communication/run_network.h"

typedef struct {
    const RunNetwork *net;
    double *estimated, *measured, *selected; // by link; the last two may be NULL
    double hop_bytes;
    LIST(size_t) used; // the hottest first
} LinkLoads;

// Of one link. Unknown is NaN.
typedef struct {
    size_t ends[2]; // vertices: from, and to
    size_t cables;
    double estimated, measured, selected;
    double share, ratio; // the estimate over all hop-bytes, and the measurement over the estimate
} LinkLoad;

// The ranks of one host, and what they send.
typedef struct {
    const char *name;
    size_t ranks, selected;
    double bytes;
} HostLoad;

// Fills in `estimated` and `measured`. A region's traffic has no measurements.
LinkLoads link_loads_route(const Analysis *analysis, const RunNetwork *net);
// Fills in the rest. The selected traffic is that from or to a rank in `is_selected`, which may be NULL.
void link_loads_rank(const Analysis *analysis, LinkLoads *loads, const bool *is_selected);
// False if the number is no link's.
bool link_loads_at(const LinkLoads *loads, size_t link, LinkLoad *load);
HostLoad *link_loads_by_host(const RunNetwork *net, const bool *is_selected, Arena *arena);
