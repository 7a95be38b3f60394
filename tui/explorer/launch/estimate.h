// What a launch will cost, from its points and the earlier runs of its command. It touches no file.
#pragma once

#include "tui/explorer/launch/launch_facts.h"

typedef struct {
    size_t runs, timed_runs; // all of them, and those whose command has run before
    double cores;            // of the largest point; NaN if the launcher chooses
    double core_s;           // of the timed runs
    double limit_core_s;     // what Slurm's time limit allows, or NaN
    bool has_passes;         // counters may run each several times
    bool limit_is_per_pass;
    bool needs_consent; // it is heavy, and would run on a login node
} Estimate;

// `words` is a command line of record or sweep. Fails if its points make no sense.
bool estimate_launch(const Words *words, const LaunchFacts *facts, Estimate *estimate, Error *error);
// "6 runs on up to 4 cores: about 1.2 core-hours, from earlier runs"
void estimate_describe(const Estimate *estimate, Buffer *out);
