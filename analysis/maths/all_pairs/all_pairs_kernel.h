// The inner loops of all_pairs.c, once for each width of vector.
#pragma once

#include "analysis/maths/all_pairs/all_pairs_plan.h"

// A tile is one group of rows against this many, which fills the vector registers.
enum { ALL_PAIRS_TILE_GROUPS = 3 };

// Rows are packed in groups of `lanes`: the group's first components, then its second ones, and so on.
// Groups of floats have twice as many rows, and a tile's left side is half of one.
typedef struct {
    const void *left, *right; // one group, and the first of three
    size_t group_size;        // from one of those to the next
    size_t depth;             // the components to take
    const void *ahead;        // as much as one group's share of memory that is needed soon
    void *sums;               // the dot products are added here, a line for each left row
    size_t line_size;
} AllPairsTile;

// One row against some others.
typedef struct {
    const double *dots;
    const float *rough_dots;
    double scale; // times one of `scales`, it turns a dot product into a cosine; NaN where there is to be no angle
    double offset, error;                    // see AllPairsPack
    const double *scales, *offsets, *errors; // of the others
} AllPairsLine;

// Counts are multiples of `lanes`.
typedef struct {
    const char *name;
    size_t lanes;
    void (*multiply_doubles)(const AllPairsTile *tile);
    void (*multiply_floats)(const AllPairsTile *tile);
    // NaN for 0 and for infinity.
    void (*inverse_roots)(double *squares, size_t count);
    // An angle that could be too far off is negative. Returns whether any is.
    bool (*to_degrees)(const AllPairsLine *line, size_t count, double *degrees);
} AllPairsKernel;

// Those that this CPU can run, the fastest first; NULL past the last.
const AllPairsKernel *all_pairs_kernel_at(size_t index);
