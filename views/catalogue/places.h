// OLD: see analysis/studies/profile/locations.h.
#pragma once

#include "analysis/maths/dispersion.h"
#include "analysis/studies/profile/locations.h"
#include "views/view.h"

typedef Locations Places;
#define places_read(build) locations_read((build)->analysis, (build)->runs.items)
#define places_by_rank locations_by_rank
#define places_index locations_index
#define places_add_name locations_add_name
#define places_name locations_name
#define places_short_name locations_short_name
#define places_note_gaps(places, dispersion, page) locations_note_gaps(build->analysis, places, dispersion)
