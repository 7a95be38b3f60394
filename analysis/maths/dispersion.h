// OLD: use statistics.h, whose names these are.
#pragma once

#include "analysis/maths/statistics.h"

#define DISPERSION_EVEN STATISTICS_EVEN
#define DISPERSION_LEAST_FOR_OUTLIERS STATISTICS_LEAST_FOR_OUTLIERS
#define Dispersion Statistics
#define dispersion_of statistics_of
#define dispersion_above_mean statistics_above_mean
#define dispersion_is_outlier statistics_is_outlier
