// Runs as scaling series, with their POP factors and speed-ups. Whoever shows an efficiency takes it from here.
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/efficiency/run_efficiency.h"
#include "analysis/studies/runtime/runtime.h"
#include "base/buffer.h"

// Zeroed, it asks for the whole run, with threads as workers, against the smallest scale.
typedef struct {
    const char *region;
    PopResources resources;
    const char *scaling;  // "strong" or "weak"; else the tag of that name decides, or the data
    const char *baseline; // a point's title, ranks x threads, or the ranks alone
    bool is_hybrid;       // even if no run is
    bool is_by_window;    // speed-ups leave out start-up and shut-down
} ScalingChoice;

// How it is known whether a series is weak or strong.
typedef enum { BASIS_ASSUMED, BASIS_SEEN, BASIS_TOLD } ScalingBasis;

typedef struct ScalePoint ScalePoint;
typedef struct ScalingSeries ScalingSeries;

// A wall time and a number of workers are enough for this.
typedef struct {
    MedianRange runtime;        // by the clock of the series
    const ScalePoint *baseline; // NULL, with all that follows NaN, unless it can be compared with one
    double actual, ideal, ideal_runtime, efficiency;
    double window_efficiency; // what the POP factors account for
    double step_efficiency;   // NaN unless the number of steps changes
    // That per step in a series that is judged so, else the efficiency. The range is what two repeats leave open: their
    // median is a mean, which a wild one drags along.
    MedianRange judged;
    bool is_per_step;
    // The runtime above the ideal, in which a series that is judged per step may take its extra steps.
    double lost_s;
    double outside_lost_s; // the part of that outside the measured window; NaN if unknown
    Phase worst_phase;     // which loses most; PHASE_COUNT if that is the window, or unknown
} Speedup;

// The repeats of one experiment.
struct ScalePoint {
    Run run;           // the newest, labelled among the points
    const char *title; // what tells it from the rest of its series
    const char *place; // that, or among several series the run's label
    const char *curve; // the tag by which a sweep tells its scaling curves apart, such as "size=64"; or ""
    bool is_weak, is_told;
    double unseen_wait_s; // as in RunEfficiency
    const ScalingSeries *series;
    const Run *runs;
    const RunEfficiency *repeats;
    size_t repeat_count;
    size_t replaced;    // further repeats, which are left out; see runtime_is_early
    const Run *typical; // the repeat nearest to the median runtime
    double steps;       // its number of steps; NaN if unknown
    RunPhases phases;   // of the median runtime; NaN unless that is the elapsed time
    double workers;     // those measured, else ranks x threads; 0 if unknown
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
    ScalingBasis basis;
    bool is_weak_by_name; // it was seen in the runs' problems, not in their work
    bool looks_weak;      // it is taken as strong, although a worker's work hardly shrinks
    bool is_kind_open;    // the work per worker stays, as in weak scaling or a fixed problem that each rank repeats
    bool steps_change;
    bool is_per_step; // it is weak, and a larger problem may take more steps: computation and losses are per step
    const char *step_region; // whose visits count the steps; NULL if the program marked them
    bool is_by_wall;         // speed-ups compare wall times, not measured windows
    const char *model;       // see run_efficiency_model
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
RunList scaling_runs(const ScalingSeries *series, Arena *arena);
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

// The least efficient part of parallel efficiency, or of its MPI or OpenMP part; POP_FACTOR_COUNT if nothing is lost.
PopFactor scaling_largest_loss(const ScalePoint *point, PopFactor parallel);
// The factor to fix first: that, or a row of the GPUs, or computation scalability unless the series looks weak.
PopFactor scaling_worst_factor(const ScalePoint *point);
// Parallel efficiency from the times, where a tool printed one that rounding cannot explain; else NaN.
double scaling_disputed_parallel(const ScalePoint *point);

// The smallest and the largest scale that can be compared.
typedef struct {
    const ScalePoint *first, *last;
    double work; // a worker's at the last, as a multiple of that at the first
} ScaleSpan;

typedef enum {
    STEPS_PLAIN,   // they are counted, or nothing suggests that they change
    STEPS_DIVIDED, // what repeats is shared out among the workers, as in a fixed problem
    STEPS_UNCLEAR, // all counts change, but the times do not follow them
} StepEvidence;

// The stages of scaling_study, in their order. step_count_add is a part of workload_add.
void speedup_add_runtimes(const Analysis *analysis, const ScalingChoice *choice, ScalingSeries *series);
void workload_add(const Analysis *analysis, const ScalingChoice *choice, ScalingSeries *series, double constant_work);
StepEvidence step_count_add(const Analysis *analysis, ScalingSeries *series, ScaleSpan span);
void speedup_add(ScalingSeries *series);

// That of the series' wall times, with its caveat.
RuntimeClock speedup_clock(const Analysis *analysis, const ScalingSeries *series);
// The steps as a multiple of the baseline's, in a series that is judged per step; else 1.
double workload_step_growth(const ScalePoint *point, const ScalePoint *baseline);
// "assumed", "seen" or "told".
const char *workload_basis_name(ScalingBasis basis);
// How far a worker's time is above what the baseline's would become in perfect scaling. The point has a speed-up.
double speedup_lost(const ScalePoint *point, double seconds, double baseline_s, bool is_in_steps);
// Whether two repeats disagree too much to give one efficiency.
bool speedup_is_unsettled(const ScalePoint *point);
// The worst scale between the baseline and this one, if it is far less efficient; else NULL.
const ScalePoint *speedup_dip(const ScalePoint *point);
// Whether time outside the measured window is most of a loss that matters.
bool speedup_is_lost_outside(const ScalePoint *point);
// "the time before MPI_Init": where most of that is.
const char *speedup_outside_words(const ScalePoint *point, Arena *arena);
// "the steps grow from 3,145 to 7,624"
const char *speedup_step_words(const ScalePoint *point, Arena *arena);
// Whether either has repeats, and the ranges of their runtimes overlap.
bool speedup_within_noise(const ScalePoint *left, const ScalePoint *right);

// Why a factor is NaN, or a point has no speed-up. Both complete "n/a: ".
const char *scaling_reason(const ScalePoint *point, PopFactor factor);
const char *speedup_reason(const ScalePoint *point);
// The caveats that go with the factors of single scales, with the scalabilities, and with the speed-ups.
void scaling_note_factors(const Analysis *analysis, const ScalingStudy *study);
void scaling_note_baselines(const Analysis *analysis, const ScalingStudy *study);
void scaling_note_speedups(const Analysis *analysis, const ScalingStudy *study);
// A part of the last two: what the data say of the problem's size and of the steps.
void scaling_note_workload(const Analysis *analysis, const ScalingSeries *series);
