#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs_kernel.h"
#include "analysis/maths/linkage.h"
#include "base/task.h"
#include "tests/unit/support.h"

// Random rows, among them one of zeros and a copy of the first.
static AllPairs random_request(Arena *arena, uint64_t *seed, size_t count, size_t depth, double missing) {
    const double **rows = ARENA_NEW(arena, const double *, count);
    size_t *columns = ARENA_NEW(arena, size_t, depth);
    bool *kinds = ARENA_NEW(arena, bool, count);
    for (size_t i = 0; i < depth; i++)
        columns[i] = depth - i;
    for (size_t row = 0; row < count; row++) {
        double *values = ARENA_NEW(arena, double, depth + 1);
        for (size_t i = 0; i <= depth && row != 2; i++)
            values[i] = random_unit(seed) < missing ? NAN : (random_unit(seed) - 0.4) * pow(10, (double)(i % 3));
        rows[row] = row == 1 ? rows[0] : values;
        kinds[row] = row % 11 == 10;
    }
    return (AllPairs){rows, count, {columns, depth}, kinds};
}

static void assert_same_as_one_by_one(const AllPairs *request) {
    double *degrees = all_pairs_angles(request);
    for (size_t a = 0, at = 0; a < request->count; a++)
        for (size_t b = a + 1; b < request->count; b++, at++) {
            const double expected = angle_between(request->rows[a], request->rows[b], request->columns).degrees;
            if (isnan(expected) || request->kinds[a] != request->kinds[b])
                assert_true(isnan(degrees[at]));
            else
                assert_near(degrees[at], expected, expected == 0 ? 0 : fabs(expected - 90) < 89 ? 1e-9 : 1e-5);
        }
    free(degrees);
}

static void every_kernel_gives_the_angles_of_single_pairs(void **state) {
    (void)state;
    const struct {
        size_t count, depth;
        double missing;
    } cases[] = {{0, 3, 0},    {1, 3, 0},     {5, 0, 0},      {5, 1, 0},      {96, 2, 0},
                 {97, 400, 0}, {200, 5, 0.5}, {30, 400, 0.3}, {99, 50, 0.01}, {4, 4, 1}};
    uint64_t seed = 1;
    Arena arena = {0};
    for (size_t kernel = 0; all_pairs_kernel_at(kernel); kernel++)
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            AllPairs request = random_request(&arena, &seed, cases[i].count, cases[i].depth, cases[i].missing);
            request.kernel = kernel;
            assert_same_as_one_by_one(&request);
        }
    arena_free(&arena);
}

typedef struct {
    double column_decades, row_decades; // how much columns differ, and a column among the rows
    size_t clusters;                    // of nearly equal rows, if not 0
    double missing;                     // in the last columns
} Rates;

// Every seventh row is a near copy, from far closer than the tolerance to well beyond it.
static AllPairs random_rates(Arena *arena, uint64_t *seed, size_t depth, Rates shape) {
    AllPairs request = random_request(arena, seed, ALL_PAIRS_EXACT_ROWS + 7, depth, 0);
    double **rows = (double **)request.rows;
    for (size_t row = 3; row < request.count; row++) {
        const bool is_copy = row % 7 == 6, is_member = shape.clusters && row >= 3 + shape.clusters;
        const double noise = is_copy ? pow(10, -8 * random_unit(seed)) : 0.05;
        const double *model = rows[is_copy || !is_member ? row - 1 : row - shape.clusters];
        for (size_t i = 0; i <= depth; i++) {
            const double decades =
                shape.column_decades * (double)i / (double)depth + shape.row_decades * random_unit(seed);
            rows[row][i] = is_copy || is_member ? model[i] * (1 + noise * random_unit(seed)) : pow(10, decades);
            if (i + 3 > depth && random_unit(seed) < shape.missing)
                rows[row][i] = NAN;
        }
    }
    return request;
}

static void many_rows_in_lower_precision_stay_within_the_tolerance(void **state) {
    (void)state;
    const Rates shapes[] = {{6, 1}, {-5, 3}, {0, 0.05}, {6, 1, 200}, {-5, 1, 0, 0.2}};
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Arena arena = {0};
        AllPairs request = random_rates(&arena, &seed, i == 0 ? 260 : 41, shapes[i]);
        assert_true(all_pairs_plan(&request, false, &arena).double_from > 0);
        for (request.kernel = 0; all_pairs_kernel_at(request.kernel); request.kernel++) {
            double *degrees = all_pairs_angles(&request);
            for (size_t a = 0; a < request.count; a++)
                for (size_t b = a + 1; b < request.count; b += 1 + (b - a) / 8) {
                    const double expected = angle_between(request.rows[a], request.rows[b], request.columns).degrees;
                    const double found = degrees[all_pairs_index(request.count, a, b)];
                    if (isnan(expected) || request.kinds[a] != request.kinds[b])
                        assert_true(isnan(found));
                    else
                        assert_near(found, expected, 1e-4);
                }
            free(degrees);
        }
        arena_free(&arena);
    }
}

static void cancelled_work_gives_nothing(void **state) {
    (void)state;
    uint64_t seed = 2;
    Arena arena = {0};
    const AllPairs request = random_request(&arena, &seed, 200, 4, 0);
    Linkage linkage;
    task_cancel();
    assert_null(all_pairs_angles(&request));
    assert_false(linkage_average((double[]){1, 2, 3}, 3, &arena, &linkage));
    task_reset();
    arena_free(&arena);
}

static void linkage_averages_over_all_pairs_of_leaves(void **state) {
    (void)state;
    // Leaves at 0, 30, 2 and 8 on a line; the first two have no angle.
    double degrees[] = {NAN, 2, 8, 28, 22, 6};
    const LinkageMerge expected[] = {{0, 2, 2, 2}, {3, 4, 7, 3}, {1, 5, (90 + 28 + 22) / 3.0, 4}};
    Arena arena = {0};
    Linkage linkage;
    assert_true(linkage_average(degrees, 4, &arena, &linkage));
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(linkage.merges[i].left, expected[i].left);
        assert_int_equal(linkage.merges[i].right, expected[i].right);
        assert_int_equal(linkage.merges[i].size, expected[i].size);
        assert_near(linkage.merges[i].degrees, expected[i].degrees, 1e-12);
    }
    assert_memory_equal(linkage.order, ((size_t[]){1, 3, 0, 2}), 4 * sizeof(size_t));
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_gives_the_angles_of_single_pairs),
        cmocka_unit_test(many_rows_in_lower_precision_stay_within_the_tolerance),
        cmocka_unit_test(cancelled_work_gives_nothing),
        cmocka_unit_test(linkage_averages_over_all_pairs_of_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
