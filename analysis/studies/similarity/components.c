#include "analysis/studies/similarity/components.h"

#include <math.h>

#include "base/task.h"
#include "base/text.h"

// Unlike an angle, a component depends on the vectors' lengths, so they must all have one divisor.
static void keep_commonest_kind(const Analysis *analysis, FingerprintSet *set) {
    Arena *arena = analysis->arena;
    const size_t count = set->prints.count;
    Names kinds = {0};
    size_t *kind_of = ARENA_NEW(arena, size_t, count), *sizes = ARENA_NEW(arena, size_t, count), commonest = 0;
    for (size_t i = 0; i < count; i++) {
        const Fingerprint *print = &set->prints.items[i];
        kind_of[i] = names_add(&kinds, arena, arena_format(arena, "%d%s", print->is_simulated, print->per));
        sizes[kind_of[i]]++;
    }
    for (size_t kind = 1; kind < kinds.count; kind++)
        commonest = sizes[kind] > sizes[commonest] ? kind : commonest;
    bool *dropped = ARENA_NEW(arena, bool, count);
    for (size_t i = 0; i < count; i++)
        dropped[i] = kind_of[i] != commonest;
    fingerprint_drop(analysis, set, dropped, "since simulated and measured counts, or different divisors, do not mix");
}

static void keep_shared_events(const Analysis *analysis, FingerprintSet *set) {
    const AngleColumns all = set->group.columns;
    bool *is_empty = ARENA_NEW(analysis->arena, bool, set->prints.count);
    size_t *haves = ARENA_NEW(analysis->arena, size_t, all.count),
           *kept = ARENA_NEW(analysis->arena, size_t, all.count);
    for (size_t row = 0; row < set->prints.count; row++) {
        is_empty[row] = true;
        for (size_t i = 0; i < all.count; i++)
            if (isfinite(set->prints.items[row].rates[all.items[i]])) {
                haves[i]++;
                is_empty[row] = false;
            }
    }
    fingerprint_drop(analysis, set, is_empty, "for having none of these events");
    size_t count = 0, partial = 0;
    for (size_t i = 0; i < all.count; i++)
        if (haves[i] == set->prints.count)
            kept[count++] = all.items[i];
        else if (haves[i] > 0)
            partial++;
    set->group.columns = (AngleColumns){kept, count};
    if (partial)
        analysis_caveat(analysis, "Left out: %zu event%s that not every run has.", partial, text_plural(partial));
}

bool components_study(const Analysis *analysis, FingerprintSet *set, bool standardises, size_t wanted, Pca *pca) {
    keep_commonest_kind(analysis, set);
    keep_shared_events(analysis, set);
    const size_t count = set->prints.count;
    const double **rows = ARENA_NEW(analysis->arena, const double *, count);
    for (size_t i = 0; i < count; i++)
        rows[i] = set->prints.items[i].rates;
    return pca_compute(&(PcaRequest){rows, count, set->group.columns, standardises, wanted}, analysis->arena, pca) ||
           task_check(analysis->error);
}
