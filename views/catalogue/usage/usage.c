#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/order.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "views/catalogue/usage/survey.h"
#include "views/widgets/table.h"

// A function, or a kind of construct.
typedef struct {
    const char *name, *subgroup;
    LIST(const Run *) runs;
    size_t app_count;
    double visits, time;
} Use;

typedef struct {
    Names keys, apps;
    LIST(Use) uses;
} Paradigm;

typedef struct {
    Names apps, names;
    LIST(Paradigm) paradigms; // one for each name
    size_t *app_of_run;
    const Paradigm *chosen;
} Usage;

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

static Use *find_use(Usage *usage, const Run *run, const ProfileEntry *entry, Arena *arena, Arena *scratch) {
    const size_t group = names_add(&usage->names, arena, entry->class.group);
    if (group == usage->paradigms.count)
        ARENA_PUSH(arena, &usage->paradigms, (Paradigm){0});
    Paradigm *paradigm = &usage->paradigms.items[group];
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
                   (Use){name,
                         arena_text(arena, entry->class.subgroup),
                         {ARENA_NEW(arena, const Run *, 2), 0, 2},
                         .visits = NAN,
                         .time = NAN});
    }
    return &paradigm->uses.items[index];
}

static bool add_run(Build *build, Usage *usage, size_t index, Arena *scratch) {
    const Profile *profile = survey_profile(build, index, scratch);
    if (!profile)
        return false;
    const Run *run = profile->run;
    const ProfileValues time = profile_values(profile, build->store, "time", scratch);
    const ProfileValues visits = profile_values(profile, build->store, "visits", scratch);
    const bool has_evidence = time.total > 0 || visits.total > 0;
    survey_note_origin(build, &time.metric);
    usage->app_of_run[index] = names_add(&usage->apps, build->arena, run->app);
    for (size_t i = 0; i < profile->entries.count && !task_cancelled(); i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        // Score-P defines every MPI function, called or not.
        if (!entry->path_count || (has_evidence && !(visits.by_entry[i] > 0) && !(time.by_entry[i] > 0)))
            continue;
        Use *use = find_use(usage, run, entry, build->arena, scratch);
        if (!use->runs.count || use->runs.items[use->runs.count - 1] != run)
            ARENA_PUSH(build->arena, &use->runs, run);
        use->time = run_join(AGGREGATE_SUM, use->time, time.by_entry[i]);
        if (!strstr(entry->region->name, " sblock"))
            use->visits = run_join(AGGREGATE_SUM, use->visits, visits.by_entry[i]);
    }
    return task_check(build->error);
}

static size_t rank_of(const char *paradigm) {
    static const char *const order[] = {"mpi", "openmp", "shmem", "pthreads", "cuda", "hip", "opencl", "openacc"};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (text_equal(paradigm, order[i]))
            return i;
    return COUNT_OF(order) + text_equal(paradigm, "user") + 2 * (size_t)text_equal(paradigm, "measurement");
}

static int compare_paradigms(const void *left, const void *right) {
    const char *first = *(const char *const *)left, *second = *(const char *const *)right;
    const int order = COMPARE(rank_of(first), rank_of(second));
    return order ? order : strcmp(first, second);
}

static const char *name_at(const void *uses, size_t index) {
    return ((const Use *)uses)[index].name;
}

static double app_count_at(const void *uses, size_t index) {
    return (double)((const Use *)uses)[index].app_count;
}

// The most widely used first, and then by name.
static void rank_uses(const Build *build, const Usage *usage, Paradigm *paradigm) {
    Use *uses = paradigm->uses.items;
    const size_t count = paradigm->uses.count;
    const Use **last_use_of_app = memory_alloc(usage->apps.count, sizeof(const Use *));
    for (Use *use = uses; use < uses + count; use++) {
        for (size_t i = 0; i < use->runs.count; i++) {
            const Use **last = &last_use_of_app[usage->app_of_run[use->runs.items[i] - build->runs.items]];
            use->app_count += *last != use;
            *last = use;
        }
    }
    free(last_use_of_app);
    size_t *order = order_new(count);
    order_by_text(order, count, name_at, uses, false);
    order_by_number(order, count, app_count_at, uses, true);
    order_apply(order, count, uses, sizeof *uses);
    free(order);
}

static void open_runs(const void *context, Spot spot, Link *link) {
    const Use *use = &((const Usage *)context)->chosen->uses.items[spot.row];
    link_open(link, "runs");
    for (size_t i = 0; i < use->runs.count; i++)
        link_add_run(link, use->runs.items[i]->id);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Use *use = &((const Usage *)context)->chosen->uses.items[spot.row];
    buffer_format(out, "%s is used by ", use->name);
    Arena arena = {0};
    Names apps = {0};
    for (size_t i = 0; i < use->runs.count; i++)
        names_add(&apps, &arena, use->runs.items[i]->app);
    buffer_add(out, phrase_of_names(apps.items, apps.count, SIZE_MAX, &arena));
    arena_free(&arena);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Usage *usage = context;
    const size_t count = usage->chosen->uses.items[spot.row].app_count;
    describe(context, spot, out);
    buffer_format(out,
                  "\n\nshare = applications that use it / applications with a profile = %zu / %zu = %s\n"
                  "An application counts once, however many of its runs use it. What was not measured is not seen.",
                  count, usage->apps.count, number_percent((double)count / (double)usage->apps.count).text);
}

static void add_table(Build *build, const Usage *usage, const char *paradigm) {
    static const Column columns[] = {{"paradigm", .flags = COLUMN_EXPORT_ONLY},
                                     {"function", NULL, FORMAT_NAME, COLUMN_LABEL},
                                     {"subgroup", .flags = COLUMN_OPTIONAL},
                                     {"apps", .format = FORMAT_INTEGER},
                                     {"share", "%", FORMAT_PERCENT},
                                     {"meter", "", FORMAT_METER},
                                     {"runs", .format = FORMAT_INTEGER},
                                     {"visits", NULL, FORMAT_COUNT, COLUMN_SPARE},
                                     {"time_s", "time", FORMAT_TIME, COLUMN_SPARE},
                                     {0}};
    Table *table = table_new(build->page, columns);
    table->sort = "apps";
    table->block->context = usage;
    table->block->link = open_runs;
    table->block->detail = describe;
    table->block->explain = explain;
    table->block->is_hidden = !usage->chosen;
    for (size_t i = 0; usage->chosen && i < usage->chosen->uses.count && !task_cancelled(); i++) {
        const Use *use = &usage->chosen->uses.items[i];
        const double share = (double)use->app_count / (double)usage->apps.count;
        table_row(table, hash_of_text(use->name));
        table_text(table, paradigm);
        // Copied in the order of the rows, since searching scattered texts takes ten times as long.
        table_text(table, arena_text(build->arena, use->name));
        table_text(table, arena_text(build->arena, use->subgroup))->style = ROLE_DIM;
        table_number(table, (double)use->app_count);
        table_number(table, share);
        table_number(table, share)->style = profile_style(&(RegionClass){paradigm});
        table_number(table, (double)use->runs.count);
        table_number(table, use->visits);
        table_number(table, use->time);
    }
}

static void state_finding(Build *build, const Usage *usage, const char *paradigm) {
    const Paradigm *chosen = usage->chosen;
    if (!chosen) {
        page_finding(build->page, "No application in scope uses %s; their profiles have %s.", paradigm,
                     usage->names.count
                         ? phrase_of_names(build->page->steps.items, build->page->steps.count, SIZE_MAX, build->arena)
                         : "no regions");
        return;
    }
    const Use *uses = chosen->uses.items;
    size_t tied = 0;
    while (tied + 1 < chosen->uses.count && uses[tied + 1].app_count == uses->app_count)
        tied++;
    page_finding(build->page, "%zu of %zu application%s use%s %s; %s%s used by the most, %zu.", chosen->apps.count,
                 usage->apps.count, text_plural(usage->apps.count), chosen->apps.count == 1 ? "s" : "",
                 text_equal(paradigm, "user") ? "user code" : paradigm, profile_short_name(uses->name, build->arena),
                 tied ? arena_format(build->arena, " and %zu more are", tied) : " is", uses->app_count);
}

static bool build_usage(Build *build) {
    Usage *usage = ARENA_NEW(build->arena, Usage, 1);
    usage->app_of_run = ARENA_NEW(build->arena, size_t, build->runs.count);
    for (size_t i = 0; i < build->runs.count; i++) {
        Arena scratch = {0};
        const bool ok = add_run(build, usage, i, &scratch);
        arena_free(&scratch);
        if (!ok)
            return false;
    }
    const size_t count = usage->names.count;
    const char **names = arena_copy(build->arena, usage->names.items, count, sizeof *names);
    qsort(names, count, sizeof *names, compare_paradigms);
    const char *name = options_text(build->options, "paradigm");
    name = name ? name : count ? names[0] : "mpi";
    for (size_t i = 0; i < count; i++) {
        page_add_step(build->page, "paradigm", names[i]);
        if (!text_equal_nocase(names[i], name))
            continue;
        name = names[i];
        Paradigm *paradigm = &usage->paradigms.items[names_find(&usage->names, name)];
        rank_uses(build, usage, paradigm);
        usage->chosen = paradigm;
    }
    page_context(build->page, "%s in %zu run%s", name, build->runs.count, text_plural(build->runs.count));
    add_table(build, usage, name);
    state_finding(build, usage, name);
    analysis_note_runs(build->analysis, build->runs.items, build->runs.count, "profile");
    return true;
}

const View usage_view = {
    .name = "usage",
    .summary = "count the applications that use each function of a paradigm",
    .manual = "One row for each function or construct of one paradigm, with the number of applications that use it. "
              "An application counts once, however many runs it has, and the share is of all those in scope that have "
              "a profile. OpenMP and OpenACC constructs count by kind, without their place in the source. Visits and "
              "time are summed over the runs that have them.",
    .subject = VIEW_OF_RUNS,
    .needs = "profile",
    .lack = SURVEY_LACK,
    .options = (const Option[]){{"paradigm", OPTION_TEXT, "NAME",
                                 .help = "the paradigm, such as openmp or cuda; mpi, or else the first one used"},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "runs", "list the runs that use it"}, {0}},
    .steps = "paradigm",
    .build = build_usage,
};
