#include "tests/unit/support.h"

#include <string.h>

#include "base/task.h"
#include "store/edit.h"
#include "store/scope.h"

static void add_run(Sink *sink, const char *app, int ranks, const char *tag) {
    Run *run = sink_begin_run(sink, "test");
    run->app = app;
    run->ranks = ranks;
    sink_set(sink, "tag", tag);
    sink_end_run(sink);
}

static void random_arrays_come_back_bit_for_bit(void **state) {
    Scratch *scratch = *state;
    uint64_t seed = 1;
    for (int64_t id = 1; id <= 40; id++) {
        const size_t count = 1 + random_below(&seed, id % 2 ? 8 : 3000);
        double *values = ARENA_NEW(&scratch->arena, double, count), *back = ARENA_NEW(&scratch->arena, double, count);
        double sum = 0;
        sink_begin_run(scratch->sink, "test");
        for (size_t i = 0; i < count; i++) {
            values[i] = id % 5 == 0 ? (double)id : i && random_unit(&seed) < 0.02 ? NAN : random_unit(&seed) * 1e3;
            sum += isnan(values[i]) ? 0 : values[i];
            sink_location(scratch->sink, &(Location){.rank = (int)i});
        }
        const size_t metric = sink_metric(scratch->sink, &(Metric){"time", "s"});
        const size_t node = sink_node(scratch->sink, NO_INDEX, sink_region(scratch->sink, &(Region){"main"}));
        sink_values(scratch->sink, metric, node, values);
        sink_end_run(scratch->sink);
        scratch_adopt(scratch);
        assert_true(read_values(scratch->store, id, metric, node, back, count));
        assert_memory_equal(values, back, count * sizeof *values);
        assert_near(read_summary(scratch->store, id, metric, node).total, sum, 0);
    }
}

static void counters_figures_and_datasets_come_back(void **state) {
    Scratch *scratch = *state;
    const char *const events[] = {"a", "b"}, *const calls[] = {"MPI_Recv", "", "caf\xe9"};
    sink_begin_run(scratch->sink, "test");
    sink_counter_pass(scratch->sink, &(CounterPass){events, (const double[]){3, NAN}, 2, ORIGIN_SIMULATED, "cycle"});
    sink_figure(scratch->sink, &(Figure){.name = "pop.runtime", .value = 2.5});
    sink_figure(scratch->sink, &(Figure){.name = "pop.ideal", .value = NAN});
    const DataColumn columns[] = {{"call", .texts = calls}, {"time", .numbers = (const double[]){1, 2, 3}}};
    sink_dataset(scratch->sink, "waits", &(Dataset){columns, 2, 3});
    sink_end_run(scratch->sink);
    scratch_adopt(scratch);

    const Run run = read_runs(scratch->store, &scratch->arena).items[0];
    assert_string_equal(run.content, "counters simulated pop waits");
    assert_true(isnan(run.wall_s));
    const CounterPass pass = read_counter_passes(scratch->store, &scratch->arena, 1).items[0];
    assert_string_equal(pass.events[1], "b");
    assert_true(pass.counts[0] == 3 && isnan(pass.counts[1]) && pass.origin == ORIGIN_SIMULATED);
    const FigureList figures = read_figures(scratch->store, &scratch->arena, 1);
    assert_near(read_find_figure(&figures, REGION_ALL, "pop.runtime")->value, 2.5, 0);
    assert_null(read_find_figure(&figures, REGION_ALL, "pop.ideal"));
    const Dataset waits = read_dataset(scratch->store, &scratch->arena, 1, "waits");
    assert_string_equal(run_dataset_texts(&waits, "call")[2], "caf\xe9");
    assert_near(run_dataset_numbers(&waits, "time")[2], 3, 0);
}

static void the_same_content_is_adopted_once(void **state) {
    Scratch *scratch = *state;
    add_run(scratch->sink, "lj", 2, "x");
    assert_int_equal(scratch_adopt(scratch).items[0].kind, ADOPTED_NEW);
    sink_set_file(scratch->sink, "/elsewhere/copy.txt");
    add_run(scratch->sink, "lj", 2, "x");
    add_run(scratch->sink, "lj", 2, "y");
    const AdoptionList adopted = scratch_adopt(scratch);
    assert_true(adopted.items[0].kind == ADOPTED_KNOWN && adopted.items[0].id == 1);
    assert_true(adopted.items[1].kind == ADOPTED_NEW && adopted.items[1].id == 2);
}

static void a_published_run_is_adopted_from_the_inbox(void **state) {
    Scratch *scratch = *state;
    const int64_t revision = store_revision(scratch->store);
    add_run(scratch->sink, "lj", 2, "x");
    assert_true(store_adopt_inbox(scratch->store, &scratch->error));
    assert_int_equal(store_revision(scratch->store), revision);
    assert_true(sink_publish(scratch->sink, &scratch->error));
    assert_true(store_adopt_inbox(scratch->store, &scratch->error));
    assert_int_equal(read_runs(scratch->store, &scratch->arena).count, 1);
    assert_int_not_equal(store_revision(scratch->store), revision);
}

static void a_cancelled_adoption_changes_nothing(void **state) {
    Scratch *scratch = *state;
    add_run(scratch->sink, "lj", 2, "x");
    const char *sealed = sink_seal(scratch->sink, &scratch->error);
    AdoptionList adopted = {0};
    task_cancel();
    assert_false(store_adopt(scratch->store, sealed, &scratch->arena, &adopted, &scratch->error));
    task_reset();
    assert_int_equal(read_runs(scratch->store, &scratch->arena).count, 0);
}

static void the_sink_refuses_a_node_without_its_region(void **state) {
    Scratch *scratch = *state;
    sink_begin_run(scratch->sink, "test");
    sink_node(scratch->sink, NO_INDEX, 7);
    sink_end_run(scratch->sink);
    assert_null(sink_seal(scratch->sink, &scratch->error));
    assert_non_null(strstr(scratch->error.message, "does not exist"));
}

static const char *select_labels(Scratch *scratch, const char *line) {
    Words scope = {0};
    RunList runs = {0};
    Buffer labels = {0};
    words_split(&scope, line, &scratch->error);
    if (!scope_select(scratch->store, &scope, &scratch->arena, &runs, &scratch->error))
        buffer_add(&labels, "error");
    run_label_all(runs.items, labels.length ? 0 : runs.count, &scratch->arena);
    for (size_t i = 0; i < runs.count && strcmp(buffer_text(&labels), "error") != 0; i++)
        buffer_format(&labels, "%s%s", i ? "," : "", runs.items[i].label);
    words_free(&scope);
    return buffer_into_arena(&labels, &scratch->arena);
}

static void scopes_choose_and_labels_tell_apart(void **state) {
    Scratch *scratch = *state;
    add_run(scratch->sink, "lj", 8, "a");
    add_run(scratch->sink, "lj", 64, "b");
    add_run(scratch->sink, "EAM", 8, "b");
    add_run(scratch->sink, "lj", 64, "c");
    scratch_adopt(scratch);
    const char *const cases[][2] = {
        {"", "lj 8x1,lj 64x1 #2,EAM,lj 64x1 #4"},
        {"3 1", "EAM,lj"},
        {"eam 1..2", "EAM,lj 8x1,lj 64x1"},
        {"l* ranks=..8", "lj"},
        {"ranks=9.. tag=b", "lj"},
        {"tag=z", ""},
        {"hpl", "error"},
        {"9", "error"},
        {"rnks=8", "error"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(select_labels(scratch, cases[i][0]), cases[i][1]);
}

static void a_run_is_named_after_its_file_without_the_scale(void **state) {
    Scratch *scratch = *state;
    const char *const cases[][2] = {{"/a/lulesh-64.txt.gz", "lulesh"},
                                    {"/a/weak/p64.cubex", "weak"},
                                    {"/a/scorep_bt/profile.cubex", "scorep_bt"},
                                    {"/a/x264.csv", "x264"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sink_set_file(scratch->sink, cases[i][0]);
        add_run(scratch->sink, "", 64, cases[i][0]);
        scratch_adopt(scratch);
        assert_string_equal(read_runs(scratch->store, &scratch->arena).items[i].app, cases[i][1]);
    }
}

static void add_pass(Sink *sink, const char *event, double time) {
    sink_begin_run(sink, "test")->app = "passes";
    sink_counter_pass(sink, &(CounterPass){&event, &time, 1});
    sink_location(sink, &(Location){0});
    const size_t node = sink_node(sink, NO_INDEX, sink_region(sink, &(Region){"main"}));
    sink_values(sink, sink_metric(sink, &(Metric){"time", "s"}), node, &time);
    sink_end_run(sink);
}

static void attaching_appends_passes_once_and_keeps_the_first_profile(void **state) {
    Scratch *scratch = *state;
    add_run(scratch->sink, "lj", 0, "x");
    scratch_adopt(scratch);
    add_pass(scratch->sink, "a", 1);
    add_pass(scratch->sink, "b", 2);
    const char *sealed = sink_seal(scratch->sink, &scratch->error);
    bool kept_profile = false;
    for (int round = 0; round < 2; round++)
        assert_true(edit_attach(scratch->store, sealed, 1, NULL, 0, &kept_profile, &scratch->error) && kept_profile);
    const CounterPassList passes = read_counter_passes(scratch->store, &scratch->arena, 1);
    assert_int_equal(passes.count, 2);
    assert_string_equal(passes.items[1].events[0], "b");
    assert_near(read_summary(scratch->store, 1, 0, 0).total, 1, 0);
    const Run run = read_runs(scratch->store, &scratch->arena).items[0];
    assert_true(run_has(&run, "counters") && run_has(&run, "profile") && run.ranks == 1);
    assert_false(edit_attach(scratch->store, sealed, 9, NULL, 0, &kept_profile, &scratch->error));
}

static void edits_happen_whole_and_removal_can_be_undone(void **state) {
    Scratch *scratch = *state;
    add_run(scratch->sink, "lj", 2, "x");
    add_run(scratch->sink, "eam", 2, "x");
    scratch_adopt(scratch);
    const RunList runs = read_runs(scratch->store, &scratch->arena);
    const Attribute changes[] = {{"tag", ""}, {"version", "1'0"}, {"ranks", "many"}};
    assert_false(edit_assign(scratch->store, &runs, changes, 3, &scratch->error));
    assert_string_equal(select_labels(scratch, "tag=x version="), "lj,eam");
    assert_true(edit_assign(scratch->store, &runs, changes, 2, &scratch->error));
    assert_string_equal(select_labels(scratch, "tag= \"version=1'0\" ranks=2"), "lj,eam");
    for (size_t i = 0; i < 2; i++)
        assert_true(edit_mark_removed(scratch->store, &(RunList){&runs.items[i], 1}, true, &scratch->error));
    assert_int_equal(read_removed_runs(scratch->store, &scratch->arena, false).count, 2);
    const RunList last = read_removed_runs(scratch->store, &scratch->arena, true);
    assert_true(edit_mark_removed(scratch->store, &last, false, &scratch->error));
    assert_string_equal(select_labels(scratch, ""), "eam");
}

static void an_export_comes_back_as_the_same_run(void **state) {
    Scratch *scratch = *state;
    add_pass(scratch->sink, "a", 1);
    scratch_adopt(scratch);
    const RunList runs = read_runs(scratch->store, &scratch->arena);
    const char *path = arena_format(&scratch->arena, "%s/out", scratch->directory);
    assert_true(edit_export(scratch->store, &runs, path, &scratch->error));
    assert_true(edit_mark_removed(scratch->store, &runs, true, &scratch->error));
    sink_copy_file(scratch->sink, path);
    assert_int_equal(scratch_adopt(scratch).items[0].kind, ADOPTED_RESTORED);
}

static void a_resumed_run_replaces_the_partial_one(void **state) {
    Scratch *scratch = *state;
    Run *run = sink_begin_run(scratch->sink, "cut");
    run->status = RUN_PARTIAL;
    const char *uuid = arena_text(&scratch->arena, run->uuid);
    sink_end_run(scratch->sink);
    sink_begin_run(scratch->sink, "whole");
    sink_set(scratch->sink, "resumes", uuid);
    sink_end_run(scratch->sink);
    scratch_adopt(scratch);
    assert_string_equal(select_labels(scratch, ""), "whole");
}

static void added_values_join_and_a_total_yields_to_its_parts(void **state) {
    Scratch *scratch = *state;
    Sink *sink = scratch->sink;
    sink_begin_run(sink, "test");
    const size_t time = sink_metric(sink, &(Metric){"time", "s"}), send = sink_region(sink, &(Region){"send", "mpi"});
    const size_t outer = sink_node(sink, NO_INDEX, send), inner = sink_node(sink, outer, send);
    assert_string_equal(sink_outline(sink)->nodes.items[inner].paradigm, "mpi");
    sink_add(sink, time, outer, NO_INDEX, 100);
    sink_add(sink, time, outer, sink_thread(sink, 1, 0), 3);
    sink_add(sink, time, outer, sink_thread(sink, 0, 0), 0.3);
    sink_add(sink, time, outer, sink_thread(sink, 0, 0), -0.301);
    sink_add(sink, time, inner, NO_INDEX, 2);
    sink_add(sink, time, inner, NO_INDEX, 5);
    sink_end_run(sink);
    scratch_adopt(scratch);
    double values[2];
    assert_true(read_values(scratch->store, 1, time, outer, values, 2) && values[0] == 0 && values[1] == 3);
    assert_false(read_values(scratch->store, 1, time, inner, values, 2));
    assert_near(read_summary(scratch->store, 1, time, inner).total, 7, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(random_arrays_come_back_bit_for_bit),
        scratch_test(added_values_join_and_a_total_yields_to_its_parts),
        scratch_test(counters_figures_and_datasets_come_back),
        scratch_test(the_same_content_is_adopted_once),
        scratch_test(a_published_run_is_adopted_from_the_inbox),
        scratch_test(a_cancelled_adoption_changes_nothing),
        scratch_test(the_sink_refuses_a_node_without_its_region),
        scratch_test(scopes_choose_and_labels_tell_apart),
        scratch_test(a_run_is_named_after_its_file_without_the_scale),
        scratch_test(attaching_appends_passes_once_and_keeps_the_first_profile),
        scratch_test(edits_happen_whole_and_removal_can_be_undone),
        scratch_test(an_export_comes_back_as_the_same_run),
        scratch_test(a_resumed_run_replaces_the_partial_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
