#include "analysis/maths/statistics.h"

#include <math.h>
#include <stdlib.h>

// Iglewicz and Hoaglin's rule: a modified z-score, 0.6745 (x - median) / MAD, beyond 3.5.
#define DEVIATIONS_ALLOWED (3.5 / 0.6745)
// Where most values are nearly equal, that rule alone would name differences too small to matter.
#define SHARE_ALLOWED 0.05

static int compare_values(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

size_t statistics_sort(double *values, size_t count) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    if (known > 1)
        qsort(values, known, sizeof *values, compare_values);
    return known;
}

// The caller frees it. `count` becomes that of the known values.
static double *sorted_copy(const double *values, size_t *count) {
    double *sorted = memory_alloc(*count, sizeof *sorted);
    for (size_t i = 0; i < *count; i++)
        sorted[i] = values[i];
    *count = statistics_sort(sorted, *count);
    return sorted;
}

static double median_of(const double *sorted, size_t count) {
    return count ? sorted[(count - 1) / 2] / 2 + sorted[count / 2] / 2 : (double)NAN;
}

MedianRange statistics_range(const double *values, size_t count) {
    double *sorted = sorted_copy(values, &count);
    const MedianRange range =
        count ? (MedianRange){median_of(sorted, count), sorted[0], sorted[count - 1]} : (MedianRange){NAN, NAN, NAN};
    free(sorted);
    return range;
}

bool statistics_overlap(MedianRange left, MedianRange right) {
    return left.low <= right.high && right.low <= left.high;
}

static void set_deviations(Statistics *of, const double *values, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += isnan(values[i]) ? 0 : (values[i] - of->mean) * (values[i] - of->mean);
    of->deviation = of->known ? sqrt(squares / (double)of->known) : (double)NAN;
    of->sample_deviation = of->known > 1 ? sqrt(squares / (double)(of->known - 1)) : (double)NAN;
}

Statistics statistics_moments(const double *values, size_t count) {
    Statistics of = {.low = NAN, .high = NAN, .median = NAN, .median_deviation = NAN, .tolerance = NAN};
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        if (!(values[i] >= of.low))
            of.low = values[of.lowest = i];
        if (!(values[i] <= of.high))
            of.high = values[of.highest = i];
        of.zeros += values[i] == 0;
        of.known++;
        sum += values[i];
    }
    of.mean = of.known ? sum / (double)of.known : (double)NAN;
    set_deviations(&of, values, count);
    return of;
}

Statistics statistics_of(const double *values, size_t count) {
    Statistics of = statistics_moments(values, count);
    double *sorted = sorted_copy(values, &count);
    set_deviations(&of, sorted, count); // exports have every digit, and the last depends on the order of the sum
    of.median = median_of(sorted, count);
    for (size_t i = 0; i < count; i++)
        sorted[i] = fabs(sorted[i] - of.median);
    of.median_deviation = median_of(sorted, statistics_sort(sorted, count));
    free(sorted);
    if (of.known >= STATISTICS_LEAST_FOR_OUTLIERS)
        of.tolerance =
            fmax(DEVIATIONS_ALLOWED * of.median_deviation, SHARE_ALLOWED * fabs(of.median != 0 ? of.median : of.mean));
    return of;
}

double statistics_above_mean(const Statistics *statistics, double value) {
    return statistics->mean > 0 ? value / statistics->mean - 1 : (double)NAN;
}

bool statistics_is_outlier(const Statistics *statistics, double value) {
    return fabs(value - statistics->median) > statistics->tolerance;
}

double statistics_correlation(const double *left, const double *right, size_t count, size_t *pairs) {
    double left_mean = 0, right_mean = 0, left_squares = 0, right_squares = 0, products = 0;
    *pairs = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(left[i]) || isnan(right[i]))
            continue;
        const double left_step = left[i] - left_mean, right_step = right[i] - right_mean;
        left_mean += left_step / (double)++*pairs;
        right_mean += right_step / (double)*pairs;
        left_squares += left_step * (left[i] - left_mean);
        right_squares += right_step * (right[i] - right_mean);
        products += left_step * (right[i] - right_mean);
    }
    const double spread = sqrt(left_squares) * sqrt(right_squares);
    return *pairs >= STATISTICS_LEAST_PAIRS && spread > 0 ? products / spread : (double)NAN;
}
