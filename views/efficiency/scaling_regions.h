// The scaling view with --by region.
#pragma once

#include "views/efficiency/series.h"

// The subject is the scale whose loss is shared out.
bool scaling_regions_build(Build *build, const ScalingStudy *study, const ScalePoint *subject);
