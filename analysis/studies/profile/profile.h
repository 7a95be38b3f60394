// A run's call tree and its flat profile.
#pragma once

#include "analysis/studies/analysis.h"
#include "store/dictionary/classify.h"

// An entry of the flat profile stands for all the regions of one name and paradigm.
typedef struct {
    const Region *region; // the first of them
    RegionClass class;
    uint64_t key;
    size_t path_count;
} ProfileEntry;

typedef struct {
    const Run *run;
    MetricList metrics;
    CallTree tree;
    LIST(ProfileEntry) entries;
    size_t *entry_of_node;
    const RegionUse *uses; // by node
} Profile;

// One metric over all locations. Unknown is NaN.
typedef struct {
    Metric metric;
    size_t index; // NO_INDEX if the run lacks it
    double *by_node, *by_entry;
    double total;
} ProfileValues;

static inline const ProfileEntry *profile_entry_at(const Profile *profile, size_t node) {
    return &profile->entries.items[profile->entry_of_node[node]];
}

// NULL if the user's rules are faulty, or the task was cancelled.
Profile *profile_load(const Analysis *analysis, const Run *run);
ProfileValues profile_values(const Profile *profile, Store *store, const char *metric, Arena *arena);
// By node: its value with all below it.
double *profile_inclusive(const Profile *profile, const ProfileValues *values, Arena *arena);
// Whether any call path has a value of the metric, as opposed to the run as a whole only.
bool profile_is_by_region(const Profile *profile, Store *store, size_t metric);
// The metric to show when the user names none: time, else the first with values by region; NULL if there is none.
const char *profile_default_metric(const Profile *profile, Store *store);
// The entry with the largest value, or NO_INDEX.
size_t profile_top(const Profile *profile, const ProfileValues *values);
// The entry of that whole name, else of a part that only one name has. Of namesakes in several paradigms, the largest,
// unless `paradigm` is given.
bool profile_find_region(const Analysis *analysis, const Profile *profile, const ProfileValues *values,
                         const char *name, const char *paradigm, size_t *entry);

// For each entry, its type as scorep-score gives it: MPI, OMP, COM, USR, SCOREP, ...
const char **profile_score_types(const Profile *profile, Arena *arena);

// NaN where a share has no meaning.
double profile_share(const ProfileValues *values, double value);
// Values that are all NaN, to be filled in.
double *profile_unknown(size_t count, Arena *arena);
