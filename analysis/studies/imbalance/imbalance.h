// One metric over a run's ranks or threads: its statistics, its outliers and its histogram.
#pragma once

#include "analysis/studies/profile/location_values.h"

enum { IMBALANCE_BINS = 8 };

typedef struct {
    const char *metric;            // see location_values.h; NULL for the most telling
    const char *region, *paradigm; // see profile_find_region; NULL for the whole run
    bool is_inclusive, is_per_rank;
} ImbalanceChoice;

typedef struct {
    double from, to;
    size_t count;
} ImbalanceBin;

typedef struct {
    const Run *run;
    ImbalanceChoice choice;
    const char *region; // its whole name, or NULL
    Names metrics;      // all that could be chosen
    Locations locations;
    LocationValues of;
    Statistics all;
    double above_mean;     // of the highest value
    LIST(size_t) outliers; // the furthest from the median first
    ImbalanceBin bins[IMBALANCE_BINS];
    size_t bin_count; // 0 if no value is known
} Imbalance;

// NULL on failure.
const Imbalance *imbalance_study(const Analysis *analysis, const Run *run, ImbalanceChoice choice);
