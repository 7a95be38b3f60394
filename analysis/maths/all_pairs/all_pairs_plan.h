// How precisely all_pairs.c multiplies each column. Event rates span many decades, so few columns decide an angle.
#pragma once

#include "analysis/maths/all_pairs/all_pairs.h"
#include "base/arena.h"

enum {
    ALL_PAIRS_SINGLE_SLICE = 96,      // columns that are summed in single precision before they join the total
    ALL_PAIRS_INTEGER_LENGTH = 32767, // of a row's integers, so that no sum of their products overflows 32 bits
};

typedef enum { ALL_PAIRS_DOUBLES, ALL_PAIRS_SINGLES, ALL_PAIRS_INTEGERS } AllPairsPrecision;

// The most that an angle may be off, in radians; a pair whose bound is higher is done again by itself.
#define ALL_PAIRS_TOLERANCE 1.6e-6

// The columns before `double_from` are rough: rows are scaled to length 1, and only their differences from `centre`
// are multiplied, which keeps the error small among similar runs.
typedef struct {
    size_t *columns;    // first those that are rounded to 16-bit integers,
    size_t single_from; // then those in single precision, the largest last,
    size_t double_from; // then the others that all rows have,
    size_t full_count;  // then those that only some rows have
    size_t count;
    double *centre;
    double *weights; // what the square of a difference adds to the bound
} AllPairsPlan;

// What the rough columns of a row add to each of its dot products, beside the products of the differences.
typedef struct {
    double offset;
    double error; // times the other row's, it bounds the error of the product
} AllPairsRough;

// No column is coarser than `least`. Where nothing would be won, none is rough.
AllPairsPlan all_pairs_plan(const AllPairs *request, AllPairsPrecision least, Arena *arena);
// The row in the plan's order, with length 1 if any column is rough.
void all_pairs_gather(const AllPairsPlan *plan, const double *row, double *values);
// Replaces the rough columns of a gathered row by their differences.
AllPairsRough all_pairs_centre(const AllPairsPlan *plan, double *values);
