// A run's call tree and its flat profile, as the views regions and summary both need them.
#pragma once

#include "store/dictionary/classify.h"
#include "views/view.h"
#include "views/widgets/cell.h"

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
} Profile;

// One metric over all locations. Unknown is NaN.
typedef struct {
    Metric metric;
    size_t index; // NO_INDEX if the run lacks it
    double *by_node, *by_entry;
    double total;
} ProfileValues;

// Of the build's one run. NULL if the user's rules are faulty, or the task was cancelled.
Profile *profile_read(Build *build);
ProfileValues profile_values(const Profile *profile, Store *store, const char *metric, Arena *arena);
// Whether any call path has a value of the metric, as opposed to the run as a whole only.
bool profile_is_by_region(const Profile *profile, Store *store, size_t metric);
// The metric to show when the user names none: time, else the first with values by region; NULL if there is none.
const char *profile_default_metric(const Profile *profile, Store *store);
// The entry with the largest value, or NO_INDEX.
size_t profile_top(const Profile *profile, const ProfileValues *values);
// The entry that the options --region and --paradigm name: by its whole name, else by a part that only one name has.
// Of namesakes in several paradigms, the largest.
bool profile_find_entry(Build *build, const Profile *profile, const ProfileValues *values, size_t *entry);

// For each entry, its type as scorep-score gives it: MPI, OMP, COM, USR, SCOREP, ...
const char **profile_score_types(const Profile *profile, Arena *arena);

// NaN where a share has no meaning.
double profile_share(const ProfileValues *values, double value);
Format profile_format(const Metric *metric);
// With its unit.
NumberText profile_text(const Metric *metric, double value);
Style profile_style(const RegionClass *class);
// Short enough for a finding or a breadcrumb.
const char *profile_short_name(const char *name, Arena *arena);
// Sets the options of `regions` that choose this entry's spread.
void profile_link_entry(const Profile *profile, size_t entry, Link *link);
