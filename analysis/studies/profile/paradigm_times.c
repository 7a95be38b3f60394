#include "analysis/studies/profile/paradigm_times.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

typedef struct {
    const ProfileValues *time;
    Arena *arena;
    Names names;
    LIST(ParadigmTime) groups;
} GroupSums;

static void count_entry(GroupSums *sums, const char *name, RegionClass class, size_t entry) {
    const double *times = sums->time->by_entry;
    const size_t index = names_add(&sums->names, sums->arena, name);
    if (index == sums->groups.count)
        ARENA_PUSH(sums->arena, &sums->groups, (ParadigmTime){sums->names.items[index], class, .top = entry});
    ParadigmTime *group = &sums->groups.items[index];
    group->time += times[entry];
    group->share = profile_share(sums->time, group->time);
    group->top = times[entry] > times[group->top] ? entry : group->top;
}

ParadigmTimes *paradigm_times_add_up(const Profile *profile, ProfileValues time, Arena *arena) {
    GroupSums sums = {&time, arena};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const RegionClass class = profile->entries.items[i].class;
        if (isnan(time.by_entry[i]))
            continue;
        count_entry(&sums, class.group, (RegionClass){class.group, ""}, i);
        if (*class.subgroup)
            count_entry(&sums, arena_format(arena, "%s/%s", class.group, class.subgroup), class, i);
    }
    ParadigmTimes *times = arena_copy(arena, &(ParadigmTimes){profile, time}, 1, sizeof *times);
    const ParadigmTime *groups = sums.groups.items;
    for (size_t i = 0; i < sums.groups.count; i++)
        for (size_t j = i; j < sums.groups.count && !*groups[i].class.subgroup; j++)
            if (text_equal(groups[j].class.group, groups[i].class.group))
                ARENA_PUSH(arena, &times->groups, groups[j]);
    return times;
}

// These are 0 in a profile that lacks them. Any other name is unknown there, since it may be a slip.
static bool is_usual_group(const char *name) {
    return run_has(&(Run){.content = "user mpi shmem openmp pthreads cuda hip opencl openacc"}, name);
}

bool paradigm_times_of_group(const Analysis *analysis, const Run *run, const char *name, double *time_s,
                             double *share) {
    Arena *arena = analysis->arena;
    const Profile *profile = profile_load(analysis, run);
    if (!profile)
        return false;
    const ParadigmTimes *times =
        paradigm_times_add_up(profile, profile_values(profile, analysis->store, "time", arena), arena);
    const char *group = arena_slice(arena, name, strcspn(name, ".")), *subgroup = name + strlen(group);
    *time_s = is_usual_group(group) && times->time.total > 0 ? 0 : (double)NAN;
    for (size_t i = 0; i < times->groups.count && times->time.total > 0; i++) {
        const RegionClass *class = &times->groups.items[i].class;
        if (text_equal(class->group, group) && text_equal(class->subgroup, subgroup + (*subgroup == '.')))
            *time_s = times->groups.items[i].time;
    }
    *share = *time_s / times->time.total;
    return true;
}
