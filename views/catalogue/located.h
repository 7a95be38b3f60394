// OLD: see analysis/studies/profile/location_values.h.
#pragma once

#include "analysis/studies/profile/location_values.h"
#include "views/catalogue/places.h"
#include "views/catalogue/profile.h"

typedef ProfilePart LocatedPart;
#define LOCATED_WHOLE_RUN PROFILE_WHOLE_RUN

typedef struct {
    Metric metric;
    const char *words, *definition;
    Style style;
    double *values;
} Located;

#define located_names(build, ...) location_values_names((build)->analysis, __VA_ARGS__)
#define located_choose(build, ...) location_values_choose((build)->analysis, (build)->runs.items, __VA_ARGS__)
#define located_gather(build, ...) location_values_gather((build)->analysis, __VA_ARGS__)
#define located_by_rank location_values_by_rank
#define located_unknown profile_unknown

static inline bool located_read(Build *build, const Profile *profile, const Places *places, const char *name,
                                LocatedPart part, Located *located) {
    LocationValues out;
    if (!location_values_read(build->analysis, profile, places, name, part, &out))
        return false;
    *located = (Located){out.metric, out.words, out.definition, profile_style(&out.class), out.values};
    return true;
}
