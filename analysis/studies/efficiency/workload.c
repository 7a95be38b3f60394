// Whether a series' problem is fixed or grows with the workers, as far as its data tell.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"
#include "analysis/studies/runtime/disturbance.h"
#include "base/text.h"

// Work that grows by more than this with the scale is no sign of a problem that was sized to match.
static const double MOST_GROWTH = 2;
// Nor can a smaller range of scales tell one kind from the other.
static const double LEAST_RANGE = 1.5;

// Those of the whole run on the CPUs, so that the kind of scaling is the same whatever a page shows.
static PopTimes whole_times(const Analysis *analysis, const ScalingChoice *choice, const ScalePoint *point) {
    RunEfficiency whole;
    if (text_equal(choice->region, REGION_ALL) && choice->resources == POP_CPU)
        return point->times;
    return run_efficiency(analysis, point->typical, REGION_ALL, POP_CPU, &whole) ? whole.times : pop_times_blank();
}

// Where ranks outnumber the cores, a rank's time stays the same although its work shrinks.
static bool lacked_cores(const Analysis *analysis, ScaleSpan span) {
    return disturbance_shared_cores(analysis, span.first->typical) ||
           disturbance_shared_cores(analysis, span.last->typical);
}

static bool has_problem_for_each_scale(const ScalingSeries *series) {
    for (const ScalePoint *point = series->points + 1; point < series->points + series->count; point++)
        if (!*point->run.problem || !*point[-1].run.problem ||
            text_equal(point->run.problem, point[-1].run.problem) == (point->workers > point[-1].workers))
            return false;
    return true;
}

void workload_add(const Analysis *analysis, const ScalingChoice *choice, ScalingSeries *series, double constant_work) {
    ScaleSpan span = {0};
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        if (point->run.status == RUN_COMPLETE && point->workers > 0 && point->speedup.runtime.median > 0) {
            span.first = span.first ? span.first : point;
            span.last = point;
        }
    }
    if (!span.first || span.last->workers <= span.first->workers)
        return;
    const PopTimes then = whole_times(analysis, choice, span.first), now = whole_times(analysis, choice, span.last);
    const double workers = span.last->workers / span.first->workers;
    const double instructions = now.of[POP_INSTRUCTIONS] / then.of[POP_INSTRUCTIONS] / workers;
    const double useful = now.of[POP_USEFUL_AVG] / then.of[POP_USEFUL_AVG];
    const Run ends[] = {*span.first->typical, *span.last->typical};
    const RuntimeClock clock = runtime_mixes_releases(ends, COUNT_OF(ends)) ? CLOCK_OF_PROCESS : CLOCK_OF_COMMAND;
    const double runtime = runtime_of(analysis, &ends[1], clock) / runtime_of(analysis, &ends[0], clock);
    span.work = instructions > 0 ? instructions : useful > 0 ? useful : runtime;
    const StepEvidence steps = step_count_add(analysis, series, span);
    const double work = span.work * (series->steps_change ? span.first->steps / span.last->steps : 1);
    const bool is_constant = work > constant_work;
    if (series->basis == BASIS_ASSUMED && workers >= LEAST_RANGE) {
        // A runtime that stays is just as likely a fixed problem that does not scale, and so is that of more threads.
        const bool is_of_work = text_equal(span.first->run.problem, span.last->run.problem) &&
                                (instructions > 0 || (useful > 0 && span.last->run.ranks > span.first->run.ranks));
        const bool has_grown = has_problem_for_each_scale(series);
        const bool is_shared_out = steps == STEPS_DIVIDED || work < 1 / sqrt(workers);
        series->is_weak = !is_shared_out && (has_grown || (is_of_work && is_constant && work < MOST_GROWTH &&
                                                           steps == STEPS_PLAIN && !lacked_cores(analysis, span)));
        series->basis = is_shared_out || series->is_weak ? BASIS_SEEN : BASIS_ASSUMED;
        series->is_weak_by_name = series->is_weak && has_grown;
    }
    series->looks_weak = !series->is_weak && is_constant && !choice->scaling && steps != STEPS_DIVIDED;
    series->is_kind_open = series->is_weak
                               ? series->basis == BASIS_SEEN && !series->is_weak_by_name && !series->steps_change
                               : series->basis == BASIS_ASSUMED && series->looks_weak;
    series->is_per_step = series->is_weak && series->steps_change;
    for (ScalePoint *point = series->points; point < series->points + series->count; point++)
        point->is_weak = series->is_weak;
}

double workload_step_growth(const ScalePoint *point, const ScalePoint *baseline) {
    const double growth = point->steps / baseline->steps;
    return point->series->is_per_step && growth > 0 ? growth : 1;
}

const char *workload_basis_name(ScalingBasis basis) {
    return basis == BASIS_TOLD ? "told" : basis == BASIS_SEEN ? "seen" : "assumed";
}
