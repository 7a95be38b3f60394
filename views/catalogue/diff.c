// What changed between two runs, or two sets of repeats.
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "analysis/studies/diff/gate.h"
#include "analysis/studies/efficiency/scaling.h"
#include "base/task.h"
#include "base/text.h"
#include "views/profile_display.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

enum { OVERVIEW_ROWS = 3 }; // of each kind
// A smaller share of the runtime is given no cause, and as a phase no row of the overview.
static const double NOTABLE_CHANGE = 0.02;

typedef struct {
    const Changes *changes;
    ChangeFilter filter;
    bool is_overview;
    LIST(const Change *) rows;
} DiffPage;

static const char *const status_names[] = {"same", "higher", "lower", "new", "gone", "unmatched"};
static const char *const noise_names[] = {"unknown", "within", "beyond", "disturbed"};

static NumberText value_text(const Change *change, double value) {
    if (change->kind == KIND_COUNTER && !text_equal(change->metric.unit, "count"))
        return number_real(value);
    return change->kind == KIND_POP ? number_percent(value) : profile_text(&change->metric, value);
}

static const char *subject(const Change *change, Arena *arena) {
    const char *prefix = change->metric.origin == ORIGIN_SIMULATED ? "simulated " : "";
    if (changes_is_total(change))
        return arena_format(arena, "total %s%s", prefix, change->metric.name);
    if (changes_is_of_profile(change))
        return arena_format(arena, "%s%s in %s", prefix, change->metric.name, profile_short_name(change->name, arena));
    return arena_format(arena, "%s%s", prefix, change->metric.name);
}

// A region's growth is easier to grasp as a factor than as thousands of percent.
static bool is_multiple(const Change *change) {
    return change->kind != KIND_WALL && change->relative >= 9;
}

static const char *size_of(const Change *change, Arena *arena) {
    return isnan(change->relative) ? ""
           : is_multiple(change)   ? arena_format(arena, " %s-fold", number_count(round(1 + change->relative)).text)
                                   : arena_format(arena, " %s", number_percent(fabs(change->relative)).text);
}

static bool is_same_as_printed(const Change *change) {
    return change->noise == NOISE_UNKNOWN && fabs(change->relative) < 0.0005;
}

// Such as "wall time rose 12.0% from 10.0 s to 11.2 s, beyond the noise".
static const char *words_of(const Change *change, bool tells_noise, Arena *arena) {
    static const char *const noises[] = {"; the noise is unknown", ", within the noise", ", beyond the noise",
                                         ", which may be a disturbance"};
    const NumberText before = value_text(change, change->spread[SIDE_BEFORE].median);
    const NumberText after = value_text(change, change->spread[SIDE_AFTER].median);
    const char *what = subject(change, arena);
    switch (is_same_as_printed(change) ? CHANGE_SAME : change->status) {
    case CHANGE_SAME:
        return arena_format(arena, "%s stayed at %s", what, after.text);
    case CHANGE_NEW:
        return arena_format(arena, "%s is new, at %s", what, after.text);
    case CHANGE_GONE:
        return arena_format(arena, "%s is gone; it was %s", what, before.text);
    case CHANGE_UNMATCHED:
        return arena_format(arena, "%s is known only %s", what, change->known[SIDE_AFTER] ? "after" : "before");
    default:
        return arena_format(arena, "%s %s%s from %s to %s%s", what, change->status == CHANGE_HIGHER ? "rose" : "fell",
                            size_of(change, arena), before.text, after.text, tells_noise ? noises[change->noise] : "");
    }
}

static const char *phrase_of(const Change *change, Arena *arena) {
    return words_of(change, true, arena);
}

static Cell verdict_cell(const Change *change, Arena *arena) {
    const bool has_moved = change->status == CHANGE_HIGHER || change->status == CHANGE_LOWER;
    const char *text = status_names[change->status];
    Style style = change->status == CHANGE_NEW || change->status == CHANGE_GONE ? ROLE_ACCENT : ROLE_DIM;
    if (has_moved && change->noise == NOISE_WITHIN) {
        text = "noise";
    } else if (is_same_as_printed(change)) {
        text = "same";
    } else if (has_moved) {
        const bool is_judged = change->kind != KIND_COUNTER, is_worse = changes_is_worse(change);
        text = arena_format(arena, "%s%s", is_judged ? (is_worse ? "worse" : "better") : text,
                            change->noise != NOISE_BEYOND ? "?" : "");
        style = is_judged ? (is_worse ? ROLE_BAD : ROLE_GOOD) : ROLE_PLAIN;
    }
    if (change->metric.origin == ORIGIN_SIMULATED)
        text = arena_format(arena, "%s sim", text);
    return cell_styled(cell_text(text), style);
}

static const char *sign_of(const Change *change) {
    return change->difference > 0 ? "+" : change->difference < 0 ? "-" : "";
}

// Words for a million rows that nobody sees would be slow to make.
static bool is_shown(const Column *column) {
    return !(column->flags & COLUMN_EXPORT_ONLY);
}

static Cell get_median(const void *item, const Column *column, Arena *arena) {
    const Change *change = item;
    const double median = change->spread[column->at].median;
    if (isnan(median))
        return (Cell){median, is_shown(column) && change->status != CHANGE_UNMATCHED ? "absent" : NULL};
    return (Cell){median, is_shown(column) ? arena_text(arena, value_text(change, median).text) : NULL};
}

static Cell get_change(const void *item, const Column *column, Arena *arena) {
    const Change *change = item;
    const double size = fabs(change->difference);
    if (!is_shown(column) || !isfinite(size))
        return cell_number(change->difference);
    return (Cell){change->difference,
                  change->kind == KIND_POP
                      ? arena_format(arena, "%s%.1f pt", sign_of(change), 100 * size)
                      : arena_format(arena, "%s%s", sign_of(change), value_text(change, size).text)};
}

static Cell get_relative(const void *item, const Column *column, Arena *arena) {
    const Change *change = item;
    if (!is_shown(column) || isnan(change->relative))
        return cell_number(change->relative);
    if (is_multiple(change))
        return (Cell){change->relative, arena_format(arena, "x%s", number_count(round(1 + change->relative)).text)};
    return (Cell){change->relative,
                  arena_format(arena, "%s%s", sign_of(change), number_fixed(100 * fabs(change->relative), 1).text)};
}

GETTER(get_kind, Change, cell_styled(cell_text(changes_kind_names[item->kind]), ROLE_DIM))
GETTER(get_group, Change, cell_styled(cell_text(item->group), ROLE_DIM))
GETTER(get_metric, Change, cell_text(changes_is_of_profile(item) ? item->metric.name : item->name))
GETTER(get_origin, Change, cell_text(run_origin_name(item->metric.origin)))
GETTER(get_status, Change, cell_text(status_names[item->status]))
GETTER(get_noise, Change, cell_text(noise_names[item->noise]))
GETTER(get_verdict, Change, verdict_cell(item, arena))

static Table *new_table(Page *page, bool is_overview, bool is_data) {
    const unsigned worded = is_data ? COLUMN_EXPORT_ONLY : 0;
    const Column columns[] = {
        {"kind", .flags = is_overview ? 0 : COLUMN_EXPORT_ONLY, get_kind},
        {"name", NULL, FORMAT_NAME, COLUMN_LABEL, MEMBER(Change, name)},
        {"group", .flags = COLUMN_SPARE, get_group},
        {"metric", .flags = COLUMN_EXPORT_ONLY, get_metric},
        {"unit", .flags = COLUMN_EXPORT_ONLY, MEMBER(Change, metric.unit)},
        {"origin", .flags = COLUMN_EXPORT_ONLY, get_origin},
        {"before", NULL, FORMAT_REAL, worded, get_median, SIDE_BEFORE},
        {"after", NULL, FORMAT_REAL, worded, get_median, SIDE_AFTER},
        {"change", NULL, FORMAT_REAL, worded | COLUMN_OPTIONAL, get_change},
        {"relative", "%", FORMAT_PERCENT, worded, get_relative},
        {"status", .flags = COLUMN_EXPORT_ONLY, get_status},
        {"noise", .flags = COLUMN_EXPORT_ONLY, get_noise},
        {"verdict", .flags = COLUMN_SCREEN_ONLY, get_verdict},
        {"before_min", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(Change, spread[SIDE_BEFORE].low)},
        {"before_max", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(Change, spread[SIDE_BEFORE].high)},
        {"before_runs", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, MEMBER(Change, known[SIDE_BEFORE])},
        {"after_min", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(Change, spread[SIDE_AFTER].low)},
        {"after_max", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, MEMBER(Change, spread[SIDE_AFTER].high)},
        {"after_runs", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, MEMBER(Change, known[SIDE_AFTER])},
        {0},
    };
    return is_data ? table_new_data(page, columns) : table_new(page, columns);
}

static void open_row(const void *context, Spot spot, Link *link) {
    const DiffPage *listing = context;
    const Change *change = listing->rows.items[spot.row];
    const DiffSide *sides = listing->changes->sides;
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
        link_open(link, change->kind == KIND_POP ? "pop" : change->kind == KIND_PHASE ? "summary" : "runs");
        for (SideIndex side = 0; side < SIDE_COUNT; side++)
            for (size_t i = 0; i < sides[side].runs.count; i++)
                link_add_run(link, sides[side].runs.items[i].id);
    }
}

static void describe_row(const void *context, Spot spot, Buffer *out) {
    Arena arena = {0};
    buffer_add(out, phrase_of(((const DiffPage *)context)->rows.items[spot.row], &arena));
    arena_free(&arena);
}

static void explain_row(const void *context, Spot spot, Buffer *out) {
    const DiffPage *listing = context;
    const Change *change = listing->rows.items[spot.row];
    buffer_format(out, "%s (%s, %s)\nchange = after - before, and %% = change / before, of the medians", change->name,
                  change->metric.unit, run_origin_name(change->metric.origin));
    for (SideIndex side = 0; side < SIDE_COUNT; side++) {
        const RunList *runs = &listing->changes->sides[side].runs;
        buffer_format(out, "\n  %s = %s:", side ? "after" : "before",
                      value_text(change, change->spread[side].median).text);
        for (size_t i = 0; i < runs->count; i++)
            buffer_format(out, "%s %s in run %" PRId64, i ? "," : "", value_text(change, change->values[side][i]).text,
                          runs->items[i].id);
    }
    buffer_add(out,
               "\nA change is beyond the noise if both sides have repeats and either their ranges are apart, a wild "
               "repeat aside, or a test of their trimmed means tells them apart; see perfkin-metrics(7).");
}

// The profile holds nothing of the launcher and the scripts, and time off the CPU is not the code's doing.
static void add_cause(Buffer *out, const DiffPage *listing, const Change *runtime, Arena *arena) {
    const Changes *changes = listing->changes;
    if (!listing->is_overview || runtime->noise == NOISE_WITHIN || !(fabs(runtime->relative) >= NOTABLE_CHANGE))
        return;
    const Change *phase = changes_find_cause(changes, runtime, KIND_PHASE);
    const Change *region = changes_find_cause(changes, runtime, KIND_REGION);
    if (phase && !text_equal(phase->name, runtime_phase_name(PHASE_WINDOW)))
        buffer_format(out, " The %s.", words_of(phase, phase->noise != runtime->noise, arena));
    else if (region && !changes->doubt && changes_is_off_cpu(region))
        buffer_add(out, " Much of that is time off the CPU: sleep, I/O or other jobs.");
    else if (region && !changes_is_off_cpu(region) && runtime->noise != NOISE_DISTURBED)
        buffer_format(out, " Among regions, %s.", words_of(region, region->noise != runtime->noise, arena));
}

static void state_finding(Build *build, const DiffPage *listing) {
    if (listing->rows.count == 0) {
        page_finding(build->page, "These runs hold nothing of this kind to compare.");
        return;
    }
    const Change *lead = listing->rows.items[0];
    char *phrase = arena_text(build->arena, phrase_of(lead, build->arena));
    if (lead->kind != KIND_COUNTER)
        *phrase = (char)toupper((unsigned char)*phrase);
    Buffer text = {0};
    buffer_format(&text, "%s.", phrase);
    if (lead->kind == KIND_WALL)
        add_cause(&text, listing, lead, build->arena);
    if (listing->changes->doubt && lead->kind != KIND_COUNTER)
        buffer_format(&text, " There is reason to doubt the measurement: %s.", listing->changes->doubt);
    page_finding(build->page, "%s", buffer_into_arena(&text, build->arena));
}

// More steps make every region look worse.
static void note_scales(const Build *build, const Changes *changes) {
    const ScalingStudy *study = changes->is_per_worker ? scaling_study(analysis_aside(build->store, build->arena),
                                                                       changes->runs, (ScalingChoice){0})
                                                       : NULL;
    const ScalePoint *last = study && study->series.count == 1 ? study->series.items->furthest : NULL;
    if (last && !isnan(last->speedup.step_efficiency))
        page_note(build->page, "From %s to %s %s; `perfkin scaling` compares them per step.",
                  last->speedup.baseline->title, last->title, speedup_step_words(last, build->arena));
}

static void add_notes(Build *build, const DiffPage *listing) {
    const Changes *changes = listing->changes;
    bool has_counters[2] = {false, false}, has_unmatched = false;
    for (size_t i = 0; i < changes->all.count; i++) {
        const Change *change = &changes->all.items[i];
        if (!gate_is_chosen(&listing->filter, changes, change))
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
    note_scales(build, changes);
    analysis_note_runs(build->analysis, changes->runs.items, changes->runs.count, "profile");
}

static void list_rows(Build *build, DiffPage *listing) {
    const Changes *changes = listing->changes;
    Table *table = new_table(build->page, listing->is_overview, false);
    Table *data = listing->is_overview && !build->is_for_screen ? new_table(build->page, true, true) : NULL;
    size_t shown[KIND_COUNT] = {0};
    for (size_t i = 0; i < changes->all.count && !task_cancelled(); i++) {
        const Change *change = &changes->all.items[i];
        if (!gate_is_chosen(&listing->filter, changes, change))
            continue;
        if (data)
            table_add(data, change->key, change);
        const bool is_slight =
            change->kind == KIND_PHASE && !listing->filter.metric &&
            fabs(change->difference) < NOTABLE_CHANGE * changes->all.items[0].spread[SIDE_BEFORE].median;
        if (listing->is_overview && (is_slight || shown[change->kind]++ >= OVERVIEW_ROWS))
            continue;
        table_add(table, change->key, change);
        ARENA_PUSH(build->arena, &listing->rows, change);
    }
    table->block->is_hidden = listing->rows.count == 0;
    table->block->context = listing;
    table->block->link = open_row;
    table->block->detail = describe_row;
    table->block->explain = explain_row;
}

// The fraction that --fail-above gives; NaN without it.
static bool read_limit(Build *build, double *limit) {
    const char *text = options_text(build->options, "fail-above");
    *limit = NAN;
    if (!text)
        return true;
    const bool is_percent = text_ends(text, "%");
    // A bare 0.05 could mean 5% or 0.05%.
    if (!number_parse(text_trim(arena_slice(build->arena, text, strlen(text) - is_percent)), limit) || *limit < 0 ||
        (!is_percent && *limit != 0))
        return error_usage(build->error, "--fail-above takes a percentage such as 5%% or 0.5%%, not '%.100s'", text);
    *limit /= 100;
    return true;
}

// NULL if the gate is passed.
static const char *failure_of(const GateVerdict *verdict, const DiffPage *listing, double limit, Arena *arena) {
    if (verdict->incomplete)
        return arena_format(arena, "cannot compare: run %" PRId64 " did not complete", verdict->incomplete->id);
    if (verdict->incomparable)
        return arena_format(arena, "cannot compare: %s", phrase_of(verdict->incomparable, arena));
    if (verdict->worst)
        return arena_format(arena, "regression above %g%%: %s%s", 100 * limit, phrase_of(verdict->worst, arena),
                            verdict->failed > 1 ? arena_format(arena, " (and %zu more)", verdict->failed - 1) : "");
    if (verdict->undecided && !verdict->undecided->is_split[SIDE_BEFORE])
        return arena_format(arena, "cannot compare: %s, but the repeats differ too much to confirm it; measure again",
                            words_of(verdict->undecided, false, arena));
    if (verdict->undecided)
        return arena_format(
            arena, "cannot compare: the %s before was disturbed, with %s and %s in its two repeats; add a third",
            subject(verdict->undecided, arena),
            value_text(verdict->undecided, verdict->undecided->spread[SIDE_BEFORE].low).text,
            value_text(verdict->undecided, verdict->undecided->spread[SIDE_BEFORE].high).text);
    if (verdict->compared)
        return NULL;
    if (listing->changes->is_by_window && listing->is_overview && !listing->filter.metric)
        return "cannot compare: the runs have no measured window; leave out --clock";
    return listing->is_overview && !listing->filter.metric
               ? "cannot compare: the runs have no wall time; set wall_s, or choose with --by or --metric"
               : "cannot compare: none of the chosen values was measured alike before and after";
}

static void add_gate(Page *page, const DiffPage *listing, double limit) {
    const GateVerdict verdict = gate_judge(&listing->filter, listing->changes, limit);
    page->failure = failure_of(&verdict, listing, limit, &page->arena);
    Prose *prose = prose_new(page);
    if (page->failure)
        prose_add(prose, "gate", "failed: %s", page->failure)->style = ROLE_BAD;
    else if (verdict.excused)
        prose_add(prose, "gate", "passed, but the repeats are too noisy to rule out a regression: %s",
                  phrase_of(verdict.excused, &page->arena))
            ->style = ROLE_WARNING;
    else
        prose_add(prose, "gate", "passed: %zu value%s checked, none worse by over %g%% beyond the noise",
                  verdict.compared, text_plural(verdict.compared), 100 * limit)
            ->style = ROLE_GOOD;
}

static void name_sides(Page *page, const Changes *changes) {
    const DiffSide *before = &changes->sides[SIDE_BEFORE], *after = &changes->sides[SIDE_AFTER];
    Run pair[] = {before->runs.items[0], after->runs.items[0]};
    run_label_all(pair, COUNT_OF(pair), &page->arena);
    page_context(page, "%s (%s) to %s (%s)", pair[0].label, before->title, pair[1].label, after->title);
    for (size_t i = 0; i < changes->runs.count; i++)
        ARENA_PUSH(&page->arena, &page->runs, changes->runs.items[i].id);
}

static bool build_diff(Build *build) {
    const Options *given = build->options;
    ChangeFilter filter = {0, options_text(given, "metric"), options_text(given, "region"),
                           options_text(given, "paradigm")};
    while (filter.kind < KIND_COUNT && !options_is(given, "by", changes_kind_names[filter.kind]))
        filter.kind++;
    const char *region_metric = filter.kind == KIND_COUNTER || filter.kind == KIND_POP ? NULL : filter.metric;
    Changes *changes = ARENA_NEW(build->arena, Changes, 1);
    changes->is_by_window = options_is(given, "clock", "window");
    double limit = NAN;
    if (!read_limit(build, &limit) ||
        !sides_choose(build->analysis, &given->operands, options_text(given, "baseline"), changes->sides) ||
        !changes_gather(build->analysis, region_metric, changes))
        return false;
    name_sides(build->page, changes);
    DiffPage *listing =
        arena_copy(build->arena, &(DiffPage){changes, filter, filter.kind == KIND_COUNT}, 1, sizeof *listing);
    list_rows(build, listing);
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
    add_notes(build, listing);
    if (!isnan(limit))
        add_gate(build->page, listing, limit);
    return true;
}

static const Option options[] = {
    {"by", OPTION_CHOICE, "overview|wall|phase|region|paradigm|counter|pop", "overview", .help = "what to compare"},
    {"baseline", OPTION_TEXT, "RUN", .help = "compare the scope with this run, or these repeats"},
    {"metric", OPTION_TEXT, "NAME", .help = "only this metric of the profile, counter or POP factor"},
    {"region", OPTION_TEXT, "GLOB", .help = "only the regions of this name"},
    {"paradigm", OPTION_TEXT, "GROUP", .help = "only this group, such as mpi or mpi.collective"},
    {"clock", OPTION_CHOICE, "wall|window", "wall", .help = "compare wall times, or only the measured windows"},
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
        "lacks is new or gone, never zero. Recorded runs also have the phases of their wall time. Where the sides "
        "differ "
        "in scale, regions and paradigms are per rank, or per thread. The verdict is noise where the repeats cannot "
        "tell the sides apart, which one wild repeat does not bring about. It ends with ? where a side has no repeats, "
        "or the measurement was disturbed.\n\n"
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
