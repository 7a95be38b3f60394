#include "analysis/maths/all_pairs/all_pairs_pack.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

// The products of smaller differences would be subnormal floats, which some processors take a hundred times as long
// over. Leaving them out is far within the least error.
static const double least_difference = 1e-13;

void *all_pairs_alloc(size_t size) {
    char *memory = memory_alloc(size, 1);
    const size_t lead = HUGE_PAGE - (uintptr_t)memory % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise(memory + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static AllPairsMatrix matrix_new(const AllPairsPack *pack, size_t depth, size_t size) {
    void *memory =
        all_pairs_alloc(pack->block_count * ALL_PAIRS_BLOCK * depth * size + 2 * (size_t)ALL_PAIRS_CACHE_LINE);
    return (AllPairsMatrix){memory, all_pairs_align(memory), depth, size, pack->kernel->lanes * sizeof(double) / size};
}

AllPairsPack all_pairs_pack_new(const AllPairs *request, const AllPairsKernel *kernel, bool is_exact) {
    AllPairsPack pack = {request, kernel, (request->count + ALL_PAIRS_BLOCK - 1) / ALL_PAIRS_BLOCK};
    const AllPairsPlan plan = all_pairs_plan(request, is_exact, &pack.arena);
    const size_t rows = pack.block_count * ALL_PAIRS_BLOCK;
    pack.plan = plan;
    pack.doubles = matrix_new(&pack, plan.count - plan.double_from, sizeof(double));
    pack.gap_squares = matrix_new(&pack, plan.count - plan.full_count, sizeof(double));
    pack.present = matrix_new(&pack, plan.count - plan.full_count, sizeof(double));
    pack.floats = matrix_new(&pack, plan.double_from, sizeof(float));
    pack.full_squares = ARENA_NEW(&pack.arena, double, rows);
    pack.scales = ARENA_NEW(&pack.arena, double, rows);
    pack.offsets = ARENA_NEW(&pack.arena, double, rows);
    pack.errors = ARENA_NEW(&pack.arena, double, rows);
    return pack;
}

static double sum_of_squares(const double *values, size_t count) {
    double even = count % 2 ? values[count - 1] * values[count - 1] : 0, odd = 0;
    for (size_t i = 0; i + 1 < count; i += 2) {
        even += values[i] * values[i];
        odd += values[i + 1] * values[i + 1];
    }
    return even + odd;
}

static void pack_rough(const AllPairsPack *pack, size_t row, const double *from) {
    const AllPairsPlan *plan = &pack->plan;
    float *to = all_pairs_at(&pack->floats, row, 0);
    double offset = 0, error = ALL_PAIRS_LEAST_ERROR;
    for (size_t i = 0; i < plan->double_from; i++) {
        const double difference = from[i] - plan->centre[i];
        offset += plan->centre[i] * (difference + plan->centre[i] / 2);
        error += plan->weights[i] * difference * difference;
        to[i * pack->floats.lanes] = fabs(difference) > least_difference ? (float)difference : 0;
    }
    pack->offsets[row] = offset;
    pack->errors[row] = sqrt(error);
}

static void pack_row(const AllPairsPack *pack, size_t row, const double *from) {
    const size_t lanes = pack->kernel->lanes, first = pack->plan.double_from, full = pack->plan.full_count;
    double *values = all_pairs_at(&pack->doubles, row, 0), *present = all_pairs_at(&pack->present, row, 0);
    double *squares = all_pairs_at(&pack->gap_squares, row, 0);
    pack->full_squares[row] = sum_of_squares(from, full);
    pack->scales[row] = full >= ANGLE_LEAST_SHARED ? pack->full_squares[row] : 0;
    if (first > 0)
        pack_rough(pack, row, from);
    for (size_t i = first; i < full; i++)
        values[(i - first) * lanes] = from[i];
    for (size_t i = full; i < pack->plan.count; i++) {
        if (isnan(from[i]))
            continue;
        values[(i - first) * lanes] = from[i];
        squares[(i - full) * lanes] = from[i] * from[i];
        present[(i - full) * lanes] = 1;
    }
}

// The plan reads a row out of order, which the processor cannot foresee.
static void fetch_row(const AllPairs *request, size_t row) {
    for (size_t i = 0; row < request->count && i < request->columns.count; i += ALL_PAIRS_CACHE_LINE / sizeof(double))
        __builtin_prefetch(request->rows[row] + request->columns.items[i]);
}

void all_pairs_pack_band(const AllPairsPack *pack, size_t band) {
    const size_t top = band * ALL_PAIRS_BLOCK;
    double *gathered = memory_alloc(pack->plan.count + 1, sizeof *gathered);
    for (size_t row = top; row < MIN_OF(top + ALL_PAIRS_BLOCK, pack->request->count); row++) {
        all_pairs_gather(&pack->plan, pack->request->rows[row], pack->plan.double_from > 0, gathered);
        fetch_row(pack->request, row + 1);
        pack_row(pack, row, gathered);
    }
    pack->kernel->inverse_roots(pack->scales + top, ALL_PAIRS_BLOCK);
    free(gathered);
}

void all_pairs_pack_free(AllPairsPack *pack) {
    free(pack->doubles.memory);
    free(pack->gap_squares.memory);
    free(pack->present.memory);
    free(pack->floats.memory);
    arena_free(&pack->arena);
}
