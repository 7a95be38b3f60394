// Average linkage (UPGMA) of runs by their angles.
#pragma once

#include "base/arena.h"

// What a pair without an angle counts as: nothing in common.
enum { LINKAGE_UNKNOWN_DEGREES = 90 };

// A line of SciPy's linkage matrix. Nodes below the count of leaves are leaves, and merge i makes node count + i.
typedef struct {
    size_t left, right; // left < right
    double degrees;
    size_t size; // its leaves
} LinkageMerge;

typedef struct {
    size_t count;         // of leaves
    LinkageMerge *merges; // count - 1 of them, the closest first
    size_t *order;        // the leaves from left to right, as SciPy's leaves_list
    size_t *starts;       // for each node, where its leaves start in that order
} Linkage;

// `degrees` is what all_pairs_angles gave, and is overwritten. False if cancelled.
bool linkage_average(double *degrees, size_t count, Arena *arena, Linkage *linkage);

static inline size_t linkage_size(const Linkage *linkage, size_t node) {
    return node < linkage->count ? 1 : linkage->merges[node - linkage->count].size;
}
