#include "analysis/studies/similarity/angle_map.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/linkage.h"
#include "analysis/maths/statistics.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"

// Clustering holds all angles at once: 400 MB at its limit.
enum { CLUSTERING_LIMIT = 10000, SUMMARY_LIMIT = 400 };

static const char *label_at(const void *prints, size_t index) {
    return ((const Fingerprint *)prints)[index].run->label;
}

// The first row of the family: the parent that has none, or some row of a ring of parents.
static size_t ancestor_of(const Fingerprint *prints, size_t proxy_count, size_t row) {
    for (size_t steps = 0; prints[row].parent != NO_INDEX && steps < proxy_count; steps++)
        row = prints[row].parent;
    return row;
}

// Each parent is followed by its proxies, and the runs that are neither come last.
static void order_by_pairs(const FingerprintSet *set, size_t proxy_count, size_t *order, Arena *scratch) {
    const Fingerprint *prints = set->prints.items;
    const size_t count = set->prints.count;
    LIST(size_t) *proxies = arena_alloc(scratch, count, sizeof *proxies), stack = {0};
    bool *is_placed = ARENA_NEW(scratch, bool, count);
    for (size_t row = count; row-- > 0;)
        if (prints[row].parent != NO_INDEX)
            ARENA_PUSH(scratch, &proxies[prints[row].parent], row);
    size_t placed = 0;
    for (size_t row = 0; row < count; row++) {
        if (!is_placed[row] && prints[row].parent != NO_INDEX)
            ARENA_PUSH(scratch, &stack, ancestor_of(prints, proxy_count, row));
        while (stack.count) {
            const size_t next = stack.items[--stack.count];
            if (is_placed[next])
                continue;
            is_placed[next] = true;
            order[placed++] = next;
            for (size_t i = 0; i < proxies[next].count; i++)
                ARENA_PUSH(scratch, &stack, proxies[next].items[i]);
        }
    }
    for (size_t row = 0; row < count; row++)
        if (!is_placed[row])
            order[placed++] = row;
}

static bool order_by_clustering(const Analysis *analysis, const FingerprintSet *set, size_t *order, Arena *scratch) {
    const size_t count = set->prints.count;
    if (count > CLUSTERING_LIMIT)
        return error_set(analysis->error, "clustering takes up to %d runs, and there are %zu; narrow the scope",
                         CLUSTERING_LIMIT, count);
    if (count < 2)
        return true;
    double *degrees = comparison_all(set, (FingerprintSpan){0, count}, (FingerprintSpan){0});
    Linkage linkage;
    const bool is_done = degrees && linkage_average(degrees, count, scratch, &linkage);
    free(degrees);
    for (size_t i = 0; is_done && i < count; i++)
        order[i] = linkage.order[i];
    return is_done || task_check(analysis->error);
}

static bool arrange(const Analysis *analysis, FingerprintSet *set, const AngleMap *map) {
    Fingerprint *prints = set->prints.items;
    const size_t count = set->prints.count;
    Arena scratch = {0};
    size_t *order = order_new(count), *places = ARENA_NEW(&scratch, size_t, count);
    if (text_equal(map->order, "name"))
        order_by_text(order, count, label_at, prints, false);
    else if (text_equal(map->order, "pairs"))
        order_by_pairs(set, map->proxy_count, order, &scratch);
    const bool ok = !text_equal(map->order, "clustering") || order_by_clustering(analysis, set, order, &scratch);
    for (size_t row = 0; row < count; row++)
        places[order[row]] = row;
    for (size_t row = 0; row < count; row++)
        if (prints[row].parent != NO_INDEX)
            prints[row].parent = places[prints[row].parent];
    order_apply(order, count, prints, sizeof *prints);
    free(order);
    arena_free(&scratch);
    return ok;
}

// That an application resembles itself is no news.
static bool is_closer(const Comparison *pair, const Comparison *closest) {
    const bool spans_apps = !text_equal(pair->left->run->app, pair->right->run->app);
    if (isnan(closest->angle.degrees))
        return true;
    return spans_apps == !text_equal(closest->left->run->app, closest->right->run->app)
               ? pair->angle.degrees < closest->angle.degrees
               : spans_apps;
}

// Leaves each print's smallest angle in `nearest`.
static ThinCount compare_pairs(const FingerprintSet *set, AngleMap *map, double *nearest) {
    const size_t count = map->run_count;
    ThinCount thin = {0};
    for (size_t row = 0; row < count && task_progress("comparing runs", (double)row / (double)count); row++)
        for (size_t column = row + 1; column < count; column++) {
            const Comparison pair = comparison_of(set, row, column, set->group);
            if (isnan(pair.angle.degrees)) {
                map->pairs_without_angle++;
                continue;
            }
            comparison_count_thin(&thin, &pair.angle);
            map->least_shared = MIN_OF(map->least_shared, pair.angle.shared);
            map->most_shared = MAX_OF(map->most_shared, pair.angle.shared);
            nearest[row] = fmin(nearest[row], pair.angle.degrees);
            nearest[column] = fmin(nearest[column], pair.angle.degrees);
            if (is_closer(&pair, &map->closest))
                map->closest = pair;
        }
    return thin;
}

static void summarise(const Analysis *analysis, const FingerprintSet *set, AngleMap *map) {
    double nearest[SUMMARY_LIMIT];
    map->run_count = MIN_OF(set->prints.count, (size_t)SUMMARY_LIMIT);
    for (size_t i = 0; i < map->run_count; i++)
        nearest[i] = NAN;
    map->closest = comparison_of(set, 0, map->run_count > 1, set->group);
    comparison_note_thin(analysis, compare_pairs(set, map, nearest));
    const Statistics spread = statistics_moments(nearest, map->run_count);
    map->outlier_degrees = spread.high;
    map->outlier =
        spread.high > fmax(map->closest.angle.degrees, set->limits[BAND_SIMILAR]) ? spread.highest : NO_INDEX;
}

// Names the event that dominates the most runs.
static void warn_of_dominance(const Analysis *analysis, const FingerprintSet *set) {
    size_t *run_counts = ARENA_NEW(analysis->arena, size_t, set->events.count), worst = NO_INDEX;
    double *shares = ARENA_NEW(analysis->arena, double, set->events.count);
    for (size_t row = 0; row < set->prints.count; row++) {
        const Comparison itself = comparison_of(set, row, row, set->group);
        double share = 0;
        const size_t event = comparison_dominant_event(&itself, &share);
        if (event == NO_INDEX)
            continue;
        run_counts[event]++;
        shares[event] = fmax(shares[event], share);
        if (worst == NO_INDEX || run_counts[event] > run_counts[worst])
            worst = event;
    }
    if (worst != NO_INDEX)
        analysis_caveat(analysis,
                        "%s dominates %zu of %zu runs, with up to %.0f%% of the squared norm; try --exclude (x)%s.",
                        set->events.items[worst].name, run_counts[worst], set->prints.count, 100 * shares[worst],
                        set->request.is_scaled ? "" : " or --scale max (S)");
}

bool angle_map_of(const Analysis *analysis, FingerprintSet *set, const char *order, AngleMap *map) {
    *map = (AngleMap){order, proxies_find(analysis, set), .least_shared = SIZE_MAX};
    if (text_equal(order, "auto"))
        map->order = map->proxy_count ? "pairs" : "scope";
    if (!arrange(analysis, set, map))
        return false;
    summarise(analysis, set, map);
    warn_of_dominance(analysis, set);
    return true;
}
