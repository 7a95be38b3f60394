// One value for each rank, of any metric: the profile's, a step's, the traffic's, or a field of the application.
#pragma once

#include "analysis/studies/profile/location_values.h"
#include "store/datasets/steps.h"

// What part of a run the values are of. Each may be NULL.
typedef struct {
    const char *region, *paradigm; // as for profile_find_region; the values include all that it calls
    const char *step;              // a number, or "all"
} RunPart;

typedef struct {
    const Run *run;
    size_t rank_count;
    Names names; // the metrics on offer, the most telling first
    Steps steps;
    size_t row; // of the chosen step; NO_INDEX for the whole run

    const Profile *profile;
    Locations locations;
    ProfilePart part;
    size_t profile_name_count; // the first names are the profile's
    Dataset fields;
    const double *field_ranks;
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

// It has at least `least_ranks` ranks, as a layout may ask.
bool rank_values_open(const Analysis *analysis, const Run *run, RunPart part, size_t least_ranks, ValueSource *source);
// NULL names the first metric. It fails, listing the metrics, for an unknown one, and notes what is not measured.
bool rank_values_read(const Analysis *analysis, const ValueSource *source, const char *name, RankValues *values);
// The mean over the ranks whose entry in `is_selected` is `side`.
double rank_values_mean(const RankValues *values, size_t rank_count, const bool *is_selected, bool side);
