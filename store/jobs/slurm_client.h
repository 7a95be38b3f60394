// Running Slurm's commands, without the variables of the user's that would hide, redirect or block them.
#pragma once

#include "base/arena.h"
#include "base/words.h"

enum { SLURM_CLIENT_LIMIT_S = 10 };

// As spawn_ask. sbatch keeps the variables that describe the job, such as SBATCH_ACCOUNT and SBATCH_CLUSTERS.
bool slurm_client_run(const Words *command, int limit_s, Buffer *output, Error *error);
// The cluster to which this host belongs, or "".
const char *slurm_client_cluster(Arena *arena);
// These take job numbers as "12,13", and a cluster's name, which is "" for this host's. Clusters that share a file
// system share a store, and the same number means another job on each.
// Appends lines of NUMBER|STATE|REASON, among others. A job that Slurm has forgotten has none.
bool slurm_client_list(const char *cluster, const char *ids, Buffer *lines, Arena *arena, Error *error);
bool slurm_client_cancel(const char *cluster, const char *ids, Arena *arena, Error *error);
