#include "analysis/studies/diff/sides.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/studies/figures/figures.h"
#include "base/text.h"

// Repeats that counted other events still time the same thing.
static bool is_alike(const Run *left, const Run *right) {
    Run other = *right;
    other.counter_set = left->counter_set;
    return run_is_repeat(left, &other);
}

static bool holds(const RunList *runs, int64_t id) {
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].id == id)
            return true;
    return false;
}

// The first `shared` operands, and `word` unless it is NULL.
static bool select_runs(const Analysis *analysis, const Words *operands, size_t shared, const char *word,
                        RunList *runs) {
    Words scope = {0};
    for (size_t i = 0; i < shared; i++)
        words_add(&scope, operands->items[i]);
    if (word)
        words_add(&scope, word);
    const bool ok = figures_select(analysis->store, &scope, analysis->arena, runs, analysis->error);
    const bool is_everything = scope.count == 0;
    words_free(&scope);
    if (ok && runs->count == 0 && is_everything)
        return error_set(analysis->error, "the store has no runs yet; record or import some");
    return ok && (runs->count || error_set(analysis->error, "no run matches %.200s; `perfkin runs` lists them all",
                                           word ? word : "this scope"));
}

// Of this app, unless it is NULL, and with an id below `limit`.
static const Run *newest(const RunList *runs, const char *app, int64_t limit) {
    const Run *found = NULL;
    for (const Run *run = runs->items; run < runs->items + runs->count; run++)
        if (run->id < limit && (!app || text_equal(run->app, app)) && (!found || run->id > found->id))
            found = run;
    return found;
}

static bool take_latest(const Analysis *analysis, const RunList *scope, DiffSide *sides) {
    const RunList all = scope->count > 1 ? *scope : read_runs(analysis->store, analysis->arena);
    const Run *after = newest(scope, NULL, INT64_MAX), *before = after ? newest(&all, after->app, after->id) : NULL;
    if (!before)
        return error_set(analysis->error,
                         "there is no earlier run of %.200s; name two with `perfkin diff BEFORE AFTER`",
                         after ? after->app : "this app");
    ARENA_PUSH(analysis->arena, &sides[SIDE_BEFORE].runs, *before);
    ARENA_PUSH(analysis->arena, &sides[SIDE_AFTER].runs, *after);
    return true;
}

static bool split_scope(const Analysis *analysis, const Words *operands, DiffSide *sides) {
    const size_t words = operands->count;
    RunList scope;
    if (!select_runs(analysis, operands, words, NULL, &scope))
        return false;
    size_t alike = 0;
    for (size_t i = 0; i < scope.count; i++)
        alike += is_alike(&scope.items[0], &scope.items[i]);
    if (words == 0 || alike == scope.count)
        return take_latest(analysis, &scope, sides);
    for (size_t i = 0; i < scope.count; i++)
        ARENA_PUSH(analysis->arena, &sides[!is_alike(&scope.items[0], &scope.items[i])].runs, scope.items[i]);
    return true;
}

static bool split_at_baseline(const Analysis *analysis, const Words *operands, const char *baseline, DiffSide *sides) {
    RunList *before = &sides[SIDE_BEFORE].runs, *after = &sides[SIDE_AFTER].runs, scope, rest = {0};
    const size_t words = operands->count;
    if (!select_runs(analysis, operands, 0, baseline, before) || !select_runs(analysis, operands, words, NULL, &scope))
        return false;
    const Run first = before->items[0];
    bool has_other_kind = false;
    for (size_t i = 0; i < scope.count; i++) {
        if (holds(before, scope.items[i].id))
            continue;
        ARENA_PUSH(analysis->arena, &rest, scope.items[i]);
        has_other_kind |= !is_alike(&first, &scope.items[i]);
    }
    const Run *latest = newest(&rest, first.app, INT64_MAX);
    if (words == 0 && latest)
        ARENA_PUSH(analysis->arena, after, *latest);
    for (size_t i = 0; words && i < rest.count; i++) {
        RunList *side = has_other_kind && is_alike(&first, &rest.items[i]) ? before : after;
        ARENA_PUSH(analysis->arena, side, rest.items[i]);
    }
    return after->count || error_set(analysis->error, "only the baseline is in scope; name a run to compare with it");
}

static bool have_one_key(const char *left, const char *right) {
    const size_t length = strcspn(left, "=");
    return left[length] && strncmp(left, right, length + 1) == 0;
}

static bool split_operands(const Analysis *analysis, const Words *operands, DiffSide *sides) {
    if (operands->count < 2)
        return split_scope(analysis, operands, sides);
    const size_t shared = operands->count - 2;
    const char *first = operands->items[shared], *second = operands->items[shared + 1];
    if (shared && !have_one_key(first, second))
        return split_scope(analysis, operands, sides);
    RunList before, after;
    if (!select_runs(analysis, operands, shared, first, &before) ||
        !select_runs(analysis, operands, shared, second, &after))
        return false;
    for (size_t i = 0; i < before.count; i++) {
        if (!holds(&after, before.items[i].id))
            continue;
        // Such as `lulesh ranks=8`, where one word narrows the other.
        if ((strchr(first, '=') || strchr(second, '=')) && !have_one_key(first, second))
            return split_scope(analysis, operands, sides);
        return error_set(analysis->error, "run %" PRId64 " is both in '%.200s' and in '%.200s'; name different runs",
                         before.items[i].id, first, second);
    }
    sides[SIDE_BEFORE].runs = before;
    sides[SIDE_AFTER].runs = after;
    return true;
}

static const char *const identity[] = {"app", "version", "problem", "config", "machine", "ranks", "threads"};

static const char *field_text(const Run *run, const char *key, Arena *arena) {
    const char *text = run_field(run, key, arena);
    return text && *text ? text : "unknown";
}

static bool settle_side(const Analysis *analysis, DiffSide *side) {
    RunList *runs = &side->runs, complete = {0};
    for (const Run *run = runs->items; run < runs->items + runs->count; run++) {
        for (size_t i = 0; i < COUNT_OF(identity) && !is_alike(runs->items, run); i++)
            if (!text_equal(field_text(runs->items, identity[i], analysis->arena),
                            field_text(run, identity[i], analysis->arena)))
                return error_set(analysis->error,
                                 "these are more than two sets of repeats: runs %" PRId64 " and %" PRId64
                                 " differ in %s; narrow them, as in `perfkin diff APP ranks=8 version=1 version=2`",
                                 runs->items[0].id, run->id, identity[i]);
        if (run->status == RUN_COMPLETE)
            ARENA_PUSH(analysis->arena, &complete, *run);
    }
    if (complete.count && complete.count < runs->count) {
        analysis_caveat(analysis, "Left out: %zu of the %zu repeats of run %" PRId64 ", which did not complete.",
                        runs->count - complete.count, runs->count, complete.items[0].id);
        *runs = complete;
    }
    side->title = runs->count == 1 ? arena_format(analysis->arena, "run %" PRId64, runs->items[0].id)
                                   : arena_format(analysis->arena, "%zu runs", runs->count);
    return true;
}

bool sides_differ_in_scale(const DiffSide sides[SIDE_COUNT]) {
    const Run *before = sides[SIDE_BEFORE].runs.items, *after = sides[SIDE_AFTER].runs.items;
    return before->ranks > 0 && after->ranks > 0 &&
           (before->ranks != after->ranks || MAX_OF(before->threads, 1) != MAX_OF(after->threads, 1));
}

static void note_differences(const Analysis *analysis, const DiffSide *sides) {
    const Run *before = sides[SIDE_BEFORE].runs.items, *after = sides[SIDE_AFTER].runs.items;
    const char *sums = !sides_differ_in_scale(sides) ? "Times by region are summed over all ranks and threads."
                       : MAX_OF(before->threads, after->threads) > 1 ? "Regions and paradigms are compared per thread."
                                                                     : "Regions and paradigms are compared per rank.";
    const struct {
        const char *key, *consequence;
    } warnings[] = {{"ranks", sums},
                    {"threads", sums},
                    {"machine", "A change may be the machine's."},
                    {"problem", "The work may not be the same."}};
    for (size_t i = 0; i < COUNT_OF(warnings); i++) {
        const char *key = warnings[i].key;
        const char *was = field_text(before, key, analysis->arena), *is = field_text(after, key, analysis->arena);
        if (!text_equal(was, is))
            analysis_caveat(analysis, "The runs differ in %s: %s, then %s. %s", key, was, is, warnings[i].consequence);
    }
    if (!text_equal(before->source, after->source))
        analysis_caveat(analysis, "The runs differ in origin: %s, then %s. Tools differ in overhead and in names.",
                        before->source, after->source);
}

bool sides_choose(const Analysis *analysis, const Words *operands, const char *baseline, DiffSide sides[SIDE_COUNT]) {
    if (!(baseline ? split_at_baseline(analysis, operands, baseline, sides)
                   : split_operands(analysis, operands, sides)) ||
        !settle_side(analysis, &sides[SIDE_BEFORE]) || !settle_side(analysis, &sides[SIDE_AFTER]))
        return false;
    note_differences(analysis, sides);
    return true;
}
