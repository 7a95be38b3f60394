// What the launch form needs to know of the store and the host. A task reads it once, when the form opens.
#pragma once

#include "base/options.h"
#include "store/store.h"

typedef struct {
    int64_t job;
    Words words; // the first is record or sweep
    const char *directory;
} EarlierLaunch;

typedef struct {
    const char *command; // quoted for a shell
    int ranks, threads;
    double wall_s;
} EarlierRun;

typedef struct {
    Arena arena;
    LIST(EarlierLaunch) launches; // newest first, without repetitions
    LIST(EarlierRun) runs;        // the complete ones, newest first
    const char *directory;        // the present one
    const char *asked_directory;  // that of the job to edit, or NULL
    Options site;                 // the defaults of Slurm's options, from the configuration files
    int cpu_count;
    bool is_login_node; // it has a scheduler's commands, and this is no allocation
} LaunchFacts;

// If `words` are "rerun JOB", they become that job's command line.
bool launch_facts_read(Store *store, Words *words, LaunchFacts *facts, Error *error);
void launch_facts_free(LaunchFacts *facts);
