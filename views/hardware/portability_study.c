#include "views/hardware/portability_study.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/ckmeans.h"
#include "analysis/maths/dispersion.h"
#include "base/text.h"
#include "store/datasets/portability.h"

enum { ENTRY_LIMIT = 4 * 1000 * 1000, TIER_COUNT = 3 };

typedef struct {
    const Outcome *outcome;
    size_t study, row, platform;
} Placed;

typedef struct {
    Names rows, contests;
} Index;

const char *portability_basis_name(Basis basis) {
    static const char *const names[BASIS_COUNT] = {"roofline", "architectural", "application", "stated"};
    return names[basis];
}

const char *portability_label(const Study *study, const Contender *row, Arena *arena) {
    if (!*row->name || text_equal(row->name, row->app))
        return row->app;
    return study->apps.count > 1 ? arena_format(arena, "%s %s", row->app, row->name) : row->name;
}

static size_t add_platform(Names *platforms, Arena *arena, const char *name) {
    const size_t exact = names_find(platforms, name);
    for (size_t i = 0; exact == NO_INDEX && i < platforms->count; i++)
        if (text_equal_nocase(platforms->items[i], name))
            return i;
    return names_add(platforms, arena, name);
}

static int compare_names(const void *left, const void *right) {
    return text_compare_natural(*(const char *const *)left, *(const char *const *)right);
}

// Tabled applications share a study if they have the same platforms; all others do in any case.
static void choose_studies(const Outcomes *found, Placed *placed, Arena *arena) {
    Names apps = {0}, keys = {0};
    Names *platforms = ARENA_NEW(arena, Names, found->outcomes.count);
    for (size_t i = 0; i < found->outcomes.count; i++) {
        const Outcome *outcome = placed[i].outcome = &found->outcomes.items[i];
        placed[i].study =
            i && outcome->run == outcome[-1].run
                ? placed[i - 1].study
                : names_add(&apps, arena,
                            arena_format(arena, "%d%d%s", outcome->basis, outcome->is_tabled, outcome->run->app));
        if (outcome->is_tabled)
            add_platform(&platforms[placed[i].study], arena, outcome->platform);
    }
    size_t *study_of_app = ARENA_NEW(arena, size_t, apps.count);
    for (size_t i = 0; i < apps.count; i++) {
        Buffer key = {0};
        buffer_add_char(&key, apps.items[i][0]);
        if (platforms[i].count)
            qsort(platforms[i].items, platforms[i].count, sizeof *platforms[i].items, compare_names);
        for (size_t j = 0; j < platforms[i].count; j++)
            buffer_format(&key, "\n%s", platforms[i].items[j]);
        study_of_app[i] = names_add(&keys, arena, buffer_into_arena(&key, arena));
    }
    for (size_t i = 0; i < found->outcomes.count; i++)
        placed[i].study = study_of_app[placed[i].study];
}

static void place(Study *study, Index *index, Placed *placed, Arena *arena) {
    const Outcome *outcome = placed->outcome;
    const char *app = outcome->run->app, *kernel = outcome->kernel, *model = outcome->model;
    const char *contest = arena_format(arena, "%s\n%s\n%s%d", app, kernel, outcome->unit, outcome->is_lower_better);
    names_add(&study->apps, arena, app);
    placed->platform = add_platform(&study->platforms, arena, outcome->platform);
    placed->row = names_add(&index->rows, arena, arena_format(arena, "%s\n%s", contest, model));
    if (placed->row == study->rows.count)
        ARENA_PUSH(arena, &study->rows,
                   (Contender){app, arena_format(arena, "%s%s%s", kernel, *kernel && *model ? " " : "", model),
                               names_add(&index->contests, arena, contest)});
}

static int compare_places(const void *left, const void *right) {
    const Placed *a = left, *b = right;
    const Run *x = a->outcome->run, *y = b->outcome->run;
    const size_t keys[][2] = {{a->study, b->study},
                              {a->row, b->row},
                              {a->platform, b->platform},
                              {(size_t)x->ranks, (size_t)y->ranks},
                              {(size_t)x->threads, (size_t)y->threads}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool is_better(const Outcome *outcome, double value, double other) {
    return !isnan(value) && (isnan(other) || (outcome->is_lower_better ? value < other : value > other));
}

// Repeats give their median, and of several scales the best counts.
static void enter(Build *build, Entry *entry, const Placed *repeats, size_t count, double *values) {
    const Outcome *first = repeats[0].outcome;
    bool is_unsupported = false;
    for (size_t i = 0; i < count; i++) {
        const Outcome *outcome = repeats[i].outcome;
        values[i] = outcome->value;
        is_unsupported |= !outcome->is_supported;
        first = isnan(first->value) || (!isnan(outcome->value) && outcome < first) ? outcome : first;
    }
    const Dispersion spread = dispersion_of(values, count);
    if (spread.known > 1)
        page_note(build->page, "Repeated results count with their median.");
    if (spread.known && entry->repeats)
        page_note(build->page, "Where a platform has runs at several scales, the best counts.");
    if (!spread.known && !entry->repeats && (is_unsupported || !entry->outcome))
        *entry = (Entry){first, 0, NAN, NAN, .efficiency = is_unsupported ? 0 : NAN};
    else if (spread.known && (!entry->repeats || is_better(first, spread.median / (first->peak > 0 ? first->peak : 1),
                                                           entry->value / (entry->peak > 0 ? entry->peak : 1))))
        *entry = (Entry){first, spread.known, spread.median, first->peak, .efficiency = spread.median / first->peak};
}

static bool has_rivals_as_peak(const Entry *entry) {
    return entry->repeats && entry->outcome->basis == BASIS_APPLICATION && isnan(entry->outcome->peak);
}

static void set_against_best(Build *build, Study *study, size_t contest_count) {
    const size_t width = study->platforms.count;
    const bool is_anywhere = options_given(build->options, "best-anywhere");
    Entry *bests = ARENA_NEW(build->arena, Entry, contest_count * width);
    size_t *rivals = ARENA_NEW(build->arena, size_t, contest_count);
    for (int pass = 0; pass < 2; pass++) {
        for (const Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
            rivals[row->contest] += pass == 0;
            for (size_t i = 0; i < width; i++) {
                Entry *entry = &row->entries[i], *best = &bests[row->contest * width + (is_anywhere ? 0 : i)];
                if (!has_rivals_as_peak(entry))
                    continue;
                if (pass == 0 && (study->is_counted[i] || !is_anywhere) &&
                    (!best->holder || is_better(entry->outcome, entry->value, best->value)))
                    *best =
                        (Entry){.value = entry->value, .holder = is_anywhere ? study->platforms.items[i] : row->name};
                if (pass == 0 || !best->holder)
                    continue;
                entry->peak = best->value;
                entry->holder = best->holder;
                entry->efficiency =
                    entry->outcome->is_lower_better ? best->value / entry->value : entry->value / best->value;
                if (rivals[row->contest] == 1 && !is_anywhere)
                    page_note(build->page,
                              "A kernel with one implementation is its own best, at 100%%; --best-anywhere "
                              "sets it against its best platform instead.");
            }
        }
    }
}

// Globs, parted by commas.
static bool matches(const char *patterns, const char *name, Arena *arena) {
    char *rest = NULL;
    if (text_equal_nocase(patterns, name))
        return true;
    for (char *word = strtok_r(arena_text(arena, patterns), ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        if (text_equal_nocase(text_trim(word), name) || fnmatch(text_trim(word), name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool check_patterns(Build *build, const StudyList *studies, const char *patterns) {
    Buffer known = {0};
    Names all = {0};
    for (size_t i = 0; i < studies->count; i++)
        for (size_t j = 0; j < studies->items[i].platforms.count; j++)
            names_add(&all, build->arena, studies->items[i].platforms.items[j]);
    char *rest = NULL;
    for (char *word = strtok_r(arena_text(build->arena, patterns), ",", &rest); word;
         word = strtok_r(NULL, ",", &rest)) {
        bool is_known = all.count == 0;
        for (size_t i = 0; i < all.count && !is_known; i++)
            is_known = text_equal_nocase(patterns, all.items[i]) || matches(word, all.items[i], build->arena);
        if (is_known)
            continue;
        for (size_t i = 0; i < all.count; i++)
            buffer_format(&known, "%s%s", i ? ", " : "", all.items[i]);
        return error_usage(build->error, "no platform is named '%.80s'; there are %.600s", text_trim(word),
                           buffer_into_arena(&known, build->arena));
    }
    return true;
}

static void choose_platforms(const Build *build, Study *study) {
    const char *wanted = options_text(build->options, "platforms"), *unwanted = NULL;
    study->is_shown = ARENA_NEW(build->arena, bool, study->platforms.count);
    study->is_counted = ARENA_NEW(build->arena, bool, study->platforms.count);
    for (size_t i = 0; i < study->platforms.count; i++) {
        const char *name = study->platforms.items[i];
        study->is_counted[i] = study->is_shown[i] = !wanted || !*wanted || matches(wanted, name, build->arena);
        for (size_t j = 0; (unwanted = options_item(build->options, "without", j)); j++)
            study->is_counted[i] &= !matches(unwanted, name, build->arena);
        study->counted += study->is_counted[i];
    }
}

static void score(Build *build, Study *study) {
    double *efficiencies = ARENA_NEW(build->arena, double, study->counted);
    for (Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
        size_t count = 0;
        for (size_t i = 0; i < study->platforms.count; i++) {
            const Entry *entry = &row->entries[i];
            if (!study->is_counted[i])
                continue;
            efficiencies[count++] = entry->efficiency;
            if (entry->efficiency > 1 + 1e-9)
                page_note(build->page,
                          "Efficiencies marked ! exceed 100%%, and count as they are; check their ceilings.");
            if (entry->efficiency == 0 && !entry->outcome->is_tabled)
                page_note(build->page, "A platform on which every run failed counts as unsupported.");
        }
        row->score = portability_of(efficiencies, count);
        if (row->score.unknown && !row->score.unsupported)
            page_note(build->page, "PP is unknown where a platform has no result; --without leaves a platform out.");
    }
}

static int compare_numbers(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void cluster(Study *study, Arena *arena) {
    double *scores = ARENA_NEW(arena, double, study->rows.count);
    size_t count = 0;
    for (size_t i = 0; i < study->rows.count; i++)
        if (!isnan(study->rows.items[i].score.pp))
            scores[count++] = study->rows.items[i].score.pp;
    if (count < 2)
        return;
    qsort(scores, count, sizeof *scores, compare_numbers);
    const ClusterList clusters = ckmeans_cluster(scores, count, TIER_COUNT, arena);
    for (size_t i = 0; clusters.count > 1 && i < clusters.count; i++)
        for (Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++)
            if (row->score.pp >= scores[clusters.items[i].first])
                row->tier = i == 0 ? TIER_LOW : i + 1 == clusters.count ? TIER_HIGH : TIER_MIDDLE;
}

static void add_reported(Build *build, StudyList *studies) {
    Arena *arena = build->arena;
    Study study = {BASIS_STATED, .is_reported = true};
    Names computed = {0};
    for (const Study *other = studies->items; other && other < studies->items + studies->count; other++)
        for (size_t i = 0; i < other->rows.count; i++)
            names_add(&computed, arena,
                      arena_format(arena, "%s\n%s", other->rows.items[i].app, other->rows.items[i].name));
    for (const Run *run = build->runs.items; run < build->runs.items + build->runs.count; run++) {
        if (!run_has(run, PORTABILITY_SCORES))
            continue;
        const Dataset table = read_dataset(build->store, arena, run->id, PORTABILITY_SCORES);
        const char *const *kernels = run_dataset_texts(&table, "kernel");
        const double *pp = run_dataset_numbers(&table, "pp"), *ratio = run_dataset_numbers(&table, "min_over_max");
        const double *spread = run_dataset_numbers(&table, "stddev_over_mean");
        for (size_t i = 0; kernels && pp && ratio && spread && i < table.row_count; i++) {
            if (names_find(&computed, arena_format(arena, "%s\n%s", run->app, kernels[i])) != NO_INDEX)
                continue;
            names_add(&study.apps, arena, run->app);
            const Portability scores = {
                .pp = pp[i], .pp_supported = NAN, .stddev_over_mean = spread[i], .min_over_max = ratio[i]};
            ARENA_PUSH(arena, &study.rows, (Contender){run->app, kernels[i], .score = scores});
        }
    }
    cluster(&study, arena);
    if (study.rows.count)
        ARENA_PUSH(arena, studies, study);
}

static bool fill_entries(Build *build, const StudyList *studies, Placed *placed, size_t count) {
    for (size_t i = 0; i < studies->count; i++) {
        const Study *study = &studies->items[i];
        if (study->rows.count * study->platforms.count > ENTRY_LIMIT)
            return error_set(build->error, "more than the limit of %d kernels by platforms; narrow the scope",
                             ENTRY_LIMIT);
        for (size_t row = 0; row < study->rows.count; row++) {
            Entry *entries = study->rows.items[row].entries = ARENA_NEW(build->arena, Entry, study->platforms.count);
            for (size_t j = 0; j < study->platforms.count; j++)
                entries[j] = (Entry){.value = NAN, .peak = NAN, .efficiency = NAN};
        }
    }
    double *values = ARENA_NEW(build->arena, double, count);
    qsort(placed, count, sizeof *placed, compare_places);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const Placed *at = &placed[first];
        while (end < count && compare_places(at, &placed[end]) == 0)
            end++;
        enter(build, &studies->items[at->study].rows.items[at->row].entries[at->platform], at, end - first, values);
    }
    return true;
}

bool portability_make_studies(Build *build, const Outcomes *found, StudyList *studies) {
    Arena *arena = build->arena;
    const size_t count = found->outcomes.count;
    Placed *placed = ARENA_NEW(arena, Placed, count);
    Index *indices = ARENA_NEW(arena, Index, build->runs.count);
    choose_studies(found, placed, arena);
    for (size_t i = 0; i < count; i++) {
        if (placed[i].study == studies->count)
            ARENA_PUSH(arena, studies, (Study){placed[i].outcome->basis});
        place(&studies->items[placed[i].study], &indices[placed[i].study], &placed[i], arena);
    }
    const char *patterns = options_text(build->options, "platforms");
    bool ok = fill_entries(build, studies, placed, count) && (!patterns || check_patterns(build, studies, patterns));
    for (size_t i = 0; ok && (patterns = options_item(build->options, "without", i)); i++)
        ok = check_patterns(build, studies, patterns);
    for (size_t i = 0; ok && i < studies->count; i++) {
        Study *study = &studies->items[i];
        choose_platforms(build, study);
        set_against_best(build, study, indices[i].contests.count);
        score(build, study);
        cluster(study, arena);
    }
    if (ok)
        add_reported(build, studies);
    return ok;
}
