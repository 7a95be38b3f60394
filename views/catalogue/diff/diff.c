// What changed between two runs, or two sets of repeats.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/task.h"
#include "base/text.h"
#include "views/catalogue/diff/gate.h"
#include "views/widgets/table.h"

enum { OVERVIEW_ROWS = 3 }; // of each kind

typedef struct {
    const Changes *changes;
    bool is_overview;
    LIST(const Change *) rows;
} Listing;

static const Column columns[] = {
    {"kind", .flags = COLUMN_OPTIONAL},
    {"name", .format = FORMAT_NAME, .flags = COLUMN_LABEL},
    {"group", .flags = COLUMN_SPARE},
    {"metric", .flags = COLUMN_EXPORT_ONLY},
    {"unit", .flags = COLUMN_EXPORT_ONLY},
    {"origin", .flags = COLUMN_EXPORT_ONLY},
    {"before", .format = FORMAT_REAL},
    {"after", .format = FORMAT_REAL},
    {"change", .format = FORMAT_REAL, .flags = COLUMN_OPTIONAL},
    {"relative", "%", .format = FORMAT_PERCENT},
    {"status", .flags = COLUMN_EXPORT_ONLY},
    {"noise", .flags = COLUMN_EXPORT_ONLY},
    {"verdict", .flags = COLUMN_SCREEN_ONLY},
    {"before_min", .format = FORMAT_REAL, .flags = COLUMN_EXPORT_ONLY},
    {"before_max", .format = FORMAT_REAL, .flags = COLUMN_EXPORT_ONLY},
    {"before_runs", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY},
    {"after_min", .format = FORMAT_REAL, .flags = COLUMN_EXPORT_ONLY},
    {"after_max", .format = FORMAT_REAL, .flags = COLUMN_EXPORT_ONLY},
    {"after_runs", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY},
    {0},
};

static const char *const status_names[] = {"same", "higher", "lower", "new", "gone", "unmatched"};

static void add_verdict(Table *table, const Change *change) {
    const bool has_moved = change->status == CHANGE_HIGHER || change->status == CHANGE_LOWER;
    const char *text = status_names[change->status];
    Style style = change->status == CHANGE_NEW || change->status == CHANGE_GONE ? ROLE_ACCENT : ROLE_DIM;
    if (has_moved && change->noise == NOISE_WITHIN) {
        text = "noise";
    } else if (has_moved) {
        const bool is_judged = change->kind != KIND_COUNTER, is_worse = changes_is_worse(change);
        text = arena_format(table->arena, "%s%s", is_judged ? (is_worse ? "worse" : "better") : text,
                            change->noise == NOISE_UNKNOWN ? "?" : "");
        style = is_judged ? (is_worse ? ROLE_BAD : ROLE_GOOD) : ROLE_PLAIN;
    }
    if (change->metric.origin == ORIGIN_SIMULATED)
        text = arena_format(table->arena, "%s sim", text);
    table_text(table, text)->style = style;
}

static void add_numbers(Table *table, const Change *change, bool is_shown) {
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        Cell *cell = table_number(table, change->spread[side].median);
        if (is_shown && !isnan(cell->number))
            cell->text = arena_text(table->arena, changes_text(change, cell->number).text);
        else if (is_shown && change->status != CHANGE_UNMATCHED)
            cell->text = "absent";
    }
    const char *sign = change->difference > 0 ? "+" : change->difference < 0 ? "-" : "";
    Cell *cell = table_number(table, change->difference);
    if (is_shown && !isnan(cell->number))
        cell->text = change->kind == KIND_POP
                         ? arena_format(table->arena, "%s%.1f pt", sign, 100 * fabs(cell->number))
                         : arena_format(table->arena, "%s%s", sign, changes_text(change, fabs(cell->number)).text);
    cell = table_number(table, change->relative);
    if (is_shown && isfinite(cell->number))
        cell->text = arena_format(table->arena, "%s%s", sign, number_fixed(100 * fabs(cell->number), 1).text);
}

static void add_row(Table *table, const Change *change) {
    static const char *const noise_names[] = {"unknown", "within", "beyond"};
    table_row(table, change->key);
    table_text(table, changes_kind_names[change->kind])->style = ROLE_DIM;
    table_text(table, change->name);
    table_text(table, change->group)->style = ROLE_DIM;
    table_text(table,
               change->kind == KIND_REGION || change->kind == KIND_PARADIGM ? change->metric.name : change->name);
    table_text(table, change->metric.unit);
    table_text(table, run_origin_name(change->metric.origin));
    add_numbers(table, change, !table->block->is_hidden);
    table_text(table, status_names[change->status]);
    table_text(table, noise_names[change->noise]);
    add_verdict(table, change);
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        table_number(table, change->spread[side].low);
        table_number(table, change->spread[side].high);
        table_number(table, (double)change->known[side]);
    }
}

static void open_row(const void *context, Spot spot, Link *link) {
    const Listing *listing = context;
    const Change *change = listing->rows.items[spot.row];
    const Side *sides = listing->changes->sides;
    if (listing->is_overview && change->kind != KIND_WALL) {
        link_open_here(link);
        link_set(link, "by", changes_kind_names[change->kind]);
    } else if (change->kind == KIND_PARADIGM) {
        link_open_here(link);
        link_set(link, "by", "region");
        link_set(link, "paradigm", changes_is_total(change) ? NULL : change->name);
    } else if (change->kind == KIND_REGION || change->kind == KIND_COUNTER) {
        const SideIndex side = change->known[SIDE_AFTER] ? SIDE_AFTER : SIDE_BEFORE;
        size_t repeat = 0;
        while (isnan(change->values[side][repeat]))
            repeat++;
        link_open(link, change->kind == KIND_REGION ? "regions" : "summary");
        link_add_run(link, sides[side].runs.items[repeat].id);
        if (change->kind == KIND_REGION) {
            link_set(link, "region", change->name);
            link_set(link, "metric", change->metric.name);
        }
    } else {
        link_open(link, change->kind == KIND_POP ? "pop" : "runs");
        for (SideIndex side = 0; side < SIDE_COUNT; side++)
            for (size_t i = 0; i < sides[side].runs.count; i++)
                link_add_run(link, sides[side].runs.items[i].id);
    }
}

static void describe_row(const void *context, Spot spot, Buffer *out) {
    Arena arena = {0};
    buffer_add(out, changes_phrase(((const Listing *)context)->rows.items[spot.row], &arena));
    arena_free(&arena);
}

static void explain_row(const void *context, Spot spot, Buffer *out) {
    const Listing *listing = context;
    const Change *change = listing->rows.items[spot.row];
    buffer_format(out, "%s (%s, %s)\nchange = after - before, and %% = change / before, of the medians", change->name,
                  change->metric.unit, run_origin_name(change->metric.origin));
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const RunList *runs = &listing->changes->sides[side].runs;
        buffer_format(out, "\n  %s = %s:", side ? "after" : "before",
                      changes_text(change, change->spread[side].median).text);
        for (size_t i = 0; i < runs->count; i++)
            buffer_format(out, "%s %s in run %" PRId64, i ? "," : "",
                          changes_text(change, change->values[side][i]).text, runs->items[i].id);
    }
    buffer_add(out, "\nA change is within the noise if the ranges of the two sides overlap. It is beyond the noise if "
                    "they do not and both sides have repeats.");
}

static void state_finding(Build *build, const Listing *listing) {
    if (listing->rows.count == 0) {
        page_finding(build->page, "These runs hold nothing of this kind to compare.");
        return;
    }
    const Change *lead = listing->rows.items[0], *region = NULL;
    for (size_t i = listing->rows.count; i-- > 0;) {
        const Change *change = listing->rows.items[i];
        if (change->kind == KIND_REGION && change->noise != NOISE_WITHIN && change->status != CHANGE_SAME &&
            change->status != CHANGE_UNMATCHED)
            region = change;
    }
    char *phrase = arena_text(build->arena, changes_phrase(lead, build->arena));
    if (lead->kind != KIND_COUNTER)
        *phrase = (char)toupper((unsigned char)*phrase);
    if (lead->kind == KIND_WALL && region)
        page_finding(build->page, "%s. Among regions, %s.", phrase, changes_phrase(region, build->arena));
    else
        page_finding(build->page, "%s.", phrase);
}

static void add_notes(Build *build, const Changes *changes) {
    bool has_counters[2] = {false, false}, has_unmatched = false;
    for (size_t i = 0; i < changes->all.count; i++) {
        const Change *change = &changes->all.items[i];
        if (!gate_is_chosen(build->options, changes, change))
            continue;
        has_counters[change->metric.origin == ORIGIN_SIMULATED] |= change->kind == KIND_COUNTER;
        has_unmatched |= change->status == CHANGE_UNMATCHED;
    }
    if (has_counters[true])
        page_note(build->page, has_counters[false] ? "Simulated counters (sim) are never compared with measured ones."
                                                   : "The counters are simulated (sim).");
    if (changes->sides[SIDE_BEFORE].runs.count < 2 || changes->sides[SIDE_AFTER].runs.count < 2)
        page_note(build->page, "Without repeats on both sides the noise is unknown (?); see record --repeat.");
    if (has_unmatched)
        page_note(build->page, "An unmatched value was measured on one side only, or in another unit or way.");
    analysis_note_runs(build->analysis, build->runs.items, build->runs.count, "profile");
}

static Listing *list_rows(Build *build, const Changes *changes) {
    Listing *listing = ARENA_NEW(build->arena, Listing, 1);
    *listing = (Listing){changes, options_is(build->options, "by", "overview")};
    Table *table = table_new(build->page, columns);
    Table *data = listing->is_overview && !build->is_for_screen ? table_new_data(build->page, columns) : NULL;
    size_t shown[KIND_COUNT] = {0};
    for (size_t i = 0; i < changes->all.count && !task_cancelled(); i++) {
        const Change *change = &changes->all.items[i];
        if (!gate_is_chosen(build->options, changes, change))
            continue;
        if (data)
            add_row(data, change);
        if (listing->is_overview && shown[change->kind]++ >= OVERVIEW_ROWS)
            continue;
        add_row(table, change);
        ARENA_PUSH(build->arena, &listing->rows, change);
    }
    table->columns.items[0].flags = listing->is_overview ? 0 : COLUMN_EXPORT_ONLY;
    table->block->is_hidden = listing->rows.count == 0;
    table->block->context = listing;
    table->block->link = open_row;
    table->block->detail = describe_row;
    table->block->explain = explain_row;
    return listing;
}

static bool build_diff(Build *build) {
    Changes *changes = ARENA_NEW(build->arena, Changes, 1);
    double limit = NAN;
    if (!gate_read_limit(build, &limit) || !sides_choose(build, changes->sides) || !changes_gather(build, changes))
        return false;
    const Listing *listing = list_rows(build, changes);
    static const char *const narrowing[] = {"region", "paradigm", "metric"};
    for (size_t i = 0; i < COUNT_OF(narrowing) && listing->rows.count == 0 && listing->is_overview; i++)
        if (options_given(build->options, narrowing[i]))
            return error_set(build->error, "nothing in these runs matches --%s '%.200s'; --format csv lists the names",
                             narrowing[i], options_text(build->options, narrowing[i]));
    page_add_step(build->page, "by", "overview");
    for (size_t i = 0; i < changes->all.count; i++)
        if (i == 0 || changes->all.items[i].kind != changes->all.items[i - 1].kind)
            page_add_step(build->page, "by", changes_kind_names[changes->all.items[i].kind]);
    if (!listing->is_overview)
        build->page->title = arena_format(build->arena, "diff by %s", options_text(build->options, "by"));
    state_finding(build, listing);
    add_notes(build, changes);
    if (!isnan(limit))
        gate_judge(build, changes, limit);
    return true;
}

static const Option options[] = {
    {"by", OPTION_CHOICE, "overview|wall|region|paradigm|counter|pop", "overview", .help = "what to compare"},
    {"baseline", OPTION_TEXT, "RUN", .help = "compare the scope with this run, or these repeats"},
    {"metric", OPTION_TEXT, "NAME", .help = "only this metric of the profile, counter or POP factor"},
    {"region", OPTION_TEXT, "GLOB", .help = "only the regions of this name"},
    {"paradigm", OPTION_TEXT, "GROUP", .help = "only this group, such as mpi or mpi.collective"},
    {"fail-above", OPTION_TEXT, "PERCENT", .help = "exit with 1 if it got worse by more than this, such as 5%"},
    {0},
};

const View diff_view = {
    .name = "diff",
    .summary = "compare two runs, or two sets of repeats",
    .manual =
        "BEFORE and AFTER are each an id, a range of ids, a name, a saved scope or a term such as version=1.2, and "
        "stand for one run or its repeats, which count by their median. Words before two terms of one key narrow "
        "both: `diff lulesh ranks=8 version=1 version=2`. Any other scope must fall into two sets of repeats, of which "
        "the first is before, or be compared with --baseline. With no scope, or one run or one set, the newest run is "
        "compared with the one before it of the same app.\n\n"
        "The overview has the three largest changes of each kind, and its CSV has them all. A region that one side "
        "lacks is new or gone, never zero. The verdict is noise where the ranges of the repeats overlap, and ends with "
        "? where a side has no repeats.\n\n"
        "With --fail-above the page prints as usual, and the exit status is 1 if the wall time got worse by more than "
        "the limit and not within the noise, or cannot be compared. --by, --metric, --region and --paradigm choose "
        "other values to check. Worse is lower for an efficiency and higher for all else.",
    .operands = "[BEFORE AFTER | SCOPE...]",
    .subject = VIEW_OF_OPERANDS,
    .options = options,
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open all changes of this kind, or what is behind the row"}, {0}},
    .steps = "by",
    .build = build_diff,
};
