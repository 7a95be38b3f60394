// From the spool's addresses to files and functions; readers.h declares readers_code_at.
#pragma once

#include "collectors/record/readers/readers.h"

// Names every function that has a sample, an MPI call or a construct. It comes before the steps that ask for them.
void places_name_all(const Reading *reading);
