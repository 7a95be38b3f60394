// The page of `regions --region`: one region's value on each rank and thread.
#pragma once

#include "views/profile_display.h"

bool region_spread_build(Build *build, const Profile *profile, const ProfileValues *values);
