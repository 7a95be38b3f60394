#include <inttypes.h>

#include "base/parse/date.h"
#include "base/text.h"
#include "store/datasets/ceilings.h"
#include "views/view.h"
#include "views/widgets/table.h"

static const char *data_held(const Run *run) {
    static const char *const combinations[] = {
        "",         "regions",          "pop",          "regions pop",
        "counters", "regions counters", "pop counters", "regions pop counters",
        "sim",      "regions sim",      "pop sim",      "regions pop sim",
    };
    const int counters = run_has(run, "simulated") ? 2 : run_has(run, "counters");
    return combinations[run_has(run, "profile") + 2 * run_has(run, "pop spread") + 4 * counters];
}

static const Style status_styles[] = {[RUN_PARTIAL] = ROLE_WARNING, [RUN_FAILED] = ROLE_BAD};

GETTER(get_id, Run, cell_styled(cell_number((double)item->id), ROLE_DIM))
GETTER(get_ranks, Run, cell_count(item->ranks))
GETTER(get_threads, Run, cell_count(item->threads))
GETTER(get_status, Run, cell_styled(cell_text(run_status_name(item->status)), status_styles[item->status]))
GETTER(get_data, Run, cell_styled(cell_text(data_held(item)), ROLE_DIM))
GETTER(get_source, Run, cell_styled(cell_text(item->source), ROLE_DIM))

static const Column columns[] = {
    {"id", NULL, FORMAT_INTEGER, 0, get_id},
    {"app", .flags = COLUMN_LABEL, MEMBER(Run, app)},
    {"version", .flags = COLUMN_OPTIONAL, MEMBER(Run, version)},
    {"problem", .flags = COLUMN_OPTIONAL, MEMBER(Run, problem)},
    {"config", .flags = COLUMN_OPTIONAL, MEMBER(Run, config)},
    {"machine", .flags = COLUMN_SPARE, MEMBER(Run, machine)},
    {"ranks", NULL, FORMAT_INTEGER, 0, get_ranks},
    {"threads", NULL, FORMAT_INTEGER, 0, get_threads},
    {"wall_s", "wall", FORMAT_TIME, MEMBER(Run, wall_s)},
    {"status", .get = get_status},
    {"data", .flags = COLUMN_OPTIONAL, get_data},
    {"source", .flags = COLUMN_SPARE, get_source},
    {0},
};

static void follow_key(const void *context, Spot spot, Link *link) {
    const Run *run = &((const Run *)context)[spot.row];
    if (link->key == LINK_ENTER) {
        link_open(link, ceilings_is_machine(run) && !link->marked_count ? "summary" : "findings");
        for (size_t i = 0; i < MAX_OF(link->marked_count, 1); i++)
            link_add_run(link, link->marked_count ? link->marked[i] : run->id);
        return;
    }
    link->kind = link->key == 'D' ? LINK_COMMAND : LINK_FORM;
    words_add(&link->command, link->key == 'D' ? "remove" : "set");
    for (size_t i = 0; i < MAX_OF(link->marked_count, 1) && link->key != 'a'; i++)
        words_format(&link->command, "%" PRId64, link->marked_count ? link->marked[i] : run->id);
    if (link->key != 'D')
        return;
    words_add(&link->command, "--yes");
    if (link->marked_count)
        buffer_format(&link->message, "Remove the %zu marked run%s?", link->marked_count,
                      text_plural(link->marked_count));
    else
        buffer_format(&link->message, "Remove run %" PRId64 ", %s?", run->id, run->app);
    buffer_add(&link->message, " :restore undoes it.");
}

static void describe_run(const void *context, Spot spot, Buffer *out) {
    const Run *run = &((const Run *)context)[spot.row];
    const bool is_recorded = text_equal(run->source, "record"), is_typed = text_equal(run->source, "typed");
    if (is_recorded || is_typed || text_equal(run->source, "machine"))
        buffer_format(out, "%s: %s", run->app, is_recorded ? "recorded" : is_typed ? "typed in" : "measured");
    else
        buffer_format(out, "%s: imported from %s", run->app, run->source);
    buffer_format(out, " %s", date_text(run->created, DATE_LOCAL).text);
    if (*run->machine)
        buffer_format(out, ", on %s", run->machine);
    if (run_has(run, "simulated"))
        buffer_add(out, "; its counters are simulated");
}

static void state_finding(Build *build, size_t unfinished) {
    const RunList *runs = &build->runs;
    if (runs->count == 0) {
        page_finding(build->page, build->options->operands.count
                                      ? "No run matches this scope."
                                      : "There are no runs yet. Measure one with `perfkin record -- COMMAND` (r in the "
                                        "TUI), import files with `perfkin import FILE`, or try `perfkin demo`.");
        return;
    }
    Names apps = {0}, machines = {0};
    for (const Run *run = runs->items; run < runs->items + runs->count; run++) {
        if (ceilings_is_machine(run))
            names_add(&machines, build->arena, ceilings_machine_name(run));
        else
            names_add(&apps, build->arena, run->app);
    }
    page_finding(build->page, "%zu run%s of %zu application%s%s%s.", runs->count, text_plural(runs->count), apps.count,
                 text_plural(apps.count),
                 machines.count
                     ? arena_format(build->arena, " and %zu machine%s", machines.count, text_plural(machines.count))
                     : "",
                 unfinished ? arena_format(build->arena, "; %zu did not complete", unfinished) : "");
}

static bool build_runs(Build *build) {
    Table *table = table_new(build->page, columns);
    table->block->context = build->runs.items;
    table->block->link = follow_key;
    table->block->detail = describe_run;
    size_t unfinished = 0;
    for (size_t i = 0; i < build->runs.count; i++) {
        const Run *run = &build->runs.items[i];
        table_add(table, (uint64_t)run->id, run)->run = run->id;
        unfinished += run->status != RUN_COMPLETE;
    }
    table->block->is_hidden = build->runs.count == 0;
    state_finding(build, unfinished);
    return true;
}

const View runs_view = {
    .name = "runs",
    .summary = "list the runs in the store",
    .manual = "One row for each run, oldest first. Threads are per rank. The status is complete, partial or failed. "
              "The column data says which views have something to show; sim stands for simulated counters.",
    .subject = VIEW_OF_ANY_RUNS,
    .tab = '1',
    .is_home = true,
    .offers_launch = true,
    .lists_everything = true,
    .keys = (const ViewKey[]){{LINK_ENTER, "findings", "say what stands out in the run, or in the marked runs"},
                              {'m', "modify", "edit the fields and tags of the run, or of the marked runs"},
                              {'D', "remove", "remove the run, or the marked runs, after a question"},
                              {'a', "add", "type in a new run"},
                              {0}},
    .build = build_runs,
};
