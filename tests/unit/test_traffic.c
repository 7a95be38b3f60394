#include "store/datasets/placement.h"
#include "store/datasets/traffic.h"
#include "tests/unit/support.h"
#include "views/view.h"
#include "views/widgets/table.h"

// Ranks 0 and 1 share a node, and rank 2 has another.
static int64_t add_run(Scratch *scratch) {
    TrafficEdge whole[] = {{1, 2, 30, 3}, {0, 1, 10, 1}, {0, 1, 5, 1}, {0, 7, 1, 1}, {2, 0, 0, 0}};
    TrafficEdge halo[] = {{1, 2, 20, 2}};
    double sizes[TRAFFIC_BINS] = {[4] = 2};
    Traffic parts[] = {{REGION_ALL, {whole, COUNT_OF(whole)}, NULL, {64, 8}}, {"halo", {halo, 1}, sizes, {NAN, NAN}}};
    RankPlace *places = placement_blank(3, &scratch->arena);
    places[0].host = places[1].host = "a";
    places[2].host = "b";
    sink_begin_run(scratch->sink, "test")->app = "app";
    traffic_write(scratch->sink, 3, parts, COUNT_OF(parts));
    dataset_write(scratch->sink, &placement_dataset, places, 3);
    sink_end_run(scratch->sink);
    return scratch_adopt(scratch).items[0].id;
}

static void regions_read_back_apart(void **state) {
    Scratch *scratch = *state;
    const int64_t run = add_run(scratch);
    const Traffic whole = traffic_read(scratch->store, &scratch->arena, run, NULL);
    assert_int_equal(whole.edges.count, 2);
    assert_near(whole.edges.items[0].bytes, 15, 0);
    assert_near(whole.sent.calls, 5, 0);
    assert_near(whole.collective.bytes, 64, 0);
    assert_null(whole.sizes);
    const Traffic halo = traffic_read(scratch->store, &scratch->arena, run, "halo");
    assert_near(halo.sent.bytes, 20, 0);
    assert_near(halo.sizes[traffic_size_bin(10)], 2, 0);
    assert_true(isnan(halo.collective.calls));
    assert_string_equal(traffic_regions(scratch->store, &scratch->arena, run).items[0], "halo");
    assert_int_equal(traffic_read(scratch->store, &scratch->arena, run, "other").ranks, 0);
}

static void check_nodes(Scratch *scratch, const char *region, double within, double between) {
    Route route;
    route_init(&route, view_named("comm"));
    assert_true(options_set(&route.options, "region", region, &scratch->error));
    Page *page = view_build(scratch->store, &route, &scratch->error);
    assert_non_null(page);
    const Table *totals = page->blocks.items[1]->content;
    assert_near(totals->rows.items[1].cells[1].number, within, 0);
    assert_near(totals->rows.items[2].cells[1].number, between, 0);
    page_free(page);
    route_free(&route);
}

static void comm_splits_traffic_by_node(void **state) {
    add_run(*state);
    check_nodes(*state, NULL, 15, 30);
    check_nodes(*state, "halo", 0, 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(regions_read_back_apart),
                                       scratch_test(comm_splits_traffic_by_node)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
