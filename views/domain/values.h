// One value for each rank, of any metric: the profile's, a step's, the traffic's, or a field of the application.
// The options are --metric and --step (see selection.h), and --region where the view has it.
#pragma once

#include "store/datasets/steps.h"
#include "store/datasets/traffic.h"
#include "views/catalogue/located.h"

// For a view's `needs`: a run with any of these has values by rank.
#define VALUES_NEEDS "locations step_values traffic rank_fields"

typedef struct {
    const Run *run;
    size_t rank_count;
    const Location *const *homes; // by rank: its first location, with its host and CPU; or NULL
    Names names;                  // the metrics on offer, the most telling first
    Steps steps;
    size_t row; // of the step that --step names; NO_INDEX for the whole run

    const Profile *profile;
    Places places;
    LocatedPart part;
    size_t profile_name_count; // the first names are the profile's
    Dataset fields;
} ValueSource;

typedef struct {
    Metric metric;
    const char *words;      // for a sentence: "useful time of solve"
    const char *definition; // a sentence
    const char *when;       // "step 7", or "" for the whole run
    const double *values;   // by rank; NaN where unknown
    const double *series;   // by [row * rank_count + rank], for one step of each row; NULL if it has no steps
    size_t row;             // of `values`; NO_INDEX for the whole run
} RankValues;

// Of the build's one run. It has at least `least_ranks` ranks, as a layout may ask.
bool values_open(Build *build, size_t least_ranks, ValueSource *source);
// NULL names the first metric. It fails, listing the metrics, for an unknown one, and notes what is not measured.
bool values_read(Build *build, const ValueSource *source, const char *name, RankValues *values);
// Lets `[` and `]` step through the metrics.
void values_add_steps(Build *build, const ValueSource *source);
// Sets --step to a row of the series; NO_INDEX is the whole run.
void values_link_row(const ValueSource *source, size_t row, Link *link);
// Answers VALUES_KEYS, and returns false for any other key.
bool values_link(const ValueSource *source, Link *link);

// clang-format off
#define VALUES_KEYS                                                                                                    \
    {'.', "step", "the next step; after the last, the whole run"},                                                     \
    {',', NULL, "the previous step"}
// clang-format on
