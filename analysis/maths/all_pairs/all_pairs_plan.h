// How precisely all_pairs.c multiplies each column. Event rates span many decades, so few columns decide an angle.
#pragma once

#include "analysis/maths/all_pairs/all_pairs.h"
#include "base/arena.h"

enum { ALL_PAIRS_SINGLE_SLICE = 96 }; // columns that are summed in single precision before they join the total

// The most that an angle may be off, in radians; a pair whose bound is higher is done again by itself.
#define ALL_PAIRS_TOLERANCE 1.6e-6
// Makes any angle below 0.06 degrees doubtful, where the error is no longer linear in that of the cosine.
#define ALL_PAIRS_LEAST_ERROR (ALL_PAIRS_TOLERANCE * 1e-3)

// The columns before `double_from` are rough: rows are scaled to length 1, and only their differences from `centre`
// are multiplied, which keeps the error small among similar runs.
typedef struct {
    size_t *columns;    // first those in single precision, the largest last,
    size_t double_from; // then the others that all rows have,
    size_t full_count;  // then those that only some rows have
    size_t count;
    double *centre;
    double *weights; // what the square of a difference adds to the bound
} AllPairsPlan;

// No column is rough if it `is_exact`, or where nothing would be won.
AllPairsPlan all_pairs_plan(const AllPairs *request, bool is_exact, Arena *arena);
// The row in the plan's order, with length 1 if it `scales`.
void all_pairs_gather(const AllPairsPlan *plan, const double *row, bool scales, double *values);
