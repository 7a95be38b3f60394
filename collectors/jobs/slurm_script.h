// The batch script. Users' text is quoted for bash, with no raw newline, so none of it can start an #SBATCH line.
#pragma once

#include "collectors/jobs/slurm.h"
#include "store/jobs/jobs.h"

// A script to print has a job whose id is 0; only its directory is used.
void slurm_script_write(Buffer *out, const SlurmRequest *request, const Options *settings, const Job *job);
// Adds sbatch's options for the account, partition, nodes, time and GPUs.
void slurm_script_resources(Words *out, const Options *settings);
// Adds the indices of the parts, as "0-3,7": of all, or of those as large as `like`.
void slurm_script_indices(Buffer *out, const SlurmRequest *request, const SlurmPart *like);
bool slurm_script_is_array(const SlurmRequest *request);
bool slurm_script_same_size(const SlurmPart *left, const SlurmPart *right);
