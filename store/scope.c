#include "store/scope.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/read.h"

typedef struct {
    double low, high;
} Range;

// "8", "8..64", "0.3.." or "..0.6"
static bool parse_range(const char *text, Range *range) {
    const char *dots = strstr(text, "..");
    if (!dots)
        return number_parse(text, &range->low) && number_parse(text, &range->high);
    char low[64];
    const int length = snprintf(low, sizeof low, "%.*s", (int)(dots - text), text);
    *range = (Range){-INFINITY, INFINITY};
    return (size_t)length < sizeof low && (*low || dots[2]) && (!*low || number_parse(low, &range->low)) &&
           (!dots[2] || number_parse(dots + 2, &range->high));
}

static bool matches_glob(const char *pattern, const char *text, int flags) {
    return text_equal(pattern, text) || fnmatch(pattern, text, flags) == 0;
}

static bool is_term(const char *word) {
    const size_t length = strcspn(word, "= ");
    return length > 0 && word[length] == '=';
}

// Ever looser, so that "lammps" finds LAMMPS, yet "3" is run 3 even where an app has that name.
typedef enum { BY_ID, BY_NAME, BY_ANY_CASE, BY_NOTHING } Matching;

static bool refuse_name(const RunList *all, const char *word, Error *error) {
    for (size_t i = 0; i < all->count; i++)
        if (strlen(word) > 3 && text_resembles(word, all->items[i].app))
            return error_set(error, "no run is named '%s'; did you mean '%s'?", word, all->items[i].app);
    return error_set(error, "no run has the id or name '%s'; `perfkin runs` lists them", word);
}

// Runs are in the order of their ids, so a scope of many ids need not pass over them all for each.
static size_t count_under(const RunList *all, double id) {
    size_t low = 0;
    for (size_t high = all->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if ((double)all->items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool choose(const RunList *all, bool *taken, const char *word, Arena *arena, RunList *runs, Error *error) {
    Range ids = {0};
    for (Matching matching = parse_range(word, &ids) ? BY_ID : BY_NAME; matching < BY_NOTHING; matching++) {
        bool found = false;
        const size_t end = matching == BY_ID ? count_under(all, floor(ids.high) + 1) : all->count;
        for (size_t i = matching == BY_ID ? count_under(all, ids.low) : 0; i < end; i++) {
            if (matching != BY_ID && !matches_glob(word, all->items[i].app, matching == BY_ANY_CASE ? FNM_CASEFOLD : 0))
                continue;
            if (!taken[i])
                ARENA_PUSH(arena, runs, all->items[i]);
            found = taken[i] = true;
        }
        if (found)
            return true;
    }
    return refuse_name(all, word, error);
}

static bool satisfies(const char *key, const char *value, const char *wanted) {
    Range range;
    double number = 0;
    // Version 1.10 is not version 1.1.
    const bool numeric = strstr(wanted, "..") || !text_equal(key, "version");
    if (numeric && parse_range(wanted, &range) && number_parse(value, &number))
        return number >= range.low && number <= range.high;
    return matches_glob(wanted, value, 0);
}

static bool apply_term(Store *store, const char *term, ScopeFigure *figure, Arena *arena, RunList *runs, Error *error) {
    const char *wanted = strchr(term, '=') + 1, *key = arena_slice(arena, term, (size_t)(wanted - term - 1));
    bool known = run_is_field(key) || runs->count == 0 || !*wanted;
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++) {
        const Run *run = &runs->items[i];
        const char *value = run_is_field(key) ? run_field(run, key, arena) : read_attribute(store, arena, run->id, key);
        double number = NAN;
        if (!value && figure &&
            (!task_progress(term, (double)i / (double)runs->count) || !figure(store, run, key, &number, error))) {
            task_check(error);
            return false;
        }
        value = isnan(number) ? value : arena_text(arena, number_exact(number).text);
        known |= value != NULL;
        if (satisfies(key, value ? value : "", wanted))
            runs->items[kept++] = *run;
    }
    runs->count = kept;
    return known ||
           error_set(error, "no run in scope has a field or figure '%s'; `perfkin summary RUN` lists a run's", key);
}

// The common scope of ids alone is read without looking at the other runs.
static bool select_ids(Store *store, const Words *scope, Arena *arena, RunList *runs) {
    Names uuids = {0};
    for (size_t i = 0; i < scope->count; i++) {
        int64_t id = 0;
        Run run;
        if (!number_parse_integer(scope->items[i], &id) || !read_run(store, arena, id, &run))
            return false;
        if (names_add(&uuids, arena, run.uuid) == runs->count)
            ARENA_PUSH(arena, runs, run);
    }
    return scope->count > 0;
}

static bool choose_among(Store *store, const RunList *all, const Words *scope, ScopeFigure *figure, Arena *arena,
                         RunList *runs, Error *error) {
    *runs = (RunList){0};
    bool *taken = ARENA_NEW(arena, bool, all->count), named = false;
    for (size_t i = 0; i < scope->count; i++) {
        if (!is_term(scope->items[i]) && !choose(all, taken, scope->items[i], arena, runs, error))
            return false;
        named |= !is_term(scope->items[i]);
    }
    if (!named)
        *runs = *all;
    for (size_t i = 0; i < scope->count; i++)
        if (is_term(scope->items[i]) && !apply_term(store, scope->items[i], figure, arena, runs, error))
            return false;
    return store_check(store, error);
}

bool scope_choose(Store *store, const RunList *all, const Words *scope, Arena *arena, RunList *runs, Error *error) {
    Words expanded = {0};
    const bool ok =
        scope_expand(store, scope, &expanded, error) && choose_among(store, all, &expanded, NULL, arena, runs, error);
    words_free(&expanded);
    return ok;
}

bool scope_expand(Store *store, const Words *scope, Words *expanded, Error *error) {
    Arena arena = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < scope->count; i++) {
        const char *word = scope->items[i];
        if (*word != '@') {
            words_add(expanded, word);
            continue;
        }
        // Keys come in order, so one that is the prefix itself is first.
        const char *key = arena_format(&arena, SCOPE_SETTING_PREFIX "%s", word + 1);
        const AttributeList saved = read_settings(store, &arena, key);
        ok = saved.count && text_equal(saved.items[0].key, key)
                 ? words_split(expanded, saved.items[0].value, error)
                 : error_set(error, "no scope is saved as %s; `perfkin scope` lists those that are", word);
    }
    arena_free(&arena);
    return ok;
}

bool scope_select_with(Store *store, const Words *scope, ScopeFigure *figure, Arena *arena, RunList *runs,
                       Error *error) {
    Words expanded = {0};
    *runs = (RunList){0};
    bool ok = scope_expand(store, scope, &expanded, error);
    if (ok && !select_ids(store, &expanded, arena, runs)) {
        const RunList all = read_runs(store, arena);
        ok = store_check(store, error) && choose_among(store, &all, &expanded, figure, arena, runs, error);
    }
    words_free(&expanded);
    return ok;
}

bool scope_select(Store *store, const Words *scope, Arena *arena, RunList *runs, Error *error) {
    return scope_select_with(store, scope, NULL, arena, runs, error);
}

void scope_add_ids(Words *scope, const int64_t *ids, size_t count) {
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && ids[last + 1] == ids[last] + 1)
            last++;
        if (last == first)
            words_format(scope, "%" PRId64, ids[first]);
        else
            words_format(scope, "%" PRId64 "..%" PRId64, ids[first], ids[last]);
    }
}
