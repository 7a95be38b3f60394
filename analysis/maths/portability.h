// Pennycook's performance portability, and how consistent the efficiencies behind it are.
#pragma once

#include "base/memory.h"

typedef struct {
    size_t supported, unsupported, unknown;
    double pp;           // the harmonic mean: 0 if any platform is unsupported, else NaN if any is unknown
    double pp_supported; // over the supported platforms alone
    // An unsupported platform counts as 0 in these. NaN if any is unknown, or there are fewer than two.
    double stddev_over_mean, min_over_max;
} Portability;

// An efficiency of 0 is an unsupported platform, and NaN an unknown one.
Portability portability_of(const double *efficiencies, size_t count);
