#include <stdlib.h>

#include "analysis/studies/communication/pattern.h"
#include "tests/unit/support.h"

static void add(TrafficEdges *edges, int src, int dst, double bytes) {
    LIST_PUSH(edges, (TrafficEdge){src, dst, bytes, 1});
}

static int below(uint64_t *seed, int limit) {
    return (int)random_below(seed, (size_t)limit);
}

// Adds 3% of noise, to every pair or to a few, and finds the pattern.
static Pattern find_in_noise(TrafficEdges *edges, int ranks, uint64_t *seed) {
    double total = 0;
    for (size_t i = 0; i < edges->count; i++)
        total += edges->items[i].bytes;
    const int kind = below(seed, 3), count = kind == 0 ? 0 : kind == 1 ? ranks / 4 : ranks * ranks;
    for (int i = 0; i < count; i++)
        add(edges, kind == 1 ? below(seed, ranks) : i / ranks, kind == 1 ? below(seed, ranks) : i % ranks,
            0.03 * total / count * (0.5 + random_unit(seed)));
    traffic_merge(edges, ranks);
    const Pattern pattern = pattern_find(edges, ranks);
    free(edges->items);
    *edges = (TrafficEdges){0};
    return pattern;
}

// The rank that a shift, written as three digits of base 3, leads to; -1 outside the grid.
static int neighbour(const Pattern *grid, int rank, int shift, int *moved) {
    int result = 0;
    for (int axis = 0, stride = 1; axis < PATTERN_AXES; stride *= grid->size[axis++], shift /= 3) {
        const int size = grid->size[axis], place = rank / stride % size + shift % 3 - 1;
        *moved += shift % 3 != 1;
        if ((place < 0 || place >= size) && !grid->is_periodic[axis])
            return -1;
        result += (place + size) % size * stride;
    }
    return result;
}

static void any_stencil_gives_its_grid_back(void **state) {
    (void)state;
    uint64_t seed = 8;
    for (int trial = 0; trial < 300; trial++) {
        Pattern grid = {.axis_count = 1 + trial % 3, .size = {1, 1, 1}};
        int ranks = 1;
        grid.has_corners = grid.axis_count > 1 && below(&seed, 2);
        for (int axis = 0; axis < grid.axis_count; axis++) {
            ranks *= grid.size[axis] = axis == trial / 3 % grid.axis_count ? 5 + below(&seed, 4) : 2 + below(&seed, 4);
            // With corners, a periodic 3x2 and 2x3 have the same pairs.
            grid.is_periodic[axis] = grid.size[axis] > 2 + grid.has_corners && below(&seed, 2);
        }
        TrafficEdges edges = {0};
        for (int i = 0; i < 27 * ranks; i++) {
            int moved = 0;
            const int dst = neighbour(&grid, i / 27, i % 27, &moved);
            if (dst >= 0 && (moved == 1 || (moved > 1 && grid.has_corners)))
                add(&edges, i / 27, dst, (1 + random_unit(&seed)) * 1000 / (moved * moved));
        }
        const Pattern found = find_in_noise(&edges, ranks, &seed);
        assert_int_equal(found.kind, PATTERN_STENCIL);
        assert_memory_equal(found.size, grid.size, sizeof grid.size);
        assert_memory_equal(found.is_periodic, grid.is_periodic, sizeof grid.is_periodic);
        assert_int_equal(found.has_corners, grid.has_corners);
    }
}

static void the_other_patterns_are_named(void **state) {
    (void)state;
    uint64_t seed = 9;
    TrafficEdges edges = {0};
    for (int trial = 0; trial < 60; trial++) {
        const int ranks = 5 + below(&seed, 60), master = below(&seed, ranks), power = 16 << trial % 3;
        for (int rank = 0; rank < ranks; rank++)
            add(&edges, rank, (rank + (trial % 2 ? 1 : ranks - 1)) % ranks, 100);
        assert_int_equal(find_in_noise(&edges, ranks, &seed).kind, PATTERN_RING);
        for (int i = 0; i < ranks * ranks; i++)
            add(&edges, i / ranks, i % ranks, 1 + random_unit(&seed));
        assert_int_equal(find_in_noise(&edges, ranks, &seed).kind, PATTERN_ALL_TO_ALL);
        for (int rank = 0; rank < ranks; rank++) {
            add(&edges, master, rank, 8);
            add(&edges, rank, master, 100 + below(&seed, 100));
        }
        const Pattern led = find_in_noise(&edges, ranks, &seed);
        assert_int_equal(led.kind, PATTERN_MASTER_WORKERS);
        assert_int_equal(led.master, master);
        for (int rank = 0; rank < power; rank++)
            for (int bit = 1; bit < power; bit *= 2)
                add(&edges, rank, rank ^ bit, trial % 2 ? 64 : bit);
        assert_int_equal(find_in_noise(&edges, power, &seed).kind, PATTERN_BUTTERFLY);
    }
}

static void random_graphs_get_no_name(void **state) {
    (void)state;
    uint64_t seed = 10;
    TrafficEdges edges = {0};
    for (int trial = 0; trial < 200; trial++) {
        const int ranks = 12 + below(&seed, 60), degree = 1 + below(&seed, 6);
        for (int i = 0; i < ranks * degree; i++)
            add(&edges, i / degree, below(&seed, ranks), 1 + random_unit(&seed));
        assert_int_equal(find_in_noise(&edges, ranks, &seed).kind, PATTERN_NONE);
    }
    assert_int_equal(pattern_find(&edges, 8).kind, PATTERN_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_stencil_gives_its_grid_back),
                                       cmocka_unit_test(the_other_patterns_are_named),
                                       cmocka_unit_test(random_graphs_get_no_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
