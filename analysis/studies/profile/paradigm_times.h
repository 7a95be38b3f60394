// A run's time by paradigm group and subgroup.
#pragma once

#include "analysis/studies/profile/profile.h"

typedef struct {
    const char *name; // "mpi", or "mpi/collective"
    RegionClass class;
    double time, share;
    size_t top; // its entry with the most time
} ParadigmTime;

typedef struct {
    const Profile *profile;
    ProfileValues time;
    LIST(ParadigmTime) groups; // each is followed by its subgroups
} ParadigmTimes;

// Entries whose time is NaN are in no group.
ParadigmTimes *paradigm_times_add_up(const Profile *profile, ProfileValues time, Arena *arena);
// `name` is such as "mpi" or "mpi.collective". Both numbers are NaN if the run has no time by region, or has no such
// group and it is not a usual one. It fails only as profile_load does.
bool paradigm_times_of_group(const Analysis *analysis, const Run *run, const char *name, double *time_s, double *share);
