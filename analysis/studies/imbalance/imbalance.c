#include "analysis/studies/imbalance/imbalance.h"

#include <math.h>

#include "base/text.h"

static bool read_values_of(const Analysis *analysis, Imbalance *study) {
    const ImbalanceChoice *choice = &study->choice;
    const Profile *profile = profile_load(analysis, study->run);
    if (!profile)
        return false;
    ProfilePart part = {NO_INDEX, NO_INDEX, choice->is_inclusive};
    if (choice->region) {
        const ProfileValues time = profile_values(profile, analysis->store, "time", analysis->arena);
        if (!profile_find_region(analysis, profile, &time, choice->region, choice->paradigm, &part.entry))
            return false;
        study->region = profile->entries.items[part.entry].region->name;
    }
    study->metrics = location_values_names(analysis, profile, part);
    return location_values_read(analysis, profile, &study->locations, choice->metric, part, &study->of);
}

static void join_threads(Imbalance *study, Arena *arena) {
    const Locations threads = study->locations;
    size_t *rank_of = ARENA_NEW(arena, size_t, threads.count);
    study->locations = locations_by_rank(&threads, rank_of, arena);
    study->of.values = location_values_by_rank(&study->of.metric, study->of.values, rank_of, threads.count,
                                               study->locations.count, arena);
}

static int compare_distances(const void *left, const void *right, const void *context) {
    const Imbalance *study = context;
    const double *values = study->of.values, median = study->all.median;
    return COMPARE(fabs(values[*(const size_t *)right] - median), fabs(values[*(const size_t *)left] - median));
}

static void fill_bins(Imbalance *study) {
    const double low = study->all.low, high = study->all.high;
    const size_t count = study->bin_count = high > low ? IMBALANCE_BINS : 1;
    for (size_t bin = count; bin-- > 0;)
        study->bins[bin] = (ImbalanceBin){low + (high - low) * (double)bin / (double)count,
                                          bin + 1 < count ? study->bins[bin + 1].from : high};
    for (size_t i = 0; i < study->locations.count; i++) {
        size_t bin = 0;
        while (bin + 1 < count && study->of.values[i] >= study->bins[bin].to)
            bin++;
        study->bins[bin].count += isnan(study->of.values[i]) ? 0U : 1U;
    }
}

// As with MPI time where only the first threads call MPI, which makes them all outliers.
static bool is_on_first_threads_only(const Imbalance *study) {
    for (size_t i = 0; i < study->locations.count; i++)
        if (study->locations.items[i].thread > 0 && study->of.values[i] != 0)
            return false;
    return study->locations.has_threads && study->all.zeros < study->all.known;
}

static void note_caveats(const Analysis *analysis, const Imbalance *study) {
    const Metric *metric = &study->of.metric;
    if (is_on_first_threads_only(study))
        analysis_caveat(analysis, "Only the ranks' first threads have any; --per-rank compares the ranks.");
    analysis_note_runs(analysis, study->run, 1, text_equal(metric->name, "useful") ? "pop" : "profile");
    if (metric->origin != ORIGIN_MEASURED)
        analysis_caveat(analysis, "The values of %s are %s.", metric->name, run_origin_name(metric->origin));
    locations_note_gaps(analysis, &study->locations, &study->all);
}

const Imbalance *imbalance_study(const Analysis *analysis, const Run *run, ImbalanceChoice choice) {
    Imbalance *study = ARENA_NEW(analysis->arena, Imbalance, 1);
    study->run = run;
    study->choice = choice;
    study->locations = locations_read(analysis, run);
    if (!read_values_of(analysis, study))
        return NULL;
    if (choice.is_per_rank)
        join_threads(study, analysis->arena);
    study->all = statistics_of(study->of.values, study->locations.count);
    study->above_mean = statistics_above_mean(&study->all, study->all.high);
    for (size_t i = 0; i < study->locations.count; i++)
        if (statistics_is_outlier(&study->all, study->of.values[i]))
            ARENA_PUSH(analysis->arena, &study->outliers, i);
    memory_sort(study->outliers.items, study->outliers.count, sizeof(size_t), compare_distances, study);
    if (study->all.known)
        fill_bins(study);
    note_caveats(analysis, study);
    return study;
}
