#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/statistics.h"
#include "base/text.h"
#include "tests/unit/support.h"
#include "views/view.h"
#include "views/widgets/matrix.h"
#include "views/widgets/print/print.h"

#define assert_has(text, part)                                                                                         \
    do {                                                                                                               \
        const char *whole_text = (text);                                                                               \
        if (!strstr(whole_text, part))                                                                                 \
            fail_msg("'%s' is not in:\n%s", part, whole_text);                                                         \
    } while (0)

static Page *build_page(Scratch *scratch, const char *line) {
    Words words = {0};
    Route route;
    assert_true(words_split(&words, line, &scratch->error) && route_parse(&route, &words, &scratch->error));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    route_free(&route);
    words_free(&words);
    return page;
}

// The page in this format, or else the error.
static const char *show(Scratch *scratch, const char *line, const char *format) {
    Page *page = build_page(scratch, line);
    if (!page)
        return scratch->error.message;
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    assert_true(print_page(page, &page->route, format, 200, &(Look){.ascii = true}, out, &scratch->error));
    fclose(out);
    const char *text = arena_text(&scratch->arena, bytes);
    free(bytes);
    page_free(page);
    return text;
}

// The command that a key leads to from the first block with links, or else why it leads nowhere.
static const char *press(Scratch *scratch, const char *line, Spot spot, int key) {
    Page *page = build_page(scratch, line);
    assert_non_null(page);
    Block **block = page->blocks.items;
    while (!(*block)->link)
        block++;
    Link link = {key, &page->route};
    Buffer text = {0};
    (*block)->detail((*block)->context, spot, &text);
    (*block)->explain((*block)->context, spot, &text);
    buffer_truncate(&text, 0);
    (*block)->link((*block)->context, spot, &link);
    if (link.kind == LINK_NONE)
        buffer_add(&text, buffer_text(&link.message));
    else
        route_add_command(&text, &link.route);
    link_free(&link);
    page_free(page);
    return buffer_into_arena(&text, &scratch->arena);
}

static void begin(Scratch *scratch, int ranks, int threads) {
    sink_begin_run(scratch->sink, "test")->app = "app";
    for (int i = 0; i < ranks * threads; i++)
        sink_location(scratch->sink, &(Location){i / threads, i % threads, "thread", "n1", -1});
}

static void end(Scratch *scratch) {
    sink_end_run(scratch->sink);
    scratch_adopt(scratch);
}

static void outliers_follow_the_stated_rule(void **state) {
    (void)state;
    // The median is 12 and the distances are 2 1 0 2 28, so the MAD is 2.
    const Statistics some = statistics_of((double[]){10, 11, NAN, 12, 14, 40}, 6);
    assert_true(some.known == 5 && some.lowest == 0 && some.highest == 5);
    assert_near(some.mean, 17.4, 1e-12);
    assert_near(some.tolerance, 3.5 * 2 / 0.6745, 1e-12);
    assert_true(statistics_is_outlier(&some, 1) && !statistics_is_outlier(&some, 22) &&
                !statistics_is_outlier(&some, NAN));
    const Statistics flat = statistics_of((double[]){100, 100, 100, 104, 106}, 5);
    assert_true(statistics_is_outlier(&flat, 106) && !statistics_is_outlier(&flat, 104));
    const Statistics few = statistics_of((double[]){1, 1, 100}, 3);
    assert_false(statistics_is_outlier(&few, 100));
}

static void planted_outliers_are_found_whatever_their_size(void **state) {
    (void)state;
    uint64_t seed = 3;
    for (int trial = 0; trial < 200; trial++) {
        double values[200];
        const size_t count = 8 + random_below(&seed, 192), planted = random_below(&seed, count / 4);
        for (size_t i = 0; i < count; i++)
            values[i] = i < planted ? 2 * pow(1000, random_unit(&seed)) : 1 + 0.04 * random_unit(&seed);
        const Statistics dispersion = statistics_of(values, count);
        for (size_t i = 0; i < count; i++)
            assert_int_equal(statistics_is_outlier(&dispersion, values[i]), i < planted);
    }
}

static void add_profile(Scratch *scratch) {
    Sink *sink = scratch->sink;
    begin(scratch, 2, 2);
    const size_t time = sink_metric(sink, &(Metric){"time", "s"});
    sink_values(sink, sink_metric(sink, &(Metric){"max_rss", "bytes", AGGREGATE_MAX}), NODE_WHOLE_RUN,
                (double[]){10, 20, 30, NAN});
    const size_t solve = sink_node(sink, NO_INDEX, sink_region(sink, &(Region){"solve", "user"}));
    sink_values(sink, time, solve, (double[]){2, 2, 2, 6});
    sink_values(sink, time, sink_node(sink, solve, sink_region(sink, &(Region){"MPI_Wait", "mpi"})),
                (double[]){4, 0, 1, 0});
    sink_values(sink, time, sink_node(sink, NO_INDEX, sink_region(sink, &(Region){"MPI_Init", "mpi"})),
                (double[]){1, 0, 1, 0});
    end(scratch);
}

static void ranks_shows_any_metric(void **state) {
    Scratch *scratch = *state;
    add_profile(scratch);
    assert_has(show(scratch, "ranks", "text"), "rank 1 thread 1 is an outlier: 6.00 s against a median of 2.00 s");
    assert_has(show(scratch, "ranks", "csv"), "rank,thread,kind,host,metric,value,unit,above_mean,outlier\n");
    assert_has(show(scratch, "ranks", "csv"), "\n1,1,thread,n1,useful,6,s,1,high\n");
    assert_has(show(scratch, "ranks --metric time.mpi", "csv"), "\n0,0,thread,n1,time.mpi,5,");
    assert_has(show(scratch, "ranks --metric time.mpi --region solve", "csv"), "\n0,0,thread,n1,time.mpi,4,");
    assert_has(show(scratch, "ranks --metric time.mpi", "text"), "--per-rank compares the ranks");
    assert_has(show(scratch, "ranks --region solve", "csv"), "\n0,0,thread,n1,time,2,");
    assert_has(show(scratch, "ranks --region solve --inclusive --per-rank", "csv"), "\n1,,rank,n1,time,9,");
    assert_has(show(scratch, "ranks --metric MAX_RSS --per-rank", "csv"), "\n0,,rank,n1,max_rss,20,");
    assert_has(show(scratch, "ranks --metric max_rss", "csv"), "\n1,1,thread,n1,max_rss,,");
    assert_has(show(scratch, "ranks --histogram", "csv"), "from,to,count\n2,2.5,3\n2.5,3,0\n");
    assert_has(show(scratch, "ranks --histogram", "csv"), "\n5.5,6,1\n");
    assert_has(show(scratch, "ranks --metric nope", "csv"), "it has useful, time, time.user, time.mpi and max_rss");
    assert_has(show(scratch, "ranks --metric max_rss --region solve", "csv"), "no metric 'max_rss' for that region");
    assert_string_equal(press(scratch, "ranks", (Spot){3}, LINK_ENTER), "This run has no timeline.");
}

// The last three rows are damaged.
static void add_waits(Scratch *scratch) {
    const DataColumn waits[] = {
        {"waiter", (double[]){0, 1, 0, 1, 0, 0, 1}},
        {"cause", (double[]){2, 2, 1, NAN, 99, 1, 0}},
        {"call", .texts = (const char *[]){"MPI_Recv", "MPI_Barrier", "MPI_Recv", "MPI_Recv", "MPI_Recv", "x", "x"}},
        {"region", .texts = (const char *[]){"halo", "", "halo", "", "", "", ""}},
        {"wait_s", (double[]){4, 2, 3, 6, 1, NAN, -1}},
        {"count", (double[]){8, 1, 2, 5, 1, 1, 1}},
    };
    const DataColumn path[] = {{"location", (double[]){1, 1, 0}},
                               {"region", .texts = (const char *[]){"halo", "", ""}},
                               {"time_s", (double[]){1, 5, 2}}};
    const DataColumn callers[] = {{"call", .texts = (const char *[]){"MPI_Recv"}},
                                  {"caller", .texts = (const char *[]){"exchange"}},
                                  {"time_s", (double[]){3}}};
    begin(scratch, 3, 1);
    sink_dataset(scratch->sink, "waits", &(Dataset){waits, COUNT_OF(waits), 7});
    sink_dataset(scratch->sink, "critical_path", &(Dataset){path, COUNT_OF(path), 3});
    sink_dataset(scratch->sink, "callers", &(Dataset){callers, COUNT_OF(callers), 1});
    sink_figure(scratch->sink, &(Figure){REGION_ALL, "pop.logged_share", 0.25});
    sink_figure(scratch->sink, &(Figure){REGION_ALL, "activity.on_cpu", 0.75});
    end(scratch);
}

static void waits_names_the_cause_and_sums_by_anything(void **state) {
    Scratch *scratch = *state;
    add_waits(scratch);
    assert_has(show(scratch, "waits", "text"), "Only the first 25.0% of the run was logged. There, rank 2 made others "
                                               "wait most: 6.00 s, 37.5% of all waiting, mostly in "
                                               "MPI_Recv; rank 1 holds 75.0% of the critical path.");
    assert_has(show(scratch, "waits", "text"), "25.0% logged");
    assert_has(show(scratch, "waits", "csv"),
               "waiter_rank,waiter_thread,cause_rank,cause_thread,call,region,wait_s,count,share\n"
               "1,0,,,MPI_Recv,(unmarked),6,5,0.375\n0,0,2,0,MPI_Recv,halo,4,8,0.25\n");
    assert_string_equal(show(scratch, "waits --by cause", "csv"),
                        "cause_rank,cause_thread,wait_s,count,share\n,,7,6,0.4375\n2,0,6,9,0.375\n1,0,3,2,0.1875\n");
    assert_string_equal(show(scratch, "waits --by call --cause 2 --region halo", "csv"),
                        "call,wait_s,count,share\nMPI_Recv,4,8,0.25\n");
    assert_string_equal(show(scratch, "waits --by path", "csv"), "rank,thread,time_s,share\n1,0,6,0.75\n0,0,2,0.25\n");
    assert_string_equal(show(scratch, "waits --by path-region", "csv"),
                        "region,time_s,share\n(unmarked),7,0.875\nhalo,1,0.125\n");
    assert_string_equal(show(scratch, "waits --by caller", "csv"), "call,caller,time_s,share\nMPI_Recv,exchange,3,1\n");
    assert_has(show(scratch, "waits --cause 1", "text"), "these waits for rank 1 take 3.00 s, 18.8% of all waiting");
    assert_has(show(scratch, "waits --waiter 2", "text"), "matches these options");
    assert_has(show(scratch, "waits --waiter 1.x", "text"), "--waiter takes a rank");
    assert_string_equal(press(scratch, "waits --by cause", (Spot){1}, LINK_ENTER), "perfkin waits --cause 2");
    assert_string_equal(press(scratch, "waits --by cause", (Spot){0}, LINK_ENTER), "perfkin waits --cause none");
    assert_string_equal(press(scratch, "waits", (Spot){0}, 'a'), "perfkin waits --by cause");
    assert_has(show(scratch, "summary", "text"), "time on a CPU  75.0%");
    assert_has(show(scratch, "summary", "text"), "who waited for whom");
    assert_has(show(scratch, "summary", "csv"), "figure,activity.on_cpu,,0.75,");
}

enum { BINS = 128, ROWS = 2 * BINS };

// Bins of 1 s. Thread 0 works, then is in MPI; thread 1 spends a quarter in OpenMP, then does nothing.
static void add_timeline(Scratch *scratch) {
    double location[ROWS], start[ROWS], stop[ROWS], useful[ROWS], mpi[ROWS], openmp[ROWS];
    for (size_t i = 0; i < ROWS; i++) {
        const bool is_second = i >= BINS, is_late = i % BINS >= BINS / 2;
        location[i] = is_second;
        start[i] = (double)(i % BINS);
        stop[i] = start[i] + 1;
        mpi[i] = !is_second && is_late;
        openmp[i] = is_second && !is_late ? 0.25 : 0;
        useful[i] = is_late ? 0 : 1 - openmp[i];
    }
    const DataColumn columns[] = {{"location", location}, {"start_s", start}, {"end_s", stop},
                                  {"useful_s", useful},   {"mpi_s", mpi},     {"openmp_s", openmp}};
    begin(scratch, 1, 2);
    sink_dataset(scratch->sink, "timeline", &(Dataset){columns, COUNT_OF(columns), ROWS});
    end(scratch);
}

static void the_timeline_marks_states_and_zooms(void **state) {
    Scratch *scratch = *state;
    add_timeline(scratch);
    assert_has(show(scratch, "timeline --columns 2", "text"), "======MMMMMM\n");
    assert_has(show(scratch, "timeline --columns 2", "text"), "oooooo......\n");
    assert_has(show(scratch, "timeline --columns 2 --state useful", "text"), "777777000000\n");
    assert_has(show(scratch, "timeline --columns 2 --per-rank", "csv"),
               "rank,thread,start_s,end_s,useful_s,mpi_s,openmp_s\n0,,0,64,112,0,16\n0,,64,128,0,64,0\n");
    // A wide page has a column for each of the 128 bins, so the change of state is sharp.
    assert_has(show(scratch, "timeline", "text"), " oooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooooo.");
    assert_has(show(scratch, "timeline --from 200", "csv"), "leave nothing");
    assert_has(show(scratch, "timeline --rank 1", "csv"), "no such rank");
    assert_string_equal(press(scratch, "timeline --columns 4", (Spot){1, 1}, '+'),
                        "perfkin timeline --columns 4 --from 24.000 --to 88.000");
    assert_string_equal(press(scratch, "timeline --from 24 --to 88", (Spot){0}, '-'), "perfkin timeline");
    assert_string_equal(press(scratch, "timeline --from 24 --to 88", (Spot){0}, ','), "perfkin timeline --to 64.000");
    assert_string_equal(press(scratch, "timeline --to 16", (Spot){0}, '+'), "The stored bins are no finer.");
    assert_string_equal(press(scratch, "timeline", (Spot){0}, '.'), "The run goes no further.");
}

static void no_window_gains_or_loses_time(void **state) {
    Scratch *scratch = *state;
    add_timeline(scratch);
    uint64_t seed = 5;
    for (int trial = 0; trial < 100; trial++) {
        const double from = 100 * random_unit(&seed), to = from + 0.1 + 27 * random_unit(&seed);
        Page *page = build_page(scratch, arena_format(&scratch->arena,
                                                      "timeline --state mpi --from %.17g --to %.17g --columns %zu",
                                                      from, to, 1 + random_below(&seed, 40)));
        const Matrix *matrix = page->blocks.items[0]->content;
        double shares[40], sum = 0;
        matrix->fill(matrix->block->context, 1, 0, matrix->column_count, shares);
        for (size_t i = 0; i < matrix->column_count; i++)
            sum += shares[i] * (to - from) / (double)matrix->column_count;
        assert_near(sum, fmax(to - fmax(from, 64), 0), 1e-6);
        page_free(page);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outliers_follow_the_stated_rule),
        cmocka_unit_test(planted_outliers_are_found_whatever_their_size),
        scratch_test(ranks_shows_any_metric),
        scratch_test(waits_names_the_cause_and_sums_by_anything),
        scratch_test(the_timeline_marks_states_and_zooms),
        scratch_test(no_window_gains_or_loses_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
