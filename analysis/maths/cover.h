// The minimum set cover: the fewest candidates such that each target lies within a threshold of one of them.
#pragma once

#include "base/arena.h"

typedef struct {
    size_t candidate_count, target_count;
    const double *distances; // a row for each candidate; NaN never covers
    double threshold;
    uint64_t step_limit; // a step is one look at a candidate that covers a target, so the result is repeatable
} CoverProblem;

// Targets that no candidate covers are ignored.
typedef struct {
    bool *is_chosen; // by candidate
    size_t count;
    size_t lower_bound; // equals `count` once that is proved to be the minimum
} Cover;

bool cover_reaches(const CoverProblem *problem, size_t candidate, size_t target);
// Among covers of one size it prefers a smaller sum of the distances from each target to its nearest candidate.
Cover cover_solve(const CoverProblem *problem, Arena *arena);
