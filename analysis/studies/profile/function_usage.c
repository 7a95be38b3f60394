#include "analysis/studies/profile/function_usage.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/studies/profile/paradigm_times.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"

typedef struct {
    const Analysis *analysis;
    const RunList *runs;
    Names apps, names;
    const char *wanted;   // NULL for the first in paradigm_order
    const char *paradigm; // that of `chosen`; NULL until it has a use
    ParadigmUse chosen;
    size_t *app_of_run;
} UseCounter;

// Without its place and parameters: "!$omp do @rhs.f:301" and "!$omp for @a.c:7" are one construct.
static const char *kind_of(const ProfileEntry *entry, Arena *arena) {
    const char *name = entry->region->name, *group = entry->class.group;
    const bool is_directive = text_equal(group, "openmp") || text_equal(group, "openacc");
    if (!is_directive && !text_equal(group, "mpi"))
        return text_ends(name, "()") ? arena_slice(arena, name, strlen(name) - 2) : name;
    char *kind = text_trim(arena_slice(arena, name, strcspn(name, is_directive ? "@([:" : "@(")));
    if (text_ends(kind, " sblock")) // the body of the construct of that name
        kind[strlen(kind) - strlen(" sblock")] = '\0';
    if (text_equal(kind, "!$omp do") || text_equal(kind, "!$omp for"))
        return "!$omp for/do";
    return *kind ? kind + text_starts_nocase(kind, "PMPI_") : name;
}

static FunctionUse *find_use(UseCounter *counter, const Run *run, const ProfileEntry *entry, Arena *arena,
                             Arena *scratch) {
    ParadigmUse *paradigm = &counter->chosen;
    names_add(&paradigm->apps, arena, run->app);
    const char *kind = kind_of(entry, scratch);
    char *key = arena_text(scratch, kind);
    // Fortran's MPI_SEND is C's MPI_Send.
    for (char *letter = key; *letter && text_equal(entry->class.group, "mpi"); letter++)
        *letter = (char)tolower((unsigned char)*letter);
    const size_t index = names_add(&paradigm->keys, arena, key);
    if (index == paradigm->uses.count) {
        const char *name = text_equal(key, kind) ? paradigm->keys.items[index] : arena_text(arena, kind);
        // Of very many functions, most are in few runs.
        ARENA_PUSH(arena, &paradigm->uses,
                   (FunctionUse){name,
                                 entry->class.group,
                                 entry->class.subgroup,
                                 {ARENA_NEW(arena, const Run *, 2), 0, 2},
                                 .visits = NAN,
                                 .time = NAN});
    }
    return &paradigm->uses.items[index];
}

static int compare_paradigms(const void *left, const void *right) {
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    const int order = COMPARE(paradigm_order(first), paradigm_order(second));
    return order ? order : strcmp(first, second);
}

// Only one paradigm is shown, and counting a million functions of another would take most of the time.
static void consider_paradigm(UseCounter *counter, const char *group) {
    const size_t known = counter->names.count, index = names_add(&counter->names, counter->analysis->arena, group);
    if (index < known || (counter->wanted ? counter->paradigm || !text_equal_nocase(group, counter->wanted)
                                          : counter->paradigm && compare_paradigms(&group, &counter->paradigm) > 0))
        return;
    counter->paradigm = counter->names.items[index];
    counter->chosen = (ParadigmUse){0};
}

// Score-P defines every MPI function, called or not.
static bool is_used(const Profile *profile, const ProfileValues *time, const ProfileValues *visits, size_t entry) {
    const bool has_evidence = time->total > 0 || visits->total > 0;
    return profile->entries.items[entry].path_count &&
           (!has_evidence || visits->by_entry[entry] > 0 || time->by_entry[entry] > 0);
}

static void add_run(void *context, const Profile *profile, Arena *scratch) {
    UseCounter *counter = context;
    const Analysis *analysis = counter->analysis;
    const Run *run = profile->run;
    const ProfileValues time = profile_values(profile, analysis->store, "time", scratch);
    const ProfileValues visits = profile_values(profile, analysis->store, "visits", scratch);
    profile_note_origin(analysis, counter->runs, &time.metric);
    counter->app_of_run[run - counter->runs->items] = names_add(&counter->apps, analysis->arena, run->app);
    for (size_t i = 0; i < profile->entries.count; i++)
        if (is_used(profile, &time, &visits, i))
            consider_paradigm(counter, profile->entries.items[i].class.group);
    for (size_t i = 0; counter->paradigm && i < profile->entries.count && !task_cancelled(); i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        if (!is_used(profile, &time, &visits, i) || !text_equal(entry->class.group, counter->paradigm))
            continue;
        FunctionUse *use = find_use(counter, run, entry, analysis->arena, scratch);
        if (!use->runs.count || use->runs.items[use->runs.count - 1] != run)
            ARENA_PUSH(analysis->arena, &use->runs, run);
        use->time = run_join(AGGREGATE_SUM, use->time, time.by_entry[i]);
        if (!strstr(entry->region->name, " sblock"))
            use->visits = run_join(AGGREGATE_SUM, use->visits, visits.by_entry[i]);
    }
}

static const char *name_at(const void *uses, size_t index) {
    return ((const FunctionUse *)uses)[index].name;
}

static double app_count_at(const void *uses, size_t index) {
    return (double)((const FunctionUse *)uses)[index].app_count;
}

// The most widely used first, and then by name.
static void rank_uses(const UseCounter *counter, ParadigmUse *paradigm) {
    FunctionUse *uses = paradigm->uses.items;
    const size_t count = paradigm->uses.count;
    const FunctionUse **last_use_of_app = memory_alloc(counter->apps.count, sizeof(const FunctionUse *));
    for (FunctionUse *use = uses; use < uses + count; use++) {
        for (size_t i = 0; i < use->runs.count; i++) {
            const FunctionUse **last = &last_use_of_app[counter->app_of_run[use->runs.items[i] - counter->runs->items]];
            use->app_count += *last != use;
            *last = use;
        }
        use->share = (double)use->app_count / (double)counter->apps.count;
    }
    free(last_use_of_app);
    size_t *order = order_new(count);
    order_by_text(order, count, name_at, uses, false);
    order_by_number(order, count, app_count_at, uses, true);
    order_apply(order, count, uses, sizeof *uses);
    free(order);
}

const FunctionUsage *function_usage_count(const Analysis *analysis, const RunList *runs, const char *paradigm) {
    Arena *arena = analysis->arena;
    UseCounter counter = {analysis, runs, .wanted = paradigm, .app_of_run = ARENA_NEW(arena, size_t, runs->count)};
    if (!profile_visit_runs(analysis, runs, add_run, &counter))
        return NULL;
    const size_t count = counter.names.count;
    const char **names = arena_copy(arena, counter.names.items, count, sizeof *names);
    qsort(names, count, sizeof *names, compare_paradigms);
    FunctionUsage usage = {counter.apps, names, count, paradigm ? paradigm : "mpi"};
    if (counter.paradigm) {
        rank_uses(&counter, &counter.chosen);
        usage.paradigm = counter.paradigm;
        usage.chosen = arena_copy(arena, &counter.chosen, 1, sizeof counter.chosen);
    }
    analysis_note_runs(analysis, runs->items, runs->count, "profile");
    return arena_copy(arena, &usage, 1, sizeof usage);
}
