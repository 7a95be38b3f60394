// Where the threads of a recorded run were: on a CPU, or off it and why. Every page takes these shares from here.
#pragma once

#include "analysis/studies/profile/profile.h"

// Shares of `total_s`, which add up to 1. All are NaN if the run's CPU time is unknown.
typedef struct {
    double total_s; // the lives of all threads, and so the profile's total
    double on_cpu;
    double off_cpu;         // in the program's own code: the share of the region (off CPU)
    double off_cpu_marked;  // likewise, but inside marked regions, whose time it is
    double off_cpu_waiting; // inside MPI, OpenMP and waits, which may sleep
} TimeAccount;

TimeAccount time_account(const Analysis *analysis, const Profile *profile);
// Ranks of one thread spin while they wait, so the share of the window that their CPU time cannot have covered was
// taken from them. 0 for other runs.
double time_account_window_lost(Store *store, const Run *run);
bool time_account_is_off_cpu(const ProfileEntry *entry);
