// Runtime and speed-up against the ideal.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"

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

// A wall time includes start-up and a window does not, so one series never mixes them.
static bool takes_wall(const ScalingSeries *series) {
    size_t windows = 0, walls = 0;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        windows += has_window(point);
        walls += has_wall(point);
    }
    return walls > windows || windows == 0;
}

static MedianRange wall_spread(const ScalePoint *point, Arena *arena) {
    double *values = ARENA_NEW(arena, double, point->repeat_count);
    for (size_t i = 0; i < point->repeat_count; i++)
        values[i] = point->runs[i].wall_s > 0 ? point->runs[i].wall_s : (double)NAN;
    return statistics_range(values, point->repeat_count);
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
}

void speedup_add(ScalingSeries *series, bool is_whole_run, Arena *arena) {
    const bool is_by_wall = series->is_by_wall = is_whole_run && takes_wall(series);
    for (ScalePoint *point = series->points; point < series->points + series->count; point++)
        point->speedup = (Speedup){is_by_wall ? wall_spread(point, arena) : point->runtime, NULL, NAN, NAN, NAN, NAN};
    bool (*is_usable)(const ScalePoint *) = is_by_wall ? has_wall : has_window;
    const ScalePoint *baseline = scaling_baseline(series, series->chosen, is_usable);
    for (ScalePoint *point = series->points; baseline && point < series->points + series->count; point++) {
        if (!is_usable(point))
            continue;
        compare(point, baseline);
        series->furthest = point == baseline ? series->furthest : point;
    }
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
