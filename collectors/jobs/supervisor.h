// The process that stays with a job: it runs the command, stops it on request, and records how it ended.
#pragma once

#include "store/jobs/jobs.h"

// Creates a job for these perfkin arguments and leaves a supervisor behind to run it. The caller must have no threads.
bool supervisor_start(const char *store_directory, const Words *arguments, int64_t *id, Error *error);
// Runs the arguments here and now, as one task of a Slurm job, and sets `status` to an exit status for Slurm.
// SIGUSR1 means that the time limit is near.
void supervisor_run_part(const char *store_directory, const Job *job, const char *part, const Words *arguments,
                         int *status);
// Asks a job to stop, from any host, and does not wait for it.
bool supervisor_cancel(const Job *job, Error *error);
