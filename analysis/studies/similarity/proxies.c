#include "analysis/studies/similarity/proxies.h"

#include <math.h>

#include "base/text.h"

static const char *parent_name(const Analysis *analysis, const Fingerprint *print) {
    for (size_t i = print->repeats.count; i-- > 0;) {
        const char *name = read_attribute(analysis->store, analysis->arena, print->repeats.items[i].run->id, "parent");
        if (name && *name)
            return name;
    }
    return NULL;
}

static int likeness(const Fingerprint *proxy, const Fingerprint *parent) {
    const Run *left = proxy->run, *right = parent->run;
    return 16 * (proxy->is_simulated == parent->is_simulated) + 8 * text_equal(left->machine, right->machine) +
           4 * (left->ranks == right->ranks) + 2 * (left->threads == right->threads) +
           text_equal(left->problem, right->problem);
}

// `earlier` chains the fingerprints of one application.
static size_t best_parent(const Fingerprint *prints, size_t proxy, size_t last, const size_t *earlier) {
    size_t best = last;
    for (size_t i = earlier[last]; i != NO_INDEX; i = earlier[i]) {
        const int gain = likeness(&prints[proxy], &prints[i]) - likeness(&prints[proxy], &prints[best]);
        if (gain > 0 || (gain == 0 && prints[i].run->id > prints[best].run->id))
            best = i;
    }
    return best;
}

size_t proxies_find(const Analysis *analysis, FingerprintSet *set) {
    Fingerprint *prints = set->prints.items;
    const size_t count = set->prints.count;
    Arena scratch = {0};
    Names apps = {0};
    size_t *last = ARENA_NEW(&scratch, size_t, count), *earlier = ARENA_NEW(&scratch, size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t known = apps.count, app = names_add(&apps, &scratch, prints[i].run->app);
        earlier[i] = app == known ? NO_INDEX : last[app];
        last[app] = i;
    }
    size_t pairs = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = prints[i].parent_name = parent_name(analysis, &prints[i]);
        const size_t app = name && !text_equal(name, prints[i].run->app) ? names_find(&apps, name) : NO_INDEX;
        prints[i].parent = app == NO_INDEX ? NO_INDEX : best_parent(prints, i, last[app], earlier);
        pairs += app != NO_INDEX;
    }
    arena_free(&scratch);
    return pairs;
}

ProxyTotals proxies_total(const FingerprintSet *set) {
    ProxyTotals totals = {0};
    for (size_t i = 0; i < set->prints.count; i++) {
        if (set->prints.items[i].parent == NO_INDEX)
            continue;
        const Comparison pair = comparison_of(set, i, set->prints.items[i].parent, set->group);
        const double degrees = pair.angle.degrees;
        if (!totals.farthest.set || (!isnan(degrees) && !(degrees <= totals.farthest.angle.degrees)))
            totals.farthest = pair;
        totals.compared += isnan(degrees) ? 0 : 1;
        totals.similar += comparison_is_similar(&pair);
        totals.unequal += magnitude_objects(&pair);
        totals.standing += magnitude_stands_in(&pair) == STANDS_IN_YES;
        totals.within_noise += degrees <= comparison_noise(&pair);
    }
    return totals;
}

static ProxyVerdict judge(const FingerprintSet *set, size_t proxy, const EventGroupList *groups, ThinCount *thin,
                          Arena *arena) {
    ProxyVerdict verdict = {ARENA_NEW(arena, Comparison, groups->count)};
    for (size_t i = 0; i < groups->count; i++) {
        Comparison *cell = &verdict.cells[i];
        *cell = comparison_of(set, proxy, set->prints.items[proxy].parent, groups->items[i]);
        comparison_count_thin(thin, &cell->angle);
        const StandsIn answer = magnitude_stands_in(cell);
        LabelList *titles = answer == STANDS_IN_YES  ? &verdict.good
                            : answer == STANDS_IN_NO ? &verdict.bad
                                                     : &verdict.unknown;
        if (cell->group.is_leaf)
            ARENA_PUSH(arena, titles, event_groups_title(cell->group.path));
    }
    return verdict;
}

ProxyStudy proxies_study(const Analysis *analysis, FingerprintSet *set) {
    Arena *arena = analysis->arena;
    ProxyStudy study = {event_groups_tree(set, set->group.path, 1, arena)};
    LabelList orphans = {0};
    ThinCount thin = {0};
    proxies_find(analysis, set);
    for (size_t i = 0; i < set->prints.count; i++) {
        const Fingerprint *print = &set->prints.items[i];
        if (print->parent != NO_INDEX) {
            const ProxyVerdict verdict = judge(set, i, &study.groups, &thin, arena);
            study.faithful +=
                verdict.good.count && !verdict.bad.count && magnitude_stands_in(verdict.cells) == STANDS_IN_YES;
            ARENA_PUSH(arena, &study.pairs, verdict);
        } else if (print->parent_name) {
            ARENA_PUSH(arena, &orphans, arena_format(arena, "%s (parent %s)", print->run->label, print->parent_name));
        }
    }
    labels_note(analysis, "The parent has no fingerprint in scope", &orphans);
    comparison_note_thin(analysis, thin);
    study.orphans = orphans.count;
    return study;
}
