// Valgrind's cache and branch simulator: how to run it, and how to read the application's share of its counts.
// Callgrind serves, not cachegrind, because it names each function's object file, so that no debug information is
// needed.
#pragma once

#include <stdio.h>

#include "base/words.h"

enum { CALLGRIND_EVENT_COUNT = 13 };

// The first is SIM_INSTRUCTIONS.
extern const char *const callgrind_event_names[CALLGRIND_EVENT_COUNT];
extern const char callgrind_caches[];

// Adds valgrind's options, other than the names of its files.
void callgrind_add_options(Words *command, bool uses_mpi);

typedef struct {
    double counts[CALLGRIND_EVENT_COUNT]; // the application's
    bool is_from_start;                   // of a program; the profiles of a forked child begin later
    bool has_forked;                      // its thread ran fork, as the parent or as the child
} CallgrindProfile;

// Reads one thread's profile. On failure it has no counts.
bool callgrind_read(FILE *file, CallgrindProfile *profile, Error *error);
