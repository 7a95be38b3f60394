#include "analysis/maths/pca.h"
#include "tests/unit/support.h"

static const size_t columns[] = {0, 1, 2, 3, 4, 5, 6, 7};

static void a_rotated_cross_gives_its_arms(void **state) {
    (void)state;
    // Around (10, 20): arms of length 10 along (0.6, 0.8), and of 5 along (0.8, -0.6). The third column is constant.
    const double *rows[] = {(double[]){16, 28, 7}, (double[]){4, 12, 7}, (double[]){14, 17, 7}, (double[]){6, 23, 7}};
    const double loadings[] = {0.6, 0.8, 0, 0.8, -0.6, 0}, scores[] = {10, -10, 0, 0, 0, 0, 5, -5};
    Arena arena = {0};
    Pca pca;
    assert_true(pca_compute(&(PcaRequest){rows, 4, {columns, 3}, false, 10}, &arena, &pca));
    assert_int_equal(pca.components.count, 2);
    assert_near(pca.total, 250.0 / 3, 1e-12);
    assert_near(pca.components.items[0].variance, 200.0 / 3, 1e-12);
    for (size_t i = 0; i < COUNT_OF(loadings); i++)
        assert_near(pca.components.items[i / 3].loadings[i % 3], loadings[i], 1e-12);
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        assert_near(pca.components.items[i / 4].scores[i % 4], scores[i], 1e-12);
    assert_true(pca_compute(&(PcaRequest){rows, 4, {columns + 2, 1}, true, 10}, &arena, &pca));
    assert_int_equal(pca.components.count, 0);
    arena_free(&arena);
}

// Small whole numbers make equal eigenvalues, constant columns and low ranks common.
static void all_components_together_give_the_data_back(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int round = 0; round < 500; round++) {
        const size_t height = 2 + random_below(&seed, 7), width = 1 + random_below(&seed, 8);
        double values[8][8], means[8] = {0};
        const double *rows[8];
        for (size_t row = 0; row < height; row++) {
            rows[row] = values[row];
            for (size_t i = 0; i < width; i++)
                means[i] += (values[row][i] = (double)random_below(&seed, 2)) / (double)height;
        }
        Arena arena = {0};
        Pca pca;
        assert_true(pca_compute(&(PcaRequest){rows, height, {columns, width}, false, 8}, &arena, &pca));
        for (size_t row = 0; row < height; row++)
            for (size_t i = 0; i < width; i++) {
                double sum = means[i];
                for (size_t k = 0; k < pca.components.count; k++)
                    sum += pca.components.items[k].scores[row] * pca.components.items[k].loadings[i];
                assert_near(sum, values[row][i], 1e-9);
            }
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotated_cross_gives_its_arms),
        cmocka_unit_test(all_components_together_give_the_data_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
