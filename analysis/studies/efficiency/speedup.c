// Runtime and speed-up against the ideal.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"
#include "base/number.h"
#include "base/text.h"

// A loss below this share of the runtime needs no explanation.
static const double NOTABLE_LOSS = 0.05;
// Efficiencies that are this factor apart tell different stories.
static const double FAR_APART = 1.25;

static bool is_placed(const ScalePoint *point) {
    return point->run.status == RUN_COMPLETE && point->workers > 0;
}

static bool has_window(const ScalePoint *point) {
    return is_placed(point) && point->runtime.median > 0;
}

static bool has_wall(const ScalePoint *point) {
    bool is_known = false;
    for (size_t i = 0; i < point->repeat_count; i++)
        is_known |= point->runs[i].wall_s > 0;
    return is_placed(point) && is_known;
}

// Some tools report only their window, which then stands in for the wall time too.
static bool has_more_than_window(const ScalePoint *point) {
    bool has_more = false;
    for (size_t i = 0; i < point->repeat_count; i++)
        has_more |= fabs(point->runs[i].wall_s / point->repeats[i].times.of[POP_RUNTIME] - 1) > 1e-6;
    return has_more;
}

// A wall time includes start-up and a window does not, so one series never mixes them.
static bool takes_wall(const ScalingSeries *series) {
    size_t windows = 0, walls = 0;
    bool has_more = false;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        windows += has_window(point);
        walls += has_wall(point);
        has_more |= has_more_than_window(point);
    }
    return walls > windows || windows == 0 || (walls == windows && has_more);
}

// The phases are the mean of the one or two repeats that make the median, so that they add up to it.
static void add_runtime(const Analysis *analysis, ScalePoint *point, RuntimeClock clock) {
    double *values = ARENA_NEW(analysis->arena, double, point->repeat_count);
    for (size_t i = 0; i < point->repeat_count; i++)
        values[i] = point->series->is_by_wall ? runtime_of(analysis, &point->runs[i], clock)
                                              : point->repeats[i].times.of[POP_RUNTIME];
    const MedianRange runtime = statistics_range(values, point->repeat_count);
    point->speedup =
        (Speedup){runtime, NULL, NAN, NAN, NAN, NAN, NAN, NAN, {NAN, NAN, NAN}, false, NAN, NAN, PHASE_COUNT};
    size_t below = NO_INDEX, above = NO_INDEX;
    for (size_t i = 0; i < point->repeat_count; i++) {
        below = values[i] <= runtime.median && (below == NO_INDEX || values[i] >= values[below]) ? i : below;
        above = values[i] >= runtime.median && (above == NO_INDEX || values[i] <= values[above]) ? i : above;
    }
    if (below == NO_INDEX || above == NO_INDEX)
        below = above = point->repeat_count - 1;
    point->typical = &point->runs[MAX_OF(below, above)];
    const bool is_elapsed = point->series->is_by_wall && clock == CLOCK_OF_COMMAND;
    const RunPhases low = runtime_phases(analysis, &point->runs[below]);
    const RunPhases high = above == below ? low : runtime_phases(analysis, &point->runs[above]);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        point->phases.seconds[phase] = is_elapsed ? (low.seconds[phase] + high.seconds[phase]) / 2 : (double)NAN;
}

RuntimeClock speedup_clock(const Analysis *analysis, const ScalingSeries *series) {
    Arena scratch = {0};
    const RunList runs = series->is_by_wall ? scaling_runs(series, &scratch) : (RunList){0};
    const RuntimeClock clock = runtime_common_clock(analysis, runs.items, runs.count);
    arena_free(&scratch);
    return clock;
}

void speedup_add_runtimes(const Analysis *analysis, const ScalingChoice *choice, ScalingSeries *series) {
    series->is_by_wall = text_equal(choice->region, REGION_ALL) && !choice->is_by_window && takes_wall(series);
    const RuntimeClock clock = speedup_clock(analysis_aside(analysis->store, analysis->arena), series);
    for (ScalePoint *point = series->points; point < series->points + series->count; point++)
        add_runtime(analysis, point, clock);
}

double speedup_lost(const ScalePoint *point, double seconds, double baseline_s, bool is_in_steps) {
    const ScalePoint *baseline = point->speedup.baseline;
    return seconds - baseline_s * (point->is_weak ? 1 : baseline->workers / point->workers) *
                         (is_in_steps ? workload_step_growth(point, baseline) : 1);
}

// Only the window holds steps.
static void split_loss(ScalePoint *point, const ScalePoint *baseline) {
    Speedup *speedup = &point->speedup;
    const double runtime = speedup->runtime.median, before = baseline->speedup.runtime.median;
    speedup->outside_lost_s =
        speedup_lost(point, runtime - point->runtime.median, before - baseline->runtime.median, false);
    speedup->lost_s =
        isnan(speedup->outside_lost_s) || !point->series->is_per_step
            ? speedup_lost(point, runtime, before, true)
            : speedup->outside_lost_s + speedup_lost(point, point->runtime.median, baseline->runtime.median, true);
    double most = fmax(speedup->lost_s - speedup->outside_lost_s, 0);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        const double lost_s = speedup_lost(point, point->phases.seconds[phase], baseline->phases.seconds[phase], false);
        if (phase != PHASE_WINDOW && lost_s > most) {
            most = lost_s;
            speedup->worst_phase = phase;
        }
    }
}

// As multiples of the median.
static MedianRange open_range(const ScalePoint *point) {
    const MedianRange runtime = point->speedup.runtime;
    return point->repeat_count == 2 ? (MedianRange){1, runtime.low / runtime.median, runtime.high / runtime.median}
                                    : (MedianRange){1, 1, 1};
}

// In weak scaling this is Gustafson's scaled speed-up: the work is taken to grow with the workers.
static void compare(ScalePoint *point, const ScalePoint *baseline) {
    Speedup *speedup = &point->speedup;
    speedup->baseline = baseline;
    speedup->ideal = point->workers / baseline->workers;
    const double work = (point->is_weak ? speedup->ideal : 1) * baseline->speedup.runtime.median;
    speedup->actual = work / speedup->runtime.median;
    speedup->ideal_runtime = work / speedup->ideal;
    speedup->efficiency = speedup->actual / speedup->ideal;
    if (has_window(point) && has_window(baseline))
        speedup->window_efficiency =
            baseline->runtime.median / point->runtime.median / (point->is_weak ? 1 : speedup->ideal);
    if (point->series->steps_change)
        speedup->step_efficiency =
            point->steps / baseline->steps *
            (isnan(speedup->window_efficiency) ? speedup->efficiency : speedup->window_efficiency);
    speedup->is_per_step = point->series->is_per_step && !isnan(speedup->step_efficiency);
    const double judged = speedup->is_per_step ? speedup->step_efficiency : speedup->efficiency;
    const MedianRange now = open_range(point), then = open_range(baseline);
    speedup->judged = (MedianRange){judged, judged * then.low / now.high, judged * then.high / now.low};
    split_loss(point, baseline);
}

void speedup_add(ScalingSeries *series) {
    bool (*is_usable)(const ScalePoint *) = series->is_by_wall ? has_wall : has_window;
    const ScalePoint *baseline = scaling_baseline(series, series->chosen, is_usable);
    for (ScalePoint *point = series->points; baseline && point < series->points + series->count; point++) {
        if (!is_usable(point))
            continue;
        compare(point, baseline);
        series->furthest = point == baseline ? series->furthest : point;
    }
}

bool speedup_is_unsettled(const ScalePoint *point) {
    return point != point->speedup.baseline && point->speedup.judged.high > FAR_APART * point->speedup.judged.low;
}

const ScalePoint *speedup_dip(const ScalePoint *point) {
    const ScalePoint *dip = NULL;
    double least = fmin(point->speedup.judged.median, 1) / FAR_APART;
    for (const ScalePoint *other = point->speedup.baseline + 1; other < point; other++) {
        if (other->speedup.judged.high < least) {
            least = other->speedup.judged.high;
            dip = other;
        }
    }
    return dip;
}

bool speedup_is_lost_outside(const ScalePoint *point) {
    const Speedup *speedup = &point->speedup;
    return speedup->lost_s >= NOTABLE_LOSS * speedup->runtime.median && speedup->outside_lost_s > speedup->lost_s / 2;
}

const char *speedup_outside_words(const ScalePoint *point, Arena *arena) {
    const Phase phase = point->speedup.worst_phase;
    return phase == PHASE_COUNT
               ? "the time of start-up and shut-down"
               : arena_format(arena, "the time %s%s", phase == PHASE_OUTSIDE ? "in " : "", runtime_phase_words(phase));
}

const char *speedup_step_words(const ScalePoint *point, Arena *arena) {
    const double before = point->speedup.baseline->steps;
    return arena_format(arena, "the steps %s from %s to %s",
                        point->steps < before   ? "fall"
                        : point->steps > before ? "grow"
                                                : "go",
                        number_count(before).text, number_count(point->steps).text);
}

const char *speedup_reason(const ScalePoint *point) {
    if (point->run.status != RUN_COMPLETE)
        return "the run did not complete";
    if (!(point->workers > 0))
        return "the number of ranks is unknown; import with --set ranks=N";
    if (!(point->speedup.runtime.median > 0))
        return point->series->is_by_wall ? "the run has no wall time" : "the run has no measured window here";
    return "it takes two scales of one app, version and machine";
}

bool speedup_within_noise(const ScalePoint *left, const ScalePoint *right) {
    return left->repeat_count + right->repeat_count > 2 &&
           statistics_overlap(left->speedup.runtime, right->speedup.runtime);
}
