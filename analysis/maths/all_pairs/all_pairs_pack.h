// The rows as the kernels of all_pairs.c read them.
#pragma once

#include "analysis/maths/all_pairs/all_pairs_kernel.h"

enum {
    ALL_PAIRS_BLOCK = 96, // rows a side; a multiple of every tile's width
    ALL_PAIRS_CACHE_LINE = 64,
};

// Rows in the kernel's groups, with rows of zeros to fill the last block.
typedef struct {
    void *memory; // to free
    char *values;
    size_t depth;
    size_t size;  // of a number
    size_t lanes; // the rows of a group
} AllPairsMatrix;

typedef struct {
    const AllPairs *request;
    const AllPairsKernel *kernel;
    size_t block_count;
    AllPairsPlan plan;
    AllPairsMatrix doubles;              // 0 where missing
    AllPairsMatrix gap_squares, present; // of the columns that only some rows have
    AllPairsMatrix floats;               // of the rough columns
    double *full_squares;                // each row's sum over the columns that all rows have
    double *scales;                      // 1 over its root
    double *offsets; // what a row's rough columns add to its dot products, beside the products of the differences
    double *errors;  // times the other row's, it bounds the error of a product
    Arena arena;
} AllPairsPack;

// Makes the plan and the room. Each band of ALL_PAIRS_BLOCK rows is then packed once, by any thread.
AllPairsPack all_pairs_pack_new(const AllPairs *request, const AllPairsKernel *kernel, bool is_exact);
void all_pairs_pack_band(const AllPairsPack *pack, size_t band);
void all_pairs_pack_free(AllPairsPack *pack);

// Zeroed, for the caller to free. Asks for huge pages, since faults on small ones cost much of the time.
void *all_pairs_alloc(size_t size);

// Needs ALL_PAIRS_CACHE_LINE bytes to spare.
static inline void *all_pairs_align(void *memory) {
    return (char *)memory + ALL_PAIRS_CACHE_LINE - (uintptr_t)memory % ALL_PAIRS_CACHE_LINE;
}

// A row's components lie `lanes` apart.
static inline void *all_pairs_at(const AllPairsMatrix *matrix, size_t row, size_t component) {
    const size_t lane = row & (matrix->lanes - 1);
    return matrix->values + ((row - lane) * matrix->depth + component * matrix->lanes + lane) * matrix->size;
}
