// OLD: use units.h.
#pragma once

#include "base/parse/units.h"

static inline double rate_flops_per_second(const char *unit) {
    return units_scale(unit, UNIT_FLOPS_PER_SECOND);
}

static inline double rate_bytes_per_second(const char *unit) {
    return units_scale(unit, UNIT_BYTES_PER_SECOND);
}

#define rate_bytes(unit) units_scale(unit, UNIT_BYTES)
#define rate_per_second(unit) units_per_second(unit)
