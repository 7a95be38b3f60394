#include "analysis/studies/similarity/comparison.h"

#include <math.h>

#include "analysis/maths/all_pairs/all_pairs.h"

// The noise needs all pairs of repeats, so it looks at no more than the newest of them.
enum { NOISE_REPEAT_LIMIT = 32 };

static const double dominant_share = 0.5;

Comparison comparison_of(const FingerprintSet *set, size_t left, size_t right, EventGroup group) {
    return comparison_in(&(Comparison){set, &set->prints.items[left], &set->prints.items[right]}, group);
}

Comparison comparison_in(const Comparison *comparison, EventGroup group) {
    const Fingerprint *left = comparison->left, *right = comparison->right;
    return (Comparison){comparison->set, left, right, group,
                        left->is_simulated == right->is_simulated
                            ? angle_between(left->rates, right->rates, group.columns)
                            : (Angle){.degrees = NAN}};
}

double *comparison_all(const FingerprintSet *set, FingerprintSpan one, FingerprintSpan other) {
    const size_t count = one.count + other.count;
    Arena scratch = {0};
    const double **rows = ARENA_NEW(&scratch, const double *, count);
    bool *kinds = ARENA_NEW(&scratch, bool, count);
    for (size_t i = 0; i < count; i++) {
        const Fingerprint *print = &set->prints.items[i < one.count ? one.first + i : other.first + i - one.count];
        rows[i] = print->rates;
        kinds[i] = print->is_simulated;
    }
    double *degrees = all_pairs_angles(&(AllPairs){rows, count, set->group.columns, kinds});
    arena_free(&scratch);
    return degrees;
}

double comparison_share(const Comparison *comparison, size_t event) {
    return angle_difference_share(&comparison->angle, comparison->left->rates[event], comparison->right->rates[event]);
}

size_t comparison_top_event(const Comparison *comparison) {
    const AngleColumns columns = comparison->group.columns;
    size_t top = NO_INDEX;
    double largest = 0;
    for (size_t i = 0; i < columns.count; i++) {
        const double share = comparison_share(comparison, columns.items[i]);
        if (share > largest) {
            largest = share;
            top = columns.items[i];
        }
    }
    return top;
}

size_t comparison_heaviest_event(const Comparison *comparison, double *share) {
    const Angle *angle = &comparison->angle;
    size_t heaviest = NO_INDEX;
    *share = 0;
    for (size_t i = 0; i < comparison->group.columns.count && !isnan(angle->degrees); i++) {
        const size_t event = comparison->group.columns.items[i];
        const double a = comparison->left->rates[event] / angle->left_norm,
                     b = comparison->right->rates[event] / angle->right_norm;
        if (!isnan(a + b) && fmax(a * a, b * b) > *share) {
            *share = fmax(a * a, b * b);
            heaviest = event;
        }
    }
    return heaviest;
}

size_t comparison_dominant_event(const Comparison *comparison, double *share) {
    const size_t event = comparison_heaviest_event(comparison, share);
    return *share > dominant_share && comparison->angle.shared > ANGLE_LEAST_SHARED ? event : NO_INDEX;
}

double comparison_own_noise(const Fingerprint *print, AngleColumns columns) {
    const FingerprintRepeat *repeats = print->repeats.items;
    const size_t count = print->repeats.count;
    double widest = NAN;
    for (size_t i = count - MIN_OF(count, (size_t)NOISE_REPEAT_LIMIT); i < count; i++)
        for (size_t other = i + 1; other < count; other++)
            widest = fmax(widest, angle_between(repeats[i].rates, repeats[other].rates, columns).degrees);
    return widest;
}

double comparison_noise(const Comparison *comparison) {
    return fmax(comparison_own_noise(comparison->left, comparison->group.columns),
                comparison_own_noise(comparison->right, comparison->group.columns));
}

size_t comparison_band(const FingerprintSet *set, double degrees) {
    size_t band = 0;
    while (degrees > set->limits[band])
        band++;
    return band;
}

bool comparison_is_similar(const Comparison *comparison) {
    return comparison->angle.degrees <= comparison->set->limits[BAND_SIMILAR];
}

bool comparison_is_thin(const Angle *angle) {
    return !isnan(angle->degrees) && angle->shared <= COMPARISON_THIN_SHARED;
}

void comparison_count_thin(ThinCount *count, const Angle *angle) {
    count->angles += isnan(angle->degrees) ? 0 : 1;
    count->thin += comparison_is_thin(angle);
}

void comparison_note_thin(const Analysis *analysis, ThinCount count) {
    if (count.thin == 0)
        return;
    const char *subject = count.thin < count.angles
                              ? arena_format(analysis->arena, "%zu of %zu angles", count.thin, count.angles)
                          : count.thin == 1 ? "The angle"
                                            : "The angles";
    analysis_caveat(analysis, "%s rest%s on %d shared events or fewer, where unlike runs can agree by chance.", subject,
                    count.thin == 1 ? "s" : "", COMPARISON_THIN_SHARED);
}
