#include "analysis/maths/dispersion.h"

#include <math.h>
#include <stdlib.h>

// Iglewicz and Hoaglin's rule: a modified z-score, 0.6745 (x - median) / MAD, beyond 3.5.
#define DEVIATIONS_ALLOWED (3.5 / 0.6745)
// Where most values are nearly equal, that rule alone would name differences too small to matter.
#define SHARE_ALLOWED 0.05

static int compare_values(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double median_of(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_values);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

// It overwrites the known values.
static void add_moments(Dispersion *dispersion, double *known) {
    const size_t count = dispersion->known;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += known[i];
    dispersion->mean = sum / (double)count;
    dispersion->median = median_of(known, count);
    for (size_t i = 0; i < count; i++) {
        squares += (known[i] - dispersion->mean) * (known[i] - dispersion->mean);
        known[i] = fabs(known[i] - dispersion->median);
    }
    dispersion->deviation = sqrt(squares / (double)count);
    dispersion->median_deviation = median_of(known, count);
    if (count >= DISPERSION_LEAST_FOR_OUTLIERS)
        dispersion->tolerance =
            fmax(DEVIATIONS_ALLOWED * dispersion->median_deviation,
                 SHARE_ALLOWED * fabs(dispersion->median != 0 ? dispersion->median : dispersion->mean));
}

Dispersion dispersion_of(const double *values, size_t count) {
    Dispersion dispersion = {.mean = NAN, .deviation = NAN, .median = NAN, .median_deviation = NAN, .tolerance = NAN};
    double *known = memory_alloc(count, sizeof *known);
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i]))
            continue;
        if (dispersion.known == 0 || values[i] < values[dispersion.lowest])
            dispersion.lowest = i;
        if (dispersion.known == 0 || values[i] > values[dispersion.highest])
            dispersion.highest = i;
        dispersion.zeros += values[i] == 0;
        known[dispersion.known++] = values[i];
    }
    if (dispersion.known)
        add_moments(&dispersion, known);
    free(known);
    return dispersion;
}

double dispersion_above_mean(const Dispersion *dispersion, double value) {
    return dispersion->mean > 0 ? value / dispersion->mean - 1 : (double)NAN;
}

bool dispersion_is_outlier(const Dispersion *dispersion, double value) {
    return fabs(value - dispersion->median) > dispersion->tolerance;
}
