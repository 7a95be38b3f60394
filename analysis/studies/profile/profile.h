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
    const bool *gaps; // as imported_gaps gives them
} ProfileValues;

// For a metric that the run lacks, where a million unknown values would be a waste.
#define PROFILE_NO_VALUES ((ProfileValues){{"", ""}, NO_INDEX, .total = NAN})

static inline const ProfileEntry *profile_entry_at(const Profile *profile, size_t node) {
    return &profile->entries.items[profile->entry_of_node[node]];
}

// NULL if the user's rules are faulty, or the task was cancelled.
Profile *profile_load(const Analysis *analysis, const Run *run);
Profile *profile_load_into(const Analysis *analysis, const Run *run, Arena *arena);
// Loads each run's profile into `scratch`, so that only one is in memory at a time.
typedef void ProfileVisitor(void *context, const Profile *profile, Arena *scratch);
bool profile_visit_runs(const Analysis *analysis, const RunList *runs, ProfileVisitor *visit, void *context);
// A caveat, if this metric of one of the runs was not measured directly.
void profile_note_origin(const Analysis *analysis, const RunList *runs, const Metric *metric);

ProfileValues profile_values(const Profile *profile, Store *store, const char *metric, Arena *arena);
// Whether any call path has a value of the metric, as opposed to the run as a whole only.
bool profile_is_by_region(const Profile *profile, Store *store, size_t metric);
// The metrics with values by region, time first; and `wanted`, if the run has it at all.
Names profile_metric_names(const Analysis *analysis, const Profile *profile, const char *wanted);
// The entry with the largest value, or NO_INDEX.
size_t profile_top(const Profile *profile, const ProfileValues *values);
// The entry of that whole name, else of a part that only one name has. Of namesakes in several paradigms, the largest,
// unless `paradigm` is given.
bool profile_find_region(const Analysis *analysis, const Profile *profile, const ProfileValues *values,
                         const char *name, const char *paradigm, size_t *entry);

// NaN where a share has no meaning.
double profile_share(const ProfileValues *values, double value);
// Values that are all NaN, to be filled in.
double *profile_unknown(size_t count, Arena *arena);
