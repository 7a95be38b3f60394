// What goes past the probe, and why.
#pragma once

#include "collectors/record/readers/readers.h"

// Why the program ignores a preload, such as "is statically linked"; NULL if nothing speaks against it.
const char *unmeasured_program(const char *program);
// How MPI was in a program in which the probe saw no MPI call; NULL if it was not.
const char *unmeasured_mpi(const Reading *reading);
// Which processes of a command that succeeded went unmeasured, and why, as a clause; NULL if none that matter.
const char *unmeasured_processes(const Reading *reading);
