// How tables of kernels by platforms are kept: a run for each application, with one of these datasets.
#pragma once

#include "store/datasets/dataset.h"

// The models of one kernel are rival implementations. Every platform of the file has a row, so that the applications
// of a file share one set.
typedef struct {
    const char *kernel, *model, *platform;
    double value;   // NaN if unknown
    bool supported; // whether it runs there
} PlatformResult;

DATASET(portability, PlatformResult, FIELD(PlatformResult, kernel), FIELD(PlatformResult, model),
        FIELD(PlatformResult, platform), FIELD(PlatformResult, value), FIELD(PlatformResult, supported));

// Computed elsewhere.
typedef struct {
    const char *kernel;
    double pp, stddev_over_mean, min_over_max;
} ReportedScore;

DATASET(portability_scores, ReportedScore, FIELD(ReportedScore, kernel), FIELD(ReportedScore, pp),
        FIELD(ReportedScore, stddev_over_mean), FIELD(ReportedScore, min_over_max));

#define PORTABILITY_KINDS "portability portability_scores" // for run_has

// Tags. The importer sets those that the file states, and the user the rest.
#define PORTABILITY_BETTER "better"         // higher or lower
#define PORTABILITY_UNIT "unit"             // % or fraction for efficiencies; else such as s or GB/s
#define PORTABILITY_EFFICIENCY "efficiency" // roofline, architectural or application
