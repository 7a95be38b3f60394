// Finishes the recordings whose `record` could not: it was killed, or found the store full.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Publishes a run in the inbox for each of this user's recordings that is over. Cheap if there is none. One that cannot
// be finished stays as it is, the others go on, and the error tells of the first.
bool recover_runs(const char *store_directory, Error *error);

typedef enum {
    LEFTOVER_RUNNING,     // or it may be
    LEFTOVER_WAITING,     // for the next command to make its run
    LEFTOVER_RECLAIMABLE, // its run is in the store; it serves only --resume, or nothing
} LeftoverKind;

typedef struct {
    LeftoverKind kind;
    int64_t job_id; // 0 if it has none
    const char *path;
    double bytes;
} Leftover;

typedef LIST(Leftover) Leftovers;

// This user's raw data in the store, and in this host's temporary space. It changes nothing.
Leftovers recover_list(const char *store_directory, Arena *arena);
// Removes those that are reclaimable, and returns their bytes.
double recover_reclaim(const char *store_directory);
