#include "analysis/studies/similarity/concepts.h"

#include <math.h>

#include "base/task.h"

// More runs than this are no longer a few exceptions.
enum { OUTLIER_LIMIT = 3 };

typedef struct {
    size_t left, right;
} PrintPair;

typedef LIST(PrintPair) PrintPairList;

// Takes out the run with the most dissimilar pairs, again and again. The list is used up.
static LabelList find_outliers(const FingerprintSet *set, PrintPairList *dissimilar, Arena *scratch, Arena *arena) {
    LabelList names = {0};
    while (dissimilar->count && names.count < OUTLIER_LIMIT) {
        size_t *parts = ARENA_NEW(scratch, size_t, set->prints.count), top = dissimilar->items[0].left, kept = 0;
        for (size_t i = 0; i < dissimilar->count; i++) {
            const PrintPair pair = dissimilar->items[i];
            top = ++parts[pair.left] > parts[top] ? pair.left : top;
            top = ++parts[pair.right] > parts[top] ? pair.right : top;
        }
        for (size_t i = 0; i < dissimilar->count; i++)
            if (dissimilar->items[i].left != top && dissimilar->items[i].right != top)
                dissimilar->items[kept++] = dissimilar->items[i];
        dissimilar->count = kept;
        ARENA_PUSH(arena, &names, set->prints.items[top].run->label);
    }
    return dissimilar->count ? (LabelList){0} : names;
}

static void count_pair(GroupTally *tally, const Comparison *pair, ThinCount *thin) {
    const double degrees = pair->angle.degrees;
    const size_t band = comparison_band(pair->set, degrees);
    comparison_count_thin(thin, &pair->angle);
    if (isnan(degrees)) {
        tally->without_angle++;
        return;
    }
    tally->counted++;
    tally->similar += band <= BAND_SIMILAR;
    tally->unequal += magnitude_objects(pair);
    tally->borderline += band == BAND_BORDERLINE;
    tally->dissimilar += band > BAND_BORDERLINE;
    if (!(degrees <= tally->widest.angle.degrees))
        tally->widest = *pair;
}

static GroupTally count_group(const FingerprintSet *set, EventGroup group, bool is_of_proxies, double progress,
                              ThinCount *thin, Arena *arena) {
    GroupTally tally = {group, .widest = {set, .angle.degrees = NAN}};
    Arena scratch = {0};
    PrintPairList dissimilar = {0};
    for (size_t i = 0; i < set->prints.count && task_progress("comparing runs", progress); i++)
        for (size_t j = is_of_proxies ? set->prints.items[i].parent : i + 1; j < set->prints.count;
             j = is_of_proxies ? NO_INDEX : j + 1) {
            const Comparison pair = comparison_of(set, i, j, group);
            count_pair(&tally, &pair, thin);
            if (tally.dissimilar > dissimilar.count)
                ARENA_PUSH(&scratch, &dissimilar, (PrintPair){i, j});
        }
    tally.outliers = find_outliers(set, &dissimilar, &scratch, arena);
    arena_free(&scratch);
    return tally;
}

bool concepts_study(const Analysis *analysis, FingerprintSet *set, bool is_of_proxies, ConceptStudy *study) {
    const size_t count = set->prints.count;
    if (!is_of_proxies && !fingerprint_check_count(analysis, count))
        return false;
    *study = (ConceptStudy){.pair_count = is_of_proxies ? proxies_find(analysis, set) : count * (count - 1) / 2};
    const EventGroupList groups = event_groups_tree(set, set->group.path, INT32_MAX, analysis->arena);
    ThinCount thin = {0};
    bool lacks_angles = false;
    for (size_t i = 0; i < groups.count; i++) {
        const GroupTally tally =
            count_group(set, groups.items[i], is_of_proxies, (double)i / (double)groups.count, &thin, analysis->arena);
        ARENA_PUSH(analysis->arena, &study->groups, tally);
        lacks_angles |= tally.without_angle > 0;
        if (!tally.group.is_leaf || tally.counted == 0)
            continue;
        study->unequal += tally.unequal > 0;
        study->mixed += tally.dissimilar > 0;
        if (study->leaves++ == 0 || tally.dissimilar > study->groups.items[study->worst].dissimilar)
            study->worst = i;
    }
    comparison_note_thin(analysis, thin);
    if (lacks_angles)
        analysis_caveat(analysis, "Pairs without an angle in a group are not counted there.");
    return true;
}
