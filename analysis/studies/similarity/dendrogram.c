#include "analysis/studies/similarity/dendrogram.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "base/task.h"

// All angles are held at once: 1.6 GB at this many.
enum { RUN_LIMIT = 20000 };

// Drops the run that lacks most angles until every pair has one, and closes up the triangle.
static void drop_incomparable(const Analysis *analysis, FingerprintSet *set, double *degrees) {
    const size_t count = set->prints.count;
    size_t *lacks = ARENA_NEW(analysis->arena, size_t, count);
    bool *dropped = ARENA_NEW(analysis->arena, bool, count);
    for (size_t a = 0, at = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++)
            if (isnan(degrees[at++]))
                lacks[a]++, lacks[b]++;
    for (;;) {
        size_t worst = 0;
        for (size_t i = 1; i < count; i++)
            if (lacks[i] >= lacks[worst])
                worst = i;
        if (lacks[worst] == 0)
            break;
        dropped[worst] = true;
        lacks[worst] = 0;
        for (size_t i = 0; i < count; i++)
            if (!dropped[i] && isnan(degrees[all_pairs_index(count, i, worst)]))
                lacks[i]--;
    }
    for (size_t a = 0, from = 0, to = 0; a < count; a++)
        for (size_t b = a + 1; b < count; b++, from++)
            if (!dropped[a] && !dropped[b])
                degrees[to++] = degrees[from];
    fingerprint_drop(
        analysis, set, dropped,
        "for lack of an angle to the others (only zeros, too few shared events, or simulated beside measured)");
}

// The member closest to the mean of the members' unit vectors.
static const Fingerprint *find_typical(const Dendrogram *tree, const RunCluster *cluster) {
    const AngleColumns columns = tree->set->group.columns;
    double *mean = memory_alloc(2 * tree->set->events.count, sizeof *mean), least = INFINITY;
    double *counts = mean + tree->set->events.count;
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++) {
        const double *rates = tree->lines[line].print->rates, norm = angle_between(rates, rates, columns).left_norm;
        for (size_t i = 0; i < columns.count; i++) {
            const size_t event = columns.items[i];
            if (!isnan(rates[event]))
                mean[event] += (rates[event] / norm - mean[event]) / ++counts[event];
        }
    }
    const Fingerprint *typical = tree->lines[cluster->first].print;
    for (size_t line = cluster->first; line < cluster->first + cluster->size; line++) {
        const double degrees = angle_between(tree->lines[line].print->rates, mean, columns).degrees;
        if (degrees < least - 1e-4) { // the first of equals, whatever the rounding
            least = degrees;
            typical = tree->lines[line].print;
        }
    }
    free(mean);
    return typical;
}

static void lay_out(Dendrogram *tree, Arena *arena) {
    const Linkage *linkage = &tree->linkage;
    tree->lines = ARENA_NEW(arena, DendrogramLine, linkage->count);
    for (size_t line = 0; line < linkage->count; line++)
        tree->lines[line].print = &tree->set->prints.items[linkage->order[line]];
    for (size_t i = 0; i + 1 < linkage->count; i++) {
        const LinkageMerge *merge = &linkage->merges[i];
        const size_t upper = linkage->starts[merge->left], lower = linkage->starts[merge->right];
        tree->lines[lower].height = merge->degrees;
        tree->lines[lower].joins = upper;
        if (merge->left < linkage->count)
            tree->lines[upper].first_merge = merge;
        if (merge->right < linkage->count)
            tree->lines[lower].first_merge = merge;
    }
}

static void cut_tree(Dendrogram *tree, Arena *arena) {
    const size_t count = tree->linkage.count;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        RunCluster *cluster = ARENA_NEW(arena, RunCluster, 1);
        for (; end < count && tree->lines[end].height <= tree->cut; end++)
            cluster->degrees = fmax(cluster->degrees, tree->lines[end].height);
        cluster->first = first;
        cluster->size = end - first;
        cluster->number = cluster->size > 1 ? ++tree->numbered : 0;
        cluster->typical = find_typical(tree, cluster);
        tree->alone += cluster->size == 1;
        if (!tree->largest || cluster->size > tree->largest->size)
            tree->largest = cluster;
        for (size_t line = first; line < end; line++)
            tree->lines[line].cluster = cluster;
    }
}

// Of the angles between neighbouring lines, since a second look at all pairs would take as long as the tree did.
static void note_thin(const Analysis *analysis, const FingerprintSet *set, const size_t *order) {
    ThinCount count = {0};
    for (size_t line = 1; line < set->prints.count; line++) {
        const Comparison pair = comparison_of(set, order[line - 1], order[line], set->group);
        comparison_count_thin(&count, &pair.angle);
    }
    comparison_note_thin(analysis, count);
}

bool dendrogram_study(const Analysis *analysis, FingerprintSet *set, double cut, Dendrogram *tree) {
    *tree = (Dendrogram){set, cut};
    if (set->prints.count > RUN_LIMIT)
        return error_set(analysis->error, "%zu runs are more than the %d that a dendrogram takes; narrow the scope",
                         set->prints.count, RUN_LIMIT);
    double *degrees = comparison_all(set, (FingerprintSpan){0, set->prints.count}, (FingerprintSpan){0});
    if (degrees)
        drop_incomparable(analysis, set, degrees);
    const bool ok = degrees && linkage_average(degrees, set->prints.count, analysis->arena, &tree->linkage);
    free(degrees);
    if (!ok)
        return task_check(analysis->error);
    lay_out(tree, analysis->arena);
    cut_tree(tree, analysis->arena);
    note_thin(analysis, set, tree->linkage.order);
    return true;
}
