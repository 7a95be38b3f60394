#include "collectors/import/tables/table_run.h"

#include <math.h>
#include <stdlib.h>

#include "base/parse/sheet.h"
#include "base/text.h"

static int by_place(const void *left_item, const void *right_item) {
    const TableFact *left = left_item, *right = right_item;
    return left->metric != right->metric   ? COMPARE(left->metric, right->metric)
           : left->region != right->region ? COMPARE(left->region, right->region)
           : left->rank != right->rank     ? COMPARE(left->rank, right->rank)
                                           : COMPARE(left->thread, right->thread);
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

// The facts are those of one event. A sum over all ranks comes first, and yields to its parts.
static double mean_over_ranks(const TableFact *facts, size_t count) {
    double sum = 0, ranks = 0;
    for (size_t i = count > 1 && facts->rank < 0; i < count; i++) {
        sum += facts[i].value;
        ranks += i == 0 || facts[i].rank != facts[i - 1].rank;
    }
    return sum / ranks;
}

static bool is_in_pass(const TableFact *fact) {
    return fact->is_event && fact->region == NODE_WHOLE_RUN;
}

static Origin origin_of(const char *metric) {
    return text_starts_nocase(metric, "SIM_") ? ORIGIN_SIMULATED : ORIGIN_REPORTED;
}

static void write_value(Sink *sink, const char *name, const TableFact *fact) {
    const size_t location = fact->rank < 0 ? NO_INDEX : sink_thread(sink, fact->rank, fact->thread);
    if (is_in_pass(fact))
        return;
    // Inclusive values contain each other, so they have no sum.
    const bool is_inclusive = text_has_nocase(name, "inclusive") || sheet_is_named(name, "incl incl_s incl_time total");
    const size_t metric = sink_metric(sink, &(Metric){name, text_equal(name, "time") ? "s" : "",
                                                      is_inclusive ? AGGREGATE_MAX : AGGREGATE_SUM, origin_of(name)});
    if (location != NO_INDEX || doubts_is_given(fact->value))
        sink_add(sink, metric, fact->region, location, fact->value);
}

static void write_pass(const TableRun *run, Sink *sink, Origin origin) {
    const TableFact *facts = run->facts.items;
    for (size_t start = 0, end = 0; start < run->facts.count; start = end) {
        const char *name = run->metrics.items[facts[start].metric];
        while (end < run->facts.count && facts[end].metric == facts[start].metric &&
               facts[end].region == facts[start].region)
            end++;
        if (is_in_pass(&facts[start]) && origin_of(name) == origin)
            sink_count(sink, name, mean_over_ranks(&facts[start], end - start));
    }
    sink_end_pass(sink, origin, "");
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
    for (TableFact *fact = run->facts.items; fact && fact < run->facts.items + run->facts.count; fact++) {
        const char *name = run->metrics.items[fact->metric];
        fact->value = fact->is_event ? sink_amount(sink, name, fact->value) : fact->value;
        write_value(sink, name, fact);
    }
    write_pass(run, sink, ORIGIN_REPORTED);
    write_pass(run, sink, ORIGIN_SIMULATED);
    return true;
}
