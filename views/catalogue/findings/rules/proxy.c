// A proxy that cannot stand in for its parent in some studies. The parent need not be in scope.
#include <math.h>

#include "analysis/studies/similarity/pair.h"
#include "analysis/studies/similarity/proxies.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/similarity/wording.h"

enum { NAMED_GROUPS = 3 };

// The repeats of the series' last point that has counters; NULL if none has.
static const ScalePoint *counted_point(const ScalingSeries *series) {
    for (size_t i = series->count; i-- > 0;)
        if (run_has(&series->points[i].run, "counters"))
            return &series->points[i];
    return NULL;
}

// With all runs of the parent; NULL without fingerprints.
static FingerprintSet *load_with_parent(const Analysis *analysis, const ScalePoint *proxy, const char *parent) {
    const RunList all = read_runs(analysis->store, analysis->arena);
    RunList runs = {0};
    for (size_t i = 0; i < proxy->repeat_count; i++)
        ARENA_PUSH(analysis->arena, &runs, proxy->runs[i]);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(all.items[i].app, parent) && run_has(&all.items[i], "counters"))
            ARENA_PUSH(analysis->arena, &runs, all.items[i]);
    run_label_all(runs.items, runs.count, analysis->arena);
    return fingerprint_load(analysis, runs.items, runs.count, (FingerprintRequest){.is_quiet = true});
}

static const char *list_groups(const GroupDifferenceList *groups, Arena *arena) {
    LabelList titles = {0};
    for (size_t i = 0; i < groups->count; i++)
        ARENA_PUSH(arena, &titles, concept_title(groups->items[i].comparison.group.path));
    return arena_format(arena, "%s%s", labels_phrase(&titles, NAMED_GROUPS, arena),
                        groups->count > NAMED_GROUPS + 1 ? " groups" : "");
}

static void add_angle(Buffer *text, const GroupDifference *group) {
    const Comparison *pair = &group->comparison;
    buffer_format(text, "In %s their %scounts are %.1f degrees apart, where up to %g is similar",
                  concept_title(pair->group.path), pair->left->is_simulated ? "simulated " : "", pair->angle.degrees,
                  pair->set->limits[BAND_SIMILAR]);
    if (comparison_is_thin(&pair->angle))
        buffer_format(text, "; that rests on only %zu events", pair->angle.shared);
    if (group->top != NO_INDEX)
        buffer_format(text, "; %s differs most", pair->set->events.items[group->top].name);
    buffer_add(text, ".");
}

static void state(Inquiry *inquiry, const GroupDifferenceList *poor, const GroupDifferenceList *good) {
    Arena *arena = inquiry->build->arena;
    const GroupDifference *unequal = pair_most_unequal(poor);
    const Comparison *widest = &poor->items[0].comparison;
    const bool is_wide = !isnan(widest->angle.degrees) && !comparison_is_similar(widest);
    widest = is_wide ? widest : &unequal->comparison;
    Finding *finding = rule_state(inquiry, FINDING_ADVICE, "%s is a poor proxy for %s in studies of %s.",
                                  widest->left->run->app, widest->right->run->app, list_groups(poor, arena));
    Buffer text = {0};
    if (is_wide)
        add_angle(&text, poor->items);
    if (unequal) {
        buffer_separate(&text, " ");
        buffer_add(&text, widest->left->is_simulated ? "Simulated " : "The ");
        wording_add_magnitude(&text, &unequal->comparison);
        buffer_format(&text, ", where a factor of %g is the limit.", widest->set->max_ratio);
    }
    if (good->count)
        buffer_format(&text, " It can stand in for %s.", list_groups(good, arena));
    finding->evidence = buffer_into_arena(&text, arena);
    wording_add_explanation(&text, widest);
    finding->formula = buffer_into_arena(&text, arena);
    RunList runs = {0};
    fingerprint_add_runs(widest->left, &runs, arena);
    fingerprint_add_runs(widest->right, &runs, arena);
    rule_show_runs(inquiry, finding, "pair", runs.items, runs.count);
    rule_show_option(inquiry, finding, "group", widest->group.path);
}

static RuleVerdict check(Inquiry *inquiry) {
    const ScalePoint *proxy = counted_point(inquiry->series);
    const char *parent = read_attribute(inquiry->build->store, inquiry->build->arena,
                                        proxy ? proxy->run.id : inquiry->run->id, "parent");
    if (!parent || !*parent || text_equal(parent, inquiry->run->app))
        return VERDICT_BESIDE_THE_POINT;
    FingerprintSet *set = proxy ? load_with_parent(inquiry->aside, proxy, parent) : NULL;
    if (!set || proxies_find(inquiry->aside, set) == 0)
        return VERDICT_LACKS_DATA;
    size_t first = 0;
    while (set->prints.items[first].parent == NO_INDEX)
        first++;
    const Comparison whole = comparison_of(set, first, set->prints.items[first].parent, set->group);
    if (!text_equal(whole.left->run->app, proxy->run.app))
        return VERDICT_LACKS_DATA;
    const GroupDifferenceList groups = pair_groups(&whole, inquiry->aside->arena);
    GroupDifferenceList poor = {0}, good = {0};
    for (size_t i = 0; i < groups.count; i++) {
        const StandsIn answer = magnitude_stands_in(&groups.items[i].comparison);
        GroupDifferenceList *list = answer == STANDS_IN_YES ? &good : &poor;
        if (answer != STANDS_IN_UNKNOWN)
            ARENA_PUSH(inquiry->aside->arena, list, groups.items[i]);
    }
    if (poor.count)
        state(inquiry, &poor, &good);
    return poor.count + good.count ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

const Rule poor_proxy_rule = {"poor_proxy", "likeness to the parent", "counters of both, from --counters", check};
