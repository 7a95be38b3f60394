// Runtime, speed-up and the efficiencies over the scale: a diagram, and its numbers below it.
#include <math.h>

#include "views/efficiency/scaling_plot.h"
#include "views/efficiency/scaling_regions.h"
#include "views/efficiency/wording.h"
#include "views/widgets/table.h"

// The lines and columns of a panel, ending with POP_FACTOR_COUNT. That is `parallel` too in a panel of times.
static const PopFactor *panel_factors(PopFactor parallel, Arena *arena) {
    LIST(PopFactor) factors = {0};
    for (PopFactor factor = 0; factor <= POP_COMPUTATION; factor++)
        if (pop_is_part(factor) ? factor == pop_part(pop_whole(factor), parallel) : parallel == POP_PARALLEL)
            ARENA_PUSH(arena, &factors, factor);
    ARENA_PUSH(arena, &factors, POP_FACTOR_COUNT);
    return factors.items;
}

static void open_scale(const void *context, Spot spot, Link *link) {
    scaling_plot_link(link, wording_spot(context, spot), false);
}

static void open_series(const void *context, Spot spot, Link *link) {
    scaling_plot_link(link, wording_spot(context, spot), true);
}

// Against the scale before.
static const char *remark_on(const ScalePoint *point) {
    const ScalePoint *previous = scaling_previous(point), *baseline = point->speedup.baseline;
    if (!baseline || baseline == point)
        return baseline ? "baseline" : "";
    if (!previous || !previous->speedup.baseline)
        return "";
    if (speedup_within_noise(previous, point))
        return "within noise";
    return !point->is_weak && point->speedup.runtime.median > previous->speedup.runtime.median ? "slower" : "";
}

GETTER(workers_cell, ScalePoint, cell_number(item->workers > 0 ? item->workers : (double)NAN))
GETTER(range_cell, ScalePoint, item->repeat_count > 1 ? column_double(item, column, arena) : cell_text(""))
GETTER(ideal_cell, ScalePoint, cell_styled(column_double(item, column, arena), ROLE_DIM))
GETTER(efficiency_cell, ScalePoint, wording_efficiency(item->speedup.efficiency))
GETTER(steps_cell, ScalePoint, item->series->steps_change ? cell_number(item->steps) : cell_text(""))
GETTER(per_step_cell, ScalePoint,
       item->series->steps_change ? wording_efficiency(item->speedup.step_efficiency) : cell_text(""))
GETTER(kind_cell, ScalePoint, cell_text(item->is_weak ? "weak" : "strong"))
GETTER(basis_cell, ScalePoint, cell_text(workload_basis_name(item->series->basis)))
GETTER(remark_cell, ScalePoint, cell_text(remark_on(item)))
GETTER(clock_cell, ScalePoint, cell_text(item->series->is_by_wall ? "wall" : "window"))
GETTER(region_cell, ScalePoint, cell_text(column->context))

static const Column time_columns[] = {
    {"workers", NULL, FORMAT_INTEGER, COLUMN_SPARE, workers_cell},
    {"runtime_s", "runtime", FORMAT_TIME, MEMBER(ScalePoint, speedup.runtime.median)},
    {"runtime_low_s", "from", FORMAT_TIME, COLUMN_OPTIONAL, range_cell, offsetof(ScalePoint, speedup.runtime.low)},
    {"runtime_high_s", "to", FORMAT_TIME, COLUMN_OPTIONAL, range_cell, offsetof(ScalePoint, speedup.runtime.high)},
    {"ideal_runtime_s", "ideal", FORMAT_TIME, COLUMN_SPARE, ideal_cell, offsetof(ScalePoint, speedup.ideal_runtime)},
    {"speedup", "speed-up", FORMAT_SECONDS, MEMBER(ScalePoint, speedup.actual)},
    {"ideal_speedup", "ideal", FORMAT_SECONDS, 0, ideal_cell, offsetof(ScalePoint, speedup.ideal)},
    {"efficiency", "% of ideal", FORMAT_PERCENT, COLUMN_ASCENDING, efficiency_cell},
    {"steps", NULL, FORMAT_COUNT, COLUMN_OPTIONAL, steps_cell},
    {"efficiency_per_step", "% per step", FORMAT_PERCENT, COLUMN_ASCENDING | COLUMN_OPTIONAL, per_step_cell},
    {"remark", "", FORMAT_TEXT, COLUMN_OPTIONAL, remark_cell},
};

static void add_table(Page *page, const ScalingStudy *study, const PopFactor *factors) {
    const char *title = study->series.count > 1 ? "run" : "scale";
    Table *table =
        table_new(page, (const Column[]){{"run", title, .flags = COLUMN_LABEL, MEMBER(ScalePoint, place)}, {0}});
    for (size_t i = 0; i < COUNT_OF(time_columns) && *factors == POP_FACTOR_COUNT; i++)
        table_add_column(table, &time_columns[i]);
    for (const PopFactor *factor = factors; *factor != POP_FACTOR_COUNT; factor++)
        table_add_column(table, &(Column){pop_definition(*factor)->name, wording_short(*factor), FORMAT_PERCENT,
                                          COLUMN_ASCENDING, wording_factor_cell, *factor});
    wording_add_points(table, study, *factors, study->series.count > 1 ? open_series : open_scale);
}

// The same in every panel.
static void add_data(Page *page, const ScalingStudy *study) {
    const Column columns[] = {
        {"workers", .format = FORMAT_INTEGER, .get = workers_cell},
        {"runtime_s", .format = FORMAT_SECONDS, MEMBER(ScalePoint, speedup.runtime.median)},
        {"speedup", .format = FORMAT_REAL, MEMBER(ScalePoint, speedup.actual)},
        {"ideal_speedup", .format = FORMAT_REAL, MEMBER(ScalePoint, speedup.ideal)},
        {"efficiency", .format = FORMAT_REAL, MEMBER(ScalePoint, speedup.efficiency)},
        {"ideal_runtime_s", .format = FORMAT_SECONDS, MEMBER(ScalePoint, speedup.ideal_runtime)},
        {"runtime_low_s", .format = FORMAT_SECONDS, MEMBER(ScalePoint, speedup.runtime.low)},
        {"runtime_high_s", .format = FORMAT_SECONDS, MEMBER(ScalePoint, speedup.runtime.high)},
        {"repeats", .format = FORMAT_INTEGER, MEMBER(ScalePoint, repeat_count)},
        {"clock", .get = clock_cell},
        {"region", .get = region_cell, .context = study->choice.region},
        {0},
    };
    static const Column last_columns[] = {
        {"scaling", .get = kind_cell},
        {"scaling_basis", .get = basis_cell},
        {"steps", .format = FORMAT_INTEGER, MEMBER(ScalePoint, steps)},
        {"efficiency_per_step", .format = FORMAT_REAL, MEMBER(ScalePoint, speedup.step_efficiency)},
        {"window_efficiency", .format = FORMAT_REAL, MEMBER(ScalePoint, speedup.window_efficiency)},
    };
    Table *table = series_new_data(page, columns);
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        table_add_column(table,
                         &(Column){pop_definition(factor)->name, NULL, FORMAT_REAL, 0, wording_factor_cell, factor});
    for (size_t i = 0; i < COUNT_OF(last_columns); i++)
        table_add_column(table, &last_columns[i]);
    for (size_t i = 0; i < study->points.count; i++)
        table_add(table, i, &study->points.items[i]);
}

// That of the series which ends furthest from its ideal, or NULL.
static const ScalePoint *choose_subject(const ScalingStudy *study) {
    const ScalePoint *subject = NULL;
    for (size_t i = 0; i < study->series.count; i++) {
        const ScalePoint *last = study->series.items[i].furthest;
        if (last && (!subject || last->speedup.judged.median < subject->speedup.judged.median))
            subject = last;
    }
    return subject;
}

static void add_fastest(Buffer *out, const ScalePoint *subject) {
    const ScalePoint *fastest = subject;
    for (const ScalePoint *point = subject->series->points; point < subject; point++)
        if (point->speedup.baseline && point->speedup.runtime.median < fastest->speedup.runtime.median)
            fastest = point;
    if (fastest != subject && speedup_within_noise(fastest, subject))
        buffer_format(out, "; %s is as fast, within the repeats' noise", fastest->title);
    else if (fastest != subject)
        buffer_format(out, "; %s is fastest", fastest->title);
}

static void add_reservations(Buffer *out, const ScalePoint *subject) {
    const Speedup *speedup = &subject->speedup;
    const ScalePoint *dip = speedup_dip(subject);
    if (dip)
        buffer_format(out, "; %s reaches only %s", dip->title, number_percent(dip->speedup.judged.median).text);
    if (subject->series->is_kind_open && subject->is_weak)
        buffer_format(out, ". If it is fixed, the speed-up is %.2f of an ideal %.4g", speedup->efficiency,
                      speedup->ideal);
    else if (subject->series->is_kind_open)
        buffer_format(out, ". If it grew, weak scaling is %s efficient", number_percent(speedup->actual).text);
    wording_unsettled(out, subject);
}

static void state_speedup(Buffer *out, const ScalingStudy *study, Arena *arena) {
    const ScalePoint *subject = choose_subject(study);
    if (!subject) {
        buffer_format(out, "There is no speed-up: %s", speedup_reason(&study->points.items[study->points.count - 1]));
        return;
    }
    const Speedup *speedup = &subject->speedup;
    const char *condition = wording_condition(subject->series);
    if (study->series.count > 1) {
        buffer_format(out, "Of %zu series, %s ends furthest from its ideal speed-up, at %s of it%s",
                      study->series.count, subject->run.label, number_percent(subject->speedup.judged.median).text,
                      speedup->is_per_step ? " per step" : condition);
        return;
    }
    if (speedup->is_per_step) {
        buffer_format(
            out, "From %s to %s weak scaling is %s efficient per step; %s, and the runtime goes from %s to %s",
            speedup->baseline->title, subject->title, number_percent(speedup->step_efficiency).text,
            speedup_step_words(subject, arena), number_seconds(speedup->baseline->speedup.runtime.median).text,
            number_seconds(speedup->runtime.median).text);
    } else if (subject->is_weak) {
        buffer_format(
            out, "From %s to %s the runtime goes from %s to %s, a weak scaling efficiency of %s%s%s",
            speedup->baseline->title, subject->title, number_seconds(speedup->baseline->speedup.runtime.median).text,
            number_seconds(speedup->runtime.median).text, number_percent(speedup->efficiency).text,
            speedup_within_noise(speedup->baseline, subject) ? ", within the repeats' noise of 100%" : "", condition);
    } else {
        buffer_format(out, "From %s to %s the speed-up is %.2f of an ideal %.4g (%s)%s", speedup->baseline->title,
                      subject->title, speedup->actual, speedup->ideal, number_percent(speedup->efficiency).text,
                      condition);
        add_fastest(out, subject);
        if (!isnan(speedup->step_efficiency))
            buffer_format(out, "; %s, and per step it is %s efficient", speedup_step_words(subject, arena),
                          number_percent(speedup->step_efficiency).text);
    }
    if (speedup_is_lost_outside(subject))
        buffer_format(out, "; %s %s", speedup_outside_words(subject, arena),
                      speedup->outside_lost_s > 0.8 * speedup->lost_s ? "is what does not scale" : "loses most");
    add_reservations(out, subject);
}

static bool keep_timed_runs(Build *build) {
    RunList *runs = &build->runs;
    const size_t in_scope = runs->count;
    runs->count = 0;
    for (size_t i = 0; i < in_scope; i++)
        if (runs->items[i].wall_s > 0 || run_has(&runs->items[i], POP_KINDS))
            runs->items[runs->count++] = runs->items[i];
    if (runs->count < in_scope && build->options->operands.count)
        page_note(build->page, "%zu of the %zu runs in scope have no time.", in_scope - runs->count, in_scope);
    return runs->count > 0 ||
           error_set(build->error,
                     "no run in scope has a time; record runs at several scales, or import with --set wall_s=SECONDS");
}

static bool build_scaling(Build *build) {
    const ScalingStudy *study = keep_timed_runs(build) ? series_study(build, build->runs) : NULL;
    if (!study)
        return false;
    if (options_is(build->options, "by", "region")) {
        const ScalePoint *subject = choose_subject(study);
        return scaling_regions_build(build, study, subject ? subject : study->series.items[0].largest);
    }
    const bool is_runtime = options_is(build->options, "panel", "runtime");
    const bool is_of_times = is_runtime || options_is(build->options, "panel", "speedup");
    const PopFactor parallel = is_of_times ? POP_FACTOR_COUNT : series_level(build->options);
    const PopFactor *factors = panel_factors(parallel, build->arena);
    if (study->series.count > 1)
        scaling_plot_overview(build->page, study, parallel);
    else if (is_of_times)
        scaling_plot_times(build->page, study->series.items, is_runtime);
    else
        scaling_plot_factors(build->page, study->series.items, factors);
    add_table(build->page, study, factors);
    add_data(build->page, study);
    Buffer finding = {0};
    if (is_of_times) {
        state_speedup(&finding, study, build->arena);
        scaling_note_speedups(build->analysis, study);
    } else {
        wording_trend(&finding, study, wording_subject(study, parallel), parallel);
        scaling_note_baselines(build->analysis, study);
        scaling_note_factors(build->analysis, study);
    }
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    series_add_kind(build->page, study);
    return true;
}

const View scaling_view = {
    .name = "scaling",
    .summary = "plot speed-up, runtime and the efficiencies over the scale",
    .manual =
        "A diagram over the scale, and its numbers below it. The speedup and runtime panels compare each complete run "
        "with the baseline and the ideal, and need only wall times and rank counts. They use the wall time, and say "
        "if start-up is what does not scale; --clock window leaves it out, as the POP efficiencies do. In "
        "weak scaling the ideal runtime is constant, and the speed-up counts the growing work. The top line says "
        "whether the kind of scaling was told, is shown by the data, or is assumed. Where the number of steps changes "
        "with the scale, the efficiency is also given per step. A run is marked if it "
        "is slower than the scale before, or if the ranges of their repeats overlap.\n\n"
        "--by region lists each region's own time per worker, which is per rank without threads, with a column for "
        "each scale and its share of the loss at the largest. Its CSV has region, ranks, threads, mean_s, max_s, "
        "lost_s, loss_share and run.\n\n"
        "The hybrid, mpi and openmp panels draw a line for each efficiency of that level. Where the scope holds "
        "several series, each is one line, and Enter opens it.\n\n"
        "CSV and JSON hold, whatever the panel, run, ranks, threads, workers, runtime_s, speedup, ideal_speedup, "
        "efficiency (the speed-up as a fraction of the ideal), ideal_runtime_s, runtime_low_s, runtime_high_s, "
        "repeats, clock (wall or window), region, a column for each metric of pop, scaling (strong or weak), "
        "scaling_basis (told, seen or assumed), steps, efficiency_per_step and window_efficiency. The formulas are in "
        "perfkin-metrics(7).",
    .subject = VIEW_OF_RUNS,
    .is_of_series = true,
    .options =
        (const Option[]){
            {"panel", OPTION_CHOICE, "speedup|runtime|hybrid|mpi|openmp", "speedup", .help = "what to draw",
             .key = 'p'},
            {"by", OPTION_CHOICE, "run|region", "run", .help = "compare whole runs, or each region", .key = 'r'},
            {"clock", OPTION_CHOICE, "wall|window", "wall", .help = "compare wall times, or only the measured windows"},
            SERIES_SCALING_OPTIONS,
            {0}},
    .shared_options = series_options,
    .keys =
        (const ViewKey[]){
            {LINK_ENTER, "open",
             "open the series; in it, the waits or ranks behind a factor, or else the hierarchy; or a region"},
            {SERIES_BASELINE_KEY, "baseline", "make this scale the baseline"},
            {0}},
    .steps = "region",
    .build = build_scaling,
};
