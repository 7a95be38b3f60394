#include "views/catalogue/summary/summary.h"

#include <math.h>

#include "analysis/studies/efficiency/run_efficiency.h"
#include "base/parse/date.h"
#include "base/text.h"
#include "views/widgets/prose.h"

static const Column data_columns[] = {
    {"section", MEMBER(OverviewFact, section)},     {"name", MEMBER(OverviewFact, name)},
    {"statistic", MEMBER(OverviewFact, statistic)}, {"value", NULL, FORMAT_REAL, MEMBER(OverviewFact, value)},
    {"unit", MEMBER(OverviewFact, unit)},           {"origin", MEMBER(OverviewFact, origin)},
    {"text", MEMBER(OverviewFact, text)},           {0},
};

void summary_record(const Overview *overview, OverviewFact fact) {
    table_add(overview->data, overview->data->rows.count, &fact);
}

static void record_text(const Overview *overview, const char *section, const char *name, const char *text) {
    summary_record(overview, (OverviewFact){section, name, .value = NAN, .text = text});
}

static void record_count(const Overview *overview, const char *name, size_t count, const char *text) {
    summary_record(overview, (OverviewFact){"run", name, .value = count ? (double)count : (double)NAN, .text = text});
}

static void add_scale(Buffer *out, const Run *run) {
    if (run->ranks)
        buffer_format(out, "%d rank%s", run->ranks, text_plural((size_t)run->ranks));
    if (run->threads > 1)
        buffer_format(out, "%s%d threads", run->ranks ? " of " : "", run->threads);
}

typedef struct {
    const Run *run;
    const char *text;
} SummaryHeading;

static void open_run(const void *context, Spot spot, Link *link) {
    const Run *run = ((const SummaryHeading *)context)->run;
    (void)spot;
    if (!run_has(run, "profile " POP_KINDS)) {
        buffer_add(&link->message, "This run has neither regions nor efficiencies.");
        return;
    }
    link_open(link, run_has(run, "profile") ? "regions" : "pop");
    link_add_run(link, run->id);
}

static void describe_run(const void *context, Spot spot, Buffer *out) {
    (void)spot;
    buffer_add(out, ((const SummaryHeading *)context)->text);
}

// A table rather than prose, so that the cursor starts on something that Enter opens.
static void add_heading(const Overview *overview, const char *text) {
    Table *table =
        table_new(overview->build->page, (const Column[]){{"run", "", .flags = COLUMN_LABEL, column_text}, {0}});
    table->is_fixed = true;
    table->block->context = arena_copy(table->arena, &(SummaryHeading){overview->run, text}, 1, sizeof(SummaryHeading));
    table->block->link = open_run;
    table->block->explain = describe_run;
    table_add(table, 0, &text);
}

static void add_identity(const Overview *overview) {
    const Run *run = overview->run;
    Names hosts = {0};
    for (size_t i = 0; i < overview->locations.count; i++)
        if (*overview->locations.items[i].host)
            names_add(&hosts, overview->build->arena, overview->locations.items[i].host);
    const Attribute fields[] = {
        {"version", run->version}, {"problem", run->problem}, {"config", run->config}, {"machine", run->machine}};
    Buffer text = {0};
    record_count(overview, "id", (size_t)run->id, NULL);
    record_text(overview, "run", "app", run->app);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        record_text(overview, "run", fields[i].key, fields[i].value);
        if (*fields[i].value)
            buffer_format(&text, ", %s %s", fields[i].key, fields[i].value);
    }
    if (hosts.count == 1)
        buffer_format(&text, ", host %s", hosts.items[0]);
    else if (hosts.count)
        buffer_format(&text, ", %zu hosts", hosts.count);
    if (run->status != RUN_COMPLETE)
        buffer_format(&text, ", status %s", run_status_name(run->status));
    if (text.length)
        add_heading(overview, arena_format(overview->build->arena, "%s%s", run->app, buffer_text(&text)));
    buffer_free(&text);
    record_count(overview, "ranks", (size_t)run->ranks, NULL);
    record_count(overview, "threads", (size_t)run->threads, NULL);
    record_count(overview, "hosts", hosts.count, hosts.count == 1 ? hosts.items[0] : NULL);
    summary_record(overview, (OverviewFact){"run", "wall_s", .value = run->wall_s, .unit = "s"});
    record_text(overview, "run", "status", run_status_name(run->status));
}

static void add_attributes(const Overview *overview) {
    Build *build = overview->build;
    const Run *run = overview->run;
    const AttributeList attributes = read_attributes(build->store, build->arena, run->id);
    const char *created = arena_text(build->arena, date_text(run->created, DATE_ZONED).text);
    const Attribute origins[] = {{"source", run->source}, {"created", created}, {"uuid", run->uuid}};
    Prose *prose = prose_new(build->page);
    prose->block->title = "Attributes";
    for (size_t i = 0; i < attributes.count; i++) {
        prose_add(prose, attributes.items[i].key, "%s", attributes.items[i].value);
        record_text(overview, "attribute", attributes.items[i].key, attributes.items[i].value);
    }
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        prose_add(prose, origins[i].key, "%s", origins[i].value)->style = ROLE_DIM;
        record_text(overview, "run", origins[i].key, origins[i].value);
    }
}

// Unlike the other views, this one never leaves a note out.
static void add_notes(const Overview *overview) {
    Build *build = overview->build;
    analysis_note_runs(build->analysis, overview->run, 1, "");
    const NoteList notes = read_notes(build->store, build->arena, overview->run->id);
    for (size_t i = 0; i < notes.count; i++)
        page_note(build->page, "%s", notes.items[i].text);
    for (size_t i = 0; i < build->page->notes.count; i++)
        record_text(overview, "note", arena_format(build->arena, "%zu", i + 1), build->page->notes.items[i]);
}

static void state_finding(const Overview *overview, const Buffer *clauses, size_t event_count) {
    const Run *run = overview->run;
    Buffer text = {0}, scale = {0};
    add_scale(&scale, run);
    buffer_add(&text, run->app);
    if (!isnan(run->wall_s))
        buffer_format(&text, " %s %s", run->status == RUN_FAILED ? "failed after" : "ran for",
                      number_seconds(run->wall_s).text);
    else if (scale.length)
        buffer_add(&text, " ran");
    if (scale.length)
        buffer_format(&text, " on %s", buffer_text(&scale));
    const char *joint = !isnan(run->wall_s) || scale.length ? "; it" : "";
    if (clauses->length)
        buffer_format(&text, ": %s", buffer_text(clauses));
    else if (event_count)
        buffer_format(&text, "%s has %s counts of %zu event%s", joint, run_has(run, "simulated") ? "simulated" : "the",
                      event_count, text_plural(event_count));
    else if (!*joint)
        buffer_add(&text, " has no wall time, efficiency or counters");
    page_finding(overview->build->page, "%s.", buffer_text(&text));
    buffer_free(&text);
    buffer_free(&scale);
}

static bool build_summary(Build *build) {
    const Run *run = build->runs.items;
    const Overview overview = {build, run, profile_load(build->analysis, run), locations_read(build->analysis, run),
                               table_new_data(build->page, data_columns)};
    if (!overview.profile)
        return false;
    Buffer clauses = {0};
    add_identity(&overview);
    summary_add_efficiency(&overview, &clauses);
    summary_add_regions(&overview, &clauses);
    summary_add_phases(&overview);
    summary_add_leads(&overview);
    summary_add_activity(&overview);
    summary_add_energy(&overview);
    summary_add_metrics(&overview);
    summary_add_figures(&overview);
    state_finding(&overview, &clauses, summary_add_counters(&overview));
    add_attributes(&overview);
    add_notes(&overview);
    buffer_free(&clauses);
    return true;
}

const View summary_view = {
    .name = "summary",
    .summary = "show one run at a glance",
    .manual =
        "All that one run holds, in brief: its identity, parallel efficiency, time by paradigm group, top regions, "
        "the phases of its wall time, thread activity, values per rank such as resource usage, the totals of its other "
        "metrics, the figures that "
        "another tool reported, each with its model, its counters, its attributes and all its notes. A part that the "
        "run has no data for is left out.\n\n"
        "CSV is one long table with the columns section, name, statistic, value, unit, origin and text. The sections "
        "are run, efficiency, group, subgroup, region, energy, location, metric, figure, counter, attribute and note. "
        "A number is in value, and anything else in text. The section metric has the total of every metric over all "
        "regions and locations, even where that is zero; counters are averages over the ranks.",
    .subject = VIEW_OF_ONE_RUN,
    .tab = '2',
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the view behind the row under the cursor"}, {0}},
    .build = build_summary,
};
