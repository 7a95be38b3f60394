// The summary's other numbers: metrics, figures and counters.
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/pop_times.h"
#include "views/catalogue/summary.h"
#include "views/efficiency/series.h"
#include "views/hardware/energy/source.h"

// What the cursor's line, `i` and Enter give for a row.
typedef struct {
    const char *detail;
    const char *view, *metric; // what Enter opens; either may be NULL
} Remark;

typedef struct {
    int64_t run;
    const char *definition;
    Table *table;
    LIST(Remark) remarks;
} Remarks;

static void describe(const void *context, Spot spot, Buffer *out) {
    buffer_add(out, ((const Remarks *)context)->remarks.items[spot.row].detail);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    describe(context, spot, out);
    buffer_format(out, "\n\n%s", ((const Remarks *)context)->definition);
}

static void open_view(const void *context, Spot spot, Link *link) {
    const Remarks *remarks = context;
    const Remark *remark = &remarks->remarks.items[spot.row];
    if (!remark->view) {
        buffer_add(&link->message, "The run has no values of this by region or rank.");
        return;
    }
    link_open(link, remark->view);
    link_add_run(link, remarks->run);
    if (remark->metric)
        link_set(link, "metric", remark->metric);
}

static Remarks *new_remarks(const Overview *overview, const char *definition) {
    Remarks *remarks = ARENA_NEW(overview->build->arena, Remarks, 1);
    *remarks = (Remarks){overview->run->id, definition};
    return remarks;
}

// The table comes with its first row, so that a run without such data has none.
static Table *add_row(const Overview *overview, Remarks *remarks, const Column *columns, const char *name,
                      Remark remark) {
    if (!remarks->table) {
        remarks->table = table_new(overview->build->page, columns);
        remarks->table->block->context = remarks;
        remarks->table->block->detail = describe;
        remarks->table->block->explain = explain;
        remarks->table->block->link = open_view;
    }
    ARENA_PUSH(overview->build->arena, &remarks->remarks, remark);
    table_row(remarks->table, hash_of_text(name) + remarks->remarks.count);
    table_text(remarks->table, name);
    return remarks->table;
}

static void add_value(Table *table, const Metric *metric, double value) {
    table_number(table, value)->text = arena_text(table->arena, profile_text(metric, value).text);
}

static void add_origin(Table *table, Origin origin) {
    table_text(table, origin == ORIGIN_MEASURED ? "" : run_origin_name(origin))->style =
        origin == ORIGIN_SIMULATED ? ROLE_WARNING : ROLE_DIM;
}

static void record(const Overview *overview, const char *section, const Metric *metric, const char *statistic,
                   double value) {
    summary_record(overview, (OverviewFact){section, metric->name, statistic, value, metric->unit,
                                            run_origin_name(metric->origin)});
}

// Returns the mean over the locations, and where the maximum is.
static double find_mean(const Overview *overview, const LocationList *locations, size_t metric, size_t *highest) {
    Arena scratch = {0};
    double *values = ARENA_NEW(&scratch, double, locations->count), sum = 0;
    size_t known = 0;
    read_values(overview->build->store, overview->run->id, metric, NODE_WHOLE_RUN, values, locations->count);
    for (size_t i = 0; i < locations->count; i++) {
        if (isnan(values[i]))
            continue;
        sum += values[i];
        *highest = known++ == 0 || values[i] > values[*highest] ? i : *highest;
    }
    arena_free(&scratch);
    return known ? sum / (double)known : (double)NAN;
}

static void add_location_row(const Overview *overview, Remarks *remarks, const LocationList *locations, size_t index,
                             const Summary *summary) {
    static const Column columns[] = {{"name", "per rank", .flags = COLUMN_LABEL}, {"mean", .format = FORMAT_REAL},
                                     {"minimum", .format = FORMAT_REAL},          {"maximum", .format = FORMAT_REAL},
                                     {"origin", .flags = COLUMN_OPTIONAL},        {0}};
    const Metric *metric = &overview->profile->metrics.items[index];
    Arena *arena = overview->build->arena;
    size_t highest = NO_INDEX;
    const double mean = find_mean(overview, locations, index, &highest);
    if (isnan(mean) && summary->total == 0) // declared but never counted, as many of Score-P's are
        return;
    const char *detail = arena_format(
        arena, "%s: the %s over the ranks is %s%s", metric->name, run_aggregation_name(metric->aggregation),
        profile_text(metric, summary->total).text,
        highest == NO_INDEX ? "" : arena_format(arena, "; rank %d has the most", locations->items[highest].rank));
    Table *table = add_row(overview, remarks, columns, metric->name,
                           (Remark){detail, highest == NO_INDEX ? NULL : "ranks", metric->name});
    add_value(table, metric, mean);
    add_value(table, metric, summary->minimum);
    add_value(table, metric, summary->maximum);
    add_origin(table, metric->origin);
    record(overview, "location", metric, "mean", mean);
    record(overview, "location", metric, "minimum", summary->minimum);
    record(overview, "location", metric, "maximum", summary->maximum);
}

static void add_total_row(const Overview *overview, Remarks *remarks, const Metric *metric, double total) {
    static const Column columns[] = {{"name", "metric", .flags = COLUMN_LABEL},
                                     {"total", .format = FORMAT_REAL},
                                     {"origin", .flags = COLUMN_OPTIONAL},
                                     {0}};
    const char *detail = arena_format(overview->build->arena, "%s: %s%s%s, the %s over all regions and locations",
                                      metric->name, number_exact(total).text, *metric->unit ? " " : "", metric->unit,
                                      run_aggregation_name(metric->aggregation));
    Table *table = add_row(overview, remarks, columns, metric->name, (Remark){detail, "regions", metric->name});
    add_value(table, metric, total);
    add_origin(table, metric->origin);
}

void summary_add_metrics(const Overview *overview) {
    Build *build = overview->build;
    const MetricList *metrics = &overview->profile->metrics;
    const LocationList locations = read_locations(build->store, build->arena, overview->run->id);
    Remarks *per_rank = new_remarks(overview, "One value for each rank or thread, over the whole run. The mean and the "
                                              "extremes are over those whose value is known.");
    Remarks *totals = new_remarks(overview, "The exclusive values of all call paths and locations, joined by the "
                                            "metric's rule. One metric may contain another, so do not add them.");
    double *whole = ARENA_NEW(build->arena, double, metrics->count);
    for (size_t i = 0; i < metrics->count; i++) {
        const Summary summary = read_summary(build->store, overview->run->id, i, NODE_WHOLE_RUN);
        whole[i] = summary.total;
        if (!isnan(summary.total))
            add_location_row(overview, per_rank, &locations, i, &summary);
    }
    for (size_t i = 0; i < metrics->count && !task_cancelled(); i++) {
        const Metric *metric = &metrics->items[i];
        Arena scratch = {0};
        const double total = profile_values(overview->profile, build->store, metric->name, &scratch).total;
        arena_free(&scratch);
        if (!isnan(total))
            add_total_row(overview, totals, metric, total);
        record(overview, "metric", metric, run_aggregation_name(metric->aggregation), isnan(total) ? whole[i] : total);
    }
}

typedef struct {
    const char *figure, *words, *meaning;
    bool is_share;
} Activity;

// After MAQAO's figures of the same names.
static const Activity activities[] = {
    {"activity.on_cpu", "time on a CPU", "the share of the threads' time in which they ran on a CPU", true},
    {"activity.active_threads", "mean active threads", "how many threads ran on a CPU at once, on average", false},
    {"activity.affinity_stability", "affinity stability", "how steadily the threads kept to one CPU", true},
};

static const Activity *activity_of(const Figure *figure) {
    for (size_t i = 0; i < COUNT_OF(activities); i++)
        if (text_equal(figure->name, activities[i].figure))
            return &activities[i];
    return NULL;
}

void summary_add_activity(const Overview *overview) {
    static const Column columns[] = {{"name", "activity", .flags = COLUMN_LABEL},
                                     {"value", .format = FORMAT_REAL},
                                     {"origin", .flags = COLUMN_OPTIONAL},
                                     {0}};
    Build *build = overview->build;
    const FigureList figures = read_figures(build->store, build->arena, overview->run->id);
    Remarks *remarks =
        new_remarks(overview, "A thread that spins while it waits is on a CPU, so this is no efficiency.");
    for (const Activity *activity = activities; activity < activities + COUNT_OF(activities); activity++) {
        const Figure *figure = read_find_figure(&figures, REGION_ALL, activity->figure);
        if (!figure)
            continue;
        const char *detail = arena_format(build->arena, "%s: %s", activity->words, activity->meaning);
        Table *table = add_row(overview, remarks, columns, activity->words, (Remark){detail});
        table_number(table, figure->value)->text =
            arena_text(build->arena,
                       activity->is_share ? number_percent(figure->value).text : number_fixed(figure->value, 2).text);
        add_origin(table, figure->origin);
    }
}

void summary_add_energy(const Overview *overview) {
    static const Column columns[] = {
        {"name", "energy", .flags = COLUMN_LABEL}, {"value", .format = FORMAT_REAL}, {"unit", ""}, {"source"}, {0}};
    Build *build = overview->build;
    const Energy energy = energy_of_run(build->store, build->arena, overview->run);
    const char *source = energy_label(&energy, build->arena);
    const char *origin = energy.is_estimate ? ENERGY_ESTIMATE : run_origin_name(energy.origin);
    const OverviewFact facts[] = {{"energy", "energy_j", "total", energy.joules, "J", origin, source},
                                  {"energy", "power_w", "mean", energy.joules / energy.seconds, "W", origin, source}};
    Remarks *remarks = new_remarks(overview, "Summed over the nodes. Mean power is energy over time.");
    for (size_t i = 0; i < COUNT_OF(facts) && !isnan(facts[i].value); i++) {
        Table *table =
            add_row(overview, remarks, columns, i ? "mean power" : "total", (Remark){energy.caveat, "energy"});
        table_number(table, facts[i].value);
        table_text(table, facts[i].unit);
        table_text(table, isnan(energy.package_j) ? source : arena_format(build->arena, "%s, node-wide", source))
            ->style = energy.is_estimate ? ROLE_WARNING : ROLE_DIM;
        summary_record(overview, facts[i]);
    }
}

void summary_add_leads(const Overview *overview) {
    static const Column columns[] = {{"view", .flags = COLUMN_LABEL}, {"purpose", "open it to"}, {0}};
    static const char *const leads[] = {"waits", "timeline", "ranks"};
    const Run *run = overview->run;
    Remarks *remarks = new_remarks(overview, "Enter opens this view of the run.");
    for (size_t i = 0; i < COUNT_OF(leads) && (run->ranks > 1 || run->threads > 1); i++) {
        const View *view = view_named(leads[i]);
        if (!run_has(run, view->needs))
            continue;
        const char *detail = arena_format(overview->build->arena, "perfkin %s %" PRId64, view->name, run->id);
        table_text(add_row(overview, remarks, columns, view->name, (Remark){detail, view->name}), view->summary);
    }
}

// The inputs of the POP metrics have a view of their own.
void summary_add_figures(const Overview *overview) {
    static const Column columns[] = {{"name", "figure", .flags = COLUMN_LABEL},
                                     {"value", .format = FORMAT_REAL},
                                     {"origin", .flags = COLUMN_OPTIONAL},
                                     {"model", .flags = COLUMN_OPTIONAL},
                                     {0}};
    Build *build = overview->build;
    const FigureList figures = read_figures(build->store, build->arena, overview->run->id);
    Remarks *remarks = new_remarks(overview, "One number about the whole run, as its source gave it.");
    for (size_t i = 0; i < figures.count; i++) {
        const Figure *figure = &figures.items[i];
        if (!text_equal(figure->region, REGION_ALL) || text_starts(figure->name, "pop."))
            continue;
        summary_record(overview, (OverviewFact){"figure", figure->name, .value = figure->value,
                                                .origin = run_origin_name(figure->origin), .text = figure->model});
        if (activity_of(figure) || text_starts(figure->name, "energy."))
            continue;
        const char *detail =
            arena_format(build->arena, "%s: %s, %s%s%s", figure->name, number_exact(figure->value).text,
                         run_origin_name(figure->origin), *figure->model ? " by " : "", figure->model);
        const size_t prefix = text_starts(figure->name, POP_REPORTED_PREFIX) ? strlen(POP_REPORTED_PREFIX) : 0;
        const char *view = prefix && run_has(overview->run, SERIES_NEEDS) ? "pop" : NULL;
        Table *table = add_row(overview, remarks, columns, figure->name + prefix, (Remark){detail, view});
        table_number(table, figure->value);
        add_origin(table, figure->origin);
        table_text(table, figure->model)->style = ROLE_DIM;
    }
}

static void add_counter_row(const Overview *overview, Remarks *remarks, const CounterPass *pass, size_t event,
                            const char *pass_name) {
    static const Column columns[] = {{"name", "counter", .flags = COLUMN_LABEL}, {"count", "rank average", FORMAT_REAL},
                                     {"unit", "", .flags = COLUMN_OPTIONAL},     {"origin", .flags = COLUMN_OPTIONAL},
                                     {"pass", .flags = COLUMN_OPTIONAL},         {0}};
    Arena *arena = overview->build->arena;
    const char *name = pass->events[event], *unit = *pass->per ? arena_format(arena, "per %s", pass->per) : "";
    const double count = pass->counts[event];
    const char *detail = isnan(count) ? arena_format(arena, "%s could not be read", name)
                                      : arena_format(arena, "%s: %s%s%s, %s", name, number_exact(count).text,
                                                     *unit ? " " : "", unit, run_origin_name(pass->origin));
    const bool is_metric = read_find_metric(&overview->profile->metrics, name) != NO_INDEX;
    Table *table = add_row(overview, remarks, columns, name,
                           (Remark){detail, is_metric && run_has(overview->run, "profile") ? "regions" : NULL, name});
    add_value(table, &(Metric){name, ""}, count);
    table_text(table, unit)->style = ROLE_DIM;
    add_origin(table, pass->origin);
    table_text(table, pass_name)->style = ROLE_DIM;
    summary_record(overview,
                   (OverviewFact){"counter", name, "mean", count, unit, run_origin_name(pass->origin), pass_name});
}

size_t summary_add_counters(const Overview *overview) {
    Build *build = overview->build;
    const CounterPassList passes = read_counter_passes(build->store, build->arena, overview->run->id);
    Remarks *remarks =
        new_remarks(overview, "The event's count over the whole run, averaged over the ranks. The events "
                              "of one pass were counted together.");
    Names events = {0};
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        const char *pass_name = passes.count > 1 ? arena_format(build->arena, "pass %zu", i + 1) : "";
        for (size_t event = 0; event < pass->event_count; event++) {
            add_counter_row(overview, remarks, pass, event, pass_name);
            names_add(&events, build->arena, pass->events[event]);
        }
        if (pass->origin == ORIGIN_SIMULATED)
            page_note(build->page, "The counters are simulated, not measured by the hardware.");
    }
    return events.count;
}
