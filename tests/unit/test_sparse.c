// Sparse rows through the sink and back, against a dense model.
#include "analysis/studies/profile/location_values.h"
#include "store/db/private.h"
#include "tests/unit/support.h"

enum { NODES = 40, REGIONS = 7, LOCATIONS = 50, METRICS = 3, SEEDS = 8 };

static const Metric metrics[METRICS] = {
    {"time", "s", AGGREGATE_SUM}, {"low", "", AGGREGATE_MIN}, {"high", "", AGGREGATE_MAX}};

typedef double DenseRows[NODES][LOCATIONS];

// Quarters add up exactly, in any order. Some are 0, and some below it.
static double draw_value(uint64_t *seed) {
    return ((double)random_below(seed, 12) - 2) / 4;
}

// Nothing, one value everywhere, mostly zeros, mostly unknown, or what sink_add gathers from few or many values.
static void write_row(Sink *sink, size_t metric, size_t node, double *row, uint64_t *seed) {
    enum { NOTHING, UNIFORM, ZEROS, UNKNOWN, FEW_ADDED, MANY_ADDED, SHAPES };
    const size_t shape = random_below(seed, SHAPES);
    const Aggregation rule = metrics[metric].aggregation;
    const bool is_added = shape >= FEW_ADDED;
    const double rest = shape == UNIFORM                                        ? draw_value(seed)
                        : shape == ZEROS || (is_added && rule == AGGREGATE_SUM) ? 0
                                                                                : (double)NAN;
    for (size_t i = 0; i < LOCATIONS; i++)
        row[i] = rest;
    const size_t count = shape <= UNIFORM ? 0 : shape == MANY_ADDED ? 2 * LOCATIONS : 1 + random_below(seed, 8);
    for (size_t i = 0; i < count; i++) {
        const size_t location = random_below(seed, LOCATIONS);
        const double value = shape == ZEROS && i % 2 ? (double)NAN : draw_value(seed);
        row[location] = is_added ? run_join(rule, row[location], value) : value;
        if (is_added)
            sink_add(sink, metric, node, location, value);
    }
    if (shape != NOTHING && !is_added)
        sink_values(sink, metric, node, row);
}

static Run write_run(Scratch *scratch, DenseRows *model, uint64_t *seed) {
    Sink *sink = scratch->sink;
    sink_begin_run(sink, "test")->app = "sparse";
    for (int rank = 0; rank < LOCATIONS; rank++)
        sink_location(sink, &(Location){rank, .cpu = -1});
    for (size_t node = 0; node < NODES; node++) {
        const char *name = arena_format(&scratch->arena, "region %zu", random_below(seed, REGIONS));
        sink_new_node(sink, node ? random_below(seed, node) : NO_INDEX, sink_region(sink, &(Region){name}));
    }
    for (size_t metric = 0; metric < METRICS; metric++)
        for (size_t node = 0; node < NODES; node++)
            write_row(sink, sink_metric(sink, &metrics[metric]), node, model[metric][node], seed);
    sink_end_run(sink);
    scratch_adopt(scratch);
    const RunList runs = read_runs(scratch->store, &scratch->arena);
    return runs.items[runs.count - 1];
}

static void assert_rows_equal(const double *actual, const double *expected) {
    for (size_t i = 0; i < LOCATIONS; i++)
        if (!(isnan(actual[i]) && isnan(expected[i])))
            assert_near(actual[i], expected[i], 0);
}

static void spread_row(void *context, size_t node, const SparseRow *row) {
    double *dense = (*(DenseRows *)context)[node];
    for (size_t i = 0; i < LOCATIONS; i++)
        dense[i] = row->rest;
    for (size_t i = 0; i < row->count; i++) {
        assert_true(i == 0 || row->locations[i] > row->locations[i - 1]);
        dense[row->locations[i]] = row->values[i];
    }
}

static void check_rows(Scratch *scratch, const Run *run, size_t metric, DenseRows model, const bool *wanted) {
    const double *unknown = profile_unknown(LOCATIONS, &scratch->arena);
    double *read = profile_unknown(NODES * LOCATIONS, &scratch->arena), one[LOCATIONS];
    read_sparse_rows(scratch->store, run->id, metric, wanted, NODES, LOCATIONS, spread_row, read);
    for (size_t node = 0; node < NODES; node++) {
        assert_rows_equal(read + node * LOCATIONS, !wanted || wanted[node] ? model[node] : unknown);
        read_values(scratch->store, run->id, metric, node, one, LOCATIONS);
        assert_rows_equal(one, model[node]);
    }
}

static bool is_in_part(const Profile *profile, size_t node, ProfilePart part) {
    while (part.is_inclusive && node != 0 && profile->entry_of_node[node] != part.entry)
        node = profile->tree.nodes.items[node].parent;
    return part.entry == NO_INDEX || profile->entry_of_node[node] == part.entry;
}

static void check_join(const Analysis *analysis, const Profile *profile, size_t metric, DenseRows model,
                       ProfilePart part) {
    const Locations locations = locations_read(analysis, profile->run);
    double *expected = profile_unknown(LOCATIONS, analysis->arena);
    for (size_t node = 0; node < NODES; node++)
        for (size_t i = 0; i < LOCATIONS && is_in_part(profile, node, part); i++)
            expected[i] = run_join(metrics[metric].aggregation, expected[i], model[node][i]);
    assert_rows_equal(location_values_gather(analysis, profile, &locations, metric, part), expected);
}

static void sparse_rows_equal_a_dense_model(void **state) {
    Scratch *scratch = *state;
    const Analysis *analysis = analysis_aside(scratch->store, &scratch->arena);
    for (uint64_t first = 1; first <= SEEDS; first++) {
        uint64_t seed = first;
        static DenseRows model[METRICS];
        const Run run = write_run(scratch, model, &seed);
        const Profile *profile = profile_load(analysis, &run);
        bool wanted[NODES];
        for (size_t node = 0; node < NODES; node++)
            wanted[node] = random_below(&seed, 2);
        for (size_t metric = 0; metric < METRICS; metric++) {
            check_rows(scratch, &run, metric, model[metric], NULL);
            check_rows(scratch, &run, metric, model[metric], wanted);
            check_join(analysis, profile, metric, model[metric], PROFILE_WHOLE_RUN);
            for (size_t i = 0; i < 2 * profile->entries.count; i++)
                check_join(analysis, profile, metric, model[metric], (ProfilePart){i / 2, NO_INDEX, i % 2});
        }
    }
    assert_true(store_check(scratch->store, &scratch->error));
}

static void source_lines_are_call_paths_of_one_region(void **state) {
    Scratch *scratch = *state;
    Sink *sink = scratch->sink;
    sink_begin_run(sink, "test");
    const size_t solve = sink_region(sink, &(Region){"solve", .library = "libsolve.so"});
    const int lines[] = {7, 9, 7, 0};
    const size_t nodes[] = {0, 1, 0, 2};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(sink_node(sink, NO_INDEX, sink_line(sink, solve, "solve.c", lines[i])), nodes[i]);
    sink_end_run(sink);
    scratch_adopt(scratch);
    Sql *sql = &scratch->store->sql;
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT group_concat(library || ' ' || path || ':' || node.line) FROM node"
                                  " JOIN region ON region.id = region JOIN source_file ON source_file.id = node.file",
                                  "");
    assert_true(sql_next(sql, row));
    assert_string_equal(sql_peek_text(row, 0), "libsolve.so solve.c:7,libsolve.so solve.c:9");
    assert_false(sql_next(sql, row));
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(sparse_rows_equal_a_dense_model),
                                       scratch_test(source_lines_are_call_paths_of_one_region)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
