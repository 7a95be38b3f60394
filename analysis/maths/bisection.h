// Cuts a set of ranks in two parts of given sizes, with few bytes between them: greedy growth, then the moves of
// Fiduccia and Mattheyses.
#pragma once

#include "analysis/maths/network.h"

typedef struct {
    uint32_t rank;
    double bytes;
} BisectionPeer;

// Rank r exchanges bytes with peers[starts[r]] up to peers[starts[r + 1]], each once.
typedef struct {
    size_t rank_count;
    const size_t *starts;
    const BisectionPeer *peers;
} BisectionGraph;

typedef struct Bisection Bisection;

BisectionGraph bisection_graph(const NetworkFlows *flows, size_t rank_count, Arena *arena);
Bisection *bisection_new(const BisectionGraph *graph, Arena *arena);
// Reorders `ranks` so that the first `first_count` are one part. pulls[r] is what it saves, in bytes cut, to have rank
// r in that part. The best of `tries` starts wins.
void bisection_cut(Bisection *cut, uint32_t *ranks, size_t count, size_t first_count, const double *pulls,
                   size_t tries);
