// Tells whether a call ran one of the program's error handlers. Such a call may return MPI_SUCCESS (in MPICH 4.3 it
// always does), although its arguments are invalid and its results were never set.
#pragma once

#include "collectors/probe/mpi/abi.h"

#pragma GCC visibility push(hidden)

// Set when a handler runs in this thread.
extern PROBE_THREAD_LOCAL bool handlers_have_run;
// Some handler would run unnoticed, so no call can be known to have succeeded.
extern bool handlers_are_unwrapped;

// Returns the function to give MPI in place of the program's handler.
Word handlers_relay(Word handler);

#pragma GCC visibility pop
