// The state of Slurm jobs: what their tasks wrote, and what squeue says of those that have not written their end.
#pragma once

#include "store/jobs/jobs.h"

// Sets the state, reason, times and host of the Slurm jobs among these. It runs squeue at most once for each cluster,
// only for jobs that may not have ended, and less often the longer the answer stays the same; so it may block for some
// seconds.
void jobs_slurm_judge(Job *jobs, size_t count, Arena *arena);
bool jobs_slurm_cancel(const Job *job, Arena *arena, Error *error);
// Whether `id` is one of the job's numbers in Slurm.
bool jobs_slurm_has_id(const Job *job, const char *id);
