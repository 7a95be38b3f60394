// The dataset "callers": which functions made the MPI calls in which time was spent.
#pragma once

#include "collectors/record/readers/readers.h"

// Names the function at an address, and the file that holds it.
typedef const char *CallerNamer(void *context, const Process *process, uint64_t address, const char **file);

void callers_store(const Reading *reading, CallerNamer *namer, void *context);
