// Signs that a run's times are the machine's as much as the program's. `findings` and `diff` doubt the same runs.
#pragma once

#include "analysis/studies/profile/profile.h"

typedef struct {
    double off_cpu_share, repeat_range, least_s; // off_cpu.share, noisy_repeats.range and off_cpu.seconds
} DisturbanceLimits;

#define DISTURBANCE_SHARING " share cores: " // in the warning that `record` gives

// From findings.rules; false if the user's file is faulty.
bool disturbance_limits(const Analysis *analysis, DisturbanceLimits *limits);
// The run's warning that ranks or threads outnumbered their cores, or NULL.
const char *disturbance_shared_cores(const Analysis *analysis, const Run *run);
// The share of its time for which a recorded run was off the CPU without waiting for its own workers. NaN if that is
// unknown, or the run is too short to tell.
double disturbance_off_cpu(const Analysis *analysis, const Profile *profile, const DisturbanceLimits *limits);
// The share of the window for which ranks of one thread had no core, by no sleep of their own. 0 if that is unknown
// or below off_cpu.share, or the ranks took the cores from each other.
double disturbance_taken(const Analysis *analysis, const Run *run);
// A caveat for pages of efficiencies and waits, if that is not 0.
void disturbance_note(const Analysis *analysis, const Run *run);
