// A run's time by paradigm group and subgroup.
#pragma once

#include "analysis/studies/profile/profile.h"

typedef struct {
    const char *name; // "mpi", or "mpi/collective"
    RegionClass class;
    double time, share;
    const char *top; // its region with the most time
    double top_time;
} ParadigmTime;

typedef struct {
    const Run *run;
    double total;
    LIST(ParadigmTime) groups; // each is followed by its subgroups
} ParadigmTimes;

typedef LIST(ParadigmTimes) ParadigmTimesList;

// Any metric may stand for the time. Entries without a value are in no group. The result outlives the profile.
ParadigmTimes paradigm_times_add_up(const Profile *profile, const ProfileValues *time, Arena *arena);
// Of the runs that have time by region. Hidden groups, such as "user" or "mpi/other", leave the totals too.
bool paradigm_times_of_runs(const Analysis *analysis, const RunList *runs, const Names *hidden,
                            ParadigmTimesList *list);
// With subgroups, a group keeps only the time that is in none of them. NaN if the run has no such regions.
double paradigm_times_part(const ParadigmTimes *times, const char *name, bool has_subgroups);
// For sorting: the usual parallel paradigms, then any others, user code, and measurement.
size_t paradigm_order(const char *group);
// `name` is such as "mpi" or "mpi.collective". Both numbers are NaN if the run has no time by region, or has no such
// group and it is not a usual one. It fails only as profile_load does.
bool paradigm_times_of_group(const Analysis *analysis, const Run *run, const char *name, double *time_s, double *share);
