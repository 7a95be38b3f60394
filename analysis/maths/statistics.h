// Statistics of arrays of doubles. NaN is unknown: it is left out of the values, and is the result when none is known.
#pragma once

#include "base/memory.h"

// An imbalance below this is called even.
#define STATISTICS_EVEN 0.005

enum { STATISTICS_LEAST_FOR_OUTLIERS = 4, STATISTICS_LEAST_PAIRS = 3 };

typedef struct {
    double median, low, high;
} MedianRange;

typedef struct {
    size_t known, zeros;
    size_t lowest, highest; // indices; 0 if nothing is known
    double low, high;
    double mean, deviation;  // the population's standard deviation
    double sample_deviation; // with n - 1; NaN for one value
    double median, median_deviation;
    double tolerance; // an outlier is further than this from the median; NaN for too few values
} Statistics;

// Moves the known values to the front, the smallest first, and counts them.
size_t statistics_sort(double *values, size_t count);
MedianRange statistics_range(const double *values, size_t count);
// Whether the ranges share a value, so that the medians' difference may be noise.
bool statistics_overlap(MedianRange left, MedianRange right);

Statistics statistics_of(const double *values, size_t count);
// The same without the medians and the tolerance, so it neither sorts nor allocates.
Statistics statistics_moments(const double *values, size_t count);
// value / mean - 1; NaN unless the mean is positive.
double statistics_above_mean(const Statistics *statistics, double value);
bool statistics_is_outlier(const Statistics *statistics, double value);

// Pearson's, over the pairs that are known, which it counts; NaN for too few, or if either side is constant.
double statistics_correlation(const double *left, const double *right, size_t count, size_t *pairs);
