// From a run's directory (run_directory.h) to the store. It is the same way for a recording that has just ended, one
// that was killed or found the store full, and one that is resumed.
#pragma once

#include "collectors/record/measurement.h"
#include "store/jobs/manifest.h"

typedef struct {
    const char *store_directory, *path;
    const Pass *latest;  // the caller's own last attempt, whose status a full store may not have taken; or NULL
    bool was_killed;     // the recording, so that it is finished by another process
    bool is_only_silent; // and even that is not sure, so its files are to stay
    Arena *arena;
    // Results.
    Run run;        // its UUID is NULL if there was nothing to make one of, or another process was first
    Words warnings; // the run has the same as notes
    size_t finished_count;
} Finishing;

// Publishes the run in the inbox, and only then removes the raw data that no --resume needs.
bool record_finish(Finishing *finishing, Error *error);
// Whether every pass of the run has ended, or one has failed.
bool record_has_ended(const char *path, Arena *arena);
