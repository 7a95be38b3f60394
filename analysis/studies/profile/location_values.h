// One value for each location, for a metric that the user names. The names are the run's own metrics, "useful", and
// "time.GROUP" for each paradigm group; the last two are worked out from the profile unless the run stores them.
#pragma once

#include "analysis/studies/profile/locations.h"
#include "analysis/studies/profile/profile.h"

// A part of the profile.
typedef struct {
    size_t entry; // NO_INDEX for the whole run
    size_t path;  // NO_INDEX for all the entry's call paths
    bool is_inclusive;
} ProfilePart;

#define PROFILE_WHOLE_RUN ((ProfilePart){NO_INDEX, NO_INDEX, false})

typedef struct {
    Metric metric;
    const char *words;      // for a sentence: "useful time"
    const char *definition; // a sentence
    RegionClass class;      // for its colour
    double *values;         // NaN where unknown
} LocationValues;

// The metrics that this part can have, the most telling first.
Names location_values_names(const Analysis *analysis, const Profile *profile, ProfilePart part);
// The index of a name, in any case; NULL names the first. NO_INDEX, with an error that lists them, for any other.
size_t location_values_choose(const Analysis *analysis, const Run *run, const Names *names, const char *wanted,
                              ProfilePart part);
// `name` is chosen so among the location_values_names.
bool location_values_read(const Analysis *analysis, const Profile *profile, const Locations *locations,
                          const char *name, ProfilePart part, LocationValues *out);
// A stored metric, which may be NO_INDEX, joined over the part's call paths.
double *location_values_gather(const Analysis *analysis, const Profile *profile, const Locations *locations,
                               size_t metric, ProfilePart part);
// Joins the values of each rank's locations by the metric's rule; see locations_by_rank.
double *location_values_by_rank(const Metric *metric, const double *values, const size_t *rank_of,
                                size_t location_count, size_t rank_count, Arena *arena);
