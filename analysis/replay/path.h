// Where the time of a chain was spent. Chains share their past, so together they are a tree of counted references.
// Only totals are wanted, which lets a stretch without branches shrink to one node for each place.
#pragma once

#include "base/memory.h"

typedef uint32_t Path; // 0 is the empty one

typedef struct {
    Path parent;
    uint32_t references;
    size_t place;
    double seconds;
} PathNode;

// Zero it and set `place_count` to start, and free `nodes.items` to end.
typedef struct {
    size_t place_count;
    LIST(PathNode) nodes;
    Path spare;
    size_t tidy_at; // a number of nodes
} Paths;

void path_extend(Paths *paths, Path *path, size_t place, double seconds);
void path_assign(Paths *paths, Path *to, Path from);
// Adds to `seconds`, by place.
void path_sum(const Paths *paths, Path path, double *seconds);
