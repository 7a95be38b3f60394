// Whether two small sets of repeats differ by more than their noise, in a way that one wild repeat cannot hide.
#pragma once

#include "base/memory.h"

// NaN is unknown, and left out.
typedef struct {
    const double *values;
    size_t count;
} ShiftSample;

typedef struct {
    bool is_apart;
    size_t wild[2]; // the index of each sample's wild value, or NO_INDEX
} Shift;

// The samples are apart if their ranges are, wild values aside, or if Yuen's test tells their trimmed means apart.
// A value is wild if it is far further from its sample's median than the other values are from each other. Of two
// values, that is the larger, since a disturbance only adds time; it is named, but not set aside.
Shift shift_test(ShiftSample before, ShiftSample after);
