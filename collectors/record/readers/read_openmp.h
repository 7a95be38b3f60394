// What the probe saw of OpenMP and POSIX threads.
#pragma once

#include "collectors/record/readers/readers.h"

// Why the waiting of OpenMP's threads is unknown, as a clause; NULL if it is known or there were none.
const char *read_openmp_obstacle(const Reading *reading);
