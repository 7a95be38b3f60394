#pragma once

#include "analysis/studies/analysis.h"

// The time in which a run's counters counted: its wall time without the launcher and scripts. NaN if unknown.
double counted_time_of(const Analysis *analysis, const Run *run);
