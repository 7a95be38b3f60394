// A run's energy, from the best source that it has: a typed tag, perfkin's own measurement, another tool's events, or
// the thermal design power. `record` stores the figures energy.total_j, package_j, dram_j, time_s and nodes.
#pragma once

#include "analysis/studies/runtime/runtime.h"

#define ENERGY_ESTIMATE "estimate"

typedef struct {
    const char *region;               // REGION_ALL for the whole run; any other includes the regions inside it
    double joules, package_j, dram_j; // summed over the nodes
    double seconds;
    Origin origin;
    bool is_estimate;
    const char *source; // a word or two: powercap, typed, perf, LIKWID, PAPI, table, TDP, ...
    const char *caveat; // a sentence on how far to trust it
} Energy;

typedef LIST(Energy) EnergyList;

// `joules` is NaN if nothing is known; a caveat then tells of a tag that could not be used.
Energy energy_of_run(const Analysis *analysis, const Run *run);
// The same with `clock` for its time, where the source has none of its own.
Energy energy_on_clock(const Analysis *analysis, const Run *run, RuntimeClock clock);
// Those of its regions that have any, given the whole run's.
EnergyList energy_of_regions(const Analysis *analysis, const Run *run, const Energy *whole);
// Whether the tag gives energy or power, and so is no parameter of the run.
bool energy_is_tag(const char *key);
// The source, after the word "estimate" if it is one.
const char *energy_label(const Energy *energy, Arena *arena);
// energy_j, power_w and edp_js; NaN for any other name.
double energy_figure(const Analysis *analysis, const Run *run, const char *name);
