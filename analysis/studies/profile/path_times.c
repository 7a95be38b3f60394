#include "analysis/studies/profile/path_times.h"

#include <math.h>

#include "base/text.h"

const PathTimes *path_times_read(const Analysis *analysis, const Run *run) {
    const Profile *profile = run_has(run, "profile") ? profile_load(analysis, run) : NULL;
    if (!profile)
        return NULL;
    PathTimes *times = ARENA_NEW(analysis->arena, PathTimes, 1);
    *times = (PathTimes){profile, profile_values(profile, analysis->store, "time", analysis->arena)};
    if (!(times->time.total > 0))
        return NULL;
    times->summaries =
        read_summaries(analysis->store, analysis->arena, run->id, times->time.index, profile->tree.nodes.count);
    return times;
}

TimeSpent path_times_in(const PathTimes *times, RegionFilter *is_wanted) {
    TimeSpent spent = {.top = NO_INDEX};
    for (size_t i = 0; times && i < times->profile->tree.nodes.count; i++) {
        const size_t entry = times->profile->entry_of_node[i];
        const Summary *summary = &times->summaries[i];
        if (times->profile->uses[i] == USE_OUTSIDE || !(summary->total > 0) ||
            !is_wanted(&times->profile->entries.items[entry]))
            continue;
        spent.total += summary->total;
        spent.longest += fmin(summary->maximum, summary->total);
        if (times->time.by_entry[entry] > spent.top_total) {
            spent.top = entry;
            spent.top_total = times->time.by_entry[entry];
        }
    }
    return spent;
}

bool path_times_is_mpi(const ProfileEntry *entry) {
    return text_equal(entry->class.group, "mpi");
}

bool path_times_is_code(const PathTimes *times, size_t node) {
    return times->profile->uses[node] == USE_USEFUL &&
           !text_equal(profile_entry_at(times->profile, node)->class.group, "idle");
}
