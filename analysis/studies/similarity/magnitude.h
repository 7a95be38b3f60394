// How frequent the events of a group are in one run beside another, which an angle ignores.
#pragma once

#include "analysis/studies/similarity/comparison.h"

typedef struct {
    double ratio;          // left / right; NaN if it is unknown
    const char *misses_of; // the concept whose misses it is of; NULL if it is of the whole group
} Magnitude;

typedef enum { STANDS_IN_UNKNOWN, STANDS_IN_YES, STANDS_IN_NO } StandsIn;

// For fingerprint_load, once the prints are final and before they are scaled.
void magnitude_prepare(FingerprintSet *set, Arena *arena);
// The ratio of the two norms over the group, or over the misses of one concept in it if that is farther from 1.
Magnitude magnitude_of(const Comparison *comparison);
// The larger over the smaller.
double magnitude_factor(Magnitude magnitude);
// Whether it is known to exceed the set's limit.
bool magnitude_differs(const FingerprintSet *set, Magnitude magnitude);
// Whether the angle is similar and the magnitudes are not.
bool magnitude_objects(const Comparison *comparison);
// Whether one run can stand in for the other: yes if angle and magnitude both agree, and no if either does not.
StandsIn magnitude_stands_in(const Comparison *comparison);
