// The angles between all pairs of vectors at once. They are those of angle.h, to 1e-5 degrees; among more than
// ALL_PAIRS_EXACT_ROWS, to 1e-4.
#pragma once

#include "analysis/maths/angle.h"

enum { ALL_PAIRS_EXACT_ROWS = 1024 };

typedef struct {
    const double *const *rows;
    size_t count;
    AngleColumns columns;
    const bool *kinds; // rows of different kinds, such as simulated and measured, have no angle; may be NULL
    size_t kernel;     // for all_pairs_kernel_at; 0 is the fastest
} AllPairs;

// The upper triangle row by row, as SciPy's condensed form has it, for the caller to free. NULL if cancelled.
double *all_pairs_angles(const AllPairs *request);
// The whole square of dot products, likewise. It passes over missing values and takes no notice of kinds.
double *all_pairs_dots(const AllPairs *request);

// Where the pair of two different rows is, in either order.
static inline size_t all_pairs_index(size_t count, size_t a, size_t b) {
    const size_t low = MIN_OF(a, b), high = MAX_OF(a, b);
    return low * count - low * (low + 1) / 2 + high - low - 1;
}
