#include <stdlib.h>
#include <string.h>

#include "tests/unit/support.h"

#include "analysis/studies/similarity/fingerprint.h"
#include "base/number.h"
#include "base/parse/numeral.h"
#include "base/text.h"
#include "views/view.h"

enum { LENGTH = 8 };
static const size_t first_columns[LENGTH] = {0, 1, 2, 3, 4, 5, 6, 7};

static Angle angle_of(const double *left, const double *right, size_t count) {
    return angle_between(left, right, (AngleColumns){first_columns, count});
}

static void known_angles(void **state) {
    (void)state;
    assert_near(angle_of((double[]){1, 0}, (double[]){0, 3}, 2).degrees, 90, 1e-12);
    assert_near(angle_of((double[]){1, 0}, (double[]){1, sqrt(3)}, 2).degrees, 60, 1e-12);
    assert_near(angle_of((double[]){1, 0, 9}, (double[]){2, 2, NAN}, 3).degrees, 45, 1e-12);
    assert_true(isnan(angle_of((double[]){0, 0}, (double[]){1, 2}, 2).degrees));
    assert_true(isnan(angle_of((double[]){1, NAN}, (double[]){1, 2}, 2).degrees));
}

static void angles_are_a_metric_that_ignores_scale(void **state) {
    (void)state;
    uint64_t seed = 7;
    for (int round = 0; round < 500; round++) {
        double a[LENGTH], b[LENGTH], c[LENGTH], scaled[LENGTH], shares = 0;
        const double factor = pow(10, 24 * random_unit(&seed) - 12);
        for (size_t i = 0; i < LENGTH; i++) {
            a[i] = random_unit(&seed);
            b[i] = random_unit(&seed);
            c[i] = random_unit(&seed);
            scaled[i] = factor * a[i];
        }
        const Angle ab = angle_of(a, b, LENGTH);
        assert_near(angle_of(a, a, LENGTH).degrees, 0, 0);
        assert_near(angle_of(a, scaled, LENGTH).degrees, 0, 1e-5);
        assert_near(angle_of(b, scaled, LENGTH).degrees, ab.degrees, 1e-9);
        assert_true(ab.degrees <= angle_of(a, c, LENGTH).degrees + angle_of(c, b, LENGTH).degrees);
        for (size_t i = 0; i < LENGTH; i++)
            shares += angle_difference_share(&ab, a[i], b[i]);
        assert_near(shares, 1, 1e-9);
    }
}

static void numerals_read_back(void **state) {
    (void)state;
    uint64_t seed = 11;
    for (int round = 0; round < 500; round++) {
        const double value = (random_unit(&seed) - 0.5) * pow(10, (double)random_below(&seed, 40) - 20);
        NumberText text = number_exact(value);
        assert_near(numeral_read(text.text).with_point, value, 0);
        for (char *at = text.text; *at; at++)
            *at = (char)(*at == '.' ? ',' : *at);
        assert_near(numeral_read(text.text).with_comma, value, 0);
    }
    assert_near(numeral_read("1,234,567.5").with_point, 1234567.5, 0);
    assert_near(numeral_read("12,34,567").with_point, 1234567, 0);
    assert_near(numeral_read("1.234.567,5").with_comma, 1234567.5, 0);
    assert_near(numeral_read("\u22121\u202f234").with_point, -1234, 0);
    assert_near(numeral_read("12,5 %").with_comma, 0.125, 0);
    const char *const others[] = {"", "-", "1.2.3", "1,23,4", "0x10", "inf", "12 ms", "1e999", "2024-01-02"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_true(isnan(numeral_read(others[i]).with_point) && isnan(numeral_read(others[i]).with_comma));
}

static void events_have_concepts_and_roles(void **state) {
    Scratch *scratch = *state;
    static const struct {
        const char *name, *path;
        EventRole role;
    } cases[] = {
        {"cpu/l2_rqsts.miss/u", "cache/l2"},
        {"skx::MEM_LOAD_RETIRED:L1_HIT:u=1:k=0", "cache/l1d"},
        {"mem_load_retired.l3_miss:pp", "cache/l3"},
        {"MEM_UOPS_RETIRED:STLB_MISS_LOADS", "tlb/data"},
        {"Papi L1 Icm", "cache/l1i"},
        {"PAPI_DP_OPS", "mix/floating-point"},
        {"cpu_core/cycles/", "cycles/core", EVENT_CYCLES},
        {"cycles:u", "cycles/core", EVENT_CYCLES},
        {"CPU_CLK_THREAD_UNHALTED:REF_XCLK", "cycles/reference"},
        {"UOPS_RETIRED:TOTAL_CYCLES", "pipeline/retirement"},
        {"SIM_INSTRUCTIONS", "mix/instructions", EVENT_INSTRUCTIONS},
        {"SIM_LL_WRITE_MISSES", "cache/l3"},
        {"perf::TASK-CLOCK", "system/time", EVENT_SOFTWARE},
        {"HW_INTERRUPTS:RECEIVED", "system/interrupts"},
        {"bicycles", "other"},
    };
    Concepts concepts;
    assert_true(concept_load(&concepts, &scratch->arena, &scratch->error));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *key = concept_normalise(cases[i].name, &scratch->arena).key;
        assert_string_equal(concept_of(&concepts, key), cases[i].path);
        assert_int_equal(concept_role(&concepts, key), cases[i].role);
    }
}

static void add_pass(Sink *sink, const char *const *events, const double *counts, size_t count, Origin origin) {
    sink_counter_pass(sink, &(CounterPass){events, counts, count, origin, ""});
}

static void each_pass_has_its_own_divisor(void **state) {
    Scratch *scratch = *state;
    Sink *sink = scratch->sink;
    sink_begin_run(sink, "test")->app = "passes";
    add_pass(sink, (const char *[]){"PAPI_TOT_CYC", "PAPI_L1_DCM", "PAPI_BR_CN"}, (double[]){100, 10, 20}, 3,
             ORIGIN_MEASURED);
    add_pass(sink, (const char *[]){"PAPI_L2_DCM", "PAPI_BR_CN", "cycles"}, (double[]){50, 400, 1000}, 3,
             ORIGIN_MEASURED);
    add_pass(sink, (const char *[]){"cpu_core/cycles/", "cpu_atom/cycles/", "cpu_core/branches/", "cpu_atom/branches/"},
             (double[]){30, 10, 3, 5}, 4, ORIGIN_MEASURED);
    add_pass(sink, (const char *[]){"PAPI_L3_TCM"}, (double[]){1e6}, 1, ORIGIN_MEASURED);
    add_pass(sink, (const char *[]){"SIM_INSTRUCTIONS", "SIM_READS"}, (double[]){10, 3}, 2, ORIGIN_SIMULATED);
    sink_end_run(sink);
    scratch_adopt(scratch);
    RunList runs = read_runs(scratch->store, &scratch->arena);
    run_label_all(runs.items, runs.count, &scratch->arena);
    const Analysis *analysis = analysis_aside(scratch->store, &scratch->arena);
    const FingerprintSet *set = fingerprint_load(analysis, runs.items, 1, (FingerprintRequest){0});
    assert_non_null(set);
    const double expected[] = {0.1, (0.2 + 0.4) / 2, 0.05, 8.0 / 40};
    assert_int_equal(set->events.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_near(set->prints.items[0].rates[i], expected[i], 1e-15);
    assert_int_equal(analysis->caveats->count, 2);
    assert_true(text_starts(analysis->caveats->items[0], "Passes that lack the divisor"));
    assert_true(text_starts(analysis->caveats->items[1], "Simulated passes are left out"));
}

static void passes_without_cycles_are_divided_by_what_all_have(void **state) {
    Scratch *scratch = *state;
    const char *const links[][2] = {
        {"PAPI_TOT_INS", "PAPI_TOT_INS"}, {"PAPI_LD_INS", "PAPI_LD_INS"}, {"PAPI_TOT_INS", "PAPI_LD_INS"}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        sink_begin_run(scratch->sink, "test")->app = "joined";
        add_pass(scratch->sink, (const char *[]){"PAPI_L1_DCM", links[i][0]}, (double[]){10, 100}, 2, ORIGIN_MEASURED);
        add_pass(scratch->sink, (const char *[]){"PAPI_L2_DCM", links[i][1]}, (double[]){10, 200}, 2, ORIGIN_MEASURED);
        sink_end_run(scratch->sink);
    }
    scratch_adopt(scratch);
    RunList runs = read_runs(scratch->store, &scratch->arena);
    run_label_all(runs.items, runs.count, &scratch->arena);
    const Analysis *analysis = analysis_aside(scratch->store, &scratch->arena);
    const char *const divisors[] = {"instruction", "PAPI_LD_INS", "run"};
    const double expected[][2] = {{0.1, 0.05}, {0.1, 0.05}, {10, 100}};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        const FingerprintSet *set = fingerprint_load(analysis, &runs.items[i], 1, (FingerprintRequest){0});
        assert_non_null(set);
        assert_string_equal(set->prints.items[0].per, divisors[i]);
        assert_int_equal(set->events.count, i < 2 ? 2 : 4);
        assert_near(set->prints.items[0].rates[0], expected[i][0], 1e-15);
        assert_near(set->prints.items[0].rates[1], expected[i][1], 1e-15);
    }
    assert_true(text_starts(analysis->caveats->items[2], "Counts are per run"));
}

// Presses Enter at the spot, and replaces the page by the one that it leads to.
static Page *enter(Scratch *scratch, Page *page, Spot spot, const char *command) {
    const Block *block = page->blocks.items[0];
    Link link = {.key = LINK_ENTER, .from = &page->route};
    block->link(block->context, spot, &link);
    assert_int_equal(link.kind, LINK_OPEN);
    Buffer text = {0};
    route_add_command(&text, &link.route);
    assert_string_equal(buffer_into_arena(&text, &scratch->arena), command);
    Page *next = view_build(scratch->store, &link.route, &scratch->error);
    assert_non_null(next);
    link_free(&link);
    page_free(page);
    return next;
}

static void assert_says(Scratch *scratch, const Page *page, Spot spot, const char *detail, const char *explanation) {
    const Block *block = page->blocks.items[0];
    Buffer text = {0};
    block->detail(block->context, spot, &text);
    assert_string_equal(buffer_into_arena(&text, &scratch->arena), detail);
    block->explain(block->context, spot, &text);
    assert_non_null(strstr(buffer_into_arena(&text, &scratch->arena), explanation));
}

static void enter_leads_from_a_cell_to_the_events(void **state) {
    Scratch *scratch = *state;
    const char *events[] = {"cycles", "PAPI_L2_DCM", "PAPI_L2_DCA", "PAPI_BR_CN", "PAPI_BR_MSP"};
    const double counts[][5] = {{10, 3, 4, 0, 0}, {20, 8, 6, 0, 0}};
    for (size_t i = 0; i < 2; i++) {
        sink_begin_run(scratch->sink, "test")->app = i ? "b" : "a";
        add_pass(scratch->sink, events, counts[i], COUNT_OF(events), ORIGIN_MEASURED);
        sink_end_run(scratch->sink);
    }
    scratch_adopt(scratch);
    Route route;
    route_init(&route, view_named("angles"));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    route_free(&route);
    assert_int_equal(page->steps.count, 3);
    assert_string_equal(page->steps.items[1], "cache");
    // acos(24 / 25)
    assert_says(scratch, page, (Spot){0, 1}, "a x b: 16.3 deg, 4 events; heaviest (64%): PAPI_L2_DCM",
                "angle = 16.26 degrees");
    page = enter(scratch, page, (Spot){1, 0}, "perfkin pair 2 1");
    assert_string_equal(page->title, "b x a");
    assert_says(scratch, page, (Spot){1, 0}, "branch: n/a (all zero in both runs)", "no angle here");
    page = enter(scratch, page, (Spot){0, 0}, "perfkin pair 2 1 --group cache");
    page = enter(scratch, page, (Spot){0, 0}, "perfkin pair 2 1 --group cache/l2");
    Link link = {.key = LINK_ENTER, .from = &page->route};
    page->blocks.items[0]->link(page->blocks.items[0]->context, (Spot){0, 0}, &link);
    assert_int_equal(link.kind, LINK_NONE);
    link_free(&link);
    assert_non_null(strstr(page->finding, "accounts for 50% of the difference"));
    page_free(page);
}

int main(void) {
    setenv("XDG_CONFIG_HOME", "/nonexistent", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_angles),
        cmocka_unit_test(angles_are_a_metric_that_ignores_scale),
        cmocka_unit_test(numerals_read_back),
        scratch_test(events_have_concepts_and_roles),
        scratch_test(each_pass_has_its_own_divisor),
        scratch_test(passes_without_cycles_are_divided_by_what_all_have),
        scratch_test(enter_leads_from_a_cell_to_the_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
