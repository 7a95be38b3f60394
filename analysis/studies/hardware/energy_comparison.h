// Configurations by their energy, each the median of its repeats, and the parameters that they vary.
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/energy/energy.h"
#include "analysis/studies/hardware/work.h"

typedef enum {
    MEASURE_ENERGY,
    MEASURE_POWER,
    MEASURE_EDP,
    MEASURE_PER_WATT,
    MEASURE_PER_NODE,
    MEASURE_TIME,
    MEASURE_COUNT,
} EnergyMeasure;

typedef struct {
    const char *name, *words, *unit; // "power", "mean power", "W"
    bool is_rate;                    // performance per that unit, so higher is better
} MeasureKind;

extern const MeasureKind energy_measures[MEASURE_COUNT];

// A run, or a region of one.
typedef struct {
    const Run *run;
    Energy energy;
    AttributeList tags;
    WorkList works;
    double hosts, flops, rate;
} EnergySample;

typedef struct {
    EnergySample newest; // of its repeats
    const char *label, *source;
    size_t repeats;
    MedianRange of[MEASURE_COUNT];
    const char **values; // of the parameters
} EnergySetting;

typedef struct {
    EnergyMeasure measure;
    bool of_regions;      // the newest run and then its regions, in place of configurations
    bool are_runs_chosen; // so one without energy is worth a caveat
    const char *rate_tag; // the number that is each run's performance, or NULL
    const char *axes[2];  // keys that are parameters if they vary at all, or NULL
} EnergyChoice;

typedef struct {
    EnergyChoice choice;
    Names names; // of the fields and tags that vary, the likeliest axis first
    LIST(EnergySetting) settings;
    const char *rate_unit; // such as GFLOP/s
    const char *unit;      // of the chosen measure
    size_t best;           // by that; NO_INDEX if none has it
} EnergyStudy;

// NULL on failure.
const EnergyStudy *energy_compare(const Analysis *analysis, const RunList *runs, const EnergyChoice *choice);
// Whether one configuration beats another, which may be NO_INDEX.
bool energy_is_better(const EnergyStudy *study, EnergyMeasure measure, size_t one, size_t other);
