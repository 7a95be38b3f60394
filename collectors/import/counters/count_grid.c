#include "collectors/import/counters/count_grid.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

typedef struct {
    char text[64];
} CellKey;

static CellKey cell_key(size_t node, size_t metric, size_t place) {
    CellKey key;
    snprintf(key.text, sizeof key.text, "%zx %zx %zx", node + 1, metric, place);
    return key;
}

static size_t add_key(CountGrid *grid, Names *keys, char *key) {
    const size_t index = names_add(keys, &grid->arena, key);
    free(key);
    return index;
}

size_t count_grid_place(CountGrid *grid, Location location) {
    const size_t index = add_key(grid, &grid->place_keys, memory_format("%d %d", location.rank, location.thread));
    if (index == grid->places.count) {
        location.host = arena_text(&grid->arena, location.host ? location.host : "");
        ARENA_PUSH(&grid->arena, &grid->places, location);
    }
    return index;
}

size_t count_grid_metric(CountGrid *grid, Metric metric, int pass) {
    const size_t index = add_key(grid, &grid->metric_keys, memory_format("%d %s", pass, metric.name));
    if (index == grid->metrics.count) {
        metric.name = arena_text(&grid->arena, metric.name);
        ARENA_PUSH(&grid->arena, &grid->metrics, (CountMetric){metric, pass});
    }
    return index;
}

size_t count_grid_event(CountGrid *grid, const char *name, int pass) {
    return count_grid_metric(grid, (Metric){name, "", AGGREGATE_SUM, ORIGIN_MEASURED}, pass);
}

size_t count_grid_node(CountGrid *grid, size_t parent, const char *region) {
    const Node node = {parent, names_add(&grid->regions, &grid->arena, region)};
    const size_t index = names_add(&grid->node_keys, &grid->arena, cell_key(parent, node.region, 0).text);
    if (index == grid->nodes.count)
        ARENA_PUSH(&grid->arena, &grid->nodes, node);
    return index;
}

void count_grid_add(CountGrid *grid, CountCell cell) {
    if (isnan(cell.value))
        return;
    const size_t index = names_add(&grid->cell_keys, &grid->arena, cell_key(cell.node, cell.metric, cell.place).text);
    if (index == grid->cells.count)
        ARENA_PUSH(&grid->arena, &grid->cells, cell);
    else
        grid->cells.items[index].value += cell.value;
}

void count_grid_add_time(CountGrid *grid, size_t node, size_t place, double seconds, double visits) {
    static const Metric time_metric = {"time", "s", AGGREGATE_SUM, ORIGIN_MEASURED},
                        visits_metric = {"visits", "", AGGREGATE_SUM, ORIGIN_MEASURED};
    if (!isnan(seconds))
        count_grid_add(grid, (CountCell){node, count_grid_metric(grid, time_metric, 0), place, seconds});
    if (!isnan(visits))
        count_grid_add(grid, (CountCell){node, count_grid_metric(grid, visits_metric, 0), place, visits});
}

static bool is_outermost(const CountGrid *grid, const CountCell *cell) {
    return cell->node == NODE_WHOLE_RUN || grid->nodes.items[cell->node].parent == NO_INDEX;
}

double count_grid_longest_time(const CountGrid *grid) {
    const size_t time = names_find(&grid->metric_keys, "0 time");
    double *sums = memory_alloc(grid->places.count + 1, sizeof *sums), longest = NAN;
    for (size_t i = 0; i < grid->cells.count; i++) {
        const CountCell *cell = &grid->cells.items[i];
        if (cell->metric == time && is_outermost(grid, cell))
            longest = fmax(longest, sums[cell->place] += cell->value);
    }
    free(sums);
    return longest;
}

// Each event's total, over the ranks that counted it.
static double *rank_averages(CountGrid *grid) {
    double *sums = ARENA_NEW(&grid->arena, double, grid->metrics.count);
    double *ranks = ARENA_NEW(&grid->arena, double, grid->metrics.count);
    Names seen = {0};
    for (size_t i = 0; i < grid->cells.count; i++) {
        const CountCell *cell = &grid->cells.items[i];
        if (!is_outermost(grid, cell))
            continue;
        const size_t known = seen.count, rank = (size_t)grid->places.items[cell->place].rank;
        ranks[cell->metric] += names_add(&seen, &grid->arena, cell_key(0, cell->metric, rank).text) == known;
        sums[cell->metric] += cell->value;
    }
    for (size_t i = 0; i < grid->metrics.count; i++)
        sums[i] = ranks[i] > 0 ? sums[i] / ranks[i] : (double)NAN;
    return sums;
}

static void write_passes(CountGrid *grid, Sink *sink) {
    const size_t count = grid->metrics.count;
    const double *averages = rank_averages(grid);
    const char **events = ARENA_NEW(&grid->arena, const char *, count);
    double *counts = ARENA_NEW(&grid->arena, double, count);
    bool *is_written = ARENA_NEW(&grid->arena, bool, count);
    for (size_t first = 0; first < count; first++) {
        const int number = grid->metrics.items[first].pass;
        CounterPass pass = {events, counts, 0, ORIGIN_MEASURED, ""};
        if (!number || is_written[first])
            continue;
        for (size_t i = first; i < count; i++) {
            if (grid->metrics.items[i].pass != number)
                continue;
            is_written[i] = true;
            events[pass.event_count] = grid->metrics.items[i].metric.name;
            counts[pass.event_count++] = averages[i];
        }
        sink_counter_pass(sink, &pass);
    }
}

// The store keeps values without those of the children.
static void make_exclusive(CountGrid *grid) {
    const CountCell *inclusive = arena_copy(&grid->arena, grid->cells.items, grid->cells.count, sizeof *inclusive);
    for (const CountCell *cell = inclusive; cell < inclusive + grid->cells.count; cell++) {
        const Metric *metric = &grid->metrics.items[cell->metric].metric;
        if (is_outermost(grid, cell) || metric->aggregation != AGGREGATE_SUM || text_equal(metric->name, "visits"))
            continue;
        const CellKey key = cell_key(grid->nodes.items[cell->node].parent, cell->metric, cell->place);
        const size_t parent = names_find(&grid->cell_keys, key.text);
        if (parent != NO_INDEX)
            grid->cells.items[parent].value = fmax(0, grid->cells.items[parent].value - cell->value);
    }
}

static int compare_cells(const void *left, const void *right, const void *context) {
    (void)context;
    const CountCell *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->node, b->node);
}

static void write_values(CountGrid *grid, Sink *sink) {
    make_exclusive(grid);
    memory_sort(grid->cells.items, grid->cells.count, sizeof(CountCell), compare_cells, NULL);
    double *values = ARENA_NEW(&grid->arena, double, grid->places.count);
    Names written = {0};
    size_t metric = NO_INDEX;
    for (size_t i = 0; i < grid->cells.count && sink_ok(sink);) {
        const CountCell *first = &grid->cells.items[i];
        if (i == 0 || first[-1].metric != first->metric) {
            CountMetric named = grid->metrics.items[first->metric];
            if (names_find(&written, named.metric.name) != NO_INDEX)
                named.metric.name = arena_format(&grid->arena, "%s (pass %d)", named.metric.name, named.pass);
            names_add(&written, &grid->arena, named.metric.name);
            metric = sink_metric(sink, &named.metric);
        }
        for (size_t place = 0; place < grid->places.count; place++)
            values[place] = NAN;
        for (; i < grid->cells.count && compare_cells(first, &grid->cells.items[i], NULL) == 0; i++)
            values[grid->cells.items[i].place] = grid->cells.items[i].value;
        sink_values(sink, metric, first->node, values);
    }
}

void count_grid_write(CountGrid *grid, Sink *sink, bool has_locations) {
    write_passes(grid, sink);
    if (!has_locations || grid->cells.count == 0)
        return;
    for (size_t i = 0; i < grid->places.count; i++)
        sink_location(sink, &grid->places.items[i]);
    for (size_t i = 0; i < grid->regions.count; i++)
        sink_region(sink, &(Region){.name = grid->regions.items[i], .paradigm = "user", .role = "code"});
    for (size_t i = 0; i < grid->nodes.count; i++)
        sink_new_node(sink, grid->nodes.items[i].parent, grid->nodes.items[i].region);
    write_values(grid, sink);
}

void count_grid_free(CountGrid *grid) {
    arena_free(&grid->arena);
    *grid = (CountGrid){0};
}
