// The summary's other numbers: metrics, figures and counters.
#include <inttypes.h>
#include <string.h>

#include "analysis/studies/efficiency/run_efficiency.h"
#include "analysis/studies/energy/energy.h"
#include "analysis/studies/profile/metric_totals.h"
#include "analysis/studies/profile/time_account.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/datasets/phases.h"
#include "views/catalogue/summary/summary.h"

// A row of any of these tables.
typedef struct {
    const char *name;
    const char *detail;        // for the cursor's line, and `i`
    const char *view, *metric; // what Enter opens; either may be NULL
    Cell value, minimum, maximum, unit, remark;
    Origin origin;
} SummaryRow;

typedef struct {
    Page *page;
    const Column *columns;
    const char *definition;
    int64_t run;
    Table *table;
    LIST(SummaryRow) rows;
} SummarySection;

GETTER(get_origin, SummaryRow,
       cell_styled(cell_text(item->origin == ORIGIN_MEASURED ? "" : run_origin_name(item->origin)),
                   item->origin == ORIGIN_SIMULATED ? ROLE_WARNING : ROLE_DIM))

// What goes between the braces of a Column.
#define NAME_COLUMN(title) "name", title, .flags = COLUMN_LABEL, MEMBER(SummaryRow, name)
#define NUMBER_COLUMN(name, member) name, NULL, FORMAT_REAL, MEMBER(SummaryRow, member)
#define ORIGIN_COLUMN "origin", .flags = COLUMN_OPTIONAL, get_origin

static void describe(const void *context, Spot spot, Buffer *out) {
    buffer_add(out, ((const SummarySection *)context)->rows.items[spot.row].detail);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    describe(context, spot, out);
    buffer_format(out, "\n\n%s", ((const SummarySection *)context)->definition);
}

static void open_view(const void *context, Spot spot, Link *link) {
    const SummarySection *section = context;
    const SummaryRow *row = &section->rows.items[spot.row];
    if (!row->view) {
        buffer_add(&link->message, "The run has no values of this by region or rank.");
        return;
    }
    link_open(link, row->view);
    link_add_run(link, section->run);
    if (row->metric)
        link_set(link, "metric", row->metric);
}

static SummarySection *new_section(const Overview *overview, const Column *columns, const char *definition) {
    return arena_copy(overview->build->arena,
                      &(SummarySection){overview->build->page, columns, definition, overview->run->id}, 1,
                      sizeof(SummarySection));
}

// The table comes with its first row, so that a run without such data has none.
static void add_row(SummarySection *section, SummaryRow row) {
    if (!section->table) {
        section->table = table_new(section->page, section->columns);
        section->table->block->context = section;
        section->table->block->detail = describe;
        section->table->block->explain = explain;
        section->table->block->link = open_view;
    }
    ARENA_PUSH(&section->page->arena, &section->rows, row);
    table_add(section->table, hash_of_text(row.name) + section->rows.count, &row);
}

static Cell value_cell(const Metric *metric, double value, Arena *arena) {
    return (Cell){value, arena_text(arena, profile_text(metric, value).text)};
}

static void record(const Overview *overview, const char *section, const Metric *metric, const char *statistic,
                   double value) {
    summary_record(overview, (OverviewFact){section, metric->name, statistic, value, metric->unit,
                                            run_origin_name(metric->origin)});
}

// Many of Score-P's are declared but never counted.
static bool is_by_location(const MetricTotals *totals) {
    return !isnan(totals->whole.total) && (totals->highest || totals->whole.total != 0);
}

static void add_per_location(const Overview *overview, const MetricTotals *totals, bool is_per_thread) {
    const Column columns[] = {{NAME_COLUMN(is_per_thread ? "per thread" : "per rank")},
                              {NUMBER_COLUMN("mean", value)},
                              {NUMBER_COLUMN("minimum", minimum)},
                              {NUMBER_COLUMN("maximum", maximum)},
                              {ORIGIN_COLUMN},
                              {0}};
    Arena *arena = overview->build->arena;
    SummarySection *section = new_section(overview, columns,
                                          "One value for each rank or thread, over the whole run. The mean and the "
                                          "extremes are over those whose value is known.");
    for (size_t i = 0; i < overview->profile->metrics.count; i++) {
        const Metric *metric = &overview->profile->metrics.items[i];
        const Summary *whole = &totals[i].whole;
        const Location *highest = totals[i].highest;
        if (!is_by_location(&totals[i]) || totals[i].is_per_thread != is_per_thread)
            continue;
        const char *detail = arena_format(arena, "%s: the %s over the %s is %s%s", metric->name,
                                          run_aggregation_name(metric->aggregation),
                                          is_per_thread ? "threads" : "ranks", profile_text(metric, whole->total).text,
                                          highest ? arena_format(arena, "; rank %d has the most", highest->rank) : "");
        add_row(section,
                (SummaryRow){metric->name, detail, highest ? "ranks" : NULL, metric->name,
                             value_cell(metric, totals[i].mean, arena), value_cell(metric, whole->minimum, arena),
                             value_cell(metric, whole->maximum, arena), .origin = metric->origin});
    }
}

void summary_add_metrics(const Overview *overview) {
    static const Column columns[] = {{NAME_COLUMN("metric")}, {NUMBER_COLUMN("total", value)}, {ORIGIN_COLUMN}, {0}};
    Arena *arena = overview->build->arena;
    const MetricTotals *totals = metric_totals_read(overview->build->analysis, overview->profile, &overview->locations);
    add_per_location(overview, totals, false);
    add_per_location(overview, totals, true);
    for (size_t i = 0; i < overview->profile->metrics.count; i++) {
        const Metric *metric = &overview->profile->metrics.items[i];
        if (!is_by_location(&totals[i]))
            continue;
        record(overview, "location", metric, "mean", totals[i].mean);
        record(overview, "location", metric, "minimum", totals[i].whole.minimum);
        record(overview, "location", metric, "maximum", totals[i].whole.maximum);
    }
    SummarySection *section = new_section(overview, columns,
                                          "The exclusive values of all call paths and locations, joined by the "
                                          "metric's rule. One metric may contain another, so do not add them.");
    for (size_t i = 0; i < overview->profile->metrics.count; i++) {
        const Metric *metric = &overview->profile->metrics.items[i];
        const char *rule = run_aggregation_name(metric->aggregation);
        const double total = totals[i].of_regions;
        record(overview, "metric", metric, rule, isnan(total) ? totals[i].whole.total : total);
        if (isnan(total))
            continue;
        const char *detail = arena_format(arena, "%s: %s%s%s, the %s over all regions and locations", metric->name,
                                          number_exact(total).text, *metric->unit ? " " : "", metric->unit, rule);
        add_row(section, (SummaryRow){metric->name, detail, "regions", metric->name, value_cell(metric, total, arena),
                                      .origin = metric->origin});
    }
}

// After MAQAO's figures of the same names.
void summary_add_activity(const Overview *overview) {
    static const Column columns[] = {{NAME_COLUMN("activity")}, {NUMBER_COLUMN("value", value)}, {ORIGIN_COLUMN}, {0}};
    Build *build = overview->build;
    const double active = read_figure(build->store, overview->run->id, "activity.active_threads");
    const double stability = read_figure(build->store, overview->run->id, "activity.affinity_stability");
    const TimeAccount account = time_account(build->analysis, overview->profile);
    const struct {
        const char *words, *meaning;
        double value;
        bool is_count, is_sampled;
    } rows[] = {
        {"time on a CPU", "the share of the threads' time in which they ran", account.on_cpu},
        {"off it, in the program", "the region (off CPU): sleep, I/O or waiting for a core", account.off_cpu},
        {"off it, in marked regions", "sleep, I/O or waiting for a core, which is part of their time",
         account.off_cpu_marked > 0 ? account.off_cpu_marked : (double)NAN},
        {"off it, in MPI or waits", "asleep or without a core inside those calls, which is part of their time",
         account.off_cpu_waiting},
        {"mean active threads", "how many threads ran at once, on average", active, true},
        {"affinity stability", "how steadily the threads kept to one CPU", stability, .is_sampled = true},
    };
    SummarySection *section =
        new_section(overview, columns, "A thread that spins while it waits is on a CPU, so this is no efficiency.");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const NumberText text = rows[i].is_count ? number_fixed(rows[i].value, 2) : number_percent(rows[i].value);
        if (!isnan(rows[i].value))
            add_row(section,
                    (SummaryRow){rows[i].words, arena_format(build->arena, "%s: %s", rows[i].words, rows[i].meaning),
                                 .value = {rows[i].value, arena_text(build->arena, text.text)},
                                 .origin = rows[i].is_sampled ? ORIGIN_SAMPLED : ORIGIN_MEASURED});
    }
}

void summary_add_energy(const Overview *overview) {
    static const Column columns[] = {{NAME_COLUMN("energy")},
                                     {NUMBER_COLUMN("value", value)},
                                     {"unit", "", MEMBER(SummaryRow, unit)},
                                     {"source", MEMBER(SummaryRow, remark)},
                                     {0}};
    Build *build = overview->build;
    const Energy energy = energy_of_run(analysis_aside(build->store, build->arena), overview->run);
    const char *source = energy_label(&energy, build->arena);
    const char *origin = energy.is_estimate ? ENERGY_ESTIMATE : run_origin_name(energy.origin);
    const OverviewFact facts[] = {{"energy", "energy_j", "total", energy.joules, "J", origin, source},
                                  {"energy", "power_w", "mean", energy.joules / energy.seconds, "W", origin, source}};
    SummarySection *section = new_section(overview, columns, "Summed over the nodes. Mean power is energy over time.");
    const Cell remark = {NAN, isnan(energy.package_j) ? source : arena_format(build->arena, "%s, node-wide", source),
                         energy.is_estimate ? ROLE_WARNING : ROLE_DIM};
    for (size_t i = 0; i < COUNT_OF(facts) && !isnan(facts[i].value); i++) {
        add_row(section, (SummaryRow){i ? "mean power" : "total", energy.caveat, "energy", .value = {facts[i].value},
                                      .unit = cell_text(facts[i].unit), .remark = remark});
        summary_record(overview, facts[i]);
    }
}

void summary_add_leads(const Overview *overview) {
    static const Column columns[] = {{"view", .flags = COLUMN_LABEL, MEMBER(SummaryRow, name)},
                                     {"purpose", "open it to", MEMBER(SummaryRow, remark)},
                                     {0}};
    static const char *const leads[] = {"waits", "timeline", "ranks"};
    const Run *run = overview->run;
    SummarySection *section = new_section(overview, columns, "Enter opens this view of the run.");
    for (size_t i = 0; i < COUNT_OF(leads) && (run->ranks > 1 || run->threads > 1); i++) {
        const View *view = view_named(leads[i]);
        if (!run_has(run, view->needs))
            continue;
        const char *detail = arena_format(overview->build->arena, "perfkin %s %" PRId64, view->name, run->id);
        add_row(section, (SummaryRow){view->name, detail, view->name, .remark = cell_text(view->summary)});
    }
}

// The inputs of the POP metrics have a view of their own.
void summary_add_figures(const Overview *overview) {
    static const Column columns[] = {{NAME_COLUMN("figure")},
                                     {NUMBER_COLUMN("value", value)},
                                     {ORIGIN_COLUMN},
                                     {"model", .flags = COLUMN_OPTIONAL, MEMBER(SummaryRow, remark)},
                                     {0}};
    Build *build = overview->build;
    const FigureList figures = read_figures(build->store, build->arena, overview->run->id);
    SummarySection *section = new_section(overview, columns, "One number about the whole run, as its source gave it.");
    for (size_t i = 0; i < figures.count; i++) {
        const Figure *figure = &figures.items[i];
        if (!text_equal(figure->region, REGION_ALL) || text_starts(figure->name, "pop."))
            continue;
        summary_record(overview, (OverviewFact){"figure", figure->name, .value = figure->value,
                                                .origin = run_origin_name(figure->origin), .text = figure->model});
        if (text_starts(figure->name, "activity.") || text_starts(figure->name, "energy.") ||
            text_starts(figure->name, PHASE_PREFIX))
            continue;
        const char *detail =
            arena_format(build->arena, "%s: %s, %s%s%s", figure->name, number_exact(figure->value).text,
                         run_origin_name(figure->origin), *figure->model ? " by " : "", figure->model);
        const size_t prefix = text_starts(figure->name, POP_REPORTED_PREFIX) ? strlen(POP_REPORTED_PREFIX) : 0;
        const char *view = prefix && run_has(overview->run, POP_KINDS) ? "pop" : NULL;
        add_row(section, (SummaryRow){figure->name + prefix, detail, view, .value = {figure->value},
                                      .remark = {NAN, figure->model, ROLE_DIM}, .origin = figure->origin});
    }
}

static void add_counter_row(const Overview *overview, SummarySection *section, const CounterPass *pass, size_t event,
                            const char *pass_name) {
    Arena *arena = overview->build->arena;
    const char *name = pass->events[event], *unit = *pass->per ? arena_format(arena, "per %s", pass->per) : "";
    const double count = pass->counts[event];
    const char *detail = isnan(count) ? arena_format(arena, "%s could not be read", name)
                                      : arena_format(arena, "%s: %s%s%s, %s", name, number_exact(count).text,
                                                     *unit ? " " : "", unit, run_origin_name(pass->origin));
    const bool is_metric = read_find_metric(&overview->profile->metrics, name) != NO_INDEX;
    add_row(section, (SummaryRow){name, detail, is_metric && run_has(overview->run, "profile") ? "regions" : NULL, name,
                                  value_cell(&(Metric){name, ""}, count, arena), .unit = {NAN, unit, ROLE_DIM},
                                  .remark = {NAN, pass_name, ROLE_DIM}, pass->origin});
    summary_record(overview,
                   (OverviewFact){"counter", name, "mean", count, unit, run_origin_name(pass->origin), pass_name});
}

size_t summary_add_counters(const Overview *overview) {
    static const Column columns[] = {{NAME_COLUMN("counter")},
                                     {"count", "rank average", FORMAT_REAL, MEMBER(SummaryRow, value)},
                                     {"unit", "", .flags = COLUMN_OPTIONAL, MEMBER(SummaryRow, unit)},
                                     {ORIGIN_COLUMN},
                                     {"pass", .flags = COLUMN_OPTIONAL, MEMBER(SummaryRow, remark)},
                                     {0}};
    Build *build = overview->build;
    const CounterPassList passes = read_counter_passes(build->store, build->arena, overview->run->id);
    SummarySection *section = new_section(overview, columns,
                                          "The event's count over the whole run, averaged over the ranks. The events "
                                          "of one pass were counted together.");
    Names events = {0};
    for (size_t i = 0; i < passes.count; i++) {
        const CounterPass *pass = &passes.items[i];
        const char *pass_name = passes.count > 1 ? arena_format(build->arena, "pass %zu", i + 1) : "";
        for (size_t event = 0; event < pass->event_count; event++) {
            add_counter_row(overview, section, pass, event, pass_name);
            names_add(&events, build->arena, pass->events[event]);
        }
        if (pass->origin == ORIGIN_SIMULATED)
            page_note(build->page, "The counters are simulated, not measured by the hardware.");
    }
    return events.count;
}
