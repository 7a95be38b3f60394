// Threads that are each bound to one CPU, have an array in the memory next to it, and start their work together.
#pragma once

#include "base/error.h"
#include "collectors/machine/kernels.h"
#include "collectors/machine/topology.h"

typedef struct ThreadTeam ThreadTeam;

// For each thread: `repeats` calls of a compute kernel, or else passes of a stream kernel over `bytes`.
typedef struct {
    ComputeKernel *compute;
    StreamKernel *stream;
    size_t bytes, repeats;
} Microbenchmark;

enum { COMPUTE_STEPS = 4096 }; // in each call of a compute kernel

typedef struct {
    double seconds;   // from the first start to the last end
    double cpu_share; // the part of their time in which the threads had their CPUs
} TeamTiming;

// NULL on failure.
ThreadTeam *thread_team_start(const CpuList *cpus, size_t bytes_each, Error *error);
TeamTiming thread_team_time(ThreadTeam *team, const Microbenchmark *benchmark);
void thread_team_stop(ThreadTeam *team);
