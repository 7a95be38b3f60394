// The dot products are a matrix product, blocked for the caches as in Goto and van de Geijn, "Anatomy of
// High-Performance Matrix Multiplication". With missing values, three more products give each pair's norms and count.
#include "analysis/maths/all_pairs/all_pairs.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/all_pairs/all_pairs_pack.h"
#include "base/task.h"

enum {
    THREAD_LIMIT = 4, // login nodes are shared
    BLOCK = ALL_PAIRS_BLOCK,
    SLICE_BYTES = 6144, // of a group, so that a tile's operands stay in the first cache
};

typedef struct AllPairsWork {
    AllPairsPack pack;
    bool wants_dots, has_kinds;
    double *result;
    void (*stage)(struct AllPairsWork *work, bool reports); // what all threads do now
    atomic_size_t next_block;
} AllPairsWork;

typedef struct {
    double dots[BLOCK * BLOCK], left_squares[BLOCK * BLOCK], right_squares[BLOCK * BLOCK], shared[BLOCK * BLOCK];
    float rough[BLOCK * BLOCK];
} BlockSums;

static void pack_bands(AllPairsWork *work, bool reports) {
    (void)reports;
    for (size_t band; (band = atomic_fetch_add(&work->next_block, 1)) < work->pack.block_count;)
        all_pairs_pack_band(&work->pack, band);
}

// The dot products of the block of rows from `top` with that from `side`, except in tiles below the diagonal.
static void multiply_block(const AllPairsWork *work, const AllPairsMatrix *left, size_t top,
                           const AllPairsMatrix *right, size_t side, void *sums) {
    const bool is_single = left->size == sizeof(float);
    const size_t height = work->pack.kernel->lanes, width = left->lanes * ALL_PAIRS_TILE_GROUPS, depth = left->depth;
    const size_t slice = is_single ? ALL_PAIRS_SINGLE_SLICE : SLICE_BYTES / sizeof(double) / height;
    void (*const multiply)(const AllPairsTile *) =
        is_single ? work->pack.kernel->multiply_floats : work->pack.kernel->multiply_doubles;
    AllPairsTile tile = {.group_size = left->lanes * depth, .line_size = BLOCK};
    memset(sums, 0, left->size * BLOCK * BLOCK);
    for (size_t start = 0; start < depth; start += slice) {
        tile.depth = MIN_OF(slice, depth - start);
        for (size_t column = side; column < MIN_OF(side + BLOCK, work->pack.request->count); column += width) {
            tile.right = all_pairs_at(right, column, start);
            for (size_t row = 0; row < BLOCK && top + row < column + width; row += height) {
                tile.left = all_pairs_at(left, top + row, start);
                // The first tiles of a column fetch the next column's operands.
                const bool fetches = row < width && column + width < work->pack.block_count * BLOCK;
                tile.ahead = fetches ? all_pairs_at(right, column + width + row, start) : tile.left;
                tile.sums = (char *)sums + (row * BLOCK + column - side) * left->size;
                multiply(&tile);
            }
        }
    }
}

// With missing values, each pair has its own norms.
static void find_gap_scales(const AllPairsWork *work, const BlockSums *sums, size_t row, size_t side, double *scales) {
    const double own = work->pack.full_squares[row], *others = work->pack.full_squares + side;
    for (size_t i = 0, at = row % BLOCK * BLOCK; i < BLOCK; i++, at++)
        scales[i] = (double)work->pack.plan.full_count + sums->shared[at] >= ANGLE_LEAST_SHARED
                        ? (own + sums->left_squares[at]) * (others[i] + sums->right_squares[at])
                        : 0;
    work->pack.kernel->inverse_roots(scales, BLOCK);
}

static void fill_line(const AllPairsWork *work, size_t row, size_t side, const BlockSums *sums) {
    const AllPairs *request = work->pack.request;
    const size_t first = MAX_OF(side, row + 1), end = MIN_OF(side + BLOCK, request->count), at = row % BLOCK * BLOCK;
    AllPairsLine line = {sums->dots + at,           sums->rough + at,        work->pack.scales[row],
                         work->pack.offsets[row],   work->pack.errors[row],  work->pack.scales + side,
                         work->pack.offsets + side, work->pack.errors + side};
    double gap_scales[BLOCK], partial[BLOCK], *degrees = work->result + all_pairs_index(request->count, row, first);
    if (work->pack.present.depth) {
        find_gap_scales(work, sums, row, side, gap_scales);
        line.scale = 1;
        line.scales = gap_scales;
    }
    const bool is_whole = end - first == BLOCK;
    const bool has_doubts = work->pack.kernel->to_degrees(&line, BLOCK, is_whole ? degrees : partial);
    if (!is_whole)
        memcpy(degrees, partial + first - side, (end - first) * sizeof *degrees);
    for (size_t other = first; work->has_kinds && other < end; other++)
        if (request->kinds[row] != request->kinds[other])
            degrees[other - first] = NAN;
    for (size_t other = first; has_doubts && other < end; other++)
        if (degrees[other - first] < 0)
            degrees[other - first] = angle_between(request->rows[row], request->rows[other], request->columns).degrees;
}

static void fill_angles(const AllPairsWork *work, size_t top, size_t side, BlockSums *sums) {
    multiply_block(work, &work->pack.doubles, top, &work->pack.doubles, side, sums->dots);
    if (work->pack.present.depth) {
        multiply_block(work, &work->pack.gap_squares, top, &work->pack.present, side, sums->left_squares);
        multiply_block(work, &work->pack.present, top, &work->pack.gap_squares, side, sums->right_squares);
        if (work->pack.plan.full_count < ANGLE_LEAST_SHARED)
            multiply_block(work, &work->pack.present, top, &work->pack.present, side, sums->shared);
    }
    if (work->pack.plan.double_from)
        multiply_block(work, &work->pack.floats, top, &work->pack.floats, side, sums->rough);
    for (size_t row = top; row < top + BLOCK && row + 1 < MIN_OF(side + BLOCK, work->pack.request->count); row++)
        fill_line(work, row, side, sums);
}

static void fill_dots(const AllPairsWork *work, size_t top, size_t side, BlockSums *sums) {
    multiply_block(work, &work->pack.doubles, top, &work->pack.doubles, side, sums->dots);
    const size_t count = work->pack.request->count;
    for (size_t row = top; row < MIN_OF(top + BLOCK, count); row++)
        for (size_t column = MAX_OF(side, row); column < MIN_OF(side + BLOCK, count); column++)
            work->result[row * count + column] = work->result[column * count + row] =
                sums->dots[(row - top) * BLOCK + column - side];
}

// Takes bands of rows, the longest first, until none is left. Only the calling thread may report progress.
static void fill_bands(AllPairsWork *work, bool reports) {
    void *memory = memory_alloc(1, sizeof(BlockSums) + ALL_PAIRS_CACHE_LINE);
    BlockSums *sums = all_pairs_align(memory);
    for (size_t band; (band = atomic_fetch_add(&work->next_block, 1)) < work->pack.block_count;) {
        const double rest = 1 - (double)band / (double)work->pack.block_count;
        if (reports)
            task_progress("comparing runs", 1 - rest * rest);
        for (size_t side = band; side < work->pack.block_count && !task_cancelled(); side++)
            (work->wants_dots ? fill_dots : fill_angles)(work, band * BLOCK, side * BLOCK, sums);
    }
    free(memory);
}

static void *help(void *context) {
    AllPairsWork *work = context;
    work->stage(work, false);
    return NULL;
}

static size_t choose_threads(const AllPairsWork *work) {
    cpu_set_t cpus;
    const size_t allowed = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    return MIN_OF((size_t)THREAD_LIMIT, MIN_OF(allowed, work->pack.block_count));
}

// A thread that cannot start, as under a limit on processes, leaves its share to the others.
static void share(AllPairsWork *work, void (*stage)(AllPairsWork *work, bool reports)) {
    work->stage = stage;
    atomic_store(&work->next_block, 0);
    pthread_t helpers[THREAD_LIMIT];
    size_t started = 0;
    for (size_t threads = choose_threads(work); started + 1 < threads; started++)
        if (pthread_create(&helpers[started], NULL, help, work) != 0)
            break;
    stage(work, true);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

static double *compute(const AllPairs *request, bool wants_dots) {
    const size_t count = request->count;
    const bool is_exact = wants_dots || count <= ALL_PAIRS_EXACT_ROWS;
    AllPairsWork work = {all_pairs_pack_new(request, all_pairs_kernel_at(request->kernel), is_exact), wants_dots};
    work.result = all_pairs_alloc(((wants_dots ? count * count : count * (count - 1) / 2) + 1) * sizeof(double));
    for (size_t row = 0; request->kinds && row < count; row++)
        work.has_kinds |= request->kinds[row] != request->kinds[0];
    share(&work, pack_bands);
    share(&work, fill_bands);
    all_pairs_pack_free(&work.pack);
    if (!task_cancelled())
        return work.result;
    free(work.result);
    return NULL;
}

double *all_pairs_angles(const AllPairs *request) {
    return compute(request, false);
}

double *all_pairs_dots(const AllPairs *request) {
    return compute(request, true);
}
