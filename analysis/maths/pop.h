// OLD
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/efficiency/pop.h"

typedef MedianRange PopSpread;
#define pop_spread statistics_range
#define pop_spreads_overlap statistics_overlap
