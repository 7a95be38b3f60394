// The runs in scope as scaling series, with their POP factors: what every efficiency view starts from.
#pragma once

#include "analysis/maths/pop.h"
#include "views/view.h"

typedef struct {
    PopTimes times;
    PopFactors factors;
} Repeat;

typedef struct Series Series;

// The repeats of one experiment.
typedef struct {
    Run run;           // the newest, labelled among the points
    const char *title; // what tells it from the rest of its series
    const char *curve; // the tag by which a sweep tells its scaling curves apart, such as "size=64"; or ""
    bool is_weak;      // as tagged, unless --scaling says otherwise
    const Series *series;
    const Run *runs;
    const Repeat *repeats;
    size_t repeat_count;
    bool is_hybrid;
    bool counts_devices; // as workers, by --resources
    // Each is the median over the repeats. The scalabilities come from the median times.
    PopTimes times;
    PopFactors factors;
    PopSpread spreads[POP_FACTOR_COUNT];
    PopSpread runtime;
    double logged_share; // of the run that the critical path covers: the least of any repeat, or NaN
    const char *reporters[POP_FACTOR_COUNT]; // the model, where a factor is as another tool printed it
} Point;

struct Series {
    Point *points; // by workers, then ranks
    size_t count;
    const Point *baseline; // NULL unless there are two scales to compare
    const Point *smallest; // the baseline unless one is chosen
    const Point *chosen;   // the one that --baseline names, or NULL
    bool is_hybrid;        // at any scale
    bool is_weak;
    const char *model; // the tool whose model its runs follow; "" for that of perfkin and OTF-CPT
};

typedef struct {
    LIST(Point) points; // series by series
    LIST(Series) series;
    const char *region;
    Names regions; // that have figures
} Study;

#define SERIES_NEEDS "pop reported spread"
#define SERIES_LACK "POP times; record a run, or import an OTF-CPT report or a Score-P profile"

// For the option table of a view that compares scales.
// clang-format off
#define SERIES_SCALING_OPTIONS \
    {"scaling", OPTION_CHOICE, "strong|weak", "strong", \
     .help = "whether the problem is fixed, or grows with the workers; unless given, the tag `scaling` decides", .key = 'w'}, \
    {"baseline", OPTION_TEXT, "SCALE", .help = "compare with this scale, such as 128 or 128x12, not the smallest"}
// clang-format on
enum { SERIES_BASELINE_KEY = 'b' };

extern const Option series_options[];

// It follows --scaling, --baseline and --all-rows, in a view that has them.
// Also sets the page's context, and what `[` and `]` step through. NULL on failure.
const Study *series_study(Build *build);
// Those measured, else ranks x threads; 0 if unknown.
double series_workers(const Point *point);
// `wanted` if it is usable, else the smallest that is. NULL unless two scales are usable.
const Point *series_baseline(const Series *series, const Point *wanted, bool (*is_usable)(const Point *));
// Whether either has repeats, and their ranges of the factor overlap.
bool series_within_noise(const Point *left, const Point *right, PopFactor factor);
// The point before this one in its series, or NULL.
const Point *series_previous(const Point *point);
// The last one whose efficiency is known, else the last.
const Point *series_largest(const Series *series);
// A row's identity, which a new repeat does not change.
uint64_t series_point_key(const Point *point);
// Opens a view on the whole series, with the present region, kind of scaling and baseline.
void series_link(Link *link, const char *view, const Series *series);
// Makes the point the baseline of the present view.
void series_link_baseline(Link *link, const Point *point);
// Opens the view that shows where the factor's time is lost; false if the run lacks its data.
bool series_link_cause(Link *link, const Point *point, PopFactor factor);
// Opens the point's regions; false if it has none.
bool series_link_regions(Link *link, const Point *point);
