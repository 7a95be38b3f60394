#include "analysis/studies/efficiency/scaling.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/dictionary/dictionary.h"

// Tools give the same names to different formulas, so their runs are never repeats or scales of each other.
static bool is_same_series(const Run *left, const Run *right) {
    return run_same_series(left, right) && text_equal(run_efficiency_model(left), run_efficiency_model(right));
}

static bool is_repeat(const Run *left, const Run *right) {
    return run_is_repeat(left, right) && left->status == right->status && is_same_series(left, right);
}

// Brings repeats together, oldest first, and series likewise.
static int compare_runs(const void *left_run, const void *right_run, const void *context) {
    const Run *left = left_run, *right = right_run;
    (void)context;
    const char *const texts[][2] = {{left->app, right->app},
                                    {left->version, right->version},
                                    {left->machine, right->machine},
                                    {run_efficiency_model(left), run_efficiency_model(right)},
                                    {left->problem, right->problem},
                                    {left->config, right->config},
                                    {left->counter_set, right->counter_set}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const int natural = text_compare_natural(texts[i][0], texts[i][1]);
        if (!text_equal(texts[i][0], texts[i][1]))
            return natural ? natural : strcmp(texts[i][0], texts[i][1]);
    }
    if (left->ranks != right->ranks)
        return COMPARE(left->ranks, right->ranks);
    if (left->threads != right->threads)
        return COMPARE(left->threads, right->threads);
    if (left->status != right->status)
        return COMPARE(left->status, right->status);
    const int by_release = COMPARE(runtime_is_early(right), runtime_is_early(left));
    return by_release ? by_release : COMPARE(left->id, right->id);
}

static int compare_scales(const void *left_point, const void *right_point, const void *context) {
    const ScalePoint *left = left_point, *right = right_point;
    (void)context;
    const int order = COMPARE(left->workers, right->workers);
    return order ? order : COMPARE(left->run.ranks, right->run.ranks);
}

static int compare_points(const void *left, const void *right, const void *context) {
    const int order = compare_scales(left, right, context);
    return order ? order : COMPARE(scaling_point_key(left), scaling_point_key(right));
}

static void take_repeat(ScalingStudy *study, ScalePoint *point, const RunEfficiency *repeat, Arena *arena) {
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        if (repeat->reporters[factor])
            point->reporters[factor] = repeat->reporters[factor];
    for (const Figure *figure = repeat->figures.items; figure < repeat->figures.items + repeat->figures.count; figure++)
        if (text_starts(figure->name, "pop.") || text_starts(figure->name, POP_REPORTED_PREFIX))
            names_add(&study->regions, arena, figure->region);
    point->logged_share = fmin(point->logged_share, repeat->logged_share);
    point->is_hybrid |= repeat->is_hybrid;
    point->counts_devices |= repeat->counts_devices;
    if (point->times.source == POP_FROM_NOTHING)
        point->times = repeat->times; // for the source and origin
}

static void take_medians(ScalePoint *point, Arena *arena) {
    double *values = ARENA_NEW(arena, double, point->repeat_count);
    for (size_t quantity = 0; quantity < POP_QUANTITY_COUNT; quantity++) {
        for (size_t i = 0; i < point->repeat_count; i++)
            values[i] = point->repeats[i].times.of[quantity];
        const MedianRange spread = statistics_range(values, point->repeat_count);
        point->times.of[quantity] = spread.median;
        if (quantity == POP_RUNTIME)
            point->runtime = spread;
    }
    for (size_t factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        for (size_t i = 0; i < point->repeat_count; i++)
            values[i] = point->repeats[i].factors.of[factor];
        point->spreads[factor] = statistics_range(values, point->repeat_count);
        point->factors.of[factor] = point->spreads[factor].median;
    }
    for (size_t i = 0; i < point->repeat_count; i++)
        values[i] = point->repeats[i].unseen_wait_s;
    point->unseen_wait_s = statistics_range(values, point->repeat_count).median;
    const double workers = point->times.of[POP_WORKERS];
    point->workers = isnan(workers) ? (double)point->run.ranks * MAX_OF(point->run.threads, 1) : workers;
}

// A run that did not complete is no repeat of one that did. Later recordings replace those of the first release, since
// a median of both would be true of neither.
static bool read_points(const Analysis *analysis, ScalingStudy *study) {
    const size_t count = study->runs.count;
    Run *runs = arena_copy(analysis->arena, study->runs.items, count, sizeof *runs);
    RunEfficiency *repeats = ARENA_NEW(analysis->arena, RunEfficiency, count);
    memory_sort(runs, count, sizeof *runs, compare_runs, NULL);
    study->points.items = ARENA_NEW(analysis->arena, ScalePoint, count); // unused room is never touched
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && is_repeat(&runs[first], &runs[end]))
            end++;
        ScalePoint point = {runs[end - 1], .logged_share = NAN, .steps = NAN};
        for (; runtime_is_early(&runs[first]) && run_has(&point.run, "phase"); first++)
            point.replaced++;
        point.runs = &runs[first];
        point.repeats = &repeats[first];
        point.repeat_count = end - first;
        for (size_t i = first; i < end; i++) {
            if (!store_next_run(analysis->store, "reading runs", i, count))
                return task_check(analysis->error);
            if (!run_efficiency(analysis, &runs[i], study->choice.region, study->choice.resources, &repeats[i]))
                return false;
            take_repeat(study, &point, &repeats[i], analysis->arena);
        }
        take_medians(&point, analysis->arena);
        study->points.items[study->points.count++] = point;
    }
    return true;
}

static void label_points(ScalingStudy *study, Arena *arena) {
    Run *runs = ARENA_NEW(arena, Run, study->points.count);
    for (size_t i = 0; i < study->points.count; i++)
        runs[i] = study->points.items[i].run;
    run_label_all(runs, study->points.count, arena);
    for (size_t i = 0; i < study->points.count; i++) {
        ScalePoint *point = &study->points.items[i];
        const char *rest = runs[i].label + strlen(runs[i].app), *scale = run_scale(&runs[i], arena);
        point->run.label = runs[i].label;
        point->title = *rest ? rest + 1 : *scale ? scale : "run";
    }
}

static bool can_scale(const ScalePoint *point) {
    return point->run.status == RUN_COMPLETE && point->times.of[POP_USEFUL_AVG] * point->times.of[POP_WORKERS] > 0;
}

const ScalePoint *scaling_baseline(const ScalingSeries *series, const ScalePoint *wanted,
                                   bool (*is_usable)(const ScalePoint *)) {
    const ScalePoint *first = NULL;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        if (!is_usable(point))
            continue;
        first = first ? first : point;
        if (compare_scales(first, point, NULL))
            return wanted && is_usable(wanted) ? wanted : first;
    }
    return NULL;
}

static NumberText scale_text(const ScalePoint *point) {
    NumberText scale;
    snprintf(scale.text, sizeof scale.text, "%dx%d", point->run.ranks, MAX_OF(point->run.threads, 1));
    return scale;
}

// A title is the closest match, then ranks x threads, then the ranks alone. A complete run goes before others.
static const ScalePoint *find_point(const ScalingSeries *series, const char *name) {
    int64_t ranks = 0;
    const bool is_number = number_parse_integer(name, &ranks);
    const ScalePoint *best = NULL;
    int best_score = 1;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        const int match = text_equal(point->title, name)                    ? 3
                          : text_equal_nocase(scale_text(point).text, name) ? 2
                                                                            : is_number && ranks == point->run.ranks;
        const int score = 2 * match + (point->run.status == RUN_COMPLETE);
        if (score > best_score) {
            best = point;
            best_score = score;
        }
    }
    return best;
}

static void scale_factors(PopFactors *factors, const PopTimes *times, const ScalePoint *point) {
    const ScalePoint *baseline = point->series->baseline;
    const double steps = workload_step_growth(point, baseline);
    pop_add_scalability(factors, times, &baseline->times, point->is_weak);
    factors->of[POP_GLOBAL] *= steps;
    factors->of[POP_COMPUTATION] *= steps;
    factors->of[POP_INSTRUCTION_SCALING] *= steps;
}

// The range is that of each repeat against the baseline's median times.
static void add_scalability(ScalePoint *point) {
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        if (pop_needs_baseline(factor)) { // what a tool printed may have another baseline
            point->reporters[factor] = NULL;
            point->spreads[factor] = (MedianRange){NAN, NAN, NAN};
        }
    }
    scale_factors(&point->factors, &point->times, point);
    // Medians of ratios do not multiply, and this one must agree with the speed-up of the median runtimes.
    if (point->repeat_count > 1 && !point->reporters[POP_PARALLEL])
        point->factors.of[POP_GLOBAL] =
            pop_factors(&point->times).of[POP_PARALLEL] * point->factors.of[POP_COMPUTATION];
    for (size_t i = 0; i < point->repeat_count; i++) {
        PopFactors own = point->repeats[i].factors;
        scale_factors(&own, &point->repeats[i].times, point);
        for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
            const double median = point->factors.of[factor];
            MedianRange *spread = &point->spreads[factor];
            if (pop_needs_baseline(factor) && !isnan(median))
                *spread = (MedianRange){median, fmin(spread->low, fmin(own.of[factor], median)),
                                        fmax(spread->high, fmax(own.of[factor], median))};
        }
    }
}

static bool read_constant_work(const Analysis *analysis, const ScalingStudy *study, double *limit) {
    *limit = NAN;
    if (study->points.count == study->series.count)
        return true;
    const Dictionary *thresholds = dictionary_load("findings", analysis->arena, analysis->error);
    if (thresholds && !number_parse(dictionary_lookup(thresholds, "scaling.constant_work"), limit))
        *limit = NAN; // `findings` names the line that has no number
    return thresholds != NULL;
}

static void complete_series(const Analysis *analysis, const ScalingStudy *study, ScalingSeries *series,
                            double constant_work) {
    memory_sort(series->points, series->count, sizeof *series->points, compare_points, NULL);
    series->largest = &series->points[series->count - 1];
    for (ScalePoint *point = series->points; point < series->points + series->count; point++) {
        point->series = series;
        point->place = study->series.count > 1 ? point->run.label : point->title;
        series->is_hybrid |= point->is_hybrid;
        series->basis = point->is_told ? BASIS_TOLD : series->basis;
        series->largest = isnan(point->factors.of[POP_PARALLEL]) ? series->largest : point;
    }
    speedup_add_runtimes(analysis, &study->choice, series);
    workload_add(analysis, &study->choice, series, constant_work);
    series->chosen = study->choice.baseline ? find_point(series, study->choice.baseline) : NULL;
    series->smallest = scaling_baseline(series, NULL, can_scale);
    series->baseline = scaling_baseline(series, series->chosen, can_scale);
    for (ScalePoint *point = series->points; point < series->points + series->count && series->baseline; point++)
        if (can_scale(point))
            add_scalability(point);
    speedup_add(series);
}

static int compare_curves(const void *left_point, const void *right_point, const void *context) {
    const ScalePoint *left = left_point, *right = right_point;
    (void)context;
    const int natural = text_compare_natural(left->curve, right->curve);
    return left->is_weak != right->is_weak ? COMPARE(left->is_weak, right->is_weak)
           : natural                       ? natural
                                           : strcmp(left->curve, right->curve);
}

// Each curve of a sweep needs a baseline of its own, and so do weak and strong scaling of one app.
static void gather_curves(const Analysis *analysis, ScalingStudy *study) {
    const char *asked = study->choice.scaling;
    ScalePoint *points = study->points.items;
    for (size_t first = 0, end = 0; first < study->points.count; first = end) {
        for (; end < study->points.count && is_same_series(&points[first].run, &points[end].run); end++) {
            const int64_t id = points[end].run.id;
            const char *curve = read_attribute(analysis->store, analysis->arena, id, "curve");
            const char *scaling = asked ? asked : read_attribute(analysis->store, analysis->arena, id, "scaling");
            points[end].curve = curve ? curve : "";
            points[end].is_weak = scaling && text_equal(scaling, "weak");
            points[end].is_told = asked || points[end].is_weak ||
                                  (scaling && !read_attribute(analysis->store, analysis->arena, id, "scaling_assumed"));
        }
        memory_sort(&points[first], end - first, sizeof *points, compare_curves, NULL);
    }
}

static bool form_series(const Analysis *analysis, ScalingStudy *study) {
    const char *baseline = study->choice.baseline;
    ScalePoint *points = study->points.items;
    for (size_t first = 0, end = 0; first < study->points.count; first = end) {
        while (end < study->points.count && is_same_series(&points[first].run, &points[end].run) &&
               !compare_curves(&points[first], &points[end], NULL))
            end++;
        const ScalingSeries series = {&points[first], end - first, .is_hybrid = study->choice.is_hybrid,
                                      .is_weak = points[first].is_weak,
                                      .model = run_efficiency_model(&points[first].run)};
        ARENA_PUSH(analysis->arena, &study->series, series);
    }
    bool is_found = !baseline;
    double constant_work = NAN;
    if (!read_constant_work(analysis, study, &constant_work))
        return false;
    for (size_t i = 0; i < study->series.count; i++) {
        complete_series(analysis, study, &study->series.items[i], constant_work);
        is_found |= study->series.items[i].chosen != NULL;
    }
    return is_found || error_set(analysis->error, "no run in scope has the scale '%s'; give --baseline one such as %s",
                                 baseline, scale_text(points).text);
}

const ScalingStudy *scaling_study(const Analysis *analysis, RunList runs, ScalingChoice choice) {
    ScalingStudy *study = ARENA_NEW(analysis->arena, ScalingStudy, 1);
    choice.region = choice.region ? choice.region : REGION_ALL;
    *study = (ScalingStudy){choice, runs};
    names_add(&study->regions, analysis->arena, REGION_ALL);
    if (!read_points(analysis, study))
        return NULL;
    names_add(&study->regions, analysis->arena, choice.region);
    bool has_region = text_equal(choice.region, REGION_ALL);
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++)
        has_region |= point->times.source != POP_FROM_NOTHING || point->reporters[POP_PARALLEL] ||
                      !isnan(point->times.of[POP_GPUS]);
    if (!has_region) {
        error_raise(analysis->error, ERROR_FAILED,
                    "no run in scope has POP times for a region '%s'; leave out --region for the whole run",
                    choice.region);
        return NULL;
    }
    label_points(study, analysis->arena);
    gather_curves(analysis, study);
    return form_series(analysis, study) ? study : NULL;
}

RunList scaling_runs(const ScalingSeries *series, Arena *arena) {
    RunList runs = {0};
    for (size_t i = 0; i < series->count; i++)
        runs.capacity += series->points[i].repeat_count;
    runs.items = ARENA_NEW(arena, Run, runs.capacity);
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        for (size_t i = 0; i < point->repeat_count; i++)
            ARENA_PUSH(arena, &runs, point->runs[i]);
    return runs;
}

ScalingStudy scaling_of_series(const ScalingStudy *study, const ScalingSeries *series, Arena *arena) {
    return (ScalingStudy){study->choice,
                          scaling_runs(series, arena),
                          {series->points, series->count},
                          {arena_copy(arena, series, 1, sizeof *series), 1}};
}

uint64_t scaling_point_key(const ScalePoint *point) {
    return (uint64_t)point->runs[0].id;
}

const ScalePoint *scaling_previous(const ScalePoint *point) {
    return point > point->series->points ? point - 1 : NULL;
}

bool scaling_within_noise(const ScalePoint *left, const ScalePoint *right, PopFactor factor) {
    return left && right && (left->repeat_count > 1 || right->repeat_count > 1) &&
           statistics_overlap(left->spreads[factor], right->spreads[factor]);
}

// Its scale where that is unique, since a title depends on the scope.
void scaling_add_point_name(Buffer *out, const ScalePoint *point) {
    const NumberText scale = scale_text(point);
    buffer_add(out, find_point(point->series, scale.text) == point ? scale.text : point->title);
}

static bool same_bands(const PopStack *left, const PopStack *right) {
    return left->count == right->count && memcmp(left->factors, right->factors, left->count * sizeof(PopFactor)) == 0;
}

static PopStack stack_of(const ScalePoint *point, const PopFactors *factors, PopFactor parallel) {
    return parallel == POP_PARALLEL ? pop_stack(factors, point->is_hybrid) : pop_part_stack(factors, parallel);
}

// The median of each edge, rather than of each band, so that the bands still sum to 1. Repeats that are split in
// different ways have no common edges, and then the median factors give them.
PopStack scaling_stack(const ScalePoint *point, PopFactor parallel, Arena *arena) {
    PopStack *stacks = ARENA_NEW(arena, PopStack, point->repeat_count);
    double *values = ARENA_NEW(arena, double, point->repeat_count);
    for (size_t i = 0; i < point->repeat_count; i++) {
        stacks[i] = stack_of(point, &point->repeats[i].factors, parallel);
        if (!same_bands(&stacks[i], stacks))
            return stack_of(point, &point->factors, parallel);
    }
    for (size_t edge = 1; edge <= stacks->count; edge++) {
        for (size_t i = 0; i < point->repeat_count; i++)
            values[i] = stacks[i].edges[edge];
        stacks->edges[edge] = statistics_range(values, point->repeat_count).median;
    }
    return *stacks;
}
