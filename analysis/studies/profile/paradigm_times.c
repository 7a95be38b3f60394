#include "analysis/studies/profile/paradigm_times.h"

#include <math.h>
#include <string.h>

#include "base/phrase.h"
#include "base/text.h"

static const char *const parallel_groups[] = {"mpi", "openmp", "shmem", "pthreads", "cuda", "hip", "opencl", "openacc"};

size_t paradigm_order(const char *group) {
    for (size_t i = 0; i < COUNT_OF(parallel_groups); i++)
        if (text_equal(group, parallel_groups[i]))
            return i;
    return COUNT_OF(parallel_groups) + text_equal(group, "user") + 2 * (size_t)text_equal(group, "measurement");
}

// NO_INDEX if it is not there.
static size_t find_group(const ParadigmTimes *times, const char *group, const char *subgroup) {
    for (size_t i = 0; i < times->groups.count; i++)
        if (text_equal(times->groups.items[i].class.group, group) &&
            text_equal(times->groups.items[i].class.subgroup, subgroup))
            return i;
    return NO_INDEX;
}

static void count_entry(ParadigmTimes *found, const ProfileEntry *entry, const char *subgroup, Aggregation aggregation,
                        double time, Arena *arena) {
    const size_t index = MIN_OF(find_group(found, entry->class.group, subgroup), found->groups.count);
    if (index == found->groups.count)
        ARENA_PUSH(arena, &found->groups, (ParadigmTime){.class = {entry->class.group, subgroup}, .time = NAN});
    ParadigmTime *group = &found->groups.items[index];
    group->time = run_join(aggregation, group->time, time);
    if (!group->top || time > group->top_time) {
        group->top = entry->region->name;
        group->top_time = time;
    }
}

ParadigmTimes paradigm_times_add_up(const Profile *profile, const ProfileValues *time, Arena *arena) {
    ParadigmTimes found = {0}, times = {profile->run, time->total};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        if (isnan(time->by_entry[i]))
            continue;
        count_entry(&found, entry, "", time->metric.aggregation, time->by_entry[i], arena);
        if (*entry->class.subgroup)
            count_entry(&found, entry, entry->class.subgroup, time->metric.aggregation, time->by_entry[i], arena);
    }
    for (size_t node = 0; time->gaps && node < profile->tree.nodes.count; node++)
        for (size_t i = 0; time->gaps[node] && i < found.groups.count; i++)
            if (text_equal(found.groups.items[i].class.group, profile_entry_at(profile, node)->class.group))
                found.groups.items[i].time = NAN;
    for (size_t i = 0; i < found.groups.count; i++) {
        const RegionClass *whole = &found.groups.items[i].class;
        for (size_t j = i; j < found.groups.count && !*whole->subgroup; j++) {
            ParadigmTime group = found.groups.items[j];
            if (!text_equal(group.class.group, whole->group))
                continue;
            group.name = j == i ? whole->group : arena_format(arena, "%s/%s", whole->group, group.class.subgroup);
            group.share = profile_share(time, group.time);
            group.top = arena_text(arena, group.top);
            ARENA_PUSH(arena, &times.groups, group);
        }
    }
    return times;
}

typedef struct {
    const Analysis *analysis;
    const RunList *runs;
    const Names *hidden;
    bool *is_matched; // for each of those
    ParadigmTimesList *list;
} ParadigmReader;

static bool is_hidden(const ParadigmReader *reader, const RegionClass *class) {
    const size_t length = strlen(class->group);
    bool is_any = false;
    for (size_t i = 0; i < reader->hidden->count; i++) {
        const char *name = reader->hidden->items[i];
        if (text_starts_nocase(name, class->group) &&
            (!name[length] || (name[length] == '/' && text_equal_nocase(name + length + 1, class->subgroup))))
            is_any = reader->is_matched[i] = true;
    }
    return is_any;
}

static void add_run(void *context, const Profile *profile, Arena *scratch) {
    const ParadigmReader *reader = context;
    const Analysis *analysis = reader->analysis;
    ProfileValues time = profile_values(profile, analysis->store, "time", scratch);
    if (!(time.total > 0))
        return;
    profile_note_origin(analysis, reader->runs, &time.metric);
    time.total = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        if (is_hidden(reader, &profile->entries.items[i].class))
            time.by_entry[i] = NAN;
        time.total = run_join(AGGREGATE_SUM, time.total, time.by_entry[i]);
    }
    ARENA_PUSH(analysis->arena, reader->list, paradigm_times_add_up(profile, &time, analysis->arena));
}

bool paradigm_times_of_runs(const Analysis *analysis, const RunList *runs, const Names *hidden,
                            ParadigmTimesList *list) {
    ParadigmReader reader = {analysis, runs, hidden, ARENA_NEW(analysis->arena, bool, hidden->count), list};
    if (!profile_visit_runs(analysis, runs, add_run, &reader))
        return false;
    Phrase matched = {.limit = SIZE_MAX};
    for (size_t i = 0; i < hidden->count; i++) {
        if (reader.is_matched[i])
            phrase_add(&matched, "%s", hidden->items[i]);
        else
            analysis_caveat(analysis, "No run has a group '%s' to hide; name one like mpi or mpi/collective.",
                            hidden->items[i]);
    }
    if (matched.count)
        analysis_caveat(analysis, "Hidden: %s. Shares are of the time that is left.",
                        phrase_end(&matched, analysis->arena));
    const size_t timeless = runs->count - list->count;
    if (timeless)
        analysis_caveat(analysis, "Left out: %zu run%s without time by region.", timeless, text_plural(timeless));
    analysis_note_runs(analysis, runs->items, runs->count, "profile");
    return true;
}

double paradigm_times_part(const ParadigmTimes *times, const char *name, bool has_subgroups) {
    const ParadigmTime *groups = times->groups.items;
    for (size_t i = 0; i < times->groups.count; i++) {
        if (!text_equal(groups[i].name, name))
            continue;
        if (*groups[i].class.subgroup)
            return has_subgroups ? groups[i].time : (double)NAN;
        double rest = groups[i].time;
        for (size_t j = i + 1; has_subgroups && j < times->groups.count && *groups[j].class.subgroup; j++)
            rest -= groups[j].time;
        return rest == groups[i].time || rest > 1e-9 * groups[i].time ? rest : (double)NAN;
    }
    return NAN;
}

bool paradigm_times_of_group(const Analysis *analysis, const Run *run, const char *name, double *time_s,
                             double *share) {
    Arena *arena = analysis->arena;
    const Profile *profile = profile_load(analysis, run);
    if (!profile)
        return false;
    const ProfileValues time = profile_values(profile, analysis->store, "time", arena);
    const ParadigmTimes times = paradigm_times_add_up(profile, &time, arena);
    const char *group = arena_slice(arena, name, strcspn(name, ".")), *subgroup = name + strlen(group);
    const size_t index = find_group(&times, group, subgroup + (*subgroup == '.'));
    // A usual group is 0 in a profile that lacks it. Any other name is unknown there, since it may be a slip.
    const bool is_usual = paradigm_order(group) < COUNT_OF(parallel_groups) || text_equal(group, "user");
    *time_s = !(time.total > 0)   ? (double)NAN
              : index != NO_INDEX ? times.groups.items[index].time
              : is_usual          ? 0
                                  : (double)NAN;
    *share = *time_s / time.total;
    return true;
}
