// On how many hosts a run ran, by which its roofs and its energy are scaled.
#pragma once

#include "store/read.h"

// The tag `nodes`, else the hosts of its locations, else 1 for a single rank. NaN if none of these tells.
double host_count_of(Store *store, const Run *run);
