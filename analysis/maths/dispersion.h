// How values are spread, and which of them are outliers. NaN is unknown, and left out.
#pragma once

#include "base/memory.h"

// An imbalance below this is called even.
#define DISPERSION_EVEN 0.005

enum { DISPERSION_LEAST_FOR_OUTLIERS = 4 };

typedef struct {
    size_t known, zeros;
    size_t lowest, highest; // indices; 0 if nothing is known
    double mean, deviation; // the population's standard deviation
    double median, median_deviation;
    double tolerance; // an outlier is further than this from the median; NaN for too few values
} Dispersion;

Dispersion dispersion_of(const double *values, size_t count);
// value / mean - 1; NaN unless the mean is positive.
double dispersion_above_mean(const Dispersion *dispersion, double value);
bool dispersion_is_outlier(const Dispersion *dispersion, double value);
