// The efficiency hierarchy of one series, or an overview of several.
#include <math.h>

#include "base/text.h"
#include "views/efficiency/wording.h"
#include "views/widgets/table.h"

static bool has_only_devices(const ScalePoint *point) {
    return isnan(point->factors.of[POP_PARALLEL]) && !isnan(point->factors.of[POP_GPU_PARALLEL]);
}

typedef struct {
    PopFactor factor; // POP_FACTOR_COUNT for the runtime
    Cell title;
} HierarchyRow;

typedef struct {
    const ScalingSeries *series;
    const Table *table;
    PopFactor rows[POP_FACTOR_COUNT];
    size_t row_count; // the runtime follows these
    bool shows_noise;
} Hierarchy;

static const ScalePoint *point_at(const Hierarchy *hierarchy, Spot spot) {
    return hierarchy->table->columns.items[spot.column ? spot.column : 1].context;
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const Hierarchy *hierarchy = context;
    const ScalePoint *point = point_at(hierarchy, spot);
    if (spot.row < hierarchy->row_count)
        wording_detail(out, point, hierarchy->rows[spot.row]);
    else if (point->repeat_count > 1)
        buffer_format(out, "%s: the measured window lasts %s, median of %zu, from %s to %s", point->title,
                      number_seconds(point->runtime.median).text, point->repeat_count,
                      number_seconds(point->runtime.low).text, number_seconds(point->runtime.high).text);
    else
        buffer_format(out, "%s: the measured window lasts %s; workers: %s", point->title,
                      number_seconds(point->times.of[POP_RUNTIME]).text,
                      number_count(point->times.of[POP_WORKERS]).text);
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const Hierarchy *hierarchy = context;
    if (spot.row < hierarchy->row_count) {
        wording_explain(out, point_at(hierarchy, spot), hierarchy->rows[spot.row]);
        return;
    }
    describe_cell(context, spot, out);
    buffer_add(out,
               ".\n\nThe window T is the longest of any rank, normally from the return of MPI_Init to "
               "the entry of MPI_Finalize. The runtime that `scaling` compares is the wall time, which can be longer.");
}

static void open_cell(const void *context, Spot spot, Link *link) {
    const Hierarchy *hierarchy = context;
    const ScalePoint *point = point_at(hierarchy, spot);
    const PopFactor factor = spot.row < hierarchy->row_count ? hierarchy->rows[spot.row] : POP_GLOBAL;
    if (link->key == SERIES_BASELINE_KEY && hierarchy->series->baseline)
        series_link_baseline(link, point);
    else if (link->key == SERIES_BASELINE_KEY)
        buffer_add(&link->message, "A baseline takes two scales of one app, version and machine.");
    else if (pop_needs_baseline(factor) && hierarchy->series->baseline)
        series_link(link, "scaling", hierarchy->series);
    else if (!series_link_cause(link, point, factor) && !series_link_regions(link, point))
        series_link(link, "losses", hierarchy->series);
}

static bool is_ever_known(const ScalingSeries *series, PopFactor factor) {
    for (size_t i = 0; i < series->count; i++)
        if (!isnan(series->points[i].factors.of[factor]))
            return true;
    return false;
}

static bool has_scalability(const ScalingSeries *series) {
    return series->baseline || is_ever_known(series, POP_GLOBAL) || is_ever_known(series, POP_COMPUTATION);
}

// Another tool's hierarchy has only the rows of its own model.
static bool has_row(const ScalingSeries *series, PopFactor factor) {
    if (pop_needs_baseline(factor))
        return has_scalability(series);
    if ((pop_is_part(factor) || (pop_is_extra(factor) && factor < POP_OFFLOAD)) && !series->is_hybrid)
        return false;
    return factor == POP_PARALLEL || !(pop_is_extra(factor) || *series->model) || is_ever_known(series, factor);
}

static int row_depth(const ScalingSeries *series, PopFactor factor) {
    const bool lacks_parent = factor == POP_OMP_SERIALISATION && !has_row(series, POP_OMP_COMMUNICATION);
    return pop_definition(factor)->depth - lacks_parent - (factor < POP_GPU_PARALLEL && !has_scalability(series));
}

// The row that an extra follows; any other follows itself.
static PopFactor row_anchor(PopFactor factor) {
    if (factor == POP_MPI_BALANCE_IN || factor == POP_MPI_BALANCE_OUT)
        return POP_MPI_LOAD_BALANCE;
    return factor == POP_OMP_SCHEDULING || factor == POP_OFFLOAD ? POP_OMP_TRANSFER : factor;
}

// The tool that printed the row, unless it is one of our own model; else "".
static const char *row_model(const ScalingSeries *series, PopFactor factor) {
    for (size_t i = 0; i < series->count && (*series->model || pop_is_extra(factor)); i++)
        if (series->points[i].reporters[factor])
            return series->points[i].reporters[factor];
    return "";
}

// It differs from the scale before as printed, but by no more than the repeats do.
static bool may_be_noise(const ScalePoint *point, PopFactor factor) {
    const ScalePoint *previous = scaling_previous(point);
    return scaling_within_noise(previous, point, factor) &&
           round(previous->factors.of[factor] * 1000) != round(point->factors.of[factor] * 1000);
}

// A column's context is its point.
static Cell median_cell(const void *row, const Column *column, Arena *arena) {
    const ScalePoint *point = column->context;
    const PopFactor factor = ((const HierarchyRow *)row)->factor;
    if (factor == POP_FACTOR_COUNT)
        return (Cell){point->runtime.median, .format = FORMAT_TIME};
    Cell cell = wording_efficiency(point->factors.of[factor]);
    if (may_be_noise(point, factor))
        cell.text = arena_format(arena, "~%s", cell_format(FORMAT_PERCENT, cell.number, 0).text);
    return cell;
}

static Cell range_cell(const void *row, const Column *column, Arena *arena) {
    const ScalePoint *point = column->context;
    const PopFactor factor = ((const HierarchyRow *)row)->factor;
    const MedianRange range = factor == POP_FACTOR_COUNT ? point->runtime : point->spreads[factor];
    const Format format = factor == POP_FACTOR_COUNT ? FORMAT_TIME : FORMAT_PERCENT;
    const char *text =
        arena_format(arena, "%s-%s", cell_format(format, range.low, 0).text, cell_format(format, range.high, 0).text);
    return (Cell){NAN, isnan(range.median) ? "" : text, ROLE_DIM};
}

static void add_factor_row(Table *table, Hierarchy *hierarchy, PopFactor factor, bool is_worst) {
    const ScalingSeries *series = hierarchy->series;
    const char *model = row_model(series, factor);
    const char *title = arena_format(table->arena, "%s%s%s%s%s", pop_definition(factor)->title, *model ? " (" : "",
                                     model, *model ? ")" : "", is_worst ? " *" : "");
    TableRow *row =
        table_add(table, factor + 1, &(HierarchyRow){factor, {NAN, title, is_worst ? ROLE_STRONG : ROLE_PLAIN}});
    row->depth = row_depth(series, factor);
    row->is_folded = factor == POP_COMPUTATION && !is_ever_known(series, POP_INSTRUCTION_SCALING);
    hierarchy->rows[hierarchy->row_count++] = factor;
    for (size_t i = 0; i < series->count; i++)
        hierarchy->shows_noise |= may_be_noise(&series->points[i], factor);
}

// The ranges make way for the medians, that of the largest scale last. A long series scrolls anyway, and keeps them.
static void add_scale_columns(Table *table, const ScalingSeries *series) {
    enum { LONG_SERIES = 24 };
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        const unsigned flags = series->count > LONG_SERIES ? 0
                               : point == series->largest  ? COLUMN_OPTIONAL
                                                           : COLUMN_SPARE;
        table_add_column(table, &(Column){point->title, NULL, FORMAT_PERCENT, 0, median_cell, .context = point});
        if (point->repeat_count > 1)
            table_add_column(table, &(Column){arena_format(table->arena, "%s range", point->title), "range",
                                              FORMAT_PERCENT, flags, range_cell, .context = point});
    }
}

static void add_hierarchy(Build *build, const ScalingSeries *series, PopFactor worst) {
    Table *table = table_new(build->page,
                             (const Column[]){{"metric", "", .flags = COLUMN_LABEL, MEMBER(HierarchyRow, title)}, {0}});
    Hierarchy *hierarchy = arena_copy(build->arena, &(Hierarchy){series, table}, 1, sizeof *hierarchy);
    table->is_fixed = table->has_cell_cursor = true;
    table->block->context = hierarchy;
    table->block->link = open_cell;
    table->block->detail = describe_cell;
    table->block->explain = explain_cell;
    add_scale_columns(table, series);
    for (PopFactor anchor = 0; anchor < POP_FACTOR_COUNT; anchor++)
        for (PopFactor factor = anchor; factor < POP_FACTOR_COUNT; factor++)
            if (row_anchor(factor) == anchor && has_row(series, factor))
                add_factor_row(table, hierarchy, factor, factor == worst);
    table_add(table, POP_FACTOR_COUNT + 1, &(HierarchyRow){POP_FACTOR_COUNT, cell_text("Measured window")});
    wording_add_heat_legend(table);
    if (worst != POP_FACTOR_COUNT)
        table_add_legend(table, "*", "loses most: fix first", ROLE_STRONG);
    if (hierarchy->shows_noise)
        table_add_legend(table, "~", "within the repeats' noise of the scale before", ROLE_STRONG);
}

static Cell worst_cell(const void *point, const Column *column, Arena *arena) {
    const PopFactor worst = scaling_worst_factor(point);
    (void)column, (void)arena;
    return cell_text(worst == POP_FACTOR_COUNT ? "" : pop_definition(worst)->words);
}

enum { RISING_OPTIONAL = COLUMN_ASCENDING | COLUMN_OPTIONAL };

static const Column overview_columns[] = {
    {"run", .flags = COLUMN_LABEL, MEMBER(ScalePoint, run.label)},
    {"parallel", "parallel\nefficiency", FORMAT_PERCENT, COLUMN_ASCENDING, wording_factor_cell, POP_PARALLEL},
    {"load_balance", "load\nbalance", FORMAT_PERCENT, COLUMN_ASCENDING, wording_factor_cell, POP_LOAD_BALANCE},
    {"communication", "communi-\ncation", FORMAT_PERCENT, COLUMN_ASCENDING, wording_factor_cell, POP_COMMUNICATION},
    {"serialisation", "seriali-\nsation", FORMAT_PERCENT, RISING_OPTIONAL, wording_factor_cell, POP_SERIALISATION},
    {"transfer", NULL, FORMAT_PERCENT, RISING_OPTIONAL, wording_factor_cell, POP_TRANSFER},
    {"computation", "compu-\ntation", FORMAT_PERCENT, RISING_OPTIONAL, wording_factor_cell, POP_COMPUTATION},
    {"global", NULL, FORMAT_PERCENT, RISING_OPTIONAL, wording_factor_cell, POP_GLOBAL},
    {"runtime", "window", FORMAT_TIME, COLUMN_SPARE, MEMBER(ScalePoint, runtime.median)},
    {"loses_most", "loses most", FORMAT_TEXT, COLUMN_SPARE, worst_cell},
    {0},
};

static void open_series(const void *context, Spot spot, Link *link) {
    if (link->key == SERIES_BASELINE_KEY) {
        buffer_add(&link->message, "Open a series with Enter, and choose its baseline there.");
        return;
    }
    series_link(link, "pop", wording_spot(context, spot).point->series);
    if (options_given(&link->from->options, "all-rows"))
        link_set(link, "all-rows", "");
}

static void add_overview(Build *build, const ScalingStudy *study) {
    Table *table = table_new(build->page, overview_columns);
    wording_add_points(table, study, POP_PARALLEL, open_series);
    wording_add_heat_legend(table);
}

// NaN where there are no repeats to tell.
static double noise_flag(const ScalePoint *point, PopFactor factor) {
    const ScalePoint *previous = scaling_previous(point);
    if (!previous || previous->repeat_count + point->repeat_count == 2 ||
        isnan(previous->factors.of[factor] + point->factors.of[factor]))
        return NAN;
    return scaling_within_noise(previous, point, factor);
}

typedef struct {
    Run run; // first, for series_new_data
    const char *region, *metric, *reporter;
    double value, noise;
    MedianRange range;
    size_t repeats;
} PopExportRow;

static void add_data(Build *build, const ScalingStudy *study) {
    static const Column columns[] = {
        {"region", MEMBER(PopExportRow, region)},
        {"metric", MEMBER(PopExportRow, metric)},
        {"value", .format = FORMAT_REAL, MEMBER(PopExportRow, value)},
        {"repeats", .format = FORMAT_INTEGER, MEMBER(PopExportRow, repeats)},
        {"low", .format = FORMAT_REAL, MEMBER(PopExportRow, range.low)},
        {"high", .format = FORMAT_REAL, MEMBER(PopExportRow, range.high)},
        {"within_noise", .format = FORMAT_INTEGER, MEMBER(PopExportRow, noise)},
        {"reported_by", MEMBER(PopExportRow, reporter)},
        {0},
    };
    Table *table = series_new_data(build->page, columns);
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++) {
        for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
            const char *reporter = point->reporters[factor] ? point->reporters[factor] : "";
            if (pop_is_extra(factor) ? has_row(point->series, factor)
                                     : !pop_is_part(factor) || point->series->is_hybrid)
                table_add(table, table->rows.count,
                          &(PopExportRow){point->run, study->choice.region, pop_definition(factor)->name, reporter,
                                          point->factors.of[factor], noise_flag(point, factor), point->spreads[factor],
                                          point->repeat_count});
        }
    }
}

static void note_baseline(Build *build, const ScalingStudy *study) {
    const ScalingSeries *series = study->series.items;
    if (study->series.count > 1) {
        page_note(build->page, "Scalability is computed within each series. Enter, or a scope of one app, version, "
                               "machine and curve of a sweep, shows its hierarchy.");
        return;
    }
    if (!series->baseline && has_scalability(series)) {
        page_note(build->page, "The scalabilities keep the baseline of the imported table, whatever the options say.");
        return;
    }
    if (!series->baseline) {
        page_note(build->page, "Global efficiency and scalability take two scales of one app, version and machine.");
        return;
    }
    series_add_kind(build->page, study);
    page_context(build->page, "%s, from %s", build->page->context, series->baseline->title);
    if (!is_ever_known(series, POP_IPC_SCALING))
        page_note(build->page, "Instructions, IPC and frequency are n/a: they take hardware counters.");
}

static void add_loss(Buffer *out, const ScalePoint *subject, PopFactor factor, const char *whose) {
    if (factor != POP_FACTOR_COUNT)
        buffer_format(out, "; %s loses most%s (%s efficient)", pop_definition(factor)->words, whose,
                      number_percent(subject->factors.of[factor]).text);
}

// Computation scalability is no part of parallel efficiency, so it gets a sentence of its own.
static void state_finding(Build *build, const ScalingStudy *study, const ScalePoint *subject, PopFactor worst) {
    Buffer text = {0};
    if (worst == POP_COMPUTATION)
        buffer_format(&text, "Computation scalability loses most at %s (%s efficient): %s. ", subject->place,
                      number_percent(subject->factors.of[worst]).text, wording_loss(subject, worst));
    wording_trend(&text, study, subject, has_only_devices(subject) ? POP_GPU_PARALLEL : POP_PARALLEL);
    if (!has_only_devices(subject) && !subject->counts_devices && !isnan(subject->factors.of[POP_GPU_PARALLEL]))
        buffer_format(&text, ", and that of the GPUs is %s",
                      number_percent(subject->factors.of[POP_GPU_PARALLEL]).text);
    if (worst == POP_COMPUTATION)
        add_loss(&text, subject, scaling_largest_loss(subject, POP_PARALLEL), " of that");
    else
        add_loss(&text, subject, worst, "");
    if (!isnan(scaling_disputed_parallel(subject)))
        buffer_format(&text, " as %s printed it, but its useful and elapsed times give %s",
                      subject->reporters[POP_PARALLEL], number_percent(scaling_disputed_parallel(subject)).text);
    wording_unseen_waiting(&text, subject->unseen_wait_s, subject->runtime.median);
    wording_unsettled(&text, subject);
    page_finding(build->page, "%s.", buffer_text(&text));
    buffer_free(&text);
}

static bool build_pop(Build *build) {
    const ScalingStudy *study = series_study(build, build->runs);
    if (!study)
        return false;
    const ScalePoint *subject = wording_subject(study, POP_PARALLEL);
    if (has_only_devices(subject))
        subject = wording_subject(study, POP_GPU_PARALLEL);
    const PopFactor worst = scaling_worst_factor(subject);
    if (study->series.count == 1)
        add_hierarchy(build, subject->series, worst);
    else
        add_overview(build, study);
    add_data(build, study);
    state_finding(build, study, subject, worst);
    scaling_note_baselines(build->analysis, study);
    scaling_note_factors(build->analysis, study);
    note_baseline(build, study);
    return true;
}

const View pop_view = {
    .name = "pop",
    .summary = "show the POP efficiency hierarchy across a scaling series",
    .manual =
        "One column for each scale, ordered by workers. Each efficiency is the product of its parts, and 100% "
        "is perfect. Cells run from green to yellow above 75%, and from orange to red below. A star marks the factor "
        "that loses most at the largest scale: the one to fix first. Runs with several ranks of several threads also "
        "get the MPI and OpenMP rows. What the data cannot give is n/a, with the reason.\n\n"
        "A run with times of GPUs also has device offload and the GPU rows. --resources counts its GPUs as workers.\n\n"
        "Repeats are shown as their median, with their range beside it where there is room, and always under the "
        "cursor. A ~ marks a value whose range overlaps that of the scale before, so that the difference may be "
        "noise.\n\n"
        "A series is the runs of one app, version and machine. Global efficiency and the scalabilities compare each "
        "of its complete runs with the baseline, which is the smallest unless another is chosen. Where the scope "
        "holds several series, each scale is one row of an overview, and Enter opens its hierarchy.\n\n"
        "Runs from TALP, BasicAnalysis or PyPOP form series of their own, with only the rows of that tool's model. A "
        "row that is shown as printed carries the tool's name.\n\n"
        "CSV and JSON always hold every row of every series, as run, ranks, threads, region, metric, value, repeats, "
        "low, high, within_noise and reported_by, which names the tool if the value is as it printed it. within_noise "
        "is 1 where the range from low to high overlaps that of the scale "
        "before, 0 where it does not, and empty without repeats. The formulas are in perfkin-metrics(7).",
    .subject = VIEW_OF_RUNS,
    .needs = POP_KINDS,
    .lack = SERIES_LACK,
    .tab = '4',
    .is_of_series = true,
    .options =
        (const Option[]){SERIES_SCALING_OPTIONS,
                         {"all-rows", OPTION_FLAG, .help = "show the MPI and OpenMP rows even if no run is hybrid"},
                         {0}},
    .shared_options = series_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "open",
                               "open the series; in it, the waits behind communication, the ranks behind load balance, "
                               "the scaling behind a scalability, or else the regions or the losses"},
                              {SERIES_BASELINE_KEY, "baseline", "make this column the baseline"},
                              {0}},
    .steps = "region",
    .build = build_pop,
};
