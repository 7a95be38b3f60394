// Each metric of a run in a few numbers.
#pragma once

#include "analysis/studies/profile/locations.h"
#include "analysis/studies/profile/profile.h"

typedef struct {
    double of_regions; // the exclusive values of all call paths, joined by the metric's rule
    // These are of the values that the run holds for the whole of each location.
    Summary whole;
    double mean;
    bool is_per_thread;      // some thread but a rank's first has one
    const Location *highest; // NULL if only the summary is known
} MetricTotals;

// One for each of the profile's metrics.
MetricTotals *metric_totals_read(const Analysis *analysis, const Profile *profile, const Locations *locations);
