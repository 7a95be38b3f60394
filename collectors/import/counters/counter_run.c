#include "collectors/import/counters/counter_run.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/mix.h"
#include "base/text.h"

size_t counter_run_place(CounterRun *run, Location location) {
    location.host = arena_text(&run->arena, location.host);
    ARENA_PUSH(&run->arena, &run->places, location);
    return run->places.count - 1;
}

size_t counter_run_metric(CounterRun *run, Metric metric, int pass) {
    char *key = memory_format("%d %s", pass, metric.name);
    const size_t index = names_add(&run->metric_keys, &run->arena, key);
    free(key);
    if (index == run->metrics.count) {
        metric.name = arena_text(&run->arena, metric.name);
        ARENA_PUSH(&run->arena, &run->metrics, (CounterRunMetric){metric, pass, NO_INDEX});
    }
    return index;
}

size_t counter_run_region(CounterRun *run, const char *name) {
    names_add(&run->flat_regions, &run->arena, name);
    return sink_node(run->sink, NO_INDEX, sink_region(run->sink, &(Region){name, "user", "code"}));
}

static size_t parent_of(const CounterRun *run, size_t node) {
    return node == NODE_WHOLE_RUN ? NO_INDEX : sink_outline(run->sink)->nodes.items[node].parent;
}

static size_t store_metric(CounterRun *run, Metric metric, int pass) {
    const size_t known = sink_outline(run->sink)->metrics.count;
    if (sink_metric(run->sink, &metric) < known)
        metric.name = arena_format(&run->arena, "%s (pass %d)", metric.name, pass);
    return sink_metric(run->sink, &metric);
}

static void store_terms(CounterRun *run, CounterRunMetric *own) {
    if (own->stored == NO_INDEX)
        own->stored = store_metric(run, own->metric, own->pass);
    const bool is_inclusive = own->metric.aggregation == AGGREGATE_SUM && !text_equal(own->metric.name, "visits");
    while (own->stored_terms < own->terms.count) {
        const CounterRunTerm *term = &own->terms.items[own->stored_terms++];
        sink_add(run->sink, own->stored, term->node, term->place, term->value);
        if (is_inclusive && parent_of(run, term->node) != NO_INDEX)
            sink_add(run->sink, own->stored, parent_of(run, term->node), term->place, -term->value);
    }
}

void counter_run_add(CounterRun *run, size_t metric, size_t node, size_t place, double value) {
    CounterRunMetric *own = &run->metrics.items[metric];
    const bool is_sum = own->metric.aggregation == AGGREGATE_SUM;
    if (isnan(value) && !is_sum)
        return;
    own->has_gap |= isnan(value);
    own->has_number |= !isnan(value);
    value = is_sum ? sink_amount(run->sink, own->metric.name, value) : value;
    const size_t parent = parent_of(run, node), known = run->counting_ranks.count;
    run->has_values |= own->has_number;
    if (parent == NO_INDEX) {
        map_set(&run->counting_ranks, mix(mix(0, metric), (uint64_t)run->places.items[place].rank), run);
        own->ranks += run->counting_ranks.count > known;
        own->sum += value;
    }
    if (run->lacks_locations)
        return;
    for (size_t i = sink_outline(run->sink)->locations.count; i < run->places.count && sink_ok(run->sink); i++)
        sink_location(run->sink, &run->places.items[i]);
    // An event that was never read gets no metric, so its gaps wait for its first number.
    ARENA_PUSH(&run->arena, &own->terms, (CounterRunTerm){node, place, value});
    if (own->has_number)
        store_terms(run, own);
}

void counter_run_add_time(CounterRun *run, size_t node, size_t place, double seconds, double visits) {
    const size_t time = counter_run_metric(run, (Metric){"time", "s"}, 0);
    const size_t calls = counter_run_metric(run, (Metric){"visits", ""}, 0);
    if (!isnan(seconds))
        counter_run_add(run, time, node, place, seconds);
    if (!isnan(visits))
        counter_run_add(run, calls, node, place, visits);
    if (isnan(seconds) || parent_of(run, node) != NO_INDEX)
        return;
    const uint64_t key = mix(mix(0, node), place);
    CounterRunSpan *span = map_get(&run->span_keys, key);
    if (!span) {
        map_set(&run->span_keys, key, span = ARENA_NEW(&run->arena, CounterRunSpan, 1));
        ARENA_PUSH(&run->arena, &run->spans, span);
    }
    *span = (CounterRunSpan){node, place, span->seconds + sink_amount(run->sink, "time", seconds)};
}

double counter_run_longest_time(const CounterRun *run) {
    double *sums = memory_alloc(run->places.count + 1, sizeof *sums), longest = NAN;
    for (size_t i = 0; i < run->spans.count; i++)
        sums[run->spans.items[i]->place] += run->spans.items[i]->seconds;
    for (size_t i = 0; i < run->spans.count; i++)
        longest = fmax(longest, sums[run->spans.items[i]->place]);
    free(sums);
    return longest;
}

static void settle_row(void *context, size_t metric, size_t node, SparseRow *row) {
    (void)context, (void)metric, (void)node;
    row->rest = NAN;
}

void counter_run_end(CounterRun *run) {
    for (size_t first = 0; first < run->metrics.count; first++) {
        const int pass = run->metrics.items[first].pass;
        if (run->metrics.items[first].has_gap && run->metrics.items[first].has_number)
            doubts_add(sink_doubts(run->sink), DOUBT_NO_NUMBER, run->metrics.items[first].metric.name, 0);
        for (CounterRunMetric *event = &run->metrics.items[first];
             pass && event < run->metrics.items + run->metrics.count; event++)
            if (event->pass == pass) {
                sink_count(run->sink, event->metric.name, event->ranks > 0 ? event->sum / event->ranks : (double)NAN);
                event->pass = 0;
            }
        sink_end_pass(run->sink, ORIGIN_MEASURED, "");
    }
    sink_flush(run->sink, settle_row, NULL);
    sink_end_run(run->sink);
}

void counter_run_free(CounterRun *run) {
    free(run->counting_ranks.slots);
    free(run->span_keys.slots);
    arena_free(&run->arena);
}

const char *counter_run_slug(const char *text, Arena *arena) {
    Buffer slug = {0};
    bool has_gap = false;
    for (; *text; text++) {
        const bool is_kept = (unsigned char)*text < 128 && isalnum((unsigned char)*text);
        if (is_kept && has_gap)
            buffer_separate(&slug, "_");
        if (is_kept)
            buffer_add_char(&slug, text_lower(*text));
        has_gap = !is_kept;
    }
    return buffer_into_arena(&slug, arena);
}
