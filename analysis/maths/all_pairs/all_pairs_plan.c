// The bound is that of recursive summation (Higham, "Accuracy and Stability of Numerical Algorithms", 3.1): a product
// is off by one unit roundoff for each rounding that it goes through. Cauchy and Schwarz split it by row.
#include "analysis/maths/all_pairs/all_pairs_plan.h"

#include <float.h>
#include <math.h>

enum {
    SAMPLE_ROWS = 64,
    MARGIN = 3, // for the rows that are worse than any in the sample
    SAMPLE_PAIRS = SAMPLE_ROWS * (SAMPLE_ROWS - 1) / 2,
    CHOICES = 12,   // of where the single columns end
    LONE_COST = 100 // of a pair by itself, over one in a block
};

typedef struct {
    double *rows[SAMPLE_ROWS];    // gathered, in the first order of the columns
    double allowed[SAMPLE_PAIRS]; // the error that each pair can take
    size_t *order;                // of the full columns, by spread
    double *means, *spreads;
} RowSample;

static void find_columns(const AllPairs *request, AllPairsPlan *plan, Arena *arena) {
    const AngleColumns all = request->columns;
    size_t *missing = ARENA_NEW(arena, size_t, all.count);
    plan->columns = ARENA_NEW(arena, size_t, all.count);
    for (size_t row = 0; row < request->count; row++)
        for (size_t i = 0; i < all.count; i++)
            if (isnan(request->rows[row][all.items[i]]))
                missing[i]++;
    for (size_t i = 0; i < all.count; i++)
        if (missing[i] == 0)
            plan->columns[plan->count++] = all.items[i];
    plan->full_count = plan->count;
    for (size_t i = 0; i < all.count; i++)
        if (missing[i] > 0 && missing[i] < request->count)
            plan->columns[plan->count++] = all.items[i];
}

void all_pairs_gather(const AllPairsPlan *plan, const double *row, bool scales, double *values) {
    double sum = 0;
    for (size_t i = 0; i < plan->count; i++) {
        values[i] = row[plan->columns[i]];
        if (i < plan->full_count || !isnan(values[i]))
            sum += values[i] * values[i];
    }
    if (!scales)
        return;
    const bool has_length = sum > 0 && sum <= DBL_MAX;
    const double scale = has_length ? 1 / sqrt(sum) : 0;
    for (size_t i = 0; i < plan->count; i++)
        values[i] = has_length ? values[i] * scale : 0;
}

// Of the column at `at` among `count` single ones: both factors, the product, the rest of its slice, and the slices.
static double single_weight(size_t at, size_t count) {
    const size_t slice = ALL_PAIRS_SINGLE_SLICE, start = at - at % slice;
    const size_t roundings = 3 + (MIN_OF(start + slice, count) - at) + (count - start + slice - 1) / slice;
    return (double)roundings * FLT_EPSILON / 2;
}

static int compare_spreads(const void *left, const void *right, const void *context) {
    const double *spreads = context;
    return COMPARE(spreads[*(const size_t *)left], spreads[*(const size_t *)right]);
}

static void take_sample(const AllPairs *request, const AllPairsPlan *plan, RowSample *sample, Arena *arena) {
    const size_t full = plan->full_count, stride = request->count / SAMPLE_ROWS;
    sample->order = ARENA_NEW(arena, size_t, full);
    sample->means = ARENA_NEW(arena, double, full);
    sample->spreads = ARENA_NEW(arena, double, full);
    for (size_t row = 0, pair = 0; row < SAMPLE_ROWS; row++) {
        sample->rows[row] = ARENA_NEW(arena, double, plan->count);
        all_pairs_gather(plan, request->rows[row * stride], true, sample->rows[row]);
        for (size_t other = 0; other < row; other++) {
            const Angle angle =
                angle_between(request->rows[row * stride], request->rows[other * stride], request->columns);
            sample->allowed[pair++] = ALL_PAIRS_TOLERANCE * sin(angle.degrees * M_PI / 180) - ALL_PAIRS_LEAST_ERROR;
        }
    }
    for (size_t i = 0; i < full; i++) {
        sample->order[i] = i;
        for (size_t row = 0; row < SAMPLE_ROWS; row++)
            sample->means[i] += sample->rows[row][i] / SAMPLE_ROWS;
        for (size_t row = 0; row < SAMPLE_ROWS; row++) {
            const double difference = sample->rows[row][i] - sample->means[i];
            sample->rows[row][i] = difference * difference;
            sample->spreads[i] += difference * difference;
        }
    }
    memory_sort(sample->order, full, sizeof *sample->order, compare_spreads, sample->spreads);
}

// The share of the sample's pairs that would be done again if the `count` smallest columns were single.
static double doubtful_share(const RowSample *sample, size_t count) {
    double errors[SAMPLE_ROWS] = {0};
    for (size_t i = 0; i < count; i++) {
        const double weight = single_weight(i, count);
        for (size_t row = 0; row < SAMPLE_ROWS; row++)
            errors[row] += weight * sample->rows[row][sample->order[i]];
    }
    size_t doubtful = 0;
    for (size_t row = 0, pair = 0; row < SAMPLE_ROWS; row++)
        for (size_t other = 0; other < row; other++)
            doubtful += sqrt(errors[row] * errors[other]) * MARGIN > sample->allowed[pair++];
    return (double)doubtful / SAMPLE_PAIRS;
}

// The cheapest split for the sample, in columns of double precision.
static void choose_split(const RowSample *sample, AllPairsPlan *plan) {
    const size_t full = plan->full_count;
    double least = (double)full;
    for (size_t i = 0; i < CHOICES; i++) {
        // The doubles grow slowly at first, where the best choices lie.
        const size_t doubles = full * i * i / CHOICES / CHOICES, singles = full - doubles;
        const double alone = doubtful_share(sample, singles) * LONE_COST * (double)plan->count;
        const double cost = (double)singles / 2 + (double)doubles + alone;
        if (cost < least) {
            least = cost;
            plan->double_from = singles;
        }
    }
}

AllPairsPlan all_pairs_plan(const AllPairs *request, bool is_exact, Arena *arena) {
    AllPairsPlan plan = {0};
    find_columns(request, &plan, arena);
    if (is_exact || request->count < SAMPLE_ROWS)
        return plan;
    RowSample *sample = ARENA_NEW(arena, RowSample, 1);
    take_sample(request, &plan, sample, arena);
    choose_split(sample, &plan);
    size_t *columns = ARENA_NEW(arena, size_t, plan.count);
    for (size_t i = 0; i < plan.count; i++)
        columns[i] = plan.columns[i < plan.full_count ? sample->order[i] : i];
    plan.columns = columns;
    plan.centre = ARENA_NEW(arena, double, plan.double_from);
    plan.weights = ARENA_NEW(arena, double, plan.double_from);
    for (size_t i = 0; i < plan.double_from; i++) {
        plan.centre[i] = sample->means[sample->order[i]];
        plan.weights[i] = single_weight(i, plan.double_from);
    }
    return plan;
}
