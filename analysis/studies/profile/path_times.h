// Where a run's time went, by call path: what most findings start from.
#pragma once

#include "analysis/studies/profile/profile.h"

typedef struct {
    const Profile *profile;
    ProfileValues time;
    const Summary *summaries; // of time, by node
} PathTimes;

// The time of some regions, start-up and shut-down left out.
typedef struct {
    double total;   // over all locations
    double longest; // at least that of the location with the most
    size_t top;     // the entry with the most; NO_INDEX if there is no time
    double top_total;
} TimeSpent;

typedef bool RegionFilter(const ProfileEntry *entry);

// NULL if the run has no time by region.
const PathTimes *path_times_read(const Analysis *analysis, const Run *run);
// `times` may be NULL.
TimeSpent path_times_in(const PathTimes *times, RegionFilter *is_wanted);
bool path_times_is_mpi(const ProfileEntry *entry);
// Whether the call path is useful code of the program, as opposed to waiting or to time off the CPU.
bool path_times_is_code(const PathTimes *times, size_t node);
