// The program's sessions, among which the time from MPI_Init to MPI_Finalize counts as one. The measured window is open
// while any of them is.
#pragma once

#include "collectors/probe/mpi/abi.h"

#pragma GCC visibility push(hidden)

// `session` is the address of the handle, or 0 for MPI_Init and MPI_Finalize.

// Call once MPI has begun it, while the thread still counts as inside MPI. True if it is the only one: then call
// sessions_open_window when the thread is outside again.
bool sessions_begin(ProbeThread *thread, Word session);
void sessions_open_window(ProbeThread *thread);
// Call before MPI ends it. `thread` may be NULL. False if it is not known.
bool sessions_end(ProbeThread *thread, Word session);

// For a library that is loaded again, and so lies elsewhere.
void sessions_forget_library(void);

bool sessions_are_open(void);
// From ranks of a group to those of the job, which are negative for processes of other jobs.
bool sessions_translate(Word group, int count, const int *ranks, int *world_ranks);

#pragma GCC visibility pop
