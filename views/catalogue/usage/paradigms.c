#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/phrase.h"
#include "base/text.h"
#include "views/catalogue/usage/stacks.h"
#include "views/catalogue/usage/survey.h"

typedef struct {
    Build *build;
    Names hidden;
    bool *is_matched; // for each of those
    StackList stacks;
    const Breakdown *only; // if there is one run
    size_t timeless;
} Shares;

static void read_hidden(Shares *shares) {
    Arena *arena = shares->build->arena;
    const char *list = NULL;
    for (size_t i = 0; (list = options_item(shares->build->options, "hide", i)); i++) {
        for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
            const size_t length = strcspn(list, ", ");
            names_add(&shares->hidden, arena, arena_slice(arena, list, length));
            list += length;
        }
    }
    shares->is_matched = ARENA_NEW(arena, bool, shares->hidden.count);
}

static bool is_hidden(Shares *shares, const RegionClass *class) {
    const size_t length = strlen(class->group);
    bool is_any = false;
    for (size_t i = 0; i < shares->hidden.count; i++) {
        const char *name = shares->hidden.items[i];
        if (text_starts_nocase(name, class->group) &&
            (!name[length] || (name[length] == '/' && text_equal_nocase(name + length + 1, class->subgroup))))
            is_any = shares->is_matched[i] = true;
    }
    return is_any;
}

static bool add_run(Shares *shares, size_t index, Arena *arena) {
    Build *build = shares->build;
    const Profile *profile = survey_profile(build, index, arena);
    if (!profile)
        return false;
    ProfileValues time = profile_values(profile, build->store, "time", arena);
    if (!(time.total > 0)) {
        shares->timeless++;
        return true;
    }
    survey_note_origin(build, &time.metric);
    time.total = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        if (is_hidden(shares, &profile->entries.items[i].class))
            time.by_entry[i] = NAN;
        time.total = run_join(AGGREGATE_SUM, time.total, time.by_entry[i]);
    }
    const Breakdown *breakdown = summary_groups_add_up(profile, time, arena);
    Stack stack = {profile->run, time.total};
    for (size_t i = 0; i < breakdown->groups.count; i++) {
        const TimeGroup *group = &breakdown->groups.items[i];
        const RegionClass class = {arena_text(build->arena, group->class.group),
                                   arena_text(build->arena, group->class.subgroup)};
        ARENA_PUSH(build->arena, &stack.groups, (TimeGroup){arena_text(build->arena, group->name), class, group->time});
    }
    ARENA_PUSH(build->arena, &shares->stacks, stack);
    shares->only = arena == build->arena ? breakdown : NULL;
    return true;
}

static void add_data(const Shares *shares) {
    static const Column columns[] = {{"id", .format = FORMAT_INTEGER},
                                     {"run"},
                                     {"app"},
                                     {"group"},
                                     {"subgroup"},
                                     {"time_s", .format = FORMAT_REAL},
                                     {"share", .format = FORMAT_PERCENT},
                                     {0}};
    Table *table = table_new_data(shares->build->page, columns);
    for (size_t i = 0; i < shares->stacks.count; i++) {
        const Stack *stack = &shares->stacks.items[i];
        for (size_t j = 0; j < stack->groups.count; j++) {
            const TimeGroup *group = &stack->groups.items[j];
            table_row(table, table->rows.count);
            table_number(table, (double)stack->run->id);
            table_text(table, stack->run->label);
            table_text(table, stack->run->app);
            table_text(table, group->class.group);
            table_text(table, group->class.subgroup);
            table_number(table, group->time);
            table_number(table, group->time / stack->total);
        }
    }
}

static void follow_tree(const void *context, Spot spot, Link *link) {
    const Breakdown *breakdown = context;
    const TimeGroup *group = &breakdown->groups.items[spot.row];
    if (stacks_link_hiding(link, group->name))
        return;
    link_open(link, "regions");
    link_add_run(link, breakdown->profile->run->id);
    link_set(link, "filter", *group->class.subgroup ? group->class.subgroup : group->class.group);
}

// The largest subgroup of `parent`; or with NULL, the largest group other than user code.
static const TimeGroup *largest(const Breakdown *breakdown, const TimeGroup *parent) {
    const TimeGroup *top = NULL;
    for (size_t i = 0; i < breakdown->groups.count; i++) {
        const TimeGroup *group = &breakdown->groups.items[i];
        const bool fits = *group->class.subgroup ? parent && text_equal(group->class.group, parent->name)
                                                 : !parent && !text_equal(group->name, "user");
        if (fits && group->time > (top ? top->time : 0))
            top = group;
    }
    return top;
}

static void add_tree(Build *build, const Breakdown *breakdown) {
    const Run *run = breakdown->profile->run;
    summary_groups_tree(build->page, breakdown, false)->block->link = follow_tree;
    page_context(build->page, "run %" PRId64 ": %s", run->id, run->app);
    const TimeGroup *top = largest(breakdown, NULL), *part = top ? largest(breakdown, top) : NULL;
    if (!top) {
        page_finding(build->page, "All the time shown is in user code.");
        return;
    }
    page_finding(build->page, "%s spends %s of its time in %s%s.", run->app,
                 number_percent(top->time / breakdown->time.total).text, top->name,
                 part ? arena_format(build->arena, "; %s of that is %s", number_percent(part->time / top->time).text,
                                     part->class.subgroup)
                      : "");
}

static void add_notes(const Shares *shares) {
    Build *build = shares->build;
    Names matched = {0};
    for (size_t i = 0; i < shares->hidden.count; i++) {
        if (shares->is_matched[i])
            names_add(&matched, build->arena, shares->hidden.items[i]);
        else
            page_note(build->page, "No run has a group '%s' to hide; name one like mpi or mpi/collective.",
                      shares->hidden.items[i]);
    }
    if (matched.count)
        page_note(build->page, "Hidden: %s. Shares are of the time that is left.",
                  phrase_of_names(matched.items, matched.count, SIZE_MAX, build->arena));
    if (shares->timeless)
        page_note(build->page, "Left out: %zu run%s without time by region.", shares->timeless,
                  text_plural(shares->timeless));
    analysis_note_runs(build->analysis, build->runs.items, build->runs.count, "profile");
}

static bool build_paradigms(Build *build) {
    Shares shares = {build};
    read_hidden(&shares);
    for (size_t i = 0; i < build->runs.count; i++) {
        Arena scratch = {0};
        const bool ok = add_run(&shares, i, build->runs.count == 1 ? build->arena : &scratch);
        arena_free(&scratch);
        if (!ok)
            return false;
    }
    double total = 0;
    for (size_t i = 0; i < shares.stacks.count; i++)
        total += shares.stacks.items[i].total;
    if (!(total > 0))
        page_finding(build->page, shares.stacks.count ? "Every group with any time is hidden; u undoes the last change."
                                                      : "No run in scope has time by region.");
    else if (shares.only)
        add_tree(build, shares.only);
    else
        stacks_add(build, &shares.stacks);
    add_data(&shares);
    add_notes(&shares);
    return true;
}

const View paradigms_view = {
    .name = "paradigms",
    .summary = "show the time in MPI, OpenMP, GPU calls and user code",
    .manual = "Exclusive time by paradigm group and subgroup, summed over ranks and threads: a folding tree for one "
              "run, and a stacked bar for each of several. The bars' columns are named after the groups, so --sort mpi "
              "orders them, as does --subgroups --sort mpi/collective. Hidden groups leave the total too: "
              "--subgroups --hide user,openmp compares the make-up of the MPI time alone.\n\n"
              "CSV is one long table with the columns id, run, app, group, subgroup, time_s and share. A row without "
              "a subgroup is the whole group, and includes the rows with one. Only these columns sort it.",
    .subject = VIEW_OF_RUNS,
    .needs = "profile",
    .lack = SURVEY_LACK,
    .options =
        (const Option[]){
            {"absolute", OPTION_FLAG, .help = "draw the bars in seconds instead of shares", .key = 'a'},
            {"subgroups", OPTION_FLAG, .help = "split the bars' groups into subgroups", .key = 's'},
            {"hide", OPTION_LIST, "GROUP,...", .help = "leave out these groups, such as user or mpi/other"},
            {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the run's tree, or the group's regions"},
                              {'x', "hide", "hide the group under the cursor"},
                              {'X', "unhide", "show all groups again"},
                              {0}},
    .build = build_paradigms,
};
