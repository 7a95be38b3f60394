#include "analysis/studies/imbalance/solo.h"

#include <math.h>

#include "analysis/studies/profile/location_values.h"
#include "analysis/studies/profile/time_account.h"
#include "base/text.h"

typedef struct {
    Solo solo;
    double top_s;
    double path_s;                         // of the present call path
    double useful_s, off_cpu_s, busiest_s; // 0 unless the run has useful times of its own
    size_t location_count;
} Soloist;

typedef struct {
    Locations locations;
    size_t *owners; // by location
    Soloist *all;
    size_t count, rank_count;
    size_t widest; // the most locations that one has
    double busiest_s;
} Soloists;

static Soloists find_soloists(const Analysis *analysis, const Run *run, bool is_by_thread) {
    const Locations locations = locations_read(analysis, run);
    size_t *owners = ARENA_NEW(analysis->arena, size_t, locations.count), widest = 0;
    const size_t rank_count = locations_by_rank(&locations, owners, analysis->arena).count;
    const size_t count = is_by_thread ? locations.count : rank_count;
    Soloist *all = ARENA_NEW(analysis->arena, Soloist, count + 1);
    for (size_t i = 0; i < locations.count; i++) {
        owners[i] = is_by_thread ? MIN_OF((size_t)locations.items[i].thread, count - 1) : owners[i];
        all[owners[i]].solo.who = is_by_thread ? locations.items[i].thread : locations.items[i].rank;
        all[owners[i]].location_count++;
        widest = MAX_OF(widest, all[owners[i]].location_count);
    }
    return (Soloists){locations, owners, all, count, rank_count, widest};
}

static void add_totals(const Analysis *analysis, const PathTimes *paths, Soloists *soloists) {
    const Profile *profile = paths->profile;
    const size_t count = soloists->locations.count, metric = read_find_metric(&profile->metrics, "useful");
    double *useful = ARENA_NEW(analysis->arena, double, count);
    if (metric == NO_INDEX || !read_values(analysis->store, profile->run->id, metric, NODE_WHOLE_RUN, useful, count))
        return;
    for (size_t i = 0; i < count; i++) {
        Soloist *owner = &soloists->all[soloists->owners[i]];
        owner->useful_s += fmax(useful[i], 0);
        owner->busiest_s = fmax(owner->busiest_s, useful[i]);
        soloists->busiest_s = fmax(soloists->busiest_s, useful[i]);
    }
    for (size_t entry = 0; entry < profile->entries.count; entry++) {
        if (!time_account_is_off_cpu(&profile->entries.items[entry]))
            continue;
        const double *off = location_values_gather(analysis, profile, &soloists->locations, paths->time.index,
                                                   (ProfilePart){entry, NO_INDEX});
        for (size_t i = 0; i < count; i++)
            soloists->all[soloists->owners[i]].off_cpu_s += fmax(off[i], 0);
    }
}

// Samples count CPU time, and which function waited for a core or a file is not known. If nearly all is such waiting,
// the few samples say nothing of it.
static double stretch_of(const Soloist *one) {
    return one->off_cpu_s < 0.75 * one->useful_s ? one->useful_s / (one->useful_s - one->off_cpu_s) : 1;
}

static Soloist *busiest_in(const Soloists *soloists, const double *values) {
    Soloist *all = soloists->all, *most = all;
    for (size_t i = 0; i < soloists->count; i++)
        all[i].path_s = 0;
    for (size_t i = 0; i < soloists->locations.count; i++) {
        Soloist *owner = &all[soloists->owners[i]];
        owner->path_s += fmax(values[i], 0);
        most = owner->path_s > most->path_s ? owner : most;
    }
    return most;
}

Solo solo_find(const Analysis *analysis, const PathTimes *paths, SoloChoice choice) {
    const Profile *profile = paths->profile;
    Soloists soloists = find_soloists(analysis, profile->run, choice.is_by_thread);
    add_totals(analysis, paths, &soloists);
    double *values = ARENA_NEW(analysis->arena, double, soloists.locations.count);
    for (size_t node = 0; node < profile->tree.nodes.count; node++) {
        const Summary *time = &paths->summaries[node];
        const ProfileEntry *entry = profile_entry_at(profile, node);
        if (!(time->maximum >= choice.least_s) ||
            time->maximum * (double)soloists.widest < choice.alone * time->total || profile->uses[node] != USE_USEFUL ||
            !choice.is_code(entry) ||
            !read_values(analysis->store, profile->run->id, paths->time.index, node, values, soloists.locations.count))
            continue;
        Soloist *most = busiest_in(&soloists, values);
        if (most->path_s < choice.alone * time->total)
            continue;
        const double seconds = choice.is_by_thread ? most->path_s / (double)soloists.rank_count : time->maximum;
        most->solo.seconds += seconds;
        most->solo.extra_s += seconds * (text_equal(entry->region->paradigm, "sampling") ? stretch_of(most) : 1);
        if (seconds > most->top_s) {
            most->top_s = seconds;
            most->solo.top = profile->entry_of_node[node];
        }
    }
    Solo first = {.top = NO_INDEX};
    double next_s = 0;
    for (const Soloist *one = soloists.all; one < soloists.all + soloists.count; one++) {
        // What the least busy alone runs is no work: the profile has a spin, or start-up, as code.
        if (one->busiest_s < soloists.busiest_s - one->solo.seconds / 2)
            continue;
        next_s = fmax(next_s, fmin(one->solo.extra_s, first.extra_s));
        first = one->solo.extra_s > first.extra_s ? one->solo : first;
    }
    first.extra_s -= next_s;
    return first;
}
