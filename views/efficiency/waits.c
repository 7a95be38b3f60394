#include <math.h>

#include "analysis/studies/waits/when.h"
#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/replay.h"
#include "views/profile_display.h"
#include "views/widgets/table.h"

enum { OVERVIEW_ROWS = 5, BY_PAIR = BY_WAITER | BY_CAUSE | BY_CALL };

typedef struct {
    const char *name, *title;
    WaitSource source;
    unsigned aspects;
} WaitGrouping;

// In the order of the overview.
static const WaitGrouping groupings[] = {
    {"cause", "Who made others wait", SOURCE_WAITS, BY_CAUSE},
    {"pair", "Who waited for whom", SOURCE_WAITS, BY_PAIR},
    {"kind", "Waits by kind", SOURCE_WAITS, BY_KIND},
    {"path", "The critical path by rank", SOURCE_PATH, BY_CAUSE},
    {"path-region", "The critical path by region", SOURCE_PATH, BY_REGION},
    {"waiter", "Waits by waiter", SOURCE_WAITS, BY_WAITER},
    {"call", "Waits by call", SOURCE_WAITS, BY_CALL},
    {"region", "Waits by region", SOURCE_WAITS, BY_REGION},
    {"caller", "Time in calls by calling function (sampled)", SOURCE_CALLERS, BY_CALL | BY_CALLER},
};
static const WaitGrouping every_wait = {"all", NULL, SOURCE_WAITS, BY_WAITER | BY_CAUSE | BY_CALL | BY_REGION};

static const struct {
    const char *whole, *definition;
    Style style;
} wordings[SOURCE_COUNT] = {
    [SOURCE_WAITS] = {"all waiting",
                      "A wait is how much later than the waiter its partner would reach a call if communication took "
                      "no time, as the replay of the event log finds it, and at most the call's real time. The cause "
                      "is that partner; in a collective, the last to arrive. (others) are causes that are unknown, or "
                      "were merged to keep the table small.",
                      ROLE_ORANGE},
    [SOURCE_PATH] = {"the critical path",
                     "The critical path is the longest chain of useful time through the run. Only work on it "
                     "shortens the run when it gets faster.",
                     ROLE_BLUE},
    [SOURCE_CALLERS] = {"the sampled time in calls",
                        "Samples that fell inside the call, by the function that made it. They hold transfer as well "
                        "as waiting.",
                        ROLE_PURPLE},
};

static const char SCALASCA_DEFINITION[] =
    "These are the wait states and the critical path that Scalasca found in the trace. "
    "It does not say for whom each wait was. The region of a wait is the one that made the call.";

typedef struct {
    const Waits *study;
    const WaitGrouping *grouping;
    WaitSums rows;
    size_t total_count; // with the rows that are left out
} WaitTable;

static double share_of(const WaitTable *listing, const WaitSum *wait) {
    return wait->time_s / listing->study->sets[listing->grouping->source].total_s;
}

static void add_subject(const WaitTable *listing, const WaitSum *wait, Buffer *out) {
    static const char *const joints[ASPECT_COUNT] = {"", " waited for ", " in ", " in ", " from ", ", "};
    bool is_first = true;
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!(listing->grouping->aspects & ASPECT_BIT(aspect)))
            continue;
        buffer_add(out, is_first ? "" : joints[aspect]);
        waits_add_name(listing->study, wait, aspect, out);
        is_first = false;
    }
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const WaitTable *listing = context;
    const WaitSum *wait = &listing->rows.items[spot.row];
    add_subject(listing, wait, out);
    buffer_format(out, ": %s", number_seconds(wait->time_s).text);
    if (wait->count > 0)
        buffer_format(out, ", %s a wait", number_seconds(wait->time_s / wait->count).text);
    else
        buffer_format(out, ", %s of %s", number_percent(share_of(listing, wait)).text,
                      wordings[listing->grouping->source].whole);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const WaitTable *listing = context;
    const WaitSource source = listing->grouping->source;
    const WaitSum *wait = &listing->rows.items[spot.row];
    add_subject(listing, wait, out);
    buffer_format(out, "\n\nshare = this time / %s = %s / %s = %s\n\n%s", wordings[source].whole,
                  number_seconds(wait->time_s).text, number_seconds(listing->study->sets[source].total_s).text,
                  number_percent(share_of(listing, wait)).text,
                  listing->study->is_scalascas ? SCALASCA_DEFINITION : wordings[source].definition);
}

// Sets the option that keeps what agrees with this row in the aspect.
static void narrow(const Waits *study, const WaitSum *wait, WaitAspect aspect, Link *link) {
    const size_t value = wait->of[aspect];
    if (value != NO_INDEX && waits_is_place(aspect))
        link_set(link, waits_aspect_name(aspect), locations_short_name(&study->locations, value).text);
    else
        link_set(link, waits_aspect_name(aspect), value == NO_INDEX ? WAITS_NONE : study->texts.items[value]);
}

static void follow(const void *context, Spot spot, Link *link) {
    const WaitTable *listing = context;
    // Only samples know the caller, so a caller's row leads to the waits of its call.
    const unsigned aspects = listing->grouping->aspects & ~(unsigned)BY_CALLER;
    if (link->key == LINK_ENTER && !(aspects & ~listing->study->narrowed)) {
        buffer_add(&link->message, "The page shows only this already.");
        return;
    }
    link_open_here(link);
    link_set(link, "by", link->key == LINK_ENTER ? NULL : listing->grouping->name);
    link_set(link, "sort", NULL);
    link_set(link, "filter", NULL);
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT && link->key == LINK_ENTER; aspect++)
        if (aspects & ASPECT_BIT(aspect))
            narrow(listing->study, &listing->rows.items[spot.row], aspect, link);
}

// A column's context is its WaitTable, and `at` its aspect.
static Cell name_cell(const void *item, const Column *column, Arena *arena) {
    const WaitSum *wait = item;
    Buffer text = {0};
    waits_add_name(((const WaitTable *)column->context)->study, wait, (WaitAspect)column->at, &text);
    return (Cell){NAN, buffer_into_arena(&text, arena), wait->of[column->at] == NO_INDEX ? ROLE_DIM : ROLE_PLAIN};
}

static const Location *location_of(const WaitSum *wait, const Column *column) {
    const size_t index = wait->of[column->at];
    return index == NO_INDEX ? NULL : &((const WaitTable *)column->context)->study->locations.items[index];
}

GETTER(rank_cell, WaitSum, cell_number(location_of(item, column) ? location_of(item, column)->rank : (double)NAN))
GETTER(thread_cell, WaitSum, cell_number(location_of(item, column) ? location_of(item, column)->thread : (double)NAN))
GETTER(share_cell, WaitSum, cell_styled(cell_number(share_of(column->context, item)), column->style))

static void add_columns(Table *table, const WaitTable *listing) {
    const WaitSource source = listing->grouping->source;
    const bool is_path = source == SOURCE_PATH, is_wait = source == SOURCE_WAITS;
    unsigned label = listing->grouping->aspects & BY_CALLER ? 0 : COLUMN_LABEL;
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!(listing->grouping->aspects & ASPECT_BIT(aspect)))
            continue;
        const char *name = waits_aspect_name(aspect);
        if (!waits_is_place(aspect)) {
            table_add_column(table, &(Column){name, NULL, FORMAT_NAME, aspect == ASPECT_CALLER ? COLUMN_LABEL : label,
                                              name_cell, aspect, listing});
        } else {
            const char *title = is_path ? "held by" : aspect == ASPECT_CAUSE ? "waited for" : NULL;
            table_add_column(
                table, &(Column){name, title, FORMAT_TEXT, label | COLUMN_SCREEN_ONLY, name_cell, aspect, listing});
            for (int i = 0; i < 2; i++) {
                const char *part = i ? "thread" : "rank";
                table_add_column(table, &(Column){is_path ? part : arena_format(table->arena, "%s_%s", name, part),
                                                  NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY | COLUMN_ASCENDING,
                                                  i ? thread_cell : rank_cell, aspect, listing});
            }
        }
        label = 0;
    }
    table_add_column(table, &(Column){is_wait ? "wait_s" : "time_s", is_wait ? "wait" : "time", FORMAT_TIME,
                                      MEMBER(WaitSum, time_s)});
    if (is_wait)
        table_add_column(table, &(Column){"count", "waits", FORMAT_COUNT, COLUMN_OPTIONAL, MEMBER(WaitSum, count)});
    table_add_column(table, &(Column){"share", "%", FORMAT_PERCENT, .get = share_cell, .context = listing});
    table_add_column(table, &(Column){"bar", "", FORMAT_METER, .get = share_cell, .context = listing,
                                      .full = listing->rows.count ? share_of(listing, listing->rows.items) : 1,
                                      .style = wordings[source].style});
}

static WaitTable *new_listing(Build *build, const Waits *study, const WaitGrouping *grouping, size_t limit) {
    WaitTable *listing = ARENA_NEW(build->arena, WaitTable, 1);
    *listing = (WaitTable){study, grouping};
    listing->rows =
        waits_top(&study->sets[grouping->source], grouping->aspects, limit, &listing->total_count, build->arena);
    return listing;
}

static Block *add_table(Build *build, const WaitTable *listing) {
    Table *table = table_new(build->page, NULL);
    const char *title = listing->grouping->title;
    if (listing->rows.count < listing->total_count)
        title = arena_format(build->arena, "%s: the top %zu of %zu", title, listing->rows.count, listing->total_count);
    *table->block = (Block){table->block->widget,
                            table,
                            title,
                            .is_hidden = !title || !listing->rows.count,
                            .context = listing,
                            .link = follow,
                            .detail = describe,
                            .explain = explain};
    add_columns(table, listing);
    Buffer subject = {0};
    for (size_t i = 0; i < listing->rows.count && !task_cancelled(); i++) {
        buffer_truncate(&subject, 0);
        add_subject(listing, &listing->rows.items[i], &subject);
        table_add(table, hash_of_text(buffer_text(&subject)), &listing->rows.items[i]);
    }
    buffer_free(&subject);
    return table->block;
}

// It leaves out the tables that the options cannot narrow, and those that would only repeat the options.
static void add_overview(Build *build, const Waits *study) {
    for (const WaitGrouping *grouping = groupings; grouping < groupings + COUNT_OF(groupings); grouping++) {
        const bool is_settled =
            grouping->aspects != BY_PAIR && grouping->source == SOURCE_WAITS && !(grouping->aspects & ~study->narrowed);
        const bool lacks_causes =
            study->is_scalascas && grouping->source == SOURCE_WAITS && grouping->aspects & BY_CAUSE;
        if (is_settled || lacks_causes || study->narrowed & ~study->sets[grouping->source].aspects)
            continue;
        if (!task_progress("adding up the waits", NAN))
            return;
        const WaitTable *listing = new_listing(build, study, grouping, OVERVIEW_ROWS);
        const WaitSum *only = listing->rows.count == 1 ? listing->rows.items : NULL;
        const bool is_blank = only && ((grouping->aspects == BY_REGION && only->of[ASPECT_REGION] == NO_INDEX) ||
                                       (grouping->aspects == BY_KIND && only->of[ASPECT_KIND] == NO_INDEX));
        if (listing->rows.count && !is_blank)
            add_table(build, listing);
    }
    if (!build->is_for_screen)
        build->page->data = add_table(build, new_listing(build, study, &every_wait, NO_INDEX));
}

static const char *short_name(Build *build, const Waits *study, const WaitSum *wait, WaitAspect aspect) {
    Buffer text = {0};
    waits_add_name(study, wait, aspect, &text);
    return profile_short_name(buffer_into_arena(&text, build->arena), build->arena);
}

// A cause may only pass on its own waiting, so the finding names who holds the critical path if that is another.
static const char *path_clause(Build *build, const Waits *study, size_t cause) {
    const WaitSet *path = &study->sets[SOURCE_PATH];
    const WaitSums holders = waits_top(path, BY_CAUSE, 1, NULL, build->arena);
    if (holders.count == 0 || holders.items[0].of[ASPECT_CAUSE] == cause)
        return "";
    return arena_format(build->arena, "; %s holds %s of the critical path",
                        short_name(build, study, holders.items, ASPECT_CAUSE),
                        number_percent(holders.items[0].time_s / path->total_s).text);
}

// Such as "mostly in MPI_Send as a late receiver".
static const char *cause_clause(Build *build, const Waits *study, const WaitSum *cause) {
    const WaitSet caused = waits_part(&study->sets[SOURCE_WAITS], cause, BY_CAUSE, build->arena);
    const WaitSum *call = waits_top(&caused, BY_CALL, 1, NULL, build->arena).items;
    const WaitSet in_call = waits_part(&caused, call, BY_CALL, build->arena);
    const WaitKind kind = waits_main_kind(study, &in_call, build->arena);
    const char *extent = in_call.kept.count == caused.kept.count ? "all"
                         : call->time_s > cause->time_s / 2      ? "mostly"
                                                                 : "above all";
    return arena_format(build->arena, "%s in %s%s%s", extent, short_name(build, study, call, ASPECT_CALL),
                        kind <= WAIT_LATE_RECEIVER ? " as a " : "",
                        kind <= WAIT_LATE_RECEIVER ? wait_kind_name(kind) : "");
}

static const char *when_clause(Build *build, const Waits *study, const WaitSum *sum, unsigned aspects) {
    const char *words = when_waited(build->analysis, study, sum, aspects).words;
    return *words ? arena_format(build->arena, ", %s", words) : "";
}

static void add_kinds(Build *build, const Waits *study, Buffer *out) {
    static const char *const words[WAIT_KIND_COUNT + 1] = {"for late senders", "for late receivers", "in collectives",
                                                           "between threads", "of other kinds"};
    const WaitSet *waits = &study->sets[SOURCE_WAITS];
    const WaitSums kinds = waits_top(waits, BY_KIND, 2, NULL, build->arena);
    buffer_format(out, "%s %s", study->narrowed ? "these waits take" : "waiting takes",
                  number_seconds(waits->kept_s).text);
    for (const WaitSum *kind = kinds.items; kind < kinds.items + kinds.count; kind++)
        buffer_format(out, "%s%s %s", kind == kinds.items ? ": " : " and ",
                      kinds.count == 1 ? "all" : number_seconds(kind->time_s).text,
                      words[wait_kind_named(short_name(build, study, kind, ASPECT_KIND))]);
    buffer_add(out, path_clause(build, study, NO_INDEX));
}

// It leads with a rank only if that explains much of the waiting; otherwise with the call.
static void add_leader(Build *build, const Waits *study, Buffer *out) {
    const WaitSet *waits = &study->sets[SOURCE_WAITS];
    const WaitSums causes = waits_top(waits, BY_CAUSE, 2, NULL, build->arena);
    const WaitSum *top = causes.items + (causes.items->of[ASPECT_CAUSE] == NO_INDEX && causes.count > 1);
    const WaitSum *call = waits_top(waits, BY_CALL, 1, NULL, build->arena).items;
    const char *name = short_name(build, study, top, ASPECT_CAUSE), *clause = cause_clause(build, study, top);
    if (top->of[ASPECT_CAUSE] == NO_INDEX)
        buffer_format(out, "no single cause is known for %s of waiting, %s", number_seconds(top->time_s).text, clause);
    else if (study->narrowed && causes.count == 1)
        buffer_format(out, "these waits for %s take %s, %s of all waiting, %s", name,
                      number_seconds(waits->kept_s).text, number_percent(waits->kept_s / waits->total_s).text, clause);
    else if (study->narrowed)
        buffer_format(out, "these waits take %s, %s of all waiting; %s caused %s of that, %s",
                      number_seconds(waits->kept_s).text, number_percent(waits->kept_s / waits->total_s).text, name,
                      number_percent(top->time_s / waits->kept_s).text, clause);
    else if (top->time_s < call->time_s / 3)
        buffer_format(out, "the most waiting is in %s: %s, %s of all%s; no known cause has more than %s, with %s",
                      short_name(build, study, call, ASPECT_CALL), number_seconds(call->time_s).text,
                      number_percent(call->time_s / waits->total_s).text, when_clause(build, study, call, BY_CALL),
                      name, number_percent(top->time_s / waits->total_s).text);
    else
        buffer_format(out, "%s made others wait most: %s, %s of all waiting, %s%s%s", name,
                      number_seconds(top->time_s).text, number_percent(top->time_s / waits->total_s).text, clause,
                      when_clause(build, study, top, BY_CAUSE), path_clause(build, study, top->of[ASPECT_CAUSE]));
}

// Where most of the time that is not useful is no waiting, that comes first.
static void add_context(Build *build, const Waits *study, Buffer *out) {
    const WaitContext context = waits_context(build->analysis, study);
    const double waited_s = study->sets[SOURCE_WAITS].total_s;
    if (!(waited_s < context.lost_s / 2))
        return;
    if (context.transfer_s > context.lost_s / 2) {
        buffer_format(out, "of the %s that is not useful, %s is transfer or overhead, not waiting; ",
                      number_seconds(context.lost_s).text, number_percent(context.transfer_s / context.lost_s).text);
        return;
    }
    if (waited_s > 0)
        buffer_format(out, "waits explain only %s of the %s that is not useful; ",
                      number_percent(waited_s / context.lost_s).text, number_seconds(context.lost_s).text);
    page_note(build->page, "Waits leave out transfer, calls that never returned, and the time of ranks that have "
                           "already reached MPI_Finalize.");
}

static void add_finding(Build *build, const Waits *study, const WaitGrouping *grouping, Buffer *out) {
    const WaitSource source = grouping->source;
    const WaitSet *set = &study->sets[source];
    if (set->kept.count == 0 && set->total_s > 0) {
        buffer_format(out, "nothing of %s matches these options", wordings[source].whole);
    } else if (set->kept.count == 0 && source != SOURCE_WAITS) {
        buffer_format(out, "the run has no %s", source == SOURCE_PATH ? "critical path" : "samples in calls");
    } else if (set->kept.count == 0 && study->is_scalascas) {
        buffer_add(out, "Scalasca found no wait states");
    } else if (set->kept.count == 0) {
        buffer_add(out, run_has(study->run, waits_dataset.name) || run_has(study->run, critical_path_dataset.name)
                            ? "the replay found no rank waiting for another"
                            : "the run was not replayed, so who waited for whom is unknown");
    } else if (source == SOURCE_WAITS && study->is_scalascas) {
        add_kinds(build, study, out);
    } else if (source == SOURCE_WAITS) {
        add_leader(build, study, out);
    } else {
        const WaitTable *listing = new_listing(build, study, grouping, 1);
        buffer_format(out, "the largest part of %s, %s of %s, is %s ", wordings[source].whole,
                      number_percent(share_of(listing, listing->rows.items)).text, number_seconds(set->total_s).text,
                      grouping->aspects == BY_CAUSE ? "on" : "in");
        add_subject(listing, listing->rows.items, out);
    }
}

static void state_finding(Build *build, const Waits *study, const WaitGrouping *grouping) {
    const LogCoverage *coverage = &study->coverage;
    Buffer out = {0};
    if (grouping->source != SOURCE_CALLERS && coverage->is_only_start && coverage->share > 0)
        buffer_format(&out, "Only the first %s of the run was logged. There, ", number_percent(coverage->share).text);
    else if (grouping->source != SOURCE_CALLERS && coverage->windows > 1)
        buffer_format(&out, "Judging by %s windows of the run, ", number_count(coverage->windows).text);
    if (grouping->source == SOURCE_WAITS && !study->narrowed)
        add_context(build, study, &out);
    add_finding(build, study, grouping, &out);
    const char *text = buffer_into_arena(&out, build->arena);
    page_finding(build->page, "%c%s.", text_upper(*text), text + 1);
}

static void add_notes(Build *build, const Waits *study, const WaitGrouping *grouping) {
    const Run *run = &build->runs.items[0];
    Buffer title = {0};
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const char *name = waits_aspect_name(aspect);
        if (!(study->narrowed & ASPECT_BIT(aspect)))
            continue;
        buffer_separate(&title, ", ");
        buffer_format(&title, "%s %s", name, profile_short_name(options_text(build->options, name), build->arena));
        if (!(study->sets[grouping->source].aspects & ASPECT_BIT(aspect)))
            page_note(build->page, "--%s does not narrow %s.", name, wordings[grouping->source].whole);
    }
    if (title.length)
        build->page->title = buffer_into_arena(&title, build->arena);
    if (study->coverage.share < 1)
        page_context(build->page, "%s; %s logged", build->page->context, number_percent(study->coverage.share).text);
    if (study->is_scalascas)
        page_note(build->page,
                  "Scalasca's wait states do not say for whom each wait was; `regions` has its delay costs.");
    analysis_note_runs(build->analysis, run, 1, "pop");
    analysis_note_runs(build->analysis, run, 1, "waits");
}

static bool build_waits(Build *build) {
    const char *only[ASPECT_COUNT];
    for (WaitAspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
        only[aspect] = options_text(build->options, waits_aspect_name(aspect));
    const Waits *study = waits_read(build->analysis, build->runs.items, only);
    if (!study)
        return false;
    const WaitGrouping *chosen = &every_wait;
    page_add_step(build->page, "by", every_wait.name);
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        if (options_is(build->options, "by", groupings[i].name))
            chosen = &groupings[i];
        if (chosen == &groupings[i] || study->sets[groupings[i].source].kept.count)
            page_add_step(build->page, "by", groupings[i].name);
    }
    state_finding(build, study, chosen);
    add_notes(build, study, chosen);
    if (chosen == &every_wait)
        add_overview(build, study);
    else
        build->page->data = add_table(build, new_listing(build, study, chosen, NO_INDEX));
    return true;
}

const View waits_view = {
    .name = "waits",
    .summary = "show who waited for whom, and what lies on the critical path",
    .manual =
        "From the replay of a recorded run: who waited for whom, in which call and for how long, and which ranks and "
        "marked regions lie on the critical path. A wait's kind is late sender, late receiver, collective or threads. "
        "A Scalasca analysis has its wait states here, without causes. From samples: which functions made the calls. "
        "The page has the top "
        "of each table; --by shows one in full, and makes it the CSV. The other options narrow the page, as Enter "
        "does. Shares stay those of the whole run. On the critical path, --cause is the rank that holds it.\n\n"
        "CSV has the columns waiter_rank, waiter_thread, cause_rank, cause_thread, call, region, wait_s, count and "
        "share, less those that --by sums over. The cause is empty where it is unknown or merged with others, and the "
        "region is (unmarked) outside all marked regions. With --by path the columns are rank, thread, time_s and "
        "share; with path-region, region, time_s and share; with kind, kind, wait_s, count and share; with caller, "
        "call, caller, time_s and share.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "waits critical_path callers",
    .lack = "waits. They come from the event log of a recorded MPI or threaded program; if a run has none, "
            "`perfkin pop` says why",
    .options =
        (const Option[]){
            {"by", OPTION_CHOICE, "all|cause|pair|kind|path|path-region|waiter|call|region|caller", "all",
             "show this table in full"},
            {"waiter", OPTION_TEXT, "RANK", .help = "only the waits of this rank, or RANK.THREAD"},
            {"cause", OPTION_TEXT, "RANK", .help = "only the waits for this rank, or RANK.THREAD; none for unknown"},
            {"call", OPTION_TEXT, "NAME", .help = "only the waits in this call, such as MPI_Recv"},
            {"region", OPTION_TEXT, "NAME", .help = "only what lies in this marked region; none for unmarked"},
            {"caller", OPTION_TEXT, "NAME", .help = "only the samples of calls from this function"},
            {"kind", OPTION_TEXT, "NAME", .help = "only the waits of this kind, such as 'late receiver'"},
            {0},
        },
    .keys = (const ViewKey[]){{LINK_ENTER, "narrow", "show only what the row under the cursor stands for"},
                              {'a', "all", "show all rows of the table under the cursor"},
                              {0}},
    .steps = "table",
    .build = build_waits,
};
