// A proxy that cannot stand in for its parent in some studies. The parent need not be in scope.
#include <math.h>

#include "base/phrase.h"
#include "base/text.h"
#include "views/catalogue/findings/rule.h"
#include "views/similarity/comparison.h"
#include "views/similarity/kinship.h"

enum { NAMED_GROUPS = 3 };

typedef struct {
    const char *path;
    Comparison comparison;
} Group;

typedef LIST(Group) GroupList;

// The repeats of the series' last point that has counters; NULL if none has.
static const Point *counted_point(const Series *series) {
    for (size_t i = series->count; i-- > 0;)
        if (run_has(&series->points[i].run, "counters"))
            return &series->points[i];
    return NULL;
}

static Build *borrow_family(Inquiry *inquiry, const Point *proxy, const char *parent) {
    Build *build = rule_borrow(inquiry, "proxies", proxy->runs, proxy->repeat_count);
    const RunList all = read_runs(build->store, build->arena);
    for (size_t i = 0; i < all.count; i++)
        if (text_equal(all.items[i].app, parent) && run_has(&all.items[i], "counters"))
            ARENA_PUSH(build->arena, &build->runs, all.items[i]);
    run_label_all(build->runs.items, build->runs.count, build->arena);
    return build;
}

static int compare_widest_first(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const Group *)right)->comparison.angle.degrees, ((const Group *)left)->comparison.angle.degrees);
}

// Those that have an angle, the widest first.
static GroupList compare_groups(const FingerprintSet *set, Kinship pair, Arena *arena) {
    const FingerprintGroups paths = fingerprint_subgroups(set, CONCEPT_ALL, arena);
    GroupList groups = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const Comparison comparison =
            comparison_of(set, &set->prints.items[pair.proxy], &set->prints.items[pair.parent],
                          fingerprint_columns(set, paths.items[i], true, arena));
        if (!isnan(comparison.angle.degrees))
            ARENA_PUSH(arena, &groups, (Group){paths.items[i], comparison});
    }
    memory_sort(groups.items, groups.count, sizeof(Group), compare_widest_first, NULL);
    return groups;
}

static const char *list_groups(const Group *groups, size_t count, Arena *arena) {
    Phrase titles = {count == NAMED_GROUPS + 1 ? count : NAMED_GROUPS};
    for (size_t i = 0; i < count; i++)
        phrase_add(&titles, "%s", concept_title(groups[i].path));
    return arena_format(arena, "%s%s", phrase_end(&titles, arena), count > titles.limit ? " groups" : "");
}

static void state(Inquiry *inquiry, const GroupList *groups, size_t poor, double limit) {
    Arena *arena = inquiry->build->arena;
    const Comparison *widest = &groups->items[0].comparison;
    const size_t event = comparison_top_event(widest, widest->columns);
    Finding *finding =
        rule_state(inquiry, FINDING_ADVICE, "%s is a poor proxy for %s in studies of %s.", widest->left->run->app,
                   widest->right->run->app, list_groups(groups->items, poor, arena));
    Buffer text = {0};
    buffer_format(&text, "In %s their %scounts are %.1f degrees apart, where up to %g is similar",
                  concept_title(groups->items[0].path), widest->left->is_simulated ? "simulated " : "",
                  widest->angle.degrees, limit);
    if (comparison_is_thin(&widest->angle))
        buffer_format(&text, "; that rests on only %zu events", widest->angle.shared);
    if (event != NO_INDEX)
        buffer_format(&text, "; %s differs most", widest->set->events.items[event].name);
    buffer_add(&text, ".");
    if (poor < groups->count)
        buffer_format(&text, " It can stand in for %s.",
                      list_groups(groups->items + poor, groups->count - poor, arena));
    finding->evidence = buffer_into_arena(&text, arena);
    comparison_add_explanation(&text, widest);
    finding->formula = buffer_into_arena(&text, arena);
    RunList runs = {0};
    for (const Fingerprint *print = widest->left; print; print = print == widest->left ? widest->right : NULL)
        for (size_t i = 0; i < print->repeats.count; i++)
            ARENA_PUSH(arena, &runs, *print->repeats.items[i].run);
    rule_show_runs(inquiry, finding, "pair", runs.items, runs.count);
    rule_show_option(inquiry, finding, "group", groups->items[0].path);
}

static Verdict check(Inquiry *inquiry) {
    const Point *proxy = counted_point(inquiry->series);
    const char *parent = read_attribute(inquiry->build->store, inquiry->build->arena,
                                        proxy ? proxy->run.id : inquiry->run->id, "parent");
    if (!parent || !*parent || text_equal(parent, inquiry->run->app))
        return VERDICT_BESIDE_THE_POINT;
    Build *build = proxy ? borrow_family(inquiry, proxy, parent) : NULL;
    FingerprintSet set = {0};
    if (!build || !fingerprint_load(build, build->runs.items, build->runs.count, false, &set))
        return VERDICT_LACKS_DATA;
    const KinshipList pairs = kinship_find(build, &set);
    if (pairs.count == 0 || !text_equal(set.prints.items[pairs.items[0].proxy].run->app, proxy->run.app))
        return VERDICT_LACKS_DATA;
    const GroupList groups = compare_groups(&set, pairs.items[0], build->arena);
    const double limit = set.bands[BAND_SIMILAR].limit;
    size_t poor = 0;
    while (poor < groups.count && groups.items[poor].comparison.angle.degrees > limit)
        poor++;
    if (poor)
        state(inquiry, &groups, poor, limit);
    return groups.count ? VERDICT_CHECKED : VERDICT_LACKS_DATA;
}

const Rule poor_proxy_rule = {"poor_proxy", "likeness to the parent", "counters of both, from --counters", check};
