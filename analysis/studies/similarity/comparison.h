// Two fingerprints compared over a group of events.
#pragma once

#include "analysis/studies/similarity/event_groups.h"

// An angle on no more shared events than this is thin: with so few directions, unlike runs often agree by chance.
enum { COMPARISON_THIN_SHARED = 3 };

// How many of a study's angles are thin.
typedef struct {
    size_t angles, thin;
} ThinCount;

typedef struct {
    const FingerprintSet *set;
    const Fingerprint *left, *right;
    EventGroup group;
    Angle angle; // a simulated and a measured fingerprint share nothing
} Comparison;

// Neighbours among a set's prints.
typedef struct {
    size_t first, count;
} FingerprintSpan;

// Of the prints at these places.
Comparison comparison_of(const FingerprintSet *set, size_t left, size_t right, EventGroup group);
// The same two in another group.
Comparison comparison_in(const Comparison *comparison, EventGroup group);
// all_pairs_angles in the set's group, among the prints of both spans, numbered one span after the other.
double *comparison_all(const FingerprintSet *set, FingerprintSpan one, FingerprintSpan other);

// The event's share of the difference; see angle_difference_share.
double comparison_share(const Comparison *comparison, size_t event);
// The event with the largest share; NO_INDEX if none has one.
size_t comparison_top_event(const Comparison *comparison);
// The event with the largest share of either run's squared norm; NO_INDEX without an angle.
size_t comparison_heaviest_event(const Comparison *comparison, double *share);
// The same, but NO_INDEX unless it holds over half, and of more than two events: of two, one always would.
size_t comparison_dominant_event(const Comparison *comparison, double *share);
// The widest angle between two of its repeats; NaN for a single run.
double comparison_own_noise(const Fingerprint *print, AngleColumns columns);
// The wider of the two fingerprints' noises.
double comparison_noise(const Comparison *comparison);
size_t comparison_band(const FingerprintSet *set, double degrees);
// By the angle alone; false without one. See magnitude.h for whether one can stand in for the other.
bool comparison_is_similar(const Comparison *comparison);

bool comparison_is_thin(const Angle *angle);
// An unknown angle is not counted.
void comparison_count_thin(ThinCount *count, const Angle *angle);
// Adds no caveat if none is thin.
void comparison_note_thin(const Analysis *analysis, ThinCount count);
