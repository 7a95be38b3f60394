// The angles between all runs: an order for them, and what stands out.
#pragma once

#include "analysis/studies/similarity/proxies.h"

typedef struct {
    const char *order;
    size_t proxy_count; // of those whose parent is in the set
    // The rest is of the first `run_count` prints, since it needs all their pairs.
    size_t run_count;
    Comparison closest; // of two applications if there are such; the first two if no pair has an angle
    size_t outlier;     // the print whose nearest neighbour is farthest; NO_INDEX if even that one is similar
    double outlier_degrees;
    size_t least_shared, most_shared, pairs_without_angle;
} AngleMap;

// Puts the set's prints in the order of the "scope", by "name", "pairs" or "clustering". "auto" is pairs, if any.
bool angle_map_of(const Analysis *analysis, FingerprintSet *set, const char *order, AngleMap *map);
