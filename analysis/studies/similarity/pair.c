#include "analysis/studies/similarity/pair.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

// How well `candidate` suits as the partner of `newest`: of the same kind, then of another app, then new.
static int compare_partners(const Fingerprint *candidate, const Fingerprint *best, const Fingerprint *newest) {
    if (candidate->is_simulated != best->is_simulated)
        return candidate->is_simulated == newest->is_simulated ? 1 : -1;
    const int by_app = text_equal(best->run->app, newest->run->app) - text_equal(candidate->run->app, newest->run->app);
    return by_app ? by_app : COMPARE(fingerprint_newest_id(candidate), fingerprint_newest_id(best));
}

// The fingerprint that holds this run, or NULL.
static const Fingerprint *print_of(const FingerprintSet *set, int64_t id) {
    for (const Fingerprint *print = set->prints.items; print < set->prints.items + set->prints.count; print++)
        for (size_t i = 0; i < print->repeats.count; i++)
            if (print->repeats.items[i].run->id == id)
                return print;
    return NULL;
}

static bool take_named(const Analysis *analysis, const FingerprintSet *all, const int64_t *ids,
                       const Fingerprint *two[2]) {
    for (size_t i = 0; i < 2; i++)
        if (!(two[i] = print_of(all, ids[i])))
            return error_set(analysis->error,
                             "run %" PRId64 " has no fingerprint in this scope; `perfkin runs` lists the ids", ids[i]);
    return two[0] != two[1] ||
           error_set(analysis->error, "--between names one run, or its repeats; add --repeats apart to compare those");
}

// In the order of the scope.
static bool take_newest(const Analysis *analysis, const FingerprintSet *all, size_t run_count,
                        const Fingerprint *two[2]) {
    const Fingerprint *prints = all->prints.items, *newest = prints;
    if (all->prints.count < 2)
        return error_set(analysis->error, "only %s has a fingerprint in this scope; name two runs that have one",
                         newest->run->label);
    for (size_t i = 1; i < all->prints.count; i++)
        newest = fingerprint_newest_id(&prints[i]) > fingerprint_newest_id(newest) ? &prints[i] : newest;
    const Fingerprint *partner = &prints[newest == prints];
    for (size_t i = 1; i < all->prints.count; i++)
        if (&prints[i] != newest && compare_partners(&prints[i], partner, newest) > 0)
            partner = &prints[i];
    two[0] = MIN_OF(newest, partner);
    two[1] = MAX_OF(newest, partner);
    if (two[0]->repeats.count + two[1]->repeats.count < run_count && run_count > 2)
        analysis_caveat(analysis, "Of the %zu runs in scope these are %" PRId64 " and %" PRId64 "; name two to choose.",
                        run_count, two[0]->run->id, two[1]->run->id);
    return true;
}

// A scope of nothing but repeats asks for two of them to be compared.
static const FingerprintSet *load_scope(const Analysis *analysis, RunList runs, FingerprintRequest request) {
    request.group = NULL;
    request.is_quiet = true;
    const FingerprintSet *all = fingerprint_load(analysis, runs.items, runs.count, request);
    if (!all || all->prints.count > 1 || all->prints.items[0].repeats.count == 1)
        return all;
    request.has_repeats_apart = true;
    return fingerprint_load(analysis, runs.items, runs.count, request);
}

// Loads the chosen two by themselves, so that the caveats and events are theirs, unless the scope gives the maxima.
static const FingerprintSet *load_two(const Analysis *analysis, RunList runs, FingerprintRequest request,
                                      const int64_t *ids, const Fingerprint *two[2]) {
    const FingerprintSet *all = load_scope(analysis, runs, request);
    if (!all || !(ids ? take_named(analysis, all, ids, two) : take_newest(analysis, all, runs.count, two)))
        return NULL;
    if (!request.is_scaled) {
        runs = (RunList){0};
        fingerprint_add_runs(two[0], &runs, analysis->arena);
        fingerprint_add_runs(two[1], &runs, analysis->arena);
    }
    request.has_repeats_apart = all->request.has_repeats_apart;
    return fingerprint_load(analysis, runs.items, runs.count, request);
}

bool pair_compare(const Analysis *analysis, RunList runs, FingerprintRequest request, const int64_t *ids,
                  Comparison *whole) {
    const Fingerprint *two[2] = {0};
    const FingerprintSet *set = load_two(analysis, runs, request, ids, two);
    if (!set)
        return false;
    for (size_t side = 0; side < 2; side++)
        if (!(two[side] = print_of(set, two[side]->run->id)))
            return error_set(analysis->error, "a run changed while it was being read; try again");
    if (two[0]->is_simulated != two[1]->is_simulated)
        return error_set(analysis->error,
                         "%s is simulated and %s is measured, so they cannot be compared; record both "
                         "with the same --counters",
                         two[two[1]->is_simulated]->run->label, two[two[0]->is_simulated]->run->label);
    *whole = comparison_in(&(Comparison){set, two[0], two[1]}, set->group);
    comparison_note_thin(analysis, (ThinCount){1, comparison_is_thin(&whole->angle)});
    double share = 0;
    const size_t event = comparison_dominant_event(whole, &share);
    if (event != NO_INDEX)
        analysis_caveat(analysis, "%s dominates, with %.0f%% of one run's squared norm; try --exclude or --scale max.",
                        set->events.items[event].name, 100 * share);
    return true;
}

// Largest first, and unknown last.
static int compare_descending(double left, double right) {
    return isnan(left) || isnan(right) ? !!isnan(left) - !!isnan(right) : COMPARE(right, left);
}

static int compare_groups(const void *left, const void *right, const void *context) {
    (void)context;
    return compare_descending(((const GroupDifference *)left)->comparison.angle.degrees,
                              ((const GroupDifference *)right)->comparison.angle.degrees);
}

GroupDifferenceList pair_groups(const Comparison *whole, Arena *arena) {
    const LabelList paths = event_groups_below(whole->set, whole->group.path, arena);
    GroupDifferenceList groups = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const EventGroup group =
            event_groups_named(whole->set, paths.items[i], !text_equal(paths.items[i], whole->group.path), arena);
        GroupDifference part = {comparison_in(whole, group), NAN};
        for (size_t j = 0; j < group.columns.count; j++) {
            const double share = comparison_share(whole, group.columns.items[j]);
            if (!isnan(share))
                part.share = isnan(part.share) ? share : part.share + share;
        }
        part.top = comparison_top_event(&part.comparison);
        ARENA_PUSH(arena, &groups, part);
    }
    memory_sort(groups.items, groups.count, sizeof *groups.items, compare_groups, NULL);
    return groups;
}

const GroupDifference *pair_largest_share(const GroupDifferenceList *groups) {
    const GroupDifference *largest = NULL;
    for (size_t i = 0; i < groups->count; i++)
        if (groups->items[i].share > (largest ? largest->share : 0))
            largest = &groups->items[i];
    return largest;
}

const GroupDifference *pair_most_unequal(const GroupDifferenceList *groups) {
    const GroupDifference *most = NULL;
    double largest = 0;
    for (size_t i = 0; i < groups->count; i++) {
        const Magnitude magnitude = magnitude_of(&groups->items[i].comparison);
        if (magnitude_differs(groups->items[i].comparison.set, magnitude) && magnitude_factor(magnitude) > largest) {
            largest = magnitude_factor(magnitude);
            most = &groups->items[i];
        }
    }
    return most;
}

static int compare_events(const void *left, const void *right, const void *context) {
    (void)context;
    return compare_descending(((const EventDifference *)left)->share, ((const EventDifference *)right)->share);
}

EventDifference *pair_events(const Comparison *whole, Arena *arena) {
    const AngleColumns columns = whole->group.columns;
    EventDifference *events = ARENA_NEW(arena, EventDifference, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        const size_t index = columns.items[i];
        const FingerprintEvent *event = &whole->set->events.items[index];
        events[i] = (EventDifference){index,
                                      event->name,
                                      event->paths.items[0],
                                      .first = whole->left->rates[index],
                                      .second = whole->right->rates[index],
                                      .share = comparison_share(whole, index)};
    }
    memory_sort(events, columns.count, sizeof *events, compare_events, NULL);
    return events;
}
