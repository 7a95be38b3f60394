// How tables of kernels by platforms are kept: a run for each application, with one of these datasets.
#pragma once

// kernel, model, platform; value, NaN if unknown; supported, 0 where it does not run. The models of one kernel are
// rival implementations. Every platform of the file has a row, so that the applications of a file share one set.
#define PORTABILITY_DATASET "portability"
// kernel, pp, stddev_over_mean, min_over_max: scores that were computed elsewhere.
#define PORTABILITY_SCORES "portability_scores"

// Tags. The importer sets those that the file states, and the user the rest.
#define PORTABILITY_BETTER "better"         // higher or lower
#define PORTABILITY_UNIT "unit"             // % or fraction for efficiencies; else such as s or GB/s
#define PORTABILITY_EFFICIENCY "efficiency" // roofline, architectural or application
