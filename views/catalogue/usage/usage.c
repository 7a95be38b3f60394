#include "analysis/studies/profile/function_usage.h"
#include "base/hash.h"
#include "base/phrase.h"
#include "base/task.h"
#include "base/text.h"
#include "views/profile_display.h"
#include "views/widgets/table.h"

static void open_runs(const void *context, Spot spot, Link *link) {
    const FunctionUse *use = &((const FunctionUsage *)context)->chosen->uses.items[spot.row];
    link_open(link, "runs");
    for (size_t i = 0; i < use->runs.count; i++)
        link_add_run(link, use->runs.items[i]->id);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const FunctionUse *use = &((const FunctionUsage *)context)->chosen->uses.items[spot.row];
    buffer_format(out, "%s is used by ", use->name);
    Arena arena = {0};
    Names apps = {0};
    for (size_t i = 0; i < use->runs.count; i++)
        names_add(&apps, &arena, use->runs.items[i]->app);
    buffer_add(out, phrase_of_names(apps.items, apps.count, SIZE_MAX, &arena));
    arena_free(&arena);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const FunctionUsage *usage = context;
    const FunctionUse *use = &usage->chosen->uses.items[spot.row];
    describe(context, spot, out);
    buffer_format(out,
                  "\n\nshare = applications that use it / applications with a profile = %zu / %zu = %s\n"
                  "An application counts once, however many of its runs use it. What was not measured is not seen.",
                  use->app_count, usage->apps.count, number_percent(use->share).text);
}

// Copied in the order of the rows, since searching scattered texts takes ten times as long.
GETTER(get_function, FunctionUse, cell_text(arena_text(arena, item->name)))
GETTER(get_subgroup, FunctionUse, cell_styled(cell_text(item->subgroup), ROLE_DIM))
GETTER(get_meter, FunctionUse, cell_styled(cell_number(item->share), profile_style(&(RegionClass){item->paradigm})))

static void add_table(Build *build, const FunctionUsage *usage) {
    static const Column columns[] = {{"paradigm", .flags = COLUMN_EXPORT_ONLY, MEMBER(FunctionUse, paradigm)},
                                     {"function", NULL, FORMAT_NAME, COLUMN_LABEL, get_function},
                                     {"subgroup", .flags = COLUMN_OPTIONAL, get_subgroup},
                                     {"apps", NULL, FORMAT_INTEGER, MEMBER(FunctionUse, app_count)},
                                     {"share", "%", FORMAT_PERCENT, MEMBER(FunctionUse, share)},
                                     {"meter", "", FORMAT_METER, 0, get_meter},
                                     {"runs", NULL, FORMAT_INTEGER, MEMBER(FunctionUse, runs.count)},
                                     {"visits", NULL, FORMAT_COUNT, COLUMN_SPARE, MEMBER(FunctionUse, visits)},
                                     {"time_s", "time", FORMAT_TIME, COLUMN_SPARE, MEMBER(FunctionUse, time)},
                                     {0}};
    Table *table = table_new(build->page, columns);
    table->sort = "apps";
    table->block->context = usage;
    table->block->link = open_runs;
    table->block->detail = describe;
    table->block->explain = explain;
    table->block->is_hidden = !usage->chosen;
    for (size_t i = 0; usage->chosen && i < usage->chosen->uses.count && !task_cancelled(); i++)
        table_add(table, hash_of_text(usage->chosen->uses.items[i].name), &usage->chosen->uses.items[i]);
}

static void state_finding(Build *build, const FunctionUsage *usage) {
    const char *paradigm = usage->paradigm;
    const ParadigmUse *chosen = usage->chosen;
    if (!chosen) {
        page_finding(build->page, "No application in scope uses %s; their profiles have %s.", paradigm,
                     usage->paradigm_count
                         ? phrase_of_names(usage->paradigms, usage->paradigm_count, SIZE_MAX, build->arena)
                         : "no regions");
        return;
    }
    const FunctionUse *uses = chosen->uses.items;
    size_t tied = 0;
    while (tied + 1 < chosen->uses.count && uses[tied + 1].app_count == uses->app_count)
        tied++;
    page_finding(build->page, "%zu of %zu application%s use%s %s; %s%s used by the most, %zu.", chosen->apps.count,
                 usage->apps.count, text_plural(usage->apps.count), chosen->apps.count == 1 ? "s" : "",
                 text_equal(paradigm, "user") ? "user code" : paradigm, profile_short_name(uses->name, build->arena),
                 tied ? arena_format(build->arena, " and %zu more are", tied) : " is", uses->app_count);
}

static bool build_usage(Build *build) {
    const FunctionUsage *usage =
        function_usage_count(build->analysis, &build->runs, options_text(build->options, "paradigm"));
    if (!usage)
        return false;
    for (size_t i = 0; i < usage->paradigm_count; i++)
        page_add_step(build->page, "paradigm", usage->paradigms[i]);
    page_context(build->page, "%s in %zu run%s", usage->paradigm, build->runs.count, text_plural(build->runs.count));
    add_table(build, usage);
    state_finding(build, usage);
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
    .lack = PROFILE_LACK,
    .options = (const Option[]){{"paradigm", OPTION_TEXT, "NAME",
                                 .help = "the paradigm, such as openmp or cuda; mpi, or else the first one used"},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "runs", "list the runs that use it"}, {0}},
    .steps = "paradigm",
    .build = build_usage,
};
