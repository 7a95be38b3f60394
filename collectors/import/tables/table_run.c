#include "collectors/import/tables/table_run.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

typedef LIST(TableFact) Facts;

static int by_location(const void *left_item, const void *right_item) {
    const TableFact *left = left_item, *right = right_item;
    return left->rank != right->rank ? COMPARE(left->rank, right->rank) : COMPARE(left->thread, right->thread);
}

static int by_place(const void *left_item, const void *right_item) {
    const TableFact *left = left_item, *right = right_item;
    if (left->metric != right->metric)
        return COMPARE(left->metric, right->metric);
    return left->region != right->region ? COMPARE(left->region, right->region) : by_location(left, right);
}

static bool check_distinct(const TableRun *run, Error *error) {
    for (size_t i = 1; i < run->facts.count; i++) {
        const TableFact *one = &run->facts.items[i - 1], *other = one + 1;
        if (by_place(one, other) == 0)
            return error_set(error,
                             "line %zu: %.80s of %.80s is also given in line %zu; remove one, or add a column such as "
                             "repeat or rank that tells them apart",
                             MAX_OF(one->line, other->line), run->metrics.items[one->metric],
                             one->region == NODE_WHOLE_RUN ? "this run" : run->regions.items[one->region],
                             MIN_OF(one->line, other->line));
    }
    return true;
}

// One fact for each location, in order.
static Facts write_locations(const TableRun *run, Sink *sink, Arena *arena) {
    Facts places = {.items = ARENA_NEW(arena, TableFact, run->facts.count + 1)};
    for (size_t i = 0; i < run->facts.count; i++)
        places.items[i] = run->facts.items[i];
    qsort(places.items, run->facts.count, sizeof *places.items, by_location);
    for (size_t i = 0; i < run->facts.count; i++) {
        const TableFact fact = places.items[i];
        if (fact.rank < 0 || (places.count && by_location(&places.items[places.count - 1], &fact) == 0))
            continue;
        places.items[places.count++] = fact;
        sink_location(sink, &(Location){.rank = fact.rank, .thread = fact.thread, .kind = "thread", .cpu = -1});
    }
    return places;
}

// The facts are those of one metric at one region. A sum over all ranks comes first, and yields to its parts.
static void write_values(Sink *sink, size_t metric, const TableFact *facts, size_t count, const Facts *places) {
    if (facts[count - 1].rank < 0) {
        if (!isnan(facts->value))
            sink_summary(sink, metric, facts->region, &(Summary){facts->value, NAN, NAN});
        return;
    }
    double *values = memory_alloc(places->count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const TableFact *place = bsearch(&facts[i], places->items, places->count, sizeof *place, by_location);
        if (place)
            values[place - places->items] = facts[i].value;
    }
    sink_values(sink, metric, facts->region, values);
    free(values);
}

static double mean_over_ranks(const TableFact *facts, size_t count) {
    double sum = 0, ranks = 0;
    for (size_t i = count > 1 && facts->rank < 0; i < count; i++) {
        sum += facts[i].value;
        ranks += i == 0 || facts[i].rank != facts[i - 1].rank;
    }
    return sum / ranks;
}

typedef struct {
    LIST(const char *) events;
    LIST(double) counts;
} Pass;

static void write_facts(const TableRun *run, Sink *sink, Arena *arena) {
    const Facts places = write_locations(run, sink, arena);
    Pass passes[2] = {0}; // reported, simulated
    size_t metric = NO_INDEX, named = NO_INDEX;
    for (size_t start = 0, end = 0; start < run->facts.count && sink_ok(sink); start = end) {
        const TableFact *fact = &run->facts.items[start];
        const char *name = run->metrics.items[fact->metric];
        while (end < run->facts.count && run->facts.items[end].metric == fact->metric &&
               run->facts.items[end].region == fact->region)
            end++;
        const bool is_simulated = text_starts_nocase(name, "SIM_");
        if (fact->is_event && fact->region == NODE_WHOLE_RUN) {
            ARENA_PUSH(arena, &passes[is_simulated].events, name);
            ARENA_PUSH(arena, &passes[is_simulated].counts, mean_over_ranks(fact, end - start));
            continue;
        }
        if (named != fact->metric)
            metric = sink_metric(sink, &(Metric){name, text_equal(name, "time") ? "s" : "", AGGREGATE_SUM,
                                                 is_simulated ? ORIGIN_SIMULATED : ORIGIN_REPORTED});
        named = fact->metric;
        write_values(sink, metric, fact, end - start, &places);
    }
    for (size_t i = 0; i < COUNT_OF(passes); i++)
        if (passes[i].events.count)
            sink_counter_pass(sink, &(CounterPass){passes[i].events.items, passes[i].counts.items,
                                                   passes[i].events.count, i ? ORIGIN_SIMULATED : ORIGIN_REPORTED, ""});
}

bool table_run_write(TableRun *run, Sink *sink, Error *error) {
    if (run->facts.count)
        qsort(run->facts.items, run->facts.count, sizeof *run->facts.items, by_place);
    if (!check_distinct(run, error))
        return false;
    for (size_t i = 0; i < run->keys.count; i++)
        sink_set(sink, run->keys.items[i].key, run->keys.items[i].value);
    for (size_t i = 0; i < run->regions.count; i++)
        sink_new_node(sink, NO_INDEX,
                      sink_region(sink, &(Region){.name = run->regions.items[i], .paradigm = run->paradigms.items[i]}));
    Arena scratch = {0};
    write_facts(run, sink, &scratch);
    arena_free(&scratch);
    return true;
}
