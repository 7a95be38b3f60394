// The options and keys of the views that show values by rank: --metric and --step (see selection.h), --region and
// --paradigm.
#pragma once

#include "analysis/studies/domain/rank_values.h"
#include "store/datasets/decomposition.h"
#include "store/datasets/traffic.h"
#include "views/profile_display.h"

// For a view's `needs`: a run with any of these has values by rank.
#define VALUES_NEEDS "locations " STEPS_KIND " " TRAFFIC_DATASET " " DECOMPOSITION_FIELDS

RunPart values_part(const Options *options);
// Names the metric in the context, and lets `[` and `]` step through the metrics.
void values_describe(Page *page, const ValueSource *source, const RankValues *values);
// Sets --step to a row of the series; NO_INDEX is the whole run.
void values_link_row(const ValueSource *source, size_t row, Link *link);
// Answers VALUES_KEYS, and returns false for any other key.
bool values_link(const ValueSource *source, Link *link);

// clang-format off
#define VALUES_KEYS                                                                                                    \
    {'.', "step", "the next step; after the last, the whole run"},                                                     \
    {',', NULL, "the previous step"}
// clang-format on
