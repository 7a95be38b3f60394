#include <string.h>

#include "analysis/maths/statistics.h"
#include "analysis/studies/efficiency/pop.h"
#include "tests/unit/support.h"
#include "views/view.h"

static PopTimes times_of(double workers, const double chain[POP_RUNTIME + 1]) {
    PopTimes times = pop_times_blank();
    memcpy(times.of, chain, (POP_RUNTIME + 1) * sizeof *chain);
    times.of[POP_WORKERS] = workers;
    return times;
}

// Two ranks of two threads work (4, 2; 1, 1) and then (1, 2; 3, 1), with a barrier after each phase.
static PopTimes two_phases(void) {
    return times_of(4, (const double[]){3.75, 4.5, 5, 6, 7, 7, 7});
}

static void test_two_phases(void **state) {
    (void)state;
    static const double rows[] = {15. / 28, 3. / 4, 5. / 7,   5. / 7, 1,      27. / 35, 9. / 10, 6. / 7,
                                  6. / 7,   1,      25. / 36, 5. / 6, 5. / 6, 5. / 6,   1};
    static const double heights[] = {0, 0, 0.1667, 0.1190, 0.1190, 0.0595};
    const PopTimes times = two_phases();
    const PopFactors factors = pop_factors(&times);
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_near(factors.of[POP_PARALLEL + i], rows[i], 1e-12);
    const PopStack stack = pop_stack(&factors, true);
    assert_int_equal(stack.count, COUNT_OF(heights));
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        assert_near(stack.edges[i] - stack.edges[i + 1], heights[i], 5e-5);
    assert_int_equal(pop_worst(&factors, false), POP_SERIALISATION);
}

// The run on 1024x12 of D4.1, section 2.1.
static void test_the_scaled_bands_of_the_report(void **state) {
    (void)state;
    static const double heights[] = {0.0002, 0.4055, 0.0268, 0.3513, 0.0106, 0.0465};
    const PopTimes times =
        times_of(12288, (const double[]){2.769027, 2.834065, 3.137317, 3.326311, 7.168600, 17.392114, 17.400619});
    const PopFactors factors = pop_factors(&times);
    const PopStack parts = pop_stack(&factors, true), wholes = pop_stack(&factors, false);
    for (size_t i = 0; i < COUNT_OF(heights); i++)
        assert_near(pop_scaled_band(&parts, i), heights[i], 5e-5);
    for (size_t i = 0; i < wholes.count; i++)
        assert_near(pop_scaled_band(&wholes, i), pop_scaled_band(&parts, 2 * i) + pop_scaled_band(&parts, 2 * i + 1),
                    1e-12);
}

static void test_scaled_bands_at_the_extremes(void **state) {
    (void)state;
    const PopStack perfect = {2, .edges = {1, 1, 1}}, noisy = {2, .edges = {1, 1.003, 0.5}},
                   idle = {2, .edges = {1, 0, 0}};
    assert_near(pop_scaled_band(&perfect, 0) + pop_scaled_band(&perfect, 1), 0, 0);
    assert_near(pop_scaled_band(&noisy, 0), 0, 0);
    assert_near(pop_scaled_band(&noisy, 1), 0.5, 1e-12);
    assert_near(pop_scaled_band(&idle, 0), 1, 1e-12);
    assert_near(pop_scaled_band(&idle, 1), 0, 0);
}

static PopTimes random_times(uint64_t *seed) {
    PopTimes times = pop_times_blank();
    for (size_t i = 0; i <= POP_RUNTIME; i++)
        times.of[i] = (i ? times.of[i - 1] : 0.01) + random_unit(seed);
    times.of[POP_WORKERS] = (double)(1 + random_below(seed, 1000));
    times.of[POP_INSTRUCTIONS] = 1e9 * (1 + random_unit(seed));
    times.of[POP_CYCLES] = 1e9 * (1 + random_unit(seed));
    return times;
}

static void test_scaled_bands_fill_every_panel(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 1000; trial++) {
        const PopTimes times = random_times(&seed);
        const PopFactors factors = pop_factors(&times);
        const PopFactor parallel = trial % 2 ? POP_MPI_PARALLEL : POP_OMP_PARALLEL;
        const PopStack stack = pop_part_stack(&factors, parallel);
        const double whole = factors.of[parallel];
        assert_int_equal(stack.count, 3);
        for (size_t i = 0; i < stack.count; i++)
            assert_near(pop_scaled_band(&stack, i), (1 - whole) * log(factors.of[stack.factors[i]]) / log(whole), 1e-9);
    }
}

static void test_the_hierarchy_multiplies(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 1000; trial++) {
        const PopTimes times = random_times(&seed), baseline = random_times(&seed);
        const bool is_weak = trial % 2;
        PopFactors factors = pop_factors(&times);
        pop_add_scalability(&factors, &times, &baseline, is_weak);
        const double *of = factors.of;
        for (size_t i = 0; i < 5; i++)
            assert_near(of[POP_MPI_PARALLEL + i] * of[POP_OMP_PARALLEL + i], of[POP_PARALLEL + i], 1e-12);
        assert_near(of[POP_INSTRUCTION_SCALING] * of[POP_IPC_SCALING] * of[POP_FREQUENCY_SCALING] / of[POP_COMPUTATION],
                    1, 1e-12);
        // Global efficiency, relative to the baseline's, is speed-up over ideal speed-up.
        const double ideal = is_weak ? 1 : times.of[POP_WORKERS] / baseline.of[POP_WORKERS];
        const double speed_up = baseline.of[POP_RUNTIME] / times.of[POP_RUNTIME];
        assert_near(of[POP_GLOBAL] / pop_factors(&baseline).of[POP_PARALLEL] * ideal / speed_up, 1, 1e-12);
    }
}

static void test_bands_fit_whatever_is_missing(void **state) {
    (void)state;
    static const PopQuantity optional[] = {POP_RANK_MAX_AVG, POP_PROCESS_PATH, POP_IDEAL, POP_OMP_IDEAL};
    uint64_t seed = 2;
    for (unsigned trial = 0; trial < 1000; trial++) {
        PopTimes times = random_times(&seed);
        for (size_t i = 0; i < COUNT_OF(optional); i++)
            times.of[optional[i]] = trial >> i & 1 ? (double)NAN : times.of[optional[i]];
        const PopFactors factors = pop_factors(&times);
        const PopStack stack = pop_stack(&factors, trial >> 4 & 1);
        assert_in_range(stack.count, 2, POP_LEAF_LIMIT);
        for (size_t i = 0; i < stack.count; i++)
            assert_near(stack.edges[i + 1] / stack.edges[i], factors.of[stack.factors[i]], 1e-12);
        assert_near(stack.edges[stack.count], times.of[POP_USEFUL_AVG] / times.of[POP_RUNTIME], 1e-12);
    }
}

static void test_not_measured_is_not_perfect(void **state) {
    (void)state;
    const PopTimes zero = times_of(4, (const double[POP_RUNTIME + 1]){0});
    assert_true(isnan(pop_factors(&zero).of[POP_PARALLEL]));
    PopTimes times = times_of(4, (const double[]){3, NAN, 4, NAN, NAN, NAN, 5});
    const Run threaded = {.ranks = 4, .threads = 8}, plain = {.ranks = 4, .threads = 1};
    assert_false(pop_is_hybrid(&times, &threaded));
    pop_complete(&times, &threaded);
    assert_true(isnan(pop_factors(&times).of[POP_OMP_PARALLEL]));
    pop_complete(&times, &plain);
    assert_near(pop_factors(&times).of[POP_OMP_PARALLEL], 1, 0);
    assert_near(pop_factors(&times).of[POP_MPI_PARALLEL], 0.6, 1e-12);
    assert_true(isnan(pop_factors(&times).of[POP_TRANSFER]));
}

static void test_median(void **state) {
    (void)state;
    const MedianRange spread = statistics_range((double[]){9, NAN, 1, 2, 4}, 5);
    assert_near(spread.median, 3, 0);
    assert_near(spread.low, 1, 0);
    assert_near(spread.high, 9, 0);
    assert_true(isnan(statistics_range((double[]){NAN}, 1).median));
}

static Run adopt_run(Scratch *scratch) {
    sink_end_run(scratch->sink);
    Run run;
    assert_true(read_run(scratch->store, &scratch->arena, scratch_adopt(scratch).items[0].id, &run));
    return run;
}

// Rank 0 has three threads, one of them idle; rank 1 has one thread and a device.
static Run add_profile(Scratch *scratch, const char *source, bool has_mpi) {
    static const Location locations[] = {{0, 0, "thread", "", -1},
                                         {1, 0, "thread", "", -1},
                                         {0, 1, "thread", "", -1},
                                         {0, 2, "thread", "", -1},
                                         {1, 1, "device", "", -1}};
    static const struct {
        Region region;
        size_t parent;
        double time[COUNT_OF(locations)];
    } nodes[] = {
        {{"main", "compiler", "function", "", 0}, NO_INDEX, {1, 1, 0, 0, 0}},
        {{"!$omp parallel", "openmp", "parallel", "", 0}, 0, {5, 2, 3, 0, 50}},
        {{"!$omp implicit barrier", "openmp", "implicit barrier", "", 0}, 1, {0, 0, 2, 0, 0}},
        {{"MPI_Allreduce", "mpi", "all2all", "", 0}, 0, {1, 5, 0, 0, 0}},
        {{"MPI_Init", "mpi", "function", "", 0}, 0, {20, 20, 0, 0, 0}},
        {{"read_topology", "compiler", "function", "", 0}, 4, {9, 9, 0, 0, 0}},
    };
    Sink *sink = scratch->sink;
    sink_begin_run(sink, source)->app = source;
    for (size_t i = 0; i < COUNT_OF(locations); i++)
        sink_location(sink, &locations[i]);
    const size_t time = sink_metric(sink, &(Metric){.name = "time", .unit = "s"});
    const size_t instructions = sink_metric(sink, &(Metric){.name = "PAPI_TOT_INS"});
    for (size_t i = 0; i < (has_mpi ? COUNT_OF(nodes) : 3); i++) {
        const size_t node = sink_node(sink, nodes[i].parent, sink_region(sink, &nodes[i].region));
        sink_values(sink, time, node, nodes[i].time);
        sink_values(sink, instructions, node, (const double[]){100, 10, 0, 0, 0});
    }
    return adopt_run(scratch);
}

static PopTimes read_times(Scratch *scratch, const Run *run, const char *region) {
    PopTimes times;
    assert_true(pop_times_read(scratch->store, run, &(FigureList){0}, region, &times, &scratch->error));
    return times;
}

static void test_times_from_a_profile(void **state) {
    const Run run = add_profile(*state, "cubex", true);
    const PopTimes times = read_times(*state, &run, REGION_ALL);
    assert_int_equal(times.source, POP_FROM_PROFILE);
    assert_near(times.of[POP_WORKERS], 4, 0);
    assert_near(times.of[POP_USEFUL_AVG], (6 + 3 + 3 + 0) / 4., 1e-12);
    assert_near(times.of[POP_RANK_MAX_AVG], (3 * 6 + 1 * 3) / 4., 1e-12);
    assert_near(times.of[POP_USEFUL_MAX], 6, 1e-12);
    assert_near(times.of[POP_RUNTIME], 8, 1e-12);
    assert_near(times.of[POP_INSTRUCTIONS], 220, 0);
    assert_true(isnan(times.of[POP_IDEAL]) && isnan(times.of[POP_CYCLES]));
    const PopTimes inner = read_times(*state, &run, "!$omp parallel");
    assert_near(inner.of[POP_USEFUL_AVG], (5 + 2 + 3 + 0) / 4., 1e-12);
    assert_near(inner.of[POP_RUNTIME], 5, 1e-12);
    assert_int_equal(read_times(*state, &run, "absent").source, POP_FROM_NOTHING);
}

static void test_profiles_that_would_mislead(void **state) {
    const Run blind = add_profile(*state, "cubex", false), sampled = add_profile(*state, "record", true);
    const PopTimes times = read_times(*state, &blind, REGION_ALL);
    assert_int_equal(times.source, POP_PROFILE_LACKS_MPI);
    assert_true(isnan(times.of[POP_USEFUL_AVG]));
    assert_int_equal(read_times(*state, &sampled, REGION_ALL).source, POP_FROM_NOTHING);
}

static void add_figures(Scratch *scratch, int ranks, int threads, PopTimes times) {
    Run *run = sink_begin_run(scratch->sink, "record");
    run->app = "solver";
    run->ranks = ranks;
    run->threads = threads;
    pop_times_write(scratch->sink, REGION_ALL, &times, "");
    adopt_run(scratch);
}

static Page *build_page(Scratch *scratch, const char *view) {
    Route route;
    route_init(&route, view_named(view));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    route_free(&route);
    assert_non_null(page);
    return page;
}

static void assert_says(const Block *block, BlockText *say, size_t row, size_t column, const char *words) {
    Buffer text = {0};
    say(block->context, (Spot){row, column}, &text);
    if (!strstr(buffer_text(&text), words))
        fail_msg("'%s' is not in: %s", words, buffer_text(&text));
    buffer_free(&text);
}

static void assert_opens(const Page *page, Spot spot, const char *command) {
    const Block *block = page->blocks.items[0];
    Link link = {.key = LINK_ENTER, .from = &page->route};
    Buffer text = {0};
    block->link(block->context, spot, &link);
    route_add_command(&text, &link.route);
    assert_string_equal(buffer_text(&text), command);
    buffer_free(&text);
    link_free(&link);
}

static void test_cells_explain_themselves(void **state) {
    add_figures(*state, 8, 2, times_of(8, (const double[]){2, NAN, 2.5, NAN, NAN, NAN, 4}));
    add_figures(*state, 2, 2, two_phases());
    Page *page = build_page(*state, "pop");
    const Block *block = page->blocks.items[0];
    assert_says(block, block->detail, POP_LOAD_BALANCE, 1, "2x2: load balance 75.0%");
    assert_says(block, block->detail, POP_TRANSFER, 2, "n/a: the critical path was not measured");
    assert_says(block, block->detail, POP_OMP_LOAD_BALANCE, 2, "n/a: only one thread of each rank");
    assert_says(block, block->explain, POP_MPI_SERIALISATION, 1, "Pmax / Tideal\n  Pmax = 6 s");
    assert_says(block, block->explain, POP_COMPUTATION, 2, "N = 8, N0 = 4");
    assert_says(block, block->detail, POP_COMPUTATION, 2, "93.8%"); // 4 x 3.75 / (8 x 2), not 16 threads
    for (size_t row = 0; row <= POP_FACTOR_COUNT; row++)
        assert_says(block, block->explain, row, 2, "8x2: ");
    assert_opens(page, (Spot){1, 1}, "perfkin losses 2 1");
    page_free(page);
    page = build_page(*state, "losses");
    block = page->blocks.items[0];
    assert_says(block, block->detail, 1, 0, "8x2: 50.0% useful; communication takes 37.5%, or 1.50 s");
    assert_says(block, block->explain, 1, 0, "load balance: 62.5% x (1 - 80.0%) = 12.5%");
    page_free(page);
}

static void test_a_marked_region_that_was_logged_in_part(void **state) {
    Scratch *scratch = *state;
    Run *run = sink_begin_run(scratch->sink, "record");
    run->app = "solver";
    run->ranks = run->threads = 2;
    const PopTimes whole = two_phases(), marked = times_of(4, (const double[]){1, 2, 2, 2, 4, 4, 5});
    pop_times_write(scratch->sink, REGION_ALL, &whole, "");
    pop_times_write(scratch->sink, "solve", &marked, "");
    sink_figure(scratch->sink, &(Figure){REGION_ALL, POP_LOGGED_SHARE_FIGURE, 0.25, ORIGIN_MEASURED, ""});
    sink_figure(scratch->sink, &(Figure){REGION_ALL, "pop.log_windows", 9, ORIGIN_MEASURED, ""});
    adopt_run(scratch);
    Route route;
    route_init(&route, view_named("pop"));
    assert_true(options_set(&route.options, "region", "solve", &scratch->error));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    route_free(&route);
    assert_non_null(page);
    assert_int_equal(page->steps.count, 2);
    const Block *block = page->blocks.items[0];
    assert_says(block, block->detail, POP_SERIALISATION - 1, 1, "serialisation 50.0%, from the logged 25.0%");
    assert_says(block, block->detail, POP_LOAD_BALANCE - 1, 1, "load balance 50.0%; some workers");
    page_free(page);
}

static void test_load_balance_leads_to_the_ranks(void **state) {
    add_profile(*state, "cubex", true);
    Page *page = build_page(*state, "pop");
    assert_opens(page, (Spot){POP_LOAD_BALANCE - 1, 1}, view_named("ranks") ? "perfkin ranks 1" : "perfkin regions 1");
    assert_opens(page, (Spot){POP_COMMUNICATION - 1, 1}, "perfkin regions 1"); // a profile has no waits
    page_free(page);
}

static void test_serialisation_leads_to_the_waits(void **state) {
    Scratch *scratch = *state;
    Run *run = sink_begin_run(scratch->sink, "record");
    run->app = "solver";
    run->ranks = run->threads = 2;
    const PopTimes times = two_phases();
    pop_times_write(scratch->sink, REGION_ALL, &times, "");
    sink_dataset(scratch->sink, "waits", &(Dataset){&(DataColumn){"seconds", (const double[]){2}}, 1, 1});
    adopt_run(scratch);
    Page *page = build_page(scratch, "pop");
    assert_opens(page, (Spot){POP_MPI_SERIALISATION - 1, 1},
                 view_named("waits") ? "perfkin waits 1" : "perfkin losses 1");
    assert_opens(page, (Spot){POP_LOAD_BALANCE - 1, 1}, "perfkin losses 1");
    page_free(page);
}

static void test_the_overview_opens_a_series(void **state) {
    add_profile(*state, "cubex", false);
    add_figures(*state, 2, 2, two_phases());
    Page *page = build_page(*state, "pop");
    const Block *block = page->blocks.items[0];
    assert_says(block, block->detail, 0, 1, "n/a: the profile shows no MPI call");
    assert_says(block, block->explain, 1, 2, "load balance = Uavg / Umax");
    assert_opens(page, (Spot){1, 1}, "perfkin pop 2");
    page_free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_two_phases),
        cmocka_unit_test(test_the_scaled_bands_of_the_report),
        cmocka_unit_test(test_scaled_bands_at_the_extremes),
        cmocka_unit_test(test_scaled_bands_fill_every_panel),
        cmocka_unit_test(test_the_hierarchy_multiplies),
        cmocka_unit_test(test_bands_fit_whatever_is_missing),
        cmocka_unit_test(test_not_measured_is_not_perfect),
        cmocka_unit_test(test_median),
        scratch_test(test_times_from_a_profile),
        scratch_test(test_profiles_that_would_mislead),
        scratch_test(test_cells_explain_themselves),
        scratch_test(test_a_marked_region_that_was_logged_in_part),
        scratch_test(test_load_balance_leads_to_the_ranks),
        scratch_test(test_serialisation_leads_to_the_waits),
        scratch_test(test_the_overview_opens_a_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
