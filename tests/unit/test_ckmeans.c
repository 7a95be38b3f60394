#include "analysis/maths/ckmeans.h"
#include "tests/unit/support.h"

enum { MOST = 9 };

static double squares_of(const double *values, size_t first, size_t end) {
    double mean = 0, squares = 0;
    for (size_t i = first; i < end; i++)
        mean += (values[i] - values[first]) / (double)(end - first);
    for (size_t i = first; i < end; i++)
        squares += pow(values[i] - values[first] - mean, 2);
    return squares;
}

// Tries every way to cut the values into at most k stretches.
static double brute_force(const double *values, size_t count, size_t k) {
    double least = INFINITY;
    for (unsigned cuts = 1U << count >> 1; cuts < 1U << count; cuts++) {
        double squares = 0;
        for (size_t first = 0, i = 0; i < count; i++) {
            if (cuts >> i & 1) {
                squares += squares_of(values, first, i + 1);
                first = i + 1;
            }
        }
        if ((size_t)__builtin_popcount(cuts) <= k)
            least = fmin(least, squares);
    }
    return least;
}

static void it_equals_brute_force(void **state) {
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 3000; round++) {
        const size_t count = 1 + random_below(&seed, MOST), k = 1 + random_below(&seed, MOST);
        double values[MOST], value = round % 3 ? -4 : 1e12, squares = 0;
        size_t distinct = 0, next = 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = value += round % 2 ? (double)random_below(&seed, 3) : 10 * pow(random_unit(&seed), 3);
            distinct += i == 0 || values[i] != values[i - 1];
        }
        Arena arena = {0};
        const ClusterList clusters = ckmeans_cluster(values, count, k, &arena);
        assert_int_equal(clusters.count, MIN_OF(k, distinct));
        for (const Cluster *cluster = clusters.items; cluster < clusters.items + clusters.count; cluster++) {
            assert_int_equal(cluster->first, next);
            next += cluster->count;
            assert_near(cluster->squares, squares_of(values, cluster->first, next), 1e-9);
            squares += cluster->squares;
        }
        assert_int_equal(next, count);
        assert_near(squares, brute_force(values, count, k), 1e-9);
        arena_free(&arena);
    }
}

static void the_representative_is_nearest_the_mean(void **state) {
    (void)state;
    Arena arena = {0};
    const ClusterList clusters = ckmeans_cluster((const double[]){1, 2, 6, 100, 102}, 5, 2, &arena);
    assert_near(clusters.items[0].mean, 3, 0);
    assert_int_equal(clusters.items[0].representative, 1);
    assert_int_equal(clusters.items[1].representative, 3);
    assert_int_equal(ckmeans_cluster(NULL, 0, 3, &arena).count, 0);
    assert_int_equal(ckmeans_default_k(1), 1);
    assert_int_equal(ckmeans_default_k(50), 5);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_equals_brute_force),
                                       cmocka_unit_test(the_representative_is_nearest_the_mean)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
