// Where a recorded command's elapsed time went, as the rank with the longest window saw it. The phases add up to
// Run.wall_s. Each is a figure of the whole run, named PHASE_PREFIX and its name.
#pragma once

#define PHASE_PREFIX "phase."
// The life of the longest process, which store format 1 gave as the wall time.
#define LONGEST_PROCESS_FIGURE PHASE_PREFIX "longest_process"
// The wait for an allocation, with the launch that follows it. It is no part of the wall time.
#define QUEUED_FIGURE PHASE_PREFIX "queued"

// Identifier, name, and the words for it.
#define PHASES(X)                                                                                                      \
    X(OUTSIDE, "outside", "launcher and scripts")                                                                      \
    X(BEFORE, "before_init", "before MPI_Init")                                                                        \
    X(INIT, "init", "in MPI_Init")                                                                                     \
    X(WINDOW, "window", "measured window")                                                                             \
    X(PAUSED, "paused", "paused")                                                                                      \
    X(FINALIZE, "finalize", "in MPI_Finalize")                                                                         \
    X(AFTER, "after_finalize", "after MPI_Finalize")

#define PHASE_ID(id, ...) PHASE_##id,
typedef enum { PHASES(PHASE_ID) PHASE_COUNT } Phase;
