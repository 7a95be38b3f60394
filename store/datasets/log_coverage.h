// How much of a run its replay stands for.
#pragma once

#include <math.h>

#include "store/datasets/pop_times.h"

// What is known of this share of a run may be called the run's.
#define POP_NEARLY_WHOLE 0.98
// For a log that is not whole: in how many stretches it covers the run. 1 is only the start.
#define POP_LOG_WINDOWS_FIGURE "pop.log_windows"

typedef struct {
    double share, windows; // the two figures, or NaN
    bool is_only_start;
} LogCoverage;

static inline LogCoverage log_coverage_of(const FigureList *figures) {
    const Figure *share = read_find_figure(figures, REGION_ALL, POP_LOGGED_SHARE_FIGURE);
    const Figure *windows = read_find_figure(figures, REGION_ALL, POP_LOG_WINDOWS_FIGURE);
    LogCoverage coverage = {share ? share->value : (double)NAN, windows ? windows->value : (double)NAN};
    coverage.is_only_start = coverage.share < POP_NEARLY_WHOLE && !(coverage.windows > 1);
    return coverage;
}

// Leaves serialisation and transfer unknown.
static inline void log_coverage_forget_chains(PopTimes *times) {
    for (size_t i = POP_PROCESS_PATH; i < POP_RUNTIME; i++)
        times->of[i] = NAN;
}
