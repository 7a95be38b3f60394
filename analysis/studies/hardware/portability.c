#include "analysis/studies/hardware/portability.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/ckmeans.h"
#include "analysis/maths/statistics.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/portability.h"

enum { ENTRY_LIMIT = 4 * 1000 * 1000, TIER_COUNT = 3 };

typedef struct {
    Names rows, contests;
} ContenderIndex;

typedef LIST(PortabilityStudy) PortabilityStudies;

const char *portability_basis_name(Basis basis) {
    static const char *const names[BASIS_COUNT] = {"roofline", "architectural", "application", "stated"};
    return names[basis];
}

const char *portability_label(const Contender *row, Arena *arena) {
    if (!*row->name || text_equal(row->name, row->app))
        return row->app;
    return row->study->apps.count > 1 ? arena_format(arena, "%s %s", row->app, row->name) : row->name;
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
static void choose_studies(KernelOutcome *outcomes, size_t count, Arena *arena) {
    Names apps = {0}, keys = {0};
    Names *platforms = ARENA_NEW(arena, Names, count);
    for (size_t i = 0; i < count; i++) {
        KernelOutcome *outcome = &outcomes[i];
        outcome->study =
            i && outcome->run == outcome[-1].run
                ? outcome[-1].study
                : names_add(&apps, arena,
                            arena_format(arena, "%d%d%s", outcome->basis, outcome->is_tabled, outcome->run->app));
        if (outcome->is_tabled)
            add_platform(&platforms[outcome->study], arena, outcome->platform);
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
    for (size_t i = 0; i < count; i++)
        outcomes[i].study = study_of_app[outcomes[i].study];
}

static void place(PortabilityStudy *study, ContenderIndex *index, KernelOutcome *outcome, Arena *arena) {
    const char *app = outcome->run->app, *kernel = outcome->kernel, *model = outcome->model;
    const char *contest = arena_format(arena, "%s\n%s\n%s%d", app, kernel, outcome->unit, outcome->is_lower_better);
    names_add(&study->apps, arena, app);
    outcome->column = add_platform(&study->platforms, arena, outcome->platform);
    outcome->row = names_add(&index->rows, arena, arena_format(arena, "%s\n%s", contest, model));
    if (outcome->row == study->rows.count)
        ARENA_PUSH(arena, &study->rows,
                   (Contender){app, arena_format(arena, "%s%s%s", kernel, *kernel && *model ? " " : "", model),
                               names_add(&index->contests, arena, contest)});
}

static int compare_places(const void *left, const void *right, const void *context) {
    (void)context;
    const KernelOutcome *a = left, *b = right;
    const Run *x = a->run, *y = b->run;
    const size_t keys[][2] = {{a->study, b->study},
                              {a->row, b->row},
                              {a->column, b->column},
                              {(size_t)x->ranks, (size_t)y->ranks},
                              {(size_t)x->threads, (size_t)y->threads}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool is_better(const KernelOutcome *outcome, double value, double other) {
    return !isnan(value) && (isnan(other) || (outcome->is_lower_better ? value < other : value > other));
}

// Repeats give their median, and of several scales the best counts.
static void enter(const Analysis *analysis, PlatformEfficiency *entry, const KernelOutcome *repeats, size_t count,
                  double *values) {
    const KernelOutcome *first = repeats;
    bool is_unsupported = false;
    for (size_t i = 0; i < count; i++) {
        values[i] = repeats[i].value;
        is_unsupported |= !repeats[i].is_supported;
        first = isnan(first->value) ? &repeats[i] : first;
    }
    const Statistics spread = statistics_of(values, count);
    if (spread.known > 1)
        analysis_caveat(analysis, "Repeated results count with their median.");
    if (spread.known && entry->repeats)
        analysis_caveat(analysis, "Where a platform has runs at several scales, the best counts.");
    if (!spread.known && !entry->repeats && (is_unsupported || !entry->outcome))
        *entry = (PlatformEfficiency){first, 0, NAN, NAN, .efficiency = is_unsupported ? 0 : NAN};
    else if (spread.known && (!entry->repeats || is_better(first, spread.median / (first->peak > 0 ? first->peak : 1),
                                                           entry->value / (entry->peak > 0 ? entry->peak : 1))))
        *entry = (PlatformEfficiency){first, spread.known, spread.median, first->peak,
                                      .efficiency = spread.median / first->peak};
}

static bool has_rivals_as_peak(const PlatformEfficiency *entry) {
    return entry->repeats && entry->outcome->basis == BASIS_APPLICATION && isnan(entry->outcome->peak);
}

static void set_against_best(const Analysis *analysis, PortabilityStudy *study, size_t contest_count,
                             bool is_anywhere) {
    const size_t width = study->platforms.count;
    PlatformEfficiency *bests = ARENA_NEW(analysis->arena, PlatformEfficiency, contest_count * width);
    size_t *rivals = ARENA_NEW(analysis->arena, size_t, contest_count);
    for (int pass = 0; pass < 2; pass++) {
        for (const Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
            rivals[row->contest] += pass == 0;
            for (size_t i = 0; i < width; i++) {
                PlatformEfficiency *entry = &row->entries[i],
                                   *best = &bests[row->contest * width + (is_anywhere ? 0 : i)];
                if (!has_rivals_as_peak(entry))
                    continue;
                if (pass == 0 && (study->is_counted[i] || !is_anywhere) &&
                    (!best->holder || is_better(entry->outcome, entry->value, best->value)))
                    *best = (PlatformEfficiency){.value = entry->value,
                                                 .holder = is_anywhere ? study->platforms.items[i] : row->name};
                if (pass == 0 || !best->holder)
                    continue;
                entry->peak = best->value;
                entry->holder = best->holder;
                entry->efficiency =
                    entry->outcome->is_lower_better ? best->value / entry->value : entry->value / best->value;
                if (rivals[row->contest] == 1 && !is_anywhere)
                    analysis_caveat(analysis,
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

static bool check_patterns(const Analysis *analysis, const Names *all, const char *patterns) {
    Buffer known = {0};
    char *rest = NULL;
    for (char *word = strtok_r(arena_text(analysis->arena, patterns), ",", &rest); word;
         word = strtok_r(NULL, ",", &rest)) {
        bool is_known = all->count == 0;
        for (size_t i = 0; i < all->count && !is_known; i++)
            is_known = text_equal_nocase(patterns, all->items[i]) || matches(word, all->items[i], analysis->arena);
        if (is_known)
            continue;
        for (size_t i = 0; i < all->count; i++)
            buffer_format(&known, "%s%s", i ? ", " : "", all->items[i]);
        return error_usage(analysis->error, "no platform is named '%.80s'; there are %.600s", text_trim(word),
                           buffer_into_arena(&known, analysis->arena));
    }
    return true;
}

static void choose_platforms(PortabilityStudy *study, const PortabilityChoice *choice, Arena *arena) {
    const char *wanted = choice->platforms;
    study->is_shown = ARENA_NEW(arena, bool, study->platforms.count);
    study->is_counted = ARENA_NEW(arena, bool, study->platforms.count);
    for (size_t i = 0; i < study->platforms.count; i++) {
        const char *name = study->platforms.items[i];
        study->is_counted[i] = study->is_shown[i] = !wanted || !*wanted || matches(wanted, name, arena);
        for (size_t j = 0; j < choice->without.count; j++)
            study->is_counted[i] &= !matches(choice->without.items[j], name, arena);
        study->counted += study->is_counted[i];
    }
}

static void score(const Analysis *analysis, PortabilityStudy *study) {
    double *efficiencies = ARENA_NEW(analysis->arena, double, study->counted);
    for (Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++) {
        size_t count = 0;
        for (size_t i = 0; i < study->platforms.count; i++) {
            const PlatformEfficiency *entry = &row->entries[i];
            if (!study->is_counted[i])
                continue;
            efficiencies[count++] = entry->efficiency;
            if (entry->efficiency > 1 + 1e-9)
                analysis_caveat(analysis,
                                "Efficiencies marked ! exceed 100%%, and count as they are; check their ceilings.");
            if (entry->efficiency == 0 && !entry->outcome->is_tabled)
                analysis_caveat(analysis, "A platform on which every run failed counts as unsupported.");
        }
        row->score = portability_of(efficiencies, count);
        if (row->score.unknown && !row->score.unsupported)
            analysis_caveat(analysis, "PP is unknown where a platform has no result; --without leaves a platform out.");
    }
}

static void cluster(PortabilityStudy *study, Arena *arena) {
    double *scores = ARENA_NEW(arena, double, study->rows.count);
    for (size_t i = 0; i < study->rows.count; i++)
        scores[i] = study->rows.items[i].score.pp;
    const size_t count = statistics_sort(scores, study->rows.count);
    if (count < 2)
        return;
    const ClusterList clusters = ckmeans_cluster(scores, count, TIER_COUNT, arena);
    for (size_t i = 0; clusters.count > 1 && i < clusters.count; i++)
        for (Contender *row = study->rows.items; row < study->rows.items + study->rows.count; row++)
            if (row->score.pp >= scores[clusters.items[i].first])
                row->tier = i == 0 ? TIER_LOW : i + 1 == clusters.count ? TIER_HIGH : TIER_MIDDLE;
}

static PortabilityStudy reported_study(const Analysis *analysis, const RunList *runs,
                                       const PortabilityStudies *studies) {
    Arena *arena = analysis->arena;
    PortabilityStudy study = {BASIS_STATED, .is_reported = true};
    Names computed = {0};
    for (const PortabilityStudy *other = studies->items; other && other < studies->items + studies->count; other++)
        for (size_t i = 0; i < other->rows.count; i++)
            names_add(&computed, arena,
                      arena_format(arena, "%s\n%s", other->rows.items[i].app, other->rows.items[i].name));
    for (const Run *run = runs->items; run < runs->items + runs->count; run++) {
        LIST(ReportedScore) scores = {0};
        if (run_has(run, portability_scores_dataset.name))
            DATASET_READ(analysis->store, arena, run->id, &portability_scores_dataset, &scores);
        for (size_t i = 0; i < scores.count; i++) {
            const ReportedScore *row = &scores.items[i];
            if (names_find(&computed, arena_format(arena, "%s\n%s", run->app, row->kernel)) != NO_INDEX)
                continue;
            names_add(&study.apps, arena, run->app);
            const Portability score = {.pp = row->pp,
                                       .pp_supported = NAN,
                                       .stddev_over_mean = row->stddev_over_mean,
                                       .min_over_max = row->min_over_max};
            ARENA_PUSH(arena, &study.rows, (Contender){run->app, row->kernel, .score = score});
        }
    }
    cluster(&study, arena);
    return study;
}

static bool fill_entries(const Analysis *analysis, const PortabilityStudies *studies, KernelOutcome *outcomes,
                         size_t count) {
    for (size_t i = 0; i < studies->count; i++) {
        const PortabilityStudy *study = &studies->items[i];
        if (study->rows.count * study->platforms.count > ENTRY_LIMIT)
            return error_set(analysis->error, "more than the limit of %d kernels by platforms; narrow the scope",
                             ENTRY_LIMIT);
        for (size_t row = 0; row < study->rows.count; row++) {
            PlatformEfficiency *entries = study->rows.items[row].entries =
                ARENA_NEW(analysis->arena, PlatformEfficiency, study->platforms.count);
            for (size_t j = 0; j < study->platforms.count; j++)
                entries[j] = (PlatformEfficiency){.value = NAN, .peak = NAN, .efficiency = NAN};
        }
    }
    double *values = ARENA_NEW(analysis->arena, double, count);
    memory_sort(outcomes, count, sizeof *outcomes, compare_places, NULL);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const KernelOutcome *at = &outcomes[first];
        while (end < count && compare_places(at, &outcomes[end], NULL) == 0)
            end++;
        enter(analysis, &studies->items[at->study].rows.items[at->row].entries[at->column], at, end - first, values);
    }
    return true;
}

bool portability_study(const Analysis *analysis, const RunList *runs, const PortabilityChoice *choice,
                       PortabilityResult *found) {
    Arena *arena = analysis->arena;
    if (!portability_read_outcomes(analysis, runs, choice, found) || !task_check(analysis->error))
        return false;
    const size_t count = found->outcomes.count;
    KernelOutcome *outcomes = found->outcomes.items;
    ContenderIndex *indices = ARENA_NEW(arena, ContenderIndex, runs->count);
    PortabilityStudies studies = {0};
    Names platforms = {0};
    choose_studies(outcomes, count, arena);
    for (size_t i = 0; i < count; i++) {
        if (outcomes[i].study >= studies.count)
            ARENA_PUSH(arena, &studies, (PortabilityStudy){outcomes[i].basis});
        place(&studies.items[outcomes[i].study], &indices[outcomes[i].study], &outcomes[i], arena);
    }
    for (size_t i = 0; i < studies.count; i++)
        for (size_t j = 0; j < studies.items[i].platforms.count; j++)
            names_add(&platforms, arena, studies.items[i].platforms.items[j]);
    bool ok = fill_entries(analysis, &studies, outcomes, count) &&
              (!choice->platforms || check_patterns(analysis, &platforms, choice->platforms));
    for (size_t i = 0; ok && i < choice->without.count; i++)
        ok = check_patterns(analysis, &platforms, choice->without.items[i]);
    for (size_t i = 0; ok && i < studies.count; i++) {
        PortabilityStudy *study = &studies.items[i];
        choose_platforms(study, choice, arena);
        set_against_best(analysis, study, indices[i].contests.count, choice->is_best_anywhere);
        score(analysis, study);
        cluster(study, arena);
        if (study->counted)
            ARENA_PUSH(arena, &found->studies, *study);
    }
    const PortabilityStudy reported = reported_study(analysis, runs, &studies);
    if (reported.rows.count)
        ARENA_PUSH(arena, &found->studies, reported);
    for (size_t i = 0; i < found->studies.count; i++)
        for (size_t row = 0; row < found->studies.items[i].rows.count; row++)
            found->studies.items[i].rows.items[row].study = &found->studies.items[i];
    return ok && task_check(analysis->error);
}
