// How pages show a profile's values and regions.
#pragma once

#include "analysis/studies/profile/profile.h"
#include "views/view.h"
#include "views/widgets/cell.h"

#define PROFILE_LACK "a profile; record a run, or import one such as a .cubex file"

Format profile_format(const Metric *metric);
// With its unit.
NumberText profile_text(const Metric *metric, double value);
Style profile_style(const RegionClass *class);
// Short enough for a finding or a breadcrumb.
const char *profile_short_name(const char *name, Arena *arena);
// Sets the options of `regions` that choose this entry's spread.
void profile_link_entry(const Profile *profile, size_t entry, Link *link);
