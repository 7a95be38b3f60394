// What the energy view compares: configurations, each the median of its repeats, and the parameters that they vary.
#pragma once

#include "analysis/studies/energy/energy.h"
#include "views/view.h"

typedef enum {
    MEASURE_ENERGY,
    MEASURE_POWER,
    MEASURE_EDP,
    MEASURE_PER_WATT,
    MEASURE_PER_NODE,
    MEASURE_TIME,
    MEASURE_COUNT,
} Measure;

#define MEASURE_CHOICES "energy|power|edp|per-watt|per-node|time"

typedef struct {
    double median, lowest, highest;
} Range;

// A configuration, or a region of one run.
typedef struct {
    const Run *run; // the newest of its repeats
    const char *label, *source;
    Energy energy; // that run's
    size_t repeats;
    double nodes, rate;
    Range of[MEASURE_COUNT];
    const char **values; // of the parameters
} Setting;

typedef struct {
    Names names; // of the fields and tags that vary, the likeliest axis first
    LIST(Setting) settings;
    const char *rate_unit; // such as GFLOP/s
    const char *rate_tag;  // or NULL
    bool has_flops;
    Measure measure;
    size_t best; // by that measure; NO_INDEX if none has it
} EnergyStudy;

// Of the runs in scope; with `of_regions`, of the newest and then its regions. It adds its notes to the page.
EnergyStudy *energy_study(Build *build, bool of_regions);

const char *energy_measure_name(Measure measure);  // as in MEASURE_CHOICES
const char *energy_measure_words(Measure measure); // "mean power"
const char *energy_measure_unit(const EnergyStudy *study, Measure measure, Arena *arena);
bool energy_higher_is_better(Measure measure);
bool energy_is_better(const EnergyStudy *study, Measure measure, size_t one, size_t other);

// The cursor's line, the text for `i`, and Enter.
void energy_describe(const EnergyStudy *study, size_t index, Buffer *out);
void energy_explain(const EnergyStudy *study, size_t index, Buffer *out);
void energy_open(const EnergyStudy *study, size_t index, Link *link);
