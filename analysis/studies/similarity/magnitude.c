#include "analysis/studies/similarity/magnitude.h"

#include <math.h>

#include "base/text.h"

enum { MISS_GROUP_LIMIT = 32 }; // further concepts count with the last

// Rarer misses, for each cycle or instruction, cost little, and their ratio is mostly that of the start-up.
static const double least_miss_rate = 5e-4;
// No miss at all counts as this part of the other run's, so that the ratio is finite.
static const double least_ratio = 1e-6;
// No event happens this often in a cycle, so such a value is a count.
static const double least_count = 1000;

static bool is_undivided(const Fingerprint *print) {
    return !*print->per || text_equal(print->per, "run");
}

void magnitude_prepare(FingerprintSet *set, Arena *arena) {
    for (FingerprintEvent *event = set->events.items; event < set->events.items + set->events.count; event++)
        if (event->is_miss)
            event->miss_group = names_add(&set->miss_groups, arena, event->paths.items[0]);
    for (Fingerprint *print = set->prints.items; print < set->prints.items + set->prints.count; print++) {
        print->instructions = NAN;
        print->unit = 1;
        const size_t count = is_undivided(print) ? set->events.count : 0;
        for (size_t i = 0; i < count; i++) {
            if (!(print->rates[i] >= least_count))
                continue;
            print->unit = MAX_OF(print->unit, print->rates[i]);
            print->instructions = set->events.items[i].is_instructions ? print->rates[i] : print->instructions;
        }
    }
}

typedef struct {
    double left, right;
} Squares;

static double ratio_of(Squares squares) {
    return CLAMP(sqrt(squares.left / squares.right), least_ratio, 1 / least_ratio);
}

Magnitude magnitude_of(const Comparison *comparison) {
    const FingerprintSet *set = comparison->set;
    const Fingerprint *left = comparison->left, *right = comparison->right;
    Magnitude magnitude = {NAN};
    if (!comparison->angle.shared || !text_equal(left->per, right->per) || (left->unit > 1) != (right->unit > 1))
        return magnitude;
    const bool has_instructions = !isnan(left->instructions + right->instructions);
    const double *maxima = set->maxima ? set->maxima + (left->is_simulated ? set->events.count : 0) : NULL;
    const double left_scale = has_instructions ? 1 / left->instructions : 1;
    const double right_scale = has_instructions ? 1 / right->instructions : 1;
    Squares whole = {0}, misses[MISS_GROUP_LIMIT] = {{0}};
    for (size_t i = 0; i < comparison->group.columns.count; i++) {
        const size_t column = comparison->group.columns.items[i];
        const FingerprintEvent *event = &set->events.items[column];
        const double unscaling = maxima ? maxima[column] : 1;
        const double a = left->rates[column] * unscaling * left_scale,
                     b = right->rates[column] * unscaling * right_scale;
        if (isnan(a + b))
            continue;
        whole = (Squares){whole.left + a * a, whole.right + b * b};
        if (!event->is_miss)
            continue;
        Squares *part = &misses[MIN_OF(event->miss_group, MISS_GROUP_LIMIT - 1U)];
        *part = (Squares){part->left + a * a, part->right + b * b};
    }
    if (whole.left > 0 && whole.right > 0 && isfinite(whole.left + whole.right))
        magnitude.ratio = sqrt(whole.left / whole.right);
    const double least = least_miss_rate * (has_instructions ? 1 : fmax(left->unit, right->unit));
    for (size_t i = 0; i < MIN_OF(set->miss_groups.count, (size_t)MISS_GROUP_LIMIT); i++) {
        if (!(fmax(misses[i].left, misses[i].right) >= least * least))
            continue;
        const Magnitude part = {ratio_of(misses[i]), set->miss_groups.items[i]};
        if (!(magnitude_factor(part) < magnitude_factor(magnitude)) && !isnan(part.ratio))
            magnitude = part;
    }
    return magnitude;
}

double magnitude_factor(Magnitude magnitude) {
    return fmax(magnitude.ratio, 1 / magnitude.ratio);
}

// A ratio that is the limit but for rounding is within it.
bool magnitude_differs(const FingerprintSet *set, Magnitude magnitude) {
    return magnitude_factor(magnitude) > set->max_ratio * (1 + 1e-9);
}

bool magnitude_objects(const Comparison *comparison) {
    return comparison_is_similar(comparison) && magnitude_differs(comparison->set, magnitude_of(comparison));
}

StandsIn magnitude_stands_in(const Comparison *comparison) {
    const Magnitude magnitude = magnitude_of(comparison);
    const bool has_angle = !isnan(comparison->angle.degrees);
    if (magnitude_differs(comparison->set, magnitude) || (has_angle && !comparison_is_similar(comparison)))
        return STANDS_IN_NO;
    return has_angle && !isnan(magnitude.ratio) ? STANDS_IN_YES : STANDS_IN_UNKNOWN;
}
