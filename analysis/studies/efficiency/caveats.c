// Why a factor is unknown, and what else to know before trusting an efficiency.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"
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
    if (point->repeat_count > 1)
        analysis_gather(shared, arena, point->place, "Each value is the median of %zu repeats.", point->repeat_count);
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
}

static void note_baseline(const Analysis *analysis, const ScalingStudy *study, const ScalePoint *baseline) {
    if (baseline && baseline != baseline->series->chosen && study->choice.baseline)
        analysis_caveat(analysis, "The baseline is %s, since %s has no complete run with the times at %s.",
                        baseline->run.label, baseline->run.app, study->choice.baseline);
}

void scaling_note_baselines(const Analysis *analysis, const ScalingStudy *study) {
    for (const ScalingSeries *series = study->series.items; series < study->series.items + study->series.count;
         series++) {
        note_baseline(analysis, study, series->baseline);
        if (series->looks_weak && series->baseline)
            analysis_caveat(
                analysis,
                "%s has about as much work per worker at every scale. If its problem grows with the workers, "
                "give --scaling weak; computation and global efficiency assume a fixed problem.",
                series->points->run.app);
    }
}

static void note_speedup(const Analysis *analysis, const ScalingStudy *study, const ScalingSeries *series) {
    const Run *baseline = &series->furthest->speedup.baseline->run;
    note_baseline(analysis, study, series->furthest->speedup.baseline);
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
    if (series->is_by_wall)
        analysis_caveat(analysis, "%s is compared by wall time, which includes start-up.", baseline->app);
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
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++) {
        if (has_speedup && !point->speedup.baseline)
            analysis_caveat(analysis, "A speed-up is n/a: %s.", speedup_reason(point));
        if (point->repeat_count > 1)
            analysis_caveat(analysis, "Each value is the median of %zu repeats.", point->repeat_count);
    }
}
