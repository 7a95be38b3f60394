// Why a factor is unknown, and what else to know before trusting an efficiency.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"
#include "base/number.h"
#include "base/text.h"

static bool lacks(const ScalePoint *point, PopFactor factor, PopQuantity quantity) {
    return pop_uses(factor, quantity) && isnan(point->times.of[quantity]);
}

static const char *scalability_reason(const ScalePoint *point, PopFactor factor) {
    if (point->run.status != RUN_COMPLETE)
        return "the run did not complete";
    if (!point->series->baseline)
        return "it takes two scales of one app, version and machine";
    if (factor == POP_GLOBAL || isnan(point->factors.of[POP_COMPUTATION]))
        return "the useful time or the runtime is unknown";
    return "it takes instruction and cycle counts";
}

const char *scaling_reason(const ScalePoint *point, PopFactor factor) {
    if (factor >= POP_OFFLOAD)
        return isnan(point->times.of[POP_GPUS]) ? "the run has no times of GPUs"
                                                : "one of its times is unknown or zero";
    if (point->counts_devices && (factor == POP_SERIALISATION || factor == POP_TRANSFER))
        return "no critical path is followed through GPUs";
    if (point->times.source == POP_PROFILE_LACKS_MPI)
        return "the profile shows no MPI call, so waiting would pass for work";
    if (point->times.source == POP_FROM_NOTHING && !point->reporters[POP_PARALLEL])
        return "the run has no useful time per worker here";
    if (pop_is_extra(factor))
        return "no tool reported it for this run";
    if (*point->series->model && !pop_needs_baseline(factor))
        return "the tool that measured the run does not report such a row";
    if (pop_needs_baseline(factor))
        return scalability_reason(point, factor);
    if (pop_is_part(factor) && point->run.threads > 1 && point->times.of[POP_WORKERS] == point->run.ranks)
        return "only one thread of each rank was measured";
    if (lacks(point, factor, POP_IDEAL) || lacks(point, factor, POP_PROCESS_PATH) ||
        lacks(point, factor, POP_OMP_IDEAL))
        return point->times.source == POP_FROM_PROFILE ? "a profile has no critical path"
                                                       : "the critical path was not measured";
    for (PopQuantity quantity = 0; quantity < POP_QUANTITY_COUNT; quantity++)
        if (lacks(point, factor, quantity))
            return "the run lacks one of its times";
    return "the formula would divide by a time of zero";
}

static void remark_unknown(SharedCaveats *shared, Arena *arena, const ScalePoint *point) {
    static const struct {
        PopFactor factor;
        const char *rows;
    } gaps[] = {
        {POP_PARALLEL, "The efficiencies"},
        {POP_LOAD_BALANCE, "The parts of parallel efficiency"},
        {POP_TRANSFER, "Serialisation and transfer"},
        {POP_MPI_PARALLEL, "Some MPI and OpenMP rows"},
        {POP_OMP_PARALLEL, "Some MPI and OpenMP rows"},
    };
    if (*point->series->model && !isnan(point->factors.of[POP_PARALLEL])) {
        if (isnan(point->factors.of[POP_LOAD_BALANCE]))
            analysis_gather(
                shared, arena, point->place,
                "%s's MPI and OpenMP rows need not multiply to parallel efficiency, so they are not stacked.",
                point->series->model);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        const PopFactor factor = gaps[i].factor;
        if (isnan(point->factors.of[factor]) && (point->series->is_hybrid || !pop_is_part(factor))) {
            analysis_gather(shared, arena, point->place, "%s are n/a: %s.", gaps[i].rows,
                            scaling_reason(point, factor));
            return;
        }
    }
}

static void remark_repeats(SharedCaveats *shared, Arena *arena, const ScalePoint *point) {
    if (point->repeat_count > 1)
        analysis_gather(shared, arena, point->place, "Each value is the median of %zu repeats.", point->repeat_count);
    if (point->replaced)
        analysis_gather(shared, arena, point->place,
                        "Repeats that an earlier perfkin recorded are left out, since it measured otherwise.");
}

static void remark_trust(SharedCaveats *shared, Arena *arena, const ScalePoint *point) {
    const char *reporter = NULL;
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++)
        if (point->reporters[factor] && !pop_is_extra(factor) && (point->series->is_hybrid || !pop_is_part(factor)))
            reporter = point->reporters[factor];
    if (reporter && *point->series->model)
        analysis_gather(shared, arena, point->place, "Rows marked %s are as it printed them, in its own model.",
                        reporter);
    else if (reporter)
        analysis_gather(shared, arena, point->place,
                        "Raw times are missing, so efficiencies are shown as %s printed them.", reporter);
    else if (point->times.origin == ORIGIN_REPORTED)
        analysis_gather(shared, arena, point->place, "The times were imported from a report (%s).", point->run.source);
    else if (point->times.origin != ORIGIN_MEASURED)
        analysis_gather(shared, arena, point->place, "The times are %s.", run_origin_name(point->times.origin));
    if (point->counts_devices)
        analysis_gather(shared, arena, point->place,
                        point->times.of[POP_WORKERS] <= point->times.of[POP_GPUS]
                            ? "Each GPU is one worker, and the CPUs are none."
                            : "Each GPU is one worker, and so is the CPU side of each rank.");
    else if (point->run.threads > 1 && point->times.of[POP_WORKERS] == point->run.ranks)
        analysis_gather(shared, arena, point->place,
                        "Only one thread of each rank counts as a worker, so losses among threads do not show.");
    else if (point->times.of[POP_WORKERS] == 1 && !point->series->baseline)
        analysis_gather(shared, arena, point->place,
                        "There is one worker, so a high efficiency says nothing about scaling.");
    if (run_efficiency_misses_waiting(point->unseen_wait_s, point->runtime.median))
        analysis_gather(
            shared, arena, point->place,
            "Some waiting could not be measured and counts as useful, so the efficiencies may be too high.");
    remark_repeats(shared, arena, point);
}

void scaling_note_factors(const Analysis *analysis, const ScalingStudy *study) {
    analysis_note_runs(analysis, study->runs.items, study->runs.count, "pop");
    SharedCaveats shared = {0};
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++) {
        remark_unknown(&shared, analysis->arena, point);
        remark_trust(&shared, analysis->arena, point);
        if (!point->counts_devices && study->choice.resources != POP_CPU)
            analysis_gather(&shared, analysis->arena, point->place,
                            "There are no times of GPUs, so only threads are workers.");
    }
    analysis_note_shared(analysis, &shared, study->points.count);
    for (size_t i = 0; i < study->series.count; i++) {
        Arena scratch = {0};
        const RunList runs = scaling_runs(&study->series.items[i], &scratch);
        runtime_note_releases(analysis, runs.items, runs.count);
        arena_free(&scratch);
    }
}

static void note_baseline(const Analysis *analysis, const ScalingStudy *study, const ScalePoint *baseline) {
    if (baseline && baseline != baseline->series->chosen && study->choice.baseline)
        analysis_caveat(analysis, "The baseline is %s, since %s has no complete run with the times at %s.",
                        baseline->run.label, baseline->run.app, study->choice.baseline);
}

void scaling_note_workload(const Analysis *analysis, const ScalingSeries *series) {
    const ScalePoint *last = series->furthest;
    const char *app = series->points->run.app;
    if (!last)
        return;
    if (series->is_weak && series->basis == BASIS_SEEN)
        analysis_caveat(analysis, "The data %s weak scaling: %s %s%s. If its problem is fixed, give --scaling strong.",
                        series->is_kind_open ? "suggest" : "show", app,
                        series->is_weak_by_name ? "solves another problem at each scale"
                                                : "has about the same work per worker at every scale",
                        series->steps_change && !series->is_weak_by_name ? ", in each step" : "");
    if (!series->steps_change || isnan(last->speedup.step_efficiency))
        return;
    Buffer source = {0};
    buffer_add(&source, series->step_region ? "by the visits of " : "as the program marks them");
    if (series->step_region)
        text_add_folded_name(&source, series->step_region, 40);
    analysis_caveat(analysis, "In %s %s, %s.%s", app, speedup_step_words(last, analysis->arena), buffer_text(&source),
                    series->is_per_step ? " Scalabilities and losses are per step." : "");
    buffer_free(&source);
}

// The POP factors cover only the window, so they explain the efficiency of that.
static void note_window(const Analysis *analysis, const ScalePoint *point) {
    const Speedup *speedup = &point->speedup;
    if (fabs(speedup->efficiency - speedup->window_efficiency) >= 0.01)
        analysis_caveat(
            analysis,
            "%s is %s efficient by wall time, and %s in the measured window, which is all that the POP "
            "factors cover. The other %s of its %s are start-up and shut-down%s.",
            point->run.label, number_percent(speedup->efficiency).text, number_percent(speedup->window_efficiency).text,
            number_seconds(speedup->runtime.median - point->runtime.median).text,
            number_seconds(speedup->runtime.median).text,
            speedup->worst_phase == PHASE_COUNT ? ""
                                                : arena_format(analysis->arena, ", of which %s loses most",
                                                               speedup_outside_words(point, analysis->arena)));
}

static void note_global(const Analysis *analysis, const ScalePoint *baseline) {
    if (baseline->factors.of[POP_PARALLEL] < 0.99)
        analysis_caveat(analysis,
                        "Global efficiency also counts the losses of the baseline, %s, which is %s efficient; "
                        "the speed-up does not.",
                        baseline->run.label, number_percent(baseline->factors.of[POP_PARALLEL]).text);
}

void scaling_note_baselines(const Analysis *analysis, const ScalingStudy *study) {
    for (const ScalingSeries *series = study->series.items; series < study->series.items + study->series.count;
         series++) {
        note_baseline(analysis, study, series->baseline);
        if (!series->baseline)
            continue;
        scaling_note_workload(analysis, series);
        if (series->looks_weak)
            analysis_caveat(
                analysis,
                "%s has about as much work per worker at every scale. If its problem grows with the workers, "
                "give --scaling weak; computation and global efficiency assume a fixed problem.",
                series->points->run.app);
        if (series->furthest && study->series.count == 1) {
            note_window(analysis, series->furthest);
            speedup_clock(analysis, series);
            note_global(analysis, series->baseline);
        }
    }
}

static void note_speedup(const Analysis *analysis, const ScalingStudy *study, const ScalingSeries *series) {
    const Run *baseline = &series->furthest->speedup.baseline->run;
    note_baseline(analysis, study, series->furthest->speedup.baseline);
    scaling_note_workload(analysis, series);
    bool is_mixed = false;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        is_mixed |= !text_equal(point->run.problem, baseline->problem);
    if (is_mixed && !series->is_weak)
        analysis_caveat(
            analysis,
            "The runs of %s solve different problems, but strong scaling assumes one. Give --scaling weak, or "
            "a scope with problem=NAME.",
            baseline->app);
    else if (series->looks_weak)
        analysis_caveat(analysis,
                        "%s gets hardly any faster. If its problem grows with the workers, give --scaling weak.",
                        baseline->app);
    if (study->series.count == 1)
        note_window(analysis, series->furthest);
    if (speedup_clock(analysis, series) == CLOCK_OF_COMMAND && series->is_by_wall &&
        isnan(series->furthest->speedup.window_efficiency))
        analysis_caveat(analysis, "%s is compared by wall time, which includes start-up.", baseline->app);
    else if (!series->is_by_wall && text_equal(study->choice.region, REGION_ALL))
        analysis_caveat(analysis, "%s is compared by its measured window, which leaves out start-up.", baseline->app);
}

void scaling_note_speedups(const Analysis *analysis, const ScalingStudy *study) {
    analysis_note_runs(analysis, study->runs.items, study->runs.count, "time");
    bool has_speedup = false;
    for (const ScalingSeries *series = study->series.items; series < study->series.items + study->series.count;
         series++) {
        has_speedup |= series->furthest != NULL;
        if (series->furthest)
            note_speedup(analysis, study, series);
    }
    SharedCaveats shared = {0};
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++) {
        if (has_speedup && !point->speedup.baseline)
            analysis_caveat(analysis, "A speed-up is n/a: %s.", speedup_reason(point));
        remark_repeats(&shared, analysis->arena, point);
    }
    analysis_note_shared(analysis, &shared, study->points.count);
}
