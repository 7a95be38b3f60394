// Waiting for a job, local or Slurm's.
#pragma once

#include "store/jobs/jobs.h"

// Returns once the job has ended, in whatever way, with `job` as it then is. Meanwhile it reports the job's state as
// the task's progress. Cancelling the task ends the wait with an error, and leaves the job running.
bool job_wait(const char *store_directory, int64_t id, Arena *arena, Job *job, Error *error);
