#include "analysis/maths/shift.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/statistics.h"

// A wild value is this many ranges of the others from the median, and this share of it.
static const double WILD_RANGES = 4, WILD_SHARE = 0.05, WILD_SHARE_OF_TWO = 0.25;
enum { LEAST_FOR_TRIMMING = 4 };

typedef struct {
    double *sorted;
    size_t count;
    double median, suspect; // the value furthest from it
    MedianRange all, rest;  // with and without that
} SortedSample;

static SortedSample sort_sample(ShiftSample sample) {
    SortedSample of = {memory_alloc(sample.count + 1, sizeof(double))};
    for (size_t i = 0; i < sample.count; i++)
        of.sorted[i] = sample.values[i];
    of.count = statistics_sort(of.sorted, sample.count);
    of.rest = of.all = statistics_range(of.sorted, of.count);
    const bool is_low = of.count > 2 && of.all.median - of.all.low > of.all.high - of.all.median;
    of.suspect = is_low ? of.all.low : of.all.high;
    of.median = of.count == 2 ? of.all.low : of.all.median;
    if (of.count > 2)
        of.rest = statistics_range(of.sorted + is_low, of.count - 1);
    return of;
}

static double width_of(MedianRange range) {
    return range.high - range.low;
}

static size_t find_wild(ShiftSample sample, const SortedSample *own, const SortedSample *other) {
    const double distance = fabs(own->suspect - own->median);
    const double usual = own->count == 2 ? width_of(other->rest) : fmax(width_of(own->rest), width_of(other->rest));
    if (!(distance > WILD_RANGES * usual) ||
        distance <= (own->count == 2 ? WILD_SHARE_OF_TWO : WILD_SHARE) * fabs(own->median))
        return NO_INDEX;
    size_t index = 0;
    while (sample.values[index] != own->suspect)
        index++;
    return index;
}

typedef struct {
    double mean, kept, squares; // the last of the winsorised values about their mean
} TrimmedSample;

// A fifth of the values at each end, and at least one.
static TrimmedSample trim(const SortedSample *of) {
    const size_t cut = MAX_OF(of->count / 5, 1U);
    const double low = of->sorted[cut], high = of->sorted[of->count - 1 - cut];
    TrimmedSample trimmed = {.kept = (double)(of->count - 2 * cut)};
    trimmed.mean = statistics_moments(of->sorted + cut, of->count - 2 * cut).mean;
    const double centre = (trimmed.mean * trimmed.kept + (low + high) * (double)cut) / (double)of->count;
    for (size_t i = 0; i < of->count; i++)
        trimmed.squares += pow(CLAMP(of->sorted[i], low, high) - centre, 2);
    return trimmed;
}

// Yuen and Dixon's pooled form of the test, two-sided at 5%. The series gives Student's quantile within 2%.
static bool trimmed_means_differ(const SortedSample *before, const SortedSample *after) {
    if (MIN_OF(before->count, after->count) < LEAST_FOR_TRIMMING)
        return false;
    const TrimmedSample left = trim(before), right = trim(after);
    const double freedom = left.kept + right.kept - 2;
    const double error = sqrt((left.squares + right.squares) / freedom * (1 / left.kept + 1 / right.kept));
    const double quantile = 1.96 + (2.372 + (2.823 + 3.6 / freedom) / freedom) / freedom;
    return fabs(left.mean - right.mean) > quantile * error;
}

Shift shift_test(ShiftSample before, ShiftSample after) {
    SortedSample left = sort_sample(before), right = sort_sample(after);
    Shift shift = {.wild = {find_wild(before, &left, &right), find_wild(after, &right, &left)}};
    shift.is_apart = left.count && right.count &&
                     (!statistics_overlap(shift.wild[0] == NO_INDEX ? left.all : left.rest,
                                          shift.wild[1] == NO_INDEX ? right.all : right.rest) ||
                      trimmed_means_differ(&left, &right));
    free(left.sorted);
    free(right.sorted);
    return shift;
}
