#include "analysis/studies/hardware/work.h"

#include <math.h>

#include "analysis/studies/profile/profile.h"
#include "analysis/studies/runtime/counted_time.h"
#include "base/text.h"

typedef struct {
    Store *store;
    const Dictionary *rules;
    const Run *run;
    Arena *arena;
    WorkList *works;
    Error *error;
    const Analysis *analysis;
} WorkCounting;

// `counts` has one for each event that the terms were chosen from.
static void add_work(const WorkCounting *counting, const char *region, const WorkTerms *terms, const double *counts,
                     double seconds) {
    KernelWork work = work_blank(region, ORIGIN_MEASURED, WORK_COUNTERS);
    double *const places[TERM_QUANTITY_COUNT] = {&work.flops[WORK_FP64], &work.flops[WORK_FP32], &work.flops[WORK_FP64],
                                                 &work.bytes[WORK_L1],   &work.bytes[WORK_L2],   &work.bytes[WORK_L3],
                                                 &work.bytes[WORK_DRAM]};
    for (size_t i = 0; i < terms->count; i++)
        *places[terms->items[i].quantity] = 0;
    bool is_known = false;
    for (size_t i = 0; i < terms->count; i++) {
        const WorkTerm *term = &terms->items[i];
        *places[term->quantity] += term->weight * counts[term->event];
        is_known |= !isnan(counts[term->event]);
        if (term->quantity == TERM_FLOPS)
            work.source = WORK_COUNTERS_UNTYPED;
        work.is_untyped |= term->quantity == TERM_FLOPS;
    }
    for (size_t level = 0; level < WORK_ANY; level++)
        work.may_be_more[level] = true;
    work.seconds = seconds;
    if (is_known)
        ARENA_PUSH(counting->arena, counting->works, work);
}

// An event that could not be read is offered too, so that its quantity is unknown rather than too small.
static bool count_whole_run(const WorkCounting *counting) {
    const CounterPassList passes = read_counter_passes(counting->store, counting->arena, counting->run->id);
    LIST(const char *) events = {0};
    LIST(double) counts = {0};
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        for (size_t j = 0; j < pass->event_count && pass->origin != ORIGIN_SIMULATED && !*pass->per; j++) {
            ARENA_PUSH(counting->arena, &events, pass->events[j]);
            ARENA_PUSH(counting->arena, &counts, pass->counts[j] * MAX_OF(counting->run->ranks, 1));
        }
    }
    WorkTerms terms;
    if (!work_rules_choose(counting->rules, events.items, events.count, counting->arena, &terms, counting->error))
        return false;
    if (counts.count)
        add_work(counting, REGION_ALL, &terms, counts.items, counted_time_of(counting->analysis, counting->run));
    return true;
}

static bool count_marked_regions(const WorkCounting *counting) {
    Arena *arena = counting->arena;
    LIST(RegionCount) rows;
    DATASET_READ(counting->store, arena, counting->run->id, &region_counts_dataset, &rows);
    Names regions = {0}, events = {0};
    for (size_t i = 0; i < rows.count; i++) {
        names_add(&regions, arena, rows.items[i].region);
        names_add(&events, arena, rows.items[i].event);
    }
    WorkTerms terms;
    if (!work_rules_choose(counting->rules, events.items, events.count, arena, &terms, counting->error))
        return false;
    double *counts = profile_unknown(regions.count * events.count, arena),
           *times = profile_unknown(regions.count, arena);
    for (size_t i = rows.count; i--;) { // backwards, so that the first pass's time holds
        const size_t index = names_find(&regions, rows.items[i].region);
        counts[index * events.count + names_find(&events, rows.items[i].event)] = rows.items[i].count;
        times[index] = rows.items[i].seconds;
    }
    for (size_t i = 0; i < regions.count; i++)
        add_work(counting, regions.items[i], &terms, counts + i * events.count, times[i]);
    return true;
}

static void accumulate(double *sum, double value) {
    *sum = run_join(AGGREGATE_SUM, *sum, value);
}

static bool count_profile(const WorkCounting *counting) {
    Arena *arena = counting->arena;
    const int64_t run = counting->run->id;
    const MetricList metrics = read_metrics(counting->store, arena, run);
    const char **events = ARENA_NEW(arena, const char *, metrics.count);
    for (size_t i = 0; i < metrics.count; i++)
        events[i] = metrics.items[i].aggregation == AGGREGATE_SUM ? metrics.items[i].name : "";
    WorkTerms terms;
    if (!work_rules_choose(counting->rules, events, metrics.count, arena, &terms, counting->error))
        return false;
    if (!terms.count)
        return true;
    const CallTree tree = read_call_tree(counting->store, arena, run);
    const size_t node_count = tree.nodes.count;
    const Summary *time = read_summaries(counting->store, arena, run, read_find_metric(&metrics, "time"), node_count);
    Names regions = {0};
    size_t *region_of = ARENA_NEW(arena, size_t, node_count);
    for (size_t node = 0; node < node_count; node++)
        region_of[node] = names_add(&regions, arena, tree.regions.items[tree.nodes.items[node].region].name);
    double *counts = profile_unknown(regions.count * terms.count, arena),
           *times = profile_unknown(regions.count, arena);
    for (size_t node = 0; node < node_count; node++)
        accumulate(&times[region_of[node]], time[node].maximum);
    for (size_t i = 0; i < terms.count; i++) {
        const Summary *values = read_summaries(counting->store, arena, run, terms.items[i].event, node_count);
        for (size_t node = 0; node < node_count; node++)
            accumulate(&counts[region_of[node] * terms.count + i], values[node].total);
        terms.items[i].event = i;
    }
    for (size_t i = 0; i < regions.count; i++)
        if (!text_equal(regions.items[i], REGION_ALL))
            add_work(counting, regions.items[i], &terms, counts + i * terms.count, times[i]);
    return true;
}

// LIKWID's groups take turns, so the run's time is not that of any one group's events.
static bool took_turns(const WorkCounting *counting) {
    return text_equal(counting->run->source, "likwid") &&
           read_counter_passes(counting->store, counting->arena, counting->run->id).count > 1;
}

static bool count_all(const WorkCounting *counting) {
    const Run *run = counting->run;
    if (!run_has(run, "counters") || took_turns(counting))
        return true;
    return count_whole_run(counting) &&
           (run_has(run, region_counts_dataset.name) ? count_marked_regions(counting)
                                                     : !run_has(run, "profile") || count_profile(counting));
}

static void complete(KernelWork *work, const KernelWork *counted, Arena *arena) {
    bool is_changed = isnan(work_rate(work)) && !isnan(work_rate(counted));
    for (size_t i = 0; is_changed && i < WORK_PRECISION_COUNT; i++)
        work->flops[i] = counted->flops[i];
    work->is_untyped = is_changed && counted->is_untyped;
    if (isnan(work->seconds))
        work->seconds = counted->seconds;
    for (size_t i = 0; i < WORK_LEVEL_COUNT; i++) {
        if (isnan(work->bytes[i]) && !isnan(counted->bytes[i])) {
            work->bytes[i] = counted->bytes[i];
            is_changed = work->may_be_more[i] = true;
        }
    }
    if (is_changed)
        work->source = arena_format(arena, "%s and %s", work->source, WORK_COUNTERS);
}

bool work_of_run(const Analysis *analysis, const Dictionary *rules, const Run *run, bool only_counted,
                 WorkList *works) {
    Arena *arena = analysis->arena;
    *works = !only_counted && run_has(run, WORK_KIND) ? work_read(analysis->store, arena, run->id) : (WorkList){0};
    WorkList counted = {0};
    if (!count_all(&(WorkCounting){analysis->store, rules, run, arena, &counted, analysis->error, analysis}))
        return false;
    Names stored = {0};
    for (size_t i = 0; i < works->count; i++)
        names_add(&stored, arena, works->items[i].region);
    for (size_t i = 0; i < counted.count; i++) {
        const size_t index = names_find(&stored, counted.items[i].region);
        if (index == NO_INDEX)
            ARENA_PUSH(arena, works, counted.items[i]);
        else
            complete(&works->items[index], &counted.items[i], arena);
    }
    return true;
}
