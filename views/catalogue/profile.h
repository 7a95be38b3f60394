// OLD: see analysis/studies/profile/profile.h and views/profile_display.h.
#pragma once

#include "views/profile_display.h"

static inline Profile *profile_read(Build *build) {
    return profile_load(&(Analysis){build->store, build->arena, build->error, &build->page->notes}, build->runs.items);
}

static inline bool profile_find_entry(Build *build, const Profile *profile, const ProfileValues *values,
                                      size_t *entry) {
    return profile_find_region(build->analysis, profile, values, options_text(build->options, "region"),
                               options_text(build->options, "paradigm"), entry);
}
