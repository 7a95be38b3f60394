#include "views/catalogue/usage/paradigms.h"

#include <inttypes.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

static void describe_group(const void *context, Spot spot, Buffer *out) {
    const ParadigmTime *group = &((const ParadigmTimes *)context)->groups.items[spot.row];
    buffer_format(out, "%s: the most, %s, is in %s", group->name, number_seconds(group->top_time).text, group->top);
}

void paradigms_explain_share(Buffer *out, const char *name, double time, double total) {
    buffer_format(out,
                  "%s\n\nshare = exclusive time / that of all groups shown = %s / %s = %s\n"
                  "Times are summed over all ranks and threads. Idle threads are in no region.",
                  name, number_seconds(time).text, number_seconds(total).text, number_percent(time / total).text);
}

static void explain_group(const void *context, Spot spot, Buffer *out) {
    const ParadigmTimes *times = context;
    paradigms_explain_share(out, times->groups.items[spot.row].name, times->groups.items[spot.row].time, times->total);
}

static const char *last_name(const ParadigmTime *group) {
    return *group->class.subgroup ? group->class.subgroup : group->name;
}

GETTER(get_name, ParadigmTime, cell_text(last_name(item)))
GETTER(get_meter, ParadigmTime, cell_styled(cell_number(item->share), profile_style(&item->class)))

Table *paradigms_add_tree(Page *page, const ParadigmTimes *times, bool is_folded) {
    static const Column columns[] = {{"group", "paradigm group", .flags = COLUMN_LABEL, get_name},
                                     {"time_s", "time s", FORMAT_SECONDS, MEMBER(ParadigmTime, time)},
                                     {"share", "%", FORMAT_PERCENT, MEMBER(ParadigmTime, share)},
                                     {"meter", "", FORMAT_METER, 0, get_meter},
                                     {0}};
    Table *table = table_new(page, columns);
    table->sort = "time_s";
    table->block->context = times;
    table->block->detail = describe_group;
    table->block->explain = explain_group;
    for (size_t i = 0; i < times->groups.count; i++) {
        const ParadigmTime *group = &times->groups.items[i];
        TableRow *row = table_add(table, hash_of_text(group->name), group);
        row->depth = *group->class.subgroup != '\0';
        row->is_folded = is_folded;
    }
    return table;
}

typedef struct {
    Run run;
    ParadigmTime group;
} ParadigmRow;

static void add_data(Page *page, const ParadigmTimesList *list) {
    static const Column columns[] = {{"id", NULL, FORMAT_INTEGER, MEMBER(ParadigmRow, run.id)},
                                     {"run", MEMBER(ParadigmRow, run.label)},
                                     {"app", MEMBER(ParadigmRow, run.app)},
                                     {"group", MEMBER(ParadigmRow, group.class.group)},
                                     {"subgroup", MEMBER(ParadigmRow, group.class.subgroup)},
                                     {"time_s", NULL, FORMAT_REAL, MEMBER(ParadigmRow, group.time)},
                                     {"share", NULL, FORMAT_PERCENT, MEMBER(ParadigmRow, group.share)},
                                     {0}};
    Table *table = table_new_data(page, columns);
    for (const ParadigmTimes *times = list->items; times < list->items + list->count; times++)
        for (size_t i = 0; i < times->groups.count; i++)
            table_add(table, table->rows.count, &(ParadigmRow){*times->run, times->groups.items[i]});
}

static void follow_tree(const void *context, Spot spot, Link *link) {
    const ParadigmTimes *times = context;
    const ParadigmTime *group = &times->groups.items[spot.row];
    if (paradigms_link_hiding(link, group->name))
        return;
    link_open(link, "regions");
    link_add_run(link, times->run->id);
    link_set(link, "filter", last_name(group));
}

// The largest subgroup of `parent`; or with NULL, the largest group other than user code.
static const ParadigmTime *largest(const ParadigmTimes *times, const ParadigmTime *parent) {
    const ParadigmTime *top = NULL;
    for (size_t i = 0; i < times->groups.count; i++) {
        const ParadigmTime *group = &times->groups.items[i];
        const bool fits = *group->class.subgroup ? parent && text_equal(group->class.group, parent->name)
                                                 : !parent && !text_equal(group->name, "user");
        if (fits && group->time > (top ? top->time : 0))
            top = group;
    }
    return top;
}

static void add_tree(Build *build, const ParadigmTimes *times) {
    const Run *run = times->run;
    paradigms_add_tree(build->page, times, false)->block->link = follow_tree;
    page_context(build->page, "run %" PRId64 ": %s", run->id, run->app);
    const ParadigmTime *top = largest(times, NULL), *part = top ? largest(times, top) : NULL;
    if (!top) {
        page_finding(build->page, "All the time shown is in user code.");
        return;
    }
    page_finding(build->page, "%s spends %s of its time in %s%s.", run->app,
                 number_percent(top->time / times->total).text, top->name,
                 part ? arena_format(build->arena, "; %s of that is %s", number_percent(part->time / top->time).text,
                                     part->class.subgroup)
                      : "");
}

static Names read_hidden(Build *build) {
    Names hidden = {0};
    const char *list = NULL;
    for (size_t i = 0; (list = options_item(build->options, "hide", i)); i++)
        for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
            const size_t length = strcspn(list, ", ");
            names_add(&hidden, build->arena, arena_slice(build->arena, list, length));
            list += length;
        }
    return hidden;
}

static bool build_paradigms(Build *build) {
    const Names hidden = read_hidden(build);
    ParadigmTimesList list = {0};
    if (!paradigm_times_of_runs(build->analysis, &build->runs, &hidden, &list))
        return false;
    bool has_time = false;
    for (size_t i = 0; i < list.count; i++)
        has_time |= list.items[i].total > 0;
    if (!has_time)
        page_finding(build->page, list.count ? "Every group with any time is hidden; u undoes the last change."
                                             : "No run in scope has time by region.");
    else if (build->runs.count == 1)
        add_tree(build, list.items);
    else
        paradigms_add_bars(build, &list);
    add_data(build->page, &list);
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
    .lack = PROFILE_LACK,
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
