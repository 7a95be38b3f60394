#include "tests/unit/support.h"

#include <stdio.h>
#include <string.h>

#include "collectors/counters/answer.h"
#include "collectors/counters/callgrind.h"
#include "collectors/counters/events.h"

#define HEADER(thread)                                                                                                 \
    "thread: " #thread "\npositions: line\nevents: Ir Dr Dw I1mr D1mr D1mw ILmr DLmr DLmw Bc Bcm Bi Bim\n"

static bool read_text(const char *text, size_t length, double *counts) {
    FILE *file = fmemopen((void *)text, length, "r");
    Error error = {0};
    CallgrindProfile found;
    const bool ok = callgrind_read(file, &found, &error);
    for (size_t i = 0; i < CALLGRIND_EVENT_COUNT; i++)
        counts[i] += found.counts[i];
    fclose(file);
    assert_true(ok || *error.message);
    return ok;
}

static const char profile[] = HEADER(1) "ob=(1) /home/app\nfn=(1) main\n0 1 2 3 4 5 6 7 8 9 10 11 12 13\n"
                                        "cob=(2) /lib/libmpi.so.40\ncfn=(2) x\ncalls=1 0\n0 5000 5000\n+1 100\n"
                                        "ob=(2)\nfn=(2)\n0 5000 5000\n"
                                        "ob=(3) /lib/libc.so.6\n0 1000\n"
                                        "ob=(4) /lib/ld-linux-x86-64.so.2\n0 70000\n"
                                        "ob=(5) /lib/libmpifun.so\n0 10000\ntotals: 86101\n";

static void test_only_the_application_counts(void **state) {
    (void)state;
    static const double expected[] = {11101, 4, 7, 2, 5, 8, 3, 6, 9, 10, 11, 12, 13};
    double counts[CALLGRIND_EVENT_COUNT] = {0};
    assert_true(read_text(profile, strlen(profile), counts));
    assert_memory_equal(counts, expected, sizeof expected);
    assert_string_equal(callgrind_event_names[4], "SIM_L1D_READ_MISSES");
}

static void test_mpi_threads_do_not_count(void **state) {
    (void)state;
    static const char helper[] = HEADER(2) "ob=/lib/libc.so.6\n0 9\nob=/lib/libpmix.so.2\n0 9\ntotals: 18\n";
    static const char worker[] =
        HEADER(3) "ob=/lib/libc.so.6\n0 2\nob=/lib/libgomp.so.1\n0 9\nob=/app\n0 5\ntotals: 16\n";
    double counts[CALLGRIND_EVENT_COUNT] = {0};
    assert_true(read_text(helper, strlen(helper), counts) && read_text(worker, strlen(worker), counts));
    assert_near(counts[0], 7, 0);
}

static void test_a_damaged_profile_adds_nothing(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        char text[sizeof profile];
        double counts[CALLGRIND_EVENT_COUNT] = {0};
        assert_false(
            read_text(profile, 1 + random_below(&seed, (size_t)(strstr(profile, "totals") - profile)), counts));
        memcpy(text, profile, sizeof text);
        text[random_below(&seed, sizeof text)] = (char)random_below(&seed, 256);
        assert_true(read_text(text, sizeof text, counts) || counts[0] == 0);
    }
}

static void test_wrapped_counts_fail(void **state) {
    (void)state;
    static const char text[] = "H\t7.0\t0\t\nH\tCYC\t9\t\nH\tA\t-5\t\nH\tB\t9223372036854775000\t\nH\tC\t0\t\n";
    Arena arena = {0};
    Answer answer;
    for (size_t length = 0; length < strlen(text); length++)
        assert_false(answer_parse(arena_slice(&arena, text, length), 3, &arena, &answer));
    assert_true(answer_parse(text, 3, &arena, &answer));
    assert_int_equal(answer.items[2].state, COUNTING_FAILED);
    assert_int_equal(answer.items[3].state, COUNTING_FAILED);
    assert_int_equal(answer.items[4].state, COUNTING_HARDWARE);
    arena_free(&arena);
}

static size_t count_events(const char *list) {
    Words events = {0};
    Error error = {0};
    const size_t count = events_parse(list, &events, &error) ? events.count : 0;
    assert_int_equal(error.kind, count ? ERROR_NONE : ERROR_USAGE);
    words_free(&events);
    return count;
}

static void test_event_lists(void **state) {
    (void)state;
    assert_int_equal(count_events(" PAPI_L1_DCM, papi_l1_dcm,,MEM_LOAD_RETIRED:L1_MISS:u=1,"), 2);
    assert_int_equal(count_events("Default,PAPI_TOT_INS,perf::BRANCHES,OTHER"), count_events("default") + 1);
    assert_int_equal(count_events(",") + count_events("A B") + count_events("sim,A") + count_events("A|B"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_the_application_counts),
        cmocka_unit_test(test_mpi_threads_do_not_count),
        cmocka_unit_test(test_a_damaged_profile_adds_nothing),
        cmocka_unit_test(test_wrapped_counts_fail),
        cmocka_unit_test(test_event_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
