// Runs as scaling series, with their POP factors and speed-ups. Whoever shows an efficiency takes it from here.
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/efficiency/run_efficiency.h"
#include "base/buffer.h"

// Zeroed, it asks for the whole run, with threads as workers, against the smallest scale.
typedef struct {
    const char *region;
    PopResources resources;
    const char *scaling;  // "strong" or "weak"; else the tag of that name decides
    const char *baseline; // a point's title, ranks x threads, or the ranks alone
    bool is_hybrid;       // even if no run is
} ScalingChoice;

typedef struct ScalePoint ScalePoint;
typedef struct ScalingSeries ScalingSeries;

// A wall time and a number of workers are enough for this.
typedef struct {
    MedianRange runtime;        // by the clock of the series
    const ScalePoint *baseline; // NULL, with all that follows NaN, unless it can be compared with one
    double actual, ideal, ideal_runtime, efficiency;
} Speedup;

// The repeats of one experiment.
struct ScalePoint {
    Run run;           // the newest, labelled among the points
    const char *title; // what tells it from the rest of its series
    const char *place; // that, or among several series the run's label
    const char *curve; // the tag by which a sweep tells its scaling curves apart, such as "size=64"; or ""
    bool is_weak;
    const ScalingSeries *series;
    const Run *runs;
    const RunEfficiency *repeats;
    size_t repeat_count;
    double workers; // those measured, else ranks x threads; 0 if unknown
    bool is_hybrid, counts_devices;
    // Each is the median over the repeats. Global efficiency and the scalabilities come from the median times.
    PopTimes times;
    PopFactors factors;
    MedianRange spreads[POP_FACTOR_COUNT];
    MedianRange runtime;
    Speedup speedup;
    double logged_share;                     // the least of any repeat
    const char *reporters[POP_FACTOR_COUNT]; // of any repeat
};

struct ScalingSeries {
    ScalePoint *points; // by workers, then ranks
    size_t count;
    const ScalePoint *baseline; // NULL unless there are two scales to compare
    const ScalePoint *smallest; // the baseline unless one is chosen
    const ScalePoint *chosen;   // or NULL
    const ScalePoint *largest;  // the last one whose efficiency is known, else the last
    const ScalePoint *furthest; // the last one but the baseline that has a speed-up, or NULL
    bool is_hybrid;             // at any scale
    bool is_weak;
    bool looks_weak;   // the work seems to grow with the workers, although nobody said that it does
    bool is_by_wall;   // speed-ups compare wall times, not measured windows
    const char *model; // see run_efficiency_model
};

typedef struct {
    ScalingChoice choice;
    RunList runs;
    LIST(ScalePoint) points; // series by series
    LIST(ScalingSeries) series;
    Names regions; // that have figures
} ScalingStudy;

// Of at least one run. NULL on failure.
const ScalingStudy *scaling_study(const Analysis *analysis, RunList runs, ScalingChoice choice);
// The study narrowed to one series, for the caveats of that alone.
ScalingStudy scaling_of_series(const ScalingStudy *study, const ScalingSeries *series, Arena *arena);
// `wanted` if it is usable, else the smallest that is. NULL unless two scales are usable.
const ScalePoint *scaling_baseline(const ScalingSeries *series, const ScalePoint *wanted,
                                   bool (*is_usable)(const ScalePoint *));
// What names the point as a baseline.
void scaling_add_point_name(Buffer *out, const ScalePoint *point);
// A row's identity, which a new repeat does not change.
uint64_t scaling_point_key(const ScalePoint *point);
// The point before this one in its series, or NULL.
const ScalePoint *scaling_previous(const ScalePoint *point);
// Whether either has repeats, and their ranges of the factor overlap.
bool scaling_within_noise(const ScalePoint *left, const ScalePoint *right, PopFactor factor);
// The bands of a level's losses, where `parallel` is as for pop_part.
PopStack scaling_stack(const ScalePoint *point, PopFactor parallel, Arena *arena);

// The factor to fix first, or POP_FACTOR_COUNT. Computation scalability competes unless the series looks weak.
PopFactor scaling_worst_factor(const ScalePoint *point);
// Parallel efficiency from the times, where a tool printed one that rounding cannot explain; else NaN.
double scaling_disputed_parallel(const ScalePoint *point);

// A step of scaling_study.
void speedup_add(ScalingSeries *series, bool is_whole_run, Arena *arena);
// Whether either has repeats, and the ranges of their runtimes overlap.
bool speedup_within_noise(const ScalePoint *left, const ScalePoint *right);

// Why a factor is NaN, or a point has no speed-up. Both complete "n/a: ".
const char *scaling_reason(const ScalePoint *point, PopFactor factor);
const char *speedup_reason(const ScalePoint *point);
// The caveats that go with the factors of single scales, with the scalabilities, and with the speed-ups.
void scaling_note_factors(const Analysis *analysis, const ScalingStudy *study);
void scaling_note_baselines(const Analysis *analysis, const ScalingStudy *study);
void scaling_note_speedups(const Analysis *analysis, const ScalingStudy *study);
