// Runtime, speed-up and the efficiencies over the scale: a diagram, and its numbers below it.
#include <math.h>

#include "base/text.h"
#include "views/efficiency/remarks.h"
#include "views/efficiency/scaling_plot.h"
#include "views/efficiency/wording.h"
#include "views/widgets/table.h"

typedef struct {
    const char *name;
    PopFactor parallel;   // POP_FACTOR_COUNT in a panel of times
    PopFactor factors[8]; // its lines, ending with POP_FACTOR_COUNT
} Panel;

static const Panel panels[] = {
    {"speedup", POP_FACTOR_COUNT, {POP_FACTOR_COUNT}},
    {"runtime", POP_FACTOR_COUNT, {POP_FACTOR_COUNT}},
    {"hybrid",
     POP_PARALLEL,
     {POP_GLOBAL, POP_PARALLEL, POP_LOAD_BALANCE, POP_COMMUNICATION, POP_SERIALISATION, POP_TRANSFER, POP_COMPUTATION,
      POP_FACTOR_COUNT}},
    {"mpi",
     POP_MPI_PARALLEL,
     {POP_MPI_PARALLEL, POP_MPI_LOAD_BALANCE, POP_MPI_COMMUNICATION, POP_MPI_SERIALISATION, POP_MPI_TRANSFER,
      POP_FACTOR_COUNT}},
    {"openmp",
     POP_OMP_PARALLEL,
     {POP_OMP_PARALLEL, POP_OMP_LOAD_BALANCE, POP_OMP_COMMUNICATION, POP_OMP_SERIALISATION, POP_OMP_TRANSFER,
      POP_FACTOR_COUNT}},
};

typedef struct {
    const Study *study;
    const Speedup *speedups;
    const Panel *panel;
} Scaling;

static bool is_of_times(const Panel *panel) {
    return panel->parallel == POP_FACTOR_COUNT;
}

static bool is_overview(const Scaling *scaling) {
    return scaling->study->series.count > 1;
}

static PopFactor factor_at(const Scaling *scaling, Spot spot) {
    return scaling->panel->factors[is_of_times(scaling->panel) || spot.column == 0 ? 0 : spot.column - 1];
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const Scaling *scaling = context;
    if (is_of_times(scaling->panel))
        speedup_detail(out, &scaling->speedups[spot.row]);
    else
        wording_detail(out, scaling->speedups[spot.row].point, factor_at(scaling, spot));
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const Scaling *scaling = context;
    if (is_of_times(scaling->panel))
        speedup_explain(out, &scaling->speedups[spot.row]);
    else
        wording_explain(out, scaling->speedups[spot.row].point, factor_at(scaling, spot));
}

static void open_cell(const void *context, Spot spot, Link *link) {
    const Scaling *scaling = context;
    scaling_plot_link(link, &scaling->speedups[spot.row], factor_at(scaling, spot), is_overview(scaling));
}

static const Column time_columns[] = {
    {"workers", .format = FORMAT_INTEGER, .flags = COLUMN_SPARE},
    {"runtime_s", "runtime", .format = FORMAT_TIME},
    {"runtime_low_s", "from", .format = FORMAT_TIME, .flags = COLUMN_OPTIONAL},
    {"runtime_high_s", "to", .format = FORMAT_TIME, .flags = COLUMN_OPTIONAL},
    {"ideal_runtime_s", "ideal", .format = FORMAT_TIME, .flags = COLUMN_SPARE},
    {"speedup", "speed-up", .format = FORMAT_SECONDS},
    {"ideal_speedup", "ideal", .format = FORMAT_SECONDS},
    {"efficiency", "% of ideal", .format = FORMAT_PERCENT, .flags = COLUMN_ASCENDING},
    {"remark", "", .flags = COLUMN_OPTIONAL},
};

// Against the scale before.
static const char *remark_on(const Speedup *speedup) {
    const Speedup *previous = series_previous(speedup->point) ? speedup - 1 : NULL;
    if (!speedup->baseline || speedup->baseline == speedup)
        return speedup->baseline ? "baseline" : "";
    if (!previous || !previous->baseline)
        return "";
    if (speedup_within_noise(previous, speedup))
        return "within noise";
    return !speedup->point->series->is_weak && speedup->runtime.median > previous->runtime.median ? "slower" : "";
}

static void add_times(Table *table, const Speedup *speedup) {
    const bool has_range = speedup->point->repeat_count > 1;
    table_number(table, speedup->workers);
    table_number(table, speedup->runtime.median);
    table_number(table, has_range ? speedup->runtime.low : (double)NAN)->text = has_range ? NULL : "";
    table_number(table, has_range ? speedup->runtime.high : (double)NAN)->text = has_range ? NULL : "";
    table_number(table, speedup->ideal_runtime)->style = ROLE_DIM;
    table_number(table, speedup->speedup.median);
    table_number(table, speedup->ideal_speedup)->style = ROLE_DIM;
    wording_add_efficiency(table, speedup->efficiency);
    table_text(table, remark_on(speedup));
}

static void add_table(Build *build, const Scaling *scaling) {
    const Study *study = scaling->study;
    const PopFactor *factors = scaling->panel->factors;
    const Column label[] = {{"run", is_overview(scaling) ? "run" : "scale", .flags = COLUMN_LABEL}, {0}};
    Table *table = table_new(build->page, label);
    table->has_cell_cursor = !is_of_times(scaling->panel);
    table->block->context = scaling;
    table->block->link = open_cell;
    table->block->detail = describe_cell;
    table->block->explain = explain_cell;
    for (size_t i = 0; i < COUNT_OF(time_columns) && is_of_times(scaling->panel); i++)
        table_add_column(table, &time_columns[i]);
    for (const PopFactor *factor = factors; *factor != POP_FACTOR_COUNT; factor++)
        table_add_column(table, &(Column){pop_definition(*factor)->name, wording_short(*factor), FORMAT_PERCENT,
                                          .flags = COLUMN_ASCENDING});
    for (const Speedup *speedup = scaling->speedups; speedup < scaling->speedups + study->points.count; speedup++) {
        table_row(table, series_point_key(speedup->point))->run = speedup->point->run.id;
        table_text(table, wording_place(study, speedup->point));
        if (is_of_times(scaling->panel))
            add_times(table, speedup);
        for (const PopFactor *factor = factors; *factor != POP_FACTOR_COUNT; factor++)
            wording_add_efficiency(table, speedup->point->factors.of[*factor]);
    }
}

static void add_data(Build *build, const Scaling *scaling) {
    static const Column columns[] = {
        {"run", .flags = COLUMN_LABEL},
        {"ranks", .format = FORMAT_INTEGER},
        {"threads", .format = FORMAT_INTEGER},
        {"workers", .format = FORMAT_INTEGER},
        {"runtime_s", .format = FORMAT_SECONDS},
        {"speedup", .format = FORMAT_REAL},
        {"ideal_speedup", .format = FORMAT_REAL},
        {"efficiency", .format = FORMAT_REAL},
        {"ideal_runtime_s", .format = FORMAT_SECONDS},
        {"runtime_low_s", .format = FORMAT_SECONDS},
        {"runtime_high_s", .format = FORMAT_SECONDS},
        {"repeats", .format = FORMAT_INTEGER},
        {"clock", .format = FORMAT_TEXT},
        {"region", .format = FORMAT_TEXT},
        {0},
    };
    const Study *study = scaling->study;
    Table *table = table_new_data(build->page, columns);
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        table_add_column(table, &(Column){pop_definition(factor)->name, .format = FORMAT_REAL});
    for (const Speedup *speedup = scaling->speedups; speedup < scaling->speedups + study->points.count; speedup++) {
        const Point *point = speedup->point;
        const double numbers[] = {speedup->workers,       speedup->runtime.median, speedup->speedup.median,
                                  speedup->ideal_speedup, speedup->efficiency,     speedup->ideal_runtime,
                                  speedup->runtime.low,   speedup->runtime.high,   (double)point->repeat_count};
        table_row(table, table->rows.count);
        table_text(table, point->run.label);
        table_count(table, point->run.ranks);
        table_count(table, point->run.threads);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            table_number(table, numbers[i]);
        table_text(table, speedup->is_wall ? "wall" : "window");
        table_text(table, study->region);
        for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
            table_number(table, point->factors.of[factor]);
    }
}

static void add_plot(Page *page, const Scaling *scaling) {
    const size_t count = scaling->study->points.count;
    if (is_overview(scaling))
        scaling_plot_overview(page, scaling->study, scaling->speedups, scaling->panel->parallel);
    else if (!is_of_times(scaling->panel))
        scaling_plot_factors(page, scaling->speedups, count, scaling->panel->factors);
    else if (text_equal(scaling->panel->name, "runtime"))
        scaling_plot_runtime(page, scaling->speedups, count);
    else
        scaling_plot_speedup(page, scaling->speedups, count);
}

static const Speedup *first_of(const Scaling *scaling, const Series *series) {
    return &scaling->speedups[series->points - scaling->study->points.items];
}

// The largest scale that is compared with the baseline, or NULL.
static const Speedup *last_compared(const Scaling *scaling, const Series *series) {
    const Speedup *first = first_of(scaling, series);
    for (size_t i = series->count; i-- > 0;)
        if (first[i].baseline && first[i].baseline != &first[i])
            return &first[i];
    return NULL;
}

// That of the series which ends furthest from its ideal, or NULL.
static const Speedup *choose_subject(const Scaling *scaling) {
    const Speedup *subject = NULL;
    for (size_t i = 0; i < scaling->study->series.count; i++) {
        const Speedup *last = last_compared(scaling, &scaling->study->series.items[i]);
        if (last && (!subject || last->efficiency < subject->efficiency))
            subject = last;
    }
    return subject;
}

static void add_fastest(Buffer *out, const Scaling *scaling, const Speedup *subject) {
    const Speedup *fastest = subject;
    for (const Speedup *speedup = first_of(scaling, subject->point->series); speedup < subject; speedup++)
        if (speedup->baseline && speedup->runtime.median < fastest->runtime.median)
            fastest = speedup;
    if (fastest != subject && speedup_within_noise(fastest, subject))
        buffer_format(out, "; %s is as fast, within the repeats' noise", fastest->point->title);
    else if (fastest != subject)
        buffer_format(out, "; %s is fastest", fastest->point->title);
}

static void state_speedup(Buffer *out, const Scaling *scaling, const Speedup *subject) {
    const Study *study = scaling->study;
    if (!subject) {
        buffer_format(out, "There is no speed-up: %s", speedup_reason(&scaling->speedups[study->points.count - 1]));
    } else if (is_overview(scaling)) {
        buffer_format(out, "Of %zu series, %s ends furthest from its ideal speed-up, at %s of it", study->series.count,
                      subject->point->run.label, number_percent(subject->efficiency).text);
    } else if (subject->point->series->is_weak) {
        buffer_format(out, "From %s to %s the runtime goes from %s to %s, a weak scaling efficiency of %s%s",
                      subject->baseline->point->title, subject->point->title,
                      number_seconds(subject->baseline->runtime.median).text,
                      number_seconds(subject->runtime.median).text, number_percent(subject->efficiency).text,
                      speedup_within_noise(subject->baseline, subject) ? ", within the repeats' noise of 100%" : "");
    } else {
        buffer_format(out, "From %s to %s the speed-up is %.2f of an ideal %.4g (%s)", subject->baseline->point->title,
                      subject->point->title, subject->speedup.median, subject->ideal_speedup,
                      number_percent(subject->efficiency).text);
        add_fastest(out, scaling, subject);
    }
}

static void note_series(Build *build, const Scaling *scaling, const Series *series) {
    const Speedup *last = last_compared(scaling, series);
    if (!last)
        return;
    const Run *baseline = &last->baseline->point->run;
    wording_note_baseline(build, series, last->baseline->point);
    bool is_mixed = false;
    for (const Point *point = series->points; point < series->points + series->count; point++)
        is_mixed |= !text_equal(point->run.problem, baseline->problem);
    if (is_mixed && !series->is_weak)
        page_note(build->page,
                  "The runs of %s solve different problems, but strong scaling assumes one. Give --scaling weak, or "
                  "a scope with problem=NAME.",
                  baseline->app);
    else if (!series->is_weak && !options_given(build->options, "scaling") && last->ideal_speedup > 1 &&
             last->speedup.median < 1.1)
        page_note(build->page, "%s gets hardly any faster. If its problem grows with the workers, give --scaling weak.",
                  baseline->app);
    if (last->is_wall)
        page_note(build->page, "%s is compared by wall time, which includes start-up.", baseline->app);
}

static void describe_times(Build *build, const Scaling *scaling, Buffer *finding) {
    const Speedup *subject = choose_subject(scaling);
    state_speedup(finding, scaling, subject);
    analysis_note_runs(build->analysis, build->runs.items, build->runs.count, "time");
    for (size_t i = 0; i < scaling->study->series.count; i++)
        note_series(build, scaling, &scaling->study->series.items[i]);
    for (size_t i = 0; i < scaling->study->points.count; i++) {
        if (subject && !scaling->speedups[i].baseline)
            page_note(build->page, "A speed-up is n/a: %s.", speedup_reason(&scaling->speedups[i]));
        if (scaling->speedups[i].point->repeat_count > 1)
            page_note(build->page, "Repeats are shown as their median and range.");
    }
}

static void describe_factors(Build *build, const Scaling *scaling, Buffer *finding) {
    const Study *study = scaling->study;
    const PopFactor parallel = scaling->panel->parallel;
    wording_trend(finding, study, wording_subject(study, parallel), parallel);
    for (const Series *series = study->series.items; series < study->series.items + study->series.count; series++)
        wording_note_baseline(build, series, series->baseline);
    remarks_note(build, study);
}

static bool keep_timed_runs(Build *build) {
    RunList *runs = &build->runs;
    const size_t in_scope = runs->count;
    runs->count = 0;
    for (size_t i = 0; i < in_scope; i++)
        if (runs->items[i].wall_s > 0 || run_has(&runs->items[i], SERIES_NEEDS))
            runs->items[runs->count++] = runs->items[i];
    if (runs->count < in_scope && build->options->operands.count)
        page_note(build->page, "%zu of the %zu runs in scope have no time.", in_scope - runs->count, in_scope);
    return runs->count > 0 ||
           error_set(build->error,
                     "no run in scope has a time; record runs at several scales, or import with --set wall_s=SECONDS");
}

static bool build_scaling(Build *build) {
    const Study *study = keep_timed_runs(build) ? series_study(build) : NULL;
    if (!study)
        return false;
    Scaling *scaling = ARENA_NEW(build->arena, Scaling, 1);
    *scaling = (Scaling){study, speedup_study(study, build->arena), panels};
    while (!options_is(build->options, "panel", scaling->panel->name))
        scaling->panel++;
    add_plot(build->page, scaling);
    add_table(build, scaling);
    add_data(build, scaling);
    Buffer finding = {0};
    (is_of_times(scaling->panel) ? describe_times : describe_factors)(build, scaling, &finding);
    page_finding(build->page, "%s.", buffer_text(&finding));
    buffer_free(&finding);
    size_t weak_count = 0;
    for (size_t i = 0; i < study->series.count; i++)
        weak_count += study->series.items[i].is_weak;
    page_context(build->page, "%s, %s scaling", build->page->context,
                 weak_count == study->series.count ? "weak"
                 : weak_count                      ? "strong and weak"
                                                   : "strong");
    return true;
}

const View scaling_view = {
    .name = "scaling",
    .summary = "plot speed-up, runtime and the efficiencies over the scale",
    .manual =
        "A diagram over the scale, and its numbers below it. The speedup and runtime panels compare each complete run "
        "with the baseline and the ideal, and need only wall times and rank counts. They use the measured window, "
        "which leaves out start-up, unless more runs of the series have a wall time; the two are never mixed. In "
        "weak scaling the ideal runtime is constant, and the speed-up counts the growing work. A run is marked if it "
        "is slower than the scale before, or if the ranges of their repeats overlap.\n\n"
        "The hybrid, mpi and openmp panels draw a line for each efficiency of that level. Where the scope holds "
        "several series, each is one line, and Enter opens it.\n\n"
        "CSV and JSON hold, whatever the panel, run, ranks, threads, workers, runtime_s, speedup, ideal_speedup, "
        "efficiency (the speed-up as a fraction of the ideal), ideal_runtime_s, runtime_low_s, runtime_high_s, "
        "repeats, clock (wall or window), region, and a column for each metric of pop. The formulas are in "
        "perfkin-metrics(7).",
    .subject = VIEW_OF_RUNS,
    .is_of_series = true,
    .options = (const Option[]){{"panel", OPTION_CHOICE, "speedup|runtime|hybrid|mpi|openmp", "speedup",
                                 .help = "what to draw", .key = 'p'},
                                SERIES_SCALING_OPTIONS,
                                {0}},
    .shared_options = series_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "open",
                               "open the series; in it, the waits or ranks behind a factor, or else the hierarchy"},
                              {SERIES_BASELINE_KEY, "baseline", "make this scale the baseline"},
                              {0}},
    .steps = "region",
    .build = build_scaling,
};
