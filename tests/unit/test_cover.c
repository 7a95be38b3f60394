#include "analysis/maths/cover.h"
#include "tests/unit/support.h"

enum { MOST = 13 };

static CoverProblem random_problem(uint64_t *seed, size_t candidates, size_t targets, double density, Arena *arena) {
    double *distances = ARENA_NEW(arena, double, candidates *targets);
    for (size_t i = 0; i < candidates * targets; i++)
        distances[i] = random_below(seed, 20) ? random_unit(seed) : (double)NAN;
    return (CoverProblem){candidates, targets, distances, density, UINT32_MAX};
}

static uint32_t reach_of(const CoverProblem *problem, uint32_t subset) {
    uint32_t reach = 0;
    for (size_t i = 0; i < problem->candidate_count; i++)
        for (size_t j = 0; (subset >> i & 1) && j < problem->target_count; j++)
            reach |= (uint32_t)(problem->distances[i * problem->target_count + j] <= problem->threshold) << j;
    return reach;
}

static size_t brute_force(const CoverProblem *problem) {
    const uint32_t all = reach_of(problem, UINT32_MAX);
    int least = MOST;
    for (uint32_t subset = 0; subset < 1U << problem->candidate_count; subset++)
        if (__builtin_popcount(subset) < least && reach_of(problem, subset) == all)
            least = __builtin_popcount(subset);
    return (size_t)least;
}

static void assert_is_cover(const CoverProblem *problem, const Cover *cover) {
    uint32_t subset = 0;
    for (size_t i = 0; i < problem->candidate_count; i++)
        subset |= (uint32_t)cover->is_chosen[i] << i;
    assert_int_equal(__builtin_popcount(subset), cover->count);
    assert_int_equal(reach_of(problem, subset), reach_of(problem, UINT32_MAX));
}

static void equals_brute_force_and_brackets_it_when_cut_short(void **state) {
    (void)state;
    uint64_t seed = 4;
    size_t unproved = 0, too_large = 0;
    for (int round = 0; round < 1500; round++) {
        Arena arena = {0};
        const size_t candidates = random_below(&seed, MOST + 1), targets = random_below(&seed, 25);
        CoverProblem problem = random_problem(&seed, candidates, targets, 0.05 + 0.5 * random_unit(&seed), &arena);
        const size_t least = brute_force(&problem);
        const Cover exact = cover_solve(&problem, &arena);
        assert_is_cover(&problem, &exact);
        assert_int_equal(exact.count, least);
        assert_int_equal(exact.lower_bound, least);

        problem.step_limit = 0;
        const Cover hasty = cover_solve(&problem, &arena);
        assert_is_cover(&problem, &hasty);
        assert_true(hasty.lower_bound <= least && least <= hasty.count);
        unproved += hasty.lower_bound < hasty.count;
        too_large += hasty.count > least;
        arena_free(&arena);
    }
    assert_true(unproved > 0 && too_large > 0);
}

static void prefers_the_nearer_of_equal_covers_and_includes_the_threshold(void **state) {
    (void)state;
    Arena arena = {0};
    const double distances[] = {9, 9, 50, 2, 3, 50, 1, 50, 50, 50, 50, 10};
    const Cover cover = cover_solve(&(CoverProblem){4, 3, distances, 10, 1000}, &arena);
    assert_memory_equal(cover.is_chosen, ((bool[]){false, true, false, true}), 4 * sizeof(bool));
    arena_free(&arena);
}

static void proves_a_suite_among_sixty_candidates(void **state) {
    (void)state;
    Arena arena = {0};
    uint64_t seed = 9;
    CoverProblem problem = random_problem(&seed, 60, 60, 0.1, &arena);
    problem.step_limit = 100000000;
    const Cover cover = cover_solve(&problem, &arena);
    assert_int_equal(cover.lower_bound, cover.count);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_brute_force_and_brackets_it_when_cut_short),
        cmocka_unit_test(prefers_the_nearer_of_equal_covers_and_includes_the_threshold),
        cmocka_unit_test(proves_a_suite_among_sixty_candidates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
