#include <math.h>

#include "base/hash.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/pop_times.h"
#include "views/catalogue/profile.h"
#include "views/efficiency/delays.h"
#include "views/widgets/table.h"

enum {
    OVERVIEW_ROWS = 5,
    WAITER = ASPECT_BIT(ASPECT_WAITER),
    CAUSE = ASPECT_BIT(ASPECT_CAUSE),
    CALL = ASPECT_BIT(ASPECT_CALL),
    REGION = ASPECT_BIT(ASPECT_REGION),
    CALLER = ASPECT_BIT(ASPECT_CALLER),
    PAIR = WAITER | CAUSE | CALL,
};

typedef struct {
    const char *name, *title;
    Source source;
    unsigned aspects;
} Grouping;

// In the order of the overview.
static const Grouping groupings[] = {
    {"cause", "Who made others wait", SOURCE_WAITS, CAUSE},
    {"pair", "Who waited for whom", SOURCE_WAITS, PAIR},
    {"path", "The critical path by rank", SOURCE_PATH, CAUSE},
    {"path-region", "The critical path by region", SOURCE_PATH, REGION},
    {"waiter", "Waits by waiter", SOURCE_WAITS, WAITER},
    {"call", "Waits by call", SOURCE_WAITS, CALL},
    {"region", "Waits by region", SOURCE_WAITS, REGION},
    {"caller", "Time in calls by calling function (sampled)", SOURCE_CALLERS, CALL | CALLER},
};
static const Grouping every_wait = {"all", NULL, SOURCE_WAITS, WAITER | CAUSE | CALL | REGION};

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

typedef struct {
    const Delays *delays;
    const Grouping *grouping;
    DelayList rows;
    size_t total_count; // with the rows that are left out
} Listing;

static double share_of(const Listing *listing, const Delay *delay) {
    return delay->time_s / listing->delays->sets[listing->grouping->source].total_s;
}

static void add_subject(const Listing *listing, const Delay *delay, Buffer *out) {
    static const char *const joints[ASPECT_COUNT] = {"", " waited for ", " in ", " in ", " from "};
    bool is_first = true;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!(listing->grouping->aspects & ASPECT_BIT(aspect)))
            continue;
        buffer_add(out, is_first ? "" : joints[aspect]);
        delays_add_name(listing->delays, delay, aspect, out);
        is_first = false;
    }
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const Listing *listing = context;
    const Delay *delay = &listing->rows.items[spot.row];
    add_subject(listing, delay, out);
    buffer_format(out, ": %s", number_seconds(delay->time_s).text);
    if (delay->count > 0)
        buffer_format(out, ", %s a wait", number_seconds(delay->time_s / delay->count).text);
    else
        buffer_format(out, ", %s of %s", number_percent(share_of(listing, delay)).text,
                      wordings[listing->grouping->source].whole);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const Listing *listing = context;
    const Source source = listing->grouping->source;
    const Delay *delay = &listing->rows.items[spot.row];
    add_subject(listing, delay, out);
    buffer_format(out, "\n\nshare = this time / %s = %s / %s = %s\n\n%s", wordings[source].whole,
                  number_seconds(delay->time_s).text, number_seconds(listing->delays->sets[source].total_s).text,
                  number_percent(share_of(listing, delay)).text, wordings[source].definition);
}

static void follow(const void *context, Spot spot, Link *link) {
    const Listing *listing = context;
    // Only samples know the caller, so a caller's row leads to the waits of its call.
    const unsigned aspects = listing->grouping->aspects & ~(unsigned)CALLER;
    if (link->key == LINK_ENTER && !(aspects & ~listing->delays->narrowed)) {
        buffer_add(&link->message, "The page shows only this already.");
        return;
    }
    link_open_here(link);
    link_set(link, "by", link->key == LINK_ENTER ? NULL : listing->grouping->name);
    link_set(link, "sort", NULL);
    link_set(link, "filter", NULL);
    for (Aspect aspect = 0; aspect < ASPECT_COUNT && link->key == LINK_ENTER; aspect++)
        if (aspects & ASPECT_BIT(aspect))
            delays_link(listing->delays, &listing->rows.items[spot.row], aspect, link);
}

static void add_columns(Table *table, const Listing *listing) {
    const Source source = listing->grouping->source;
    unsigned label = listing->grouping->aspects & CALLER ? 0 : COLUMN_LABEL;
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!(listing->grouping->aspects & ASPECT_BIT(aspect)))
            continue;
        const char *name = delays_aspect_name(aspect), *prefix = arena_format(table->arena, "%s_", name);
        if (!delays_is_place(aspect)) {
            table_add_column(table, &(Column){name, NULL, FORMAT_NAME, aspect == ASPECT_CALLER ? COLUMN_LABEL : label});
        } else {
            const bool is_path = source == SOURCE_PATH;
            const char *title = is_path ? "held by" : aspect == ASPECT_CAUSE ? "waited for" : NULL;
            table_add_column(table, &(Column){name, title, FORMAT_TEXT, label | COLUMN_SCREEN_ONLY});
            for (int i = 0; i < 2; i++)
                table_add_column(
                    table, &(Column){arena_format(table->arena, "%s%s", is_path ? "" : prefix, i ? "thread" : "rank"),
                                     NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY | COLUMN_ASCENDING});
        }
        label = 0;
    }
    const bool is_wait = source == SOURCE_WAITS;
    table_add_column(table, &(Column){is_wait ? "wait_s" : "time_s", is_wait ? "wait" : "time", FORMAT_TIME});
    if (is_wait)
        table_add_column(table, &(Column){"count", "waits", FORMAT_COUNT, COLUMN_OPTIONAL});
    table_add_column(table, &(Column){"share", "%", FORMAT_PERCENT});
    table_add_column(table, &(Column){"bar", "", FORMAT_METER,
                                      .full = listing->rows.count ? share_of(listing, listing->rows.items) : 1});
}

static void add_row(Table *table, const Listing *listing, const Delay *delay) {
    const Delays *delays = listing->delays;
    Buffer text = {0};
    add_subject(listing, delay, &text);
    table_row(table, hash_of_text(buffer_text(&text)));
    buffer_free(&text);
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        if (!(listing->grouping->aspects & ASPECT_BIT(aspect)))
            continue;
        const bool is_known = delay->of[aspect] != NO_INDEX;
        delays_add_name(delays, delay, aspect, &text);
        table_text(table, buffer_into_arena(&text, table->arena))->style = is_known ? ROLE_PLAIN : ROLE_DIM;
        if (!delays_is_place(aspect))
            continue;
        table_number(table, is_known ? delays->places.items[delay->of[aspect]].rank : (double)NAN);
        table_number(table, is_known ? delays->places.items[delay->of[aspect]].thread : (double)NAN);
    }
    table_number(table, delay->time_s);
    if (listing->grouping->source == SOURCE_WAITS)
        table_number(table, delay->count);
    table_number(table, share_of(listing, delay));
    table_number(table, share_of(listing, delay))->style = wordings[listing->grouping->source].style;
}

static Listing *new_listing(Build *build, const Delays *delays, const Grouping *grouping, size_t limit) {
    Listing *listing = ARENA_NEW(build->arena, Listing, 1);
    *listing = (Listing){delays, grouping};
    listing->rows =
        delays_top(&delays->sets[grouping->source], grouping->aspects, limit, &listing->total_count, build->arena);
    return listing;
}

static Block *add_table(Build *build, const Listing *listing) {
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
    for (size_t i = 0; i < listing->rows.count && !task_cancelled(); i++)
        add_row(table, listing, &listing->rows.items[i]);
    return table->block;
}

// It leaves out the tables that the options cannot narrow, and those that would only repeat the options.
static void add_overview(Build *build, const Delays *delays) {
    for (const Grouping *grouping = groupings; grouping < groupings + COUNT_OF(groupings); grouping++) {
        const bool is_settled =
            grouping->aspects != PAIR && grouping->source == SOURCE_WAITS && !(grouping->aspects & ~delays->narrowed);
        if (is_settled || delays->narrowed & ~delays->sets[grouping->source].aspects)
            continue;
        if (!task_progress("adding up the waits", NAN))
            return;
        const Listing *listing = new_listing(build, delays, grouping, OVERVIEW_ROWS);
        const bool is_unmarked = grouping->aspects == REGION && listing->rows.count == 1 &&
                                 listing->rows.items[0].of[ASPECT_REGION] == NO_INDEX;
        if (listing->rows.count && !is_unmarked)
            add_table(build, listing);
    }
    if (!build->is_for_screen)
        build->page->data = add_table(build, new_listing(build, delays, &every_wait, NO_INDEX));
}

static const char *short_name(Build *build, const Delays *delays, const Delay *delay, Aspect aspect) {
    Buffer text = {0};
    delays_add_name(delays, delay, aspect, &text);
    return profile_short_name(buffer_into_arena(&text, build->arena), build->arena);
}

// A cause may only pass on its own waiting, so the finding names who holds the critical path if that is another.
static const char *path_clause(Build *build, const Delays *delays, size_t cause) {
    const DelaySet *path = &delays->sets[SOURCE_PATH];
    const DelayList holders = delays_top(path, CAUSE, 1, NULL, build->arena);
    if (holders.count == 0 || holders.items[0].of[ASPECT_CAUSE] == cause)
        return "";
    return arena_format(build->arena, "; %s holds %s of the critical path",
                        short_name(build, delays, holders.items, ASPECT_CAUSE),
                        number_percent(holders.items[0].time_s / path->total_s).text);
}

static void state_waits(Build *build, const Delays *delays) {
    const DelaySet *waits = &delays->sets[SOURCE_WAITS];
    const DelayList causes = delays_top(waits, CAUSE, 2, NULL, build->arena);
    const Delay *top = causes.items;
    if (top->of[ASPECT_CAUSE] == NO_INDEX && causes.count > 1)
        top++;
    DelaySet caused = {0};
    for (size_t i = 0; i < waits->kept.count; i++)
        if (waits->kept.items[i].of[ASPECT_CAUSE] == top->of[ASPECT_CAUSE])
            ARENA_PUSH(build->arena, &caused.kept, waits->kept.items[i]);
    const Delay *call = delays_top(&caused, CALL, 1, NULL, build->arena).items;
    const char *call_name = short_name(build, delays, call, ASPECT_CALL),
               *name = short_name(build, delays, top, ASPECT_CAUSE);
    const char *extent = call->time_s >= top->time_s ? "all" : call->time_s > top->time_s / 2 ? "mostly" : "above all";
    if (top->of[ASPECT_CAUSE] == NO_INDEX)
        page_finding(build->page, "No single cause is known for %s of waiting, %s in %s.",
                     number_seconds(top->time_s).text, extent, call_name);
    else if (delays->narrowed && causes.count == 1)
        page_finding(build->page, "These waits for %s take %s, %s of all waiting, %s in %s.", name,
                     number_seconds(waits->kept_s).text, number_percent(waits->kept_s / waits->total_s).text, extent,
                     call_name);
    else if (delays->narrowed)
        page_finding(build->page, "These waits take %s, %s of all waiting; %s caused %s of that, %s in %s.",
                     number_seconds(waits->kept_s).text, number_percent(waits->kept_s / waits->total_s).text, name,
                     number_percent(top->time_s / waits->kept_s).text, extent, call_name);
    else // the name starts with "rank"
        page_finding(build->page, "R%s made others wait most: %s, %s of all waiting, %s in %s%s.", name + 1,
                     number_seconds(top->time_s).text, number_percent(top->time_s / waits->total_s).text, extent,
                     call_name, path_clause(build, delays, top->of[ASPECT_CAUSE]));
}

static void state_finding(Build *build, const Delays *delays, const Grouping *grouping) {
    const Source source = grouping->source;
    const DelaySet *set = &delays->sets[source];
    if (set->kept.count == 0 && set->total_s > 0) {
        page_finding(build->page, "Nothing of %s matches these options.", wordings[source].whole);
    } else if (set->kept.count == 0 && source != SOURCE_WAITS) {
        page_finding(build->page, "The run has no %s.", source == SOURCE_PATH ? "critical path" : "samples in calls");
    } else if (set->kept.count == 0) {
        page_finding(build->page, run_has(&build->runs.items[0], "waits critical_path")
                                      ? "The replay found no rank waiting for another."
                                      : "The run was not replayed, so who waited for whom is unknown.");
    } else if (source == SOURCE_WAITS) {
        state_waits(build, delays);
    } else {
        const Listing *listing = new_listing(build, delays, grouping, 1);
        Buffer subject = {0};
        add_subject(listing, listing->rows.items, &subject);
        page_finding(build->page, "The largest part of %s, %s of %s, is %s %s.", wordings[source].whole,
                     number_percent(share_of(listing, listing->rows.items)).text, number_seconds(set->total_s).text,
                     grouping->aspects == CAUSE ? "on" : "in", buffer_into_arena(&subject, build->arena));
    }
}

static void note_remainder(Build *build, const Delays *delays) {
    PopTimes times;
    Error ignored = {0}; // faulty rules only cost this note
    if (!run_has(&build->runs.items[0], "waits") ||
        !pop_times_read(build->store, &build->runs.items[0], REGION_ALL, &times, &ignored))
        return;
    const double lost_s = times.of[POP_WORKERS] * (times.of[POP_RUNTIME] - times.of[POP_USEFUL_AVG]);
    const double waited_s = delays->sets[SOURCE_WAITS].total_s;
    if (waited_s < lost_s / 2)
        page_note(build->page,
                  "Waits explain only %s of the %s that is not useful. Transfer is no wait, nor is a send that blocks "
                  "until it is received.",
                  number_seconds(waited_s).text, number_seconds(lost_s).text);
}

static void add_notes(Build *build, const Delays *delays, const Grouping *grouping) {
    const Run *run = &build->runs.items[0];
    Buffer title = {0};
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const char *name = delays_aspect_name(aspect);
        if (!(delays->narrowed & ASPECT_BIT(aspect)))
            continue;
        buffer_separate(&title, ", ");
        buffer_format(&title, "%s %s", name, profile_short_name(options_text(build->options, name), build->arena));
        if (!(delays->sets[grouping->source].aspects & ASPECT_BIT(aspect)))
            page_note(build->page, "--%s does not narrow %s.", name, wordings[grouping->source].whole);
    }
    if (title.length)
        build->page->title = buffer_into_arena(&title, build->arena);
    const FigureList figures = read_figures(build->store, build->arena, run->id);
    const Figure *logged = read_find_figure(&figures, REGION_ALL, POP_LOGGED_SHARE_FIGURE);
    if (logged && logged->value < 1)
        page_context(build->page, "%s; %s logged", build->page->context, number_percent(logged->value).text);
    else if (grouping->source == SOURCE_WAITS && !delays->narrowed)
        note_remainder(build, delays);
    analysis_note_runs(build->analysis, run, 1, "pop");
    analysis_note_runs(build->analysis, run, 1, "waits");
}

static bool build_waits(Build *build) {
    const Delays *delays = delays_read(build);
    if (!delays)
        return false;
    const Grouping *chosen = &every_wait;
    page_add_step(build->page, "by", every_wait.name);
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        if (options_is(build->options, "by", groupings[i].name))
            chosen = &groupings[i];
        if (chosen == &groupings[i] || delays->sets[groupings[i].source].kept.count)
            page_add_step(build->page, "by", groupings[i].name);
    }
    state_finding(build, delays, chosen);
    add_notes(build, delays, chosen);
    if (chosen == &every_wait)
        add_overview(build, delays);
    else
        build->page->data = add_table(build, new_listing(build, delays, chosen, NO_INDEX));
    return true;
}

const View waits_view = {
    .name = "waits",
    .summary = "show who waited for whom, and what lies on the critical path",
    .manual =
        "From the replay of a recorded run: who waited for whom, in which call and for how long, and which ranks and "
        "marked regions lie on the critical path. From samples: which functions made the calls. The page has the top "
        "of each table; --by shows one in full, and makes it the CSV. The other options narrow the page, as Enter "
        "does. Shares stay those of the whole run. On the critical path, --cause is the rank that holds it.\n\n"
        "CSV has the columns waiter_rank, waiter_thread, cause_rank, cause_thread, call, region, wait_s, count and "
        "share, less those that --by sums over. The cause is empty where it is unknown or merged with others, and the "
        "region is (unmarked) outside all marked regions. With --by path the columns are rank, thread, time_s and "
        "share; with path-region, region, time_s and share; with caller, call, caller, time_s and share.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "waits critical_path callers",
    .lack = "waits; record an MPI program, as in `perfkin record -- mpirun -n 4 ./app`",
    .options =
        (const Option[]){
            {"by", OPTION_CHOICE, "all|cause|pair|path|path-region|waiter|call|region|caller", "all",
             "show this table in full"},
            {"waiter", OPTION_TEXT, "RANK", .help = "only the waits of this rank, or RANK.THREAD"},
            {"cause", OPTION_TEXT, "RANK", .help = "only the waits for this rank, or RANK.THREAD; none for unknown"},
            {"call", OPTION_TEXT, "NAME", .help = "only the waits in this call, such as MPI_Recv"},
            {"region", OPTION_TEXT, "NAME", .help = "only what lies in this marked region; none for unmarked"},
            {"caller", OPTION_TEXT, "NAME", .help = "only the samples of calls from this function"},
            {0},
        },
    .keys = (const ViewKey[]){{LINK_ENTER, "narrow", "show only what the row under the cursor stands for"},
                              {'a', "all", "show all rows of the table under the cursor"},
                              {0}},
    .steps = "table",
    .build = build_waits,
};
