#include "collectors/import/summaries/tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"

static size_t find_region(Tally *tally, Region region) {
    char *key = memory_format("%s\n%s\n%s\n%d", region.name, region.paradigm ? region.paradigm : "",
                              region.file ? region.file : "", region.line);
    const size_t index = names_add(&tally->region_keys, &tally->arena, key);
    free(key);
    if (index == tally->regions.count) {
        region.name = arena_text(&tally->arena, region.name);
        region.file = arena_text(&tally->arena, region.file ? region.file : "");
        region.paradigm = region.paradigm ? region.paradigm : "";
        ARENA_PUSH(&tally->arena, &tally->regions, region);
    }
    return index;
}

size_t tally_node(Tally *tally, size_t parent, Region region) {
    region.name += text_starts(region.name, "PMPI_");
    if (text_starts(region.name, "MPI_") ||
        (parent != NO_INDEX && text_equal(tally->regions.items[tally->nodes.items[parent].region].paradigm, "mpi")))
        region.paradigm = "mpi";
    const Node node = {parent, find_region(tally, region)};
    char key[48];
    snprintf(key, sizeof key, "%zx %zx", node.parent, node.region);
    const size_t index = names_add(&tally->node_keys, &tally->arena, key);
    if (index == tally->nodes.count)
        ARENA_PUSH(&tally->arena, &tally->nodes, node);
    return index;
}

size_t tally_location(Tally *tally, int rank, int thread) {
    char key[32];
    snprintf(key, sizeof key, "%d %d", rank, thread);
    const size_t index = names_add(&tally->location_keys, &tally->arena, key);
    if (index == tally->locations.count)
        ARENA_PUSH(&tally->arena, &tally->locations, (Location){rank, thread, "thread", "", -1});
    return index;
}

size_t tally_metric(Tally *tally, const char *name, const char *unit, Origin origin) {
    const size_t index = names_add(&tally->metric_names, &tally->arena, name);
    if (index == tally->metrics.count)
        ARENA_PUSH(&tally->arena, &tally->metrics,
                   (Metric){tally->metric_names.items[index], unit, AGGREGATE_SUM, origin});
    return index;
}

void tally_add(Tally *tally, size_t metric, size_t node, size_t location, double value) {
    LIST_PUSH(&tally->cells, (TallyCell){metric, node, location, value});
}

static int compare_cells(const void *left, const void *right, const void *context) {
    (void)context;
    const TallyCell *a = left, *b = right;
    return a->metric != b->metric ? COMPARE(a->metric, b->metric) : COMPARE(a->node, b->node);
}

static int compare_locations(const void *left, const void *right, const void *context) {
    const Location *all = context, *a = &all[*(const size_t *)left], *b = &all[*(const size_t *)right];
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->thread, b->thread);
}

// In order of rank and thread. Returns the place of each, and counts the ranks.
static const size_t *write_locations(Tally *tally, Sink *sink, int *ranks) {
    const size_t count = tally->locations.count;
    const Location *all = tally->locations.items;
    size_t *order = ARENA_NEW(&tally->arena, size_t, count + 1), *places = ARENA_NEW(&tally->arena, size_t, count + 1);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    memory_sort(order, count, sizeof *order, compare_locations, all);
    for (size_t i = 0; i < count; i++) {
        *ranks += i == 0 || all[order[i]].rank != all[order[i - 1]].rank;
        sink_location(sink, &all[order[i]]);
        places[order[i]] = i;
    }
    return places;
}

static void write_counters(Tally *tally, Sink *sink, const double *totals, int ranks) {
    const char **events = ARENA_NEW(&tally->arena, const char *, tally->metrics.count + 1);
    double *counts = ARENA_NEW(&tally->arena, double, tally->metrics.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < tally->metrics.count; i++)
        if (text_equal(tally->metrics.items[i].unit, TALLY_EVENTS)) {
            events[count] = tally->metrics.items[i].name;
            counts[count++] = totals[i] / MAX_OF(ranks, 1);
        }
    if (count > 0)
        sink_counter_pass(sink, &(CounterPass){events, counts, count, ORIGIN_MEASURED, ""});
}

static void write_definitions(const Tally *tally, Sink *sink) {
    for (size_t i = 0; i < tally->metrics.count; i++)
        sink_metric(sink, &tally->metrics.items[i]);
    for (size_t i = 0; i < tally->regions.count; i++)
        sink_region(sink, &tally->regions.items[i]);
    for (size_t i = 0; i < tally->nodes.count; i++)
        sink_new_node(sink, tally->nodes.items[i].parent, tally->nodes.items[i].region);
}

void tally_write(Tally *tally, Sink *sink, Run *run, const Summary *extremes) {
    int ranks = 0;
    const size_t *places = write_locations(tally, sink, &ranks);
    write_definitions(tally, sink);
    const size_t width = MAX_OF(tally->locations.count, 1), time = names_find(&tally->metric_names, "time");
    double *values = ARENA_NEW(&tally->arena, double, width), *spans = ARENA_NEW(&tally->arena, double, width);
    double *totals = ARENA_NEW(&tally->arena, double, tally->metrics.count + 1), wall = NAN;
    const TallyCell *cells = tally->cells.items;
    memory_sort(tally->cells.items, tally->cells.count, sizeof *cells, compare_cells, NULL);
    size_t negatives = 0;
    for (size_t first = 0, end = 0; first < tally->cells.count && sink_ok(sink); first = end) {
        const size_t metric = cells[first].metric, node = cells[first].node;
        double largest = 0;
        memset(values, 0, width * sizeof *values);
        for (; end < tally->cells.count && compare_cells(&cells[first], &cells[end], NULL) == 0; end++) {
            values[places[cells[end].location]] += cells[end].value;
            largest = fmax(largest, fabs(cells[end].value));
        }
        for (size_t i = 0; i < width; i++) {
            negatives += values[i] < -0.01 * largest; // less is rounding
            totals[metric] += values[i] = fmax(values[i], 0);
            if (metric == time)
                wall = fmax(wall, spans[i] += values[i]);
        }
        const Summary range = extremes && metric == time ? extremes[node] : (Summary){NAN, NAN, NAN};
        if (ranks > 0)
            sink_values(sink, metric, node, values);
        else
            sink_summary(sink, metric, node, &(Summary){values[0], range.minimum, range.maximum});
    }
    if (ranks > 0 && isnan(run->wall_s))
        run->wall_s = wall;
    write_counters(tally, sink, totals, ranks > 0 ? ranks : run->ranks);
    if (negatives > 0)
        sink_note(sink, "", "The file contradicts itself: %zu exclusive value%s came out negative, and 0 is used.",
                  negatives, text_plural(negatives));
}

void tally_free(Tally *tally) {
    free(tally->cells.items);
    arena_free(&tally->arena);
}

bool tally_is_index(double number) {
    return number >= 0 && number < SINK_LOCATION_LIMIT && !(number > floor(number));
}

const char *tally_program(Arena *arena, const char *command) {
    command += strspn(command, " [");
    return files_base_name(arena_slice(arena, command, strcspn(command, " ,]")));
}
