#include "analysis/studies/similarity/suite.h"

#include <fnmatch.h>
#include <math.h>

#include "base/task.h"

enum { STEP_LIMIT = 200 * 1000 * 1000 };

static bool matches(const char *glob, const Run *run) {
    return fnmatch(glob, run->app, FNM_CASEFOLD) == 0 || fnmatch(glob, run->label, FNM_CASEFOLD) == 0;
}

static bool mark_by_globs(const FingerprintSet *set, const LabelList *globs, const char *option, bool *marks,
                          Error *error) {
    for (size_t i = 0; i < globs->count; i++) {
        bool has_match = false;
        for (size_t j = 0; j < set->prints.count; j++)
            if (matches(globs->items[i], set->prints.items[j].run))
                marks[j] = has_match = true;
        if (!has_match)
            return error_set(error,
                             "--%s '%s' matches no application with a fingerprint in scope; give one "
                             "name or glob for each --%s",
                             option, globs->items[i], option);
    }
    return true;
}

// Every run of a parent is to be covered, not only the one that proxies_find pairs with the proxy.
static LabelList mark_by_relation(const FingerprintSet *set, bool *is_proxy, bool *is_parent, Arena *arena) {
    const Fingerprint *prints = set->prints.items;
    Names parents = {0}, absent = {0};
    for (size_t i = 0; i < set->prints.count; i++)
        if ((is_proxy[i] = prints[i].parent_name != NULL))
            names_add(prints[i].parent == NO_INDEX ? &absent : &parents, arena, prints[i].parent_name);
    for (size_t i = 0; i < set->prints.count; i++)
        is_parent[i] = names_find(&parents, prints[i].run->app) != NO_INDEX;
    return (LabelList){absent.items, absent.count};
}

// With only the other side named, a side is the rest of its stored members, or failing those all other runs.
static void complete_side(bool *side, const bool *stored, const bool *other, size_t count) {
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        has_any |= stored[i] && !other[i];
    for (size_t i = 0; i < count; i++)
        side[i] = !other[i] && (stored[i] || !has_any);
}

static bool find_sides(const Analysis *analysis, FingerprintSet *set, const SuiteRequest *request, SuiteStudy *suite) {
    Arena *arena = analysis->arena;
    const size_t count = set->prints.count;
    bool *stored_proxy = ARENA_NEW(arena, bool, 4 * count), *stored_parent = stored_proxy + count;
    bool *is_proxy = stored_parent + count, *is_parent = is_proxy + count;
    const bool has_proxies = request->proxies.count, has_parents = request->parents.count;
    if (!mark_by_globs(set, &request->proxies, "proxies", is_proxy, analysis->error) ||
        !mark_by_globs(set, &request->parents, "parents", is_parent, analysis->error))
        return false;
    proxies_find(analysis, set);
    const LabelList absent = mark_by_relation(set, stored_proxy, stored_parent, arena);
    if (!has_parents)
        labels_note(analysis, "Parents without a fingerprint in scope are left out", &absent);
    if (!has_proxies && !has_parents) {
        is_proxy = stored_proxy;
        is_parent = stored_parent;
    } else if (!has_proxies) {
        complete_side(is_proxy, stored_proxy, is_parent, count);
    } else if (!has_parents) {
        complete_side(is_parent, stored_parent, is_proxy, count);
    }
    LabelList neither = {0};
    for (size_t i = 0; i < count; i++) {
        if (is_proxy[i])
            ARENA_PUSH(arena, &suite->proxies, i);
        if (is_parent[i])
            ARENA_PUSH(arena, &suite->parents, i);
        if (!is_proxy[i] && !is_parent[i])
            ARENA_PUSH(arena, &neither, set->prints.items[i].run->label);
    }
    if (neither.count < count)
        labels_note(analysis, "Neither proxy nor parent, and left out", &neither);
    return fingerprint_check_count(analysis, count - neither.count);
}

// The place of the smallest of angles that lie `stride` apart, among those `allowed` or else all; or NO_INDEX.
static size_t nearest_of(const double *angles, size_t count, size_t stride, const bool *allowed) {
    size_t nearest = NO_INDEX;
    for (size_t i = 0; i < count; i++)
        if ((!allowed || allowed[i]) &&
            angles[i * stride] < (nearest == NO_INDEX ? (double)INFINITY : angles[nearest * stride]))
            nearest = i;
    return nearest;
}

// A parent's role, and the nearest proxy of the suite, or for a gap of all.
static SuiteRole role_of_parent(const GroupSuite *suite, size_t parent, size_t *proxy) {
    const CoverProblem *problem = &suite->problem;
    *proxy = nearest_of(problem->distances + parent, problem->candidate_count, problem->target_count,
                        suite->cover.is_chosen);
    if (*proxy != NO_INDEX && cover_reaches(problem, *proxy, parent))
        return SUITE_COVERED;
    *proxy = nearest_of(problem->distances + parent, problem->candidate_count, problem->target_count, NULL);
    return *proxy == NO_INDEX ? SUITE_UNKNOWN_PARENT : SUITE_GAP;
}

// The angle; but a proxy of another magnitude is just out of reach, and one of an unknown magnitude has no distance.
// Events that only one has count as if they were at the limit, so that lacking them is no advantage.
static double distance_of(Comparison pair, double within) {
    if (!(pair.angle.degrees <= within))
        return pair.angle.degrees;
    const Magnitude magnitude = magnitude_of(&pair);
    const double unshared = 1 - (double)pair.angle.shared / (double)pair.group.columns.count;
    return isnan(magnitude.ratio)                   ? (double)NAN
           : magnitude_differs(pair.set, magnitude) ? within + 1e-9 * (1 + pair.angle.degrees)
                                                    : pair.angle.degrees + unshared * (within - pair.angle.degrees);
}

static GroupSuite solve(const FingerprintSet *set, const SuiteStudy *study, EventGroup group, bool covers_itself,
                        Arena *arena) {
    const size_t proxies = study->proxies.count, parents = study->parents.count;
    double *angles = ARENA_NEW(arena, double, (proxies * parents));
    for (size_t i = 0; i < proxies; i++) {
        const bool goes_on = task_progress("comparing runs", (double)i / (double)proxies);
        for (size_t j = 0; j < parents; j++) {
            const size_t proxy = study->proxies.items[i], parent = study->parents.items[j];
            angles[i * parents + j] = goes_on && (proxy != parent || covers_itself)
                                          ? distance_of(comparison_of(set, proxy, parent, group), study->within)
                                          : (double)NAN;
        }
    }
    GroupSuite suite = {group, {proxies, parents, angles, study->within, STEP_LIMIT}};
    suite.cover = cover_solve(&suite.problem, arena);
    for (size_t i = 0; i < proxies; i++)
        if (suite.cover.is_chosen[i])
            ARENA_PUSH(arena, &suite.members, set->prints.items[study->proxies.items[i]].run->label);
    for (size_t i = 0, proxy = 0; i < parents; i++) {
        const SuiteRole role = role_of_parent(&suite, i, &proxy);
        LabelList *labels = role == SUITE_GAP ? &suite.gaps : &suite.unknown;
        if (role == SUITE_COVERED)
            suite.covered++;
        else
            ARENA_PUSH(arena, labels, set->prints.items[study->parents.items[i]].run->label);
    }
    return suite;
}

// The one of `proxy` and `parent` that the role is not about may be NO_INDEX.
static void add_run(const FingerprintSet *set, SuiteStudy *study, SuiteRole role, size_t proxy, size_t parent,
                    Arena *arena) {
    const bool is_proxy = role == SUITE_CHOSEN || role >= SUITE_REDUNDANT;
    const size_t own = is_proxy ? study->proxies.items[proxy] : study->parents.items[parent];
    SuiteRun run = {role, is_proxy, set->prints.items[own].run, .pair = {set, .angle.degrees = NAN}};
    if (proxy != NO_INDEX && parent != NO_INDEX) {
        run.pair = comparison_of(set, study->proxies.items[proxy], study->parents.items[parent], set->group);
        run.nearest = (is_proxy ? run.pair.right : run.pair.left)->run;
    }
    for (size_t i = 0; is_proxy && i < study->parents.count; i++)
        run.reach += cover_reaches(&study->groups.items->problem, proxy, i);
    ARENA_PUSH(arena, &study->runs, run);
}

static void list_runs(const FingerprintSet *set, SuiteStudy *study, Arena *arena) {
    const GroupSuite *suite = study->groups.items;
    const size_t proxies = study->proxies.count, parents = study->parents.count;
    size_t *proxy_of = ARENA_NEW(arena, size_t, parents + proxies), *parent_of = proxy_of + parents;
    SuiteRole *roles = ARENA_NEW(arena, SuiteRole, parents);
    for (size_t j = 0; j < parents; j++)
        roles[j] = role_of_parent(suite, j, &proxy_of[j]);
    for (size_t i = 0; i < proxies; i++) {
        parent_of[i] = nearest_of(suite->problem.distances + i * parents, parents, 1, NULL);
        if (suite->cover.is_chosen[i])
            add_run(set, study, SUITE_CHOSEN, i, parent_of[i], arena);
        for (size_t j = 0; j < parents; j++)
            if (proxy_of[j] == i && roles[j] == SUITE_COVERED)
                add_run(set, study, SUITE_COVERED, i, j, arena);
    }
    for (size_t j = 0; j < parents; j++)
        if (roles[j] != SUITE_COVERED)
            add_run(set, study, roles[j], proxy_of[j], j, arena);
    for (size_t i = 0; i < proxies; i++)
        if (!suite->cover.is_chosen[i])
            add_run(set, study, parent_of[i] == NO_INDEX ? SUITE_UNKNOWN_PROXY : SUITE_REDUNDANT, i, parent_of[i],
                    arena);
}

bool suite_study(const Analysis *analysis, FingerprintSet *set, const SuiteRequest *request, SuiteStudy *suite) {
    Arena *arena = analysis->arena;
    *suite = (SuiteStudy){.within = request->within, .max_ratio = set->max_ratio};
    if (!find_sides(analysis, set, request, suite))
        return false;
    if (suite->proxies.count == 0 || suite->parents.count == 0)
        return true;
    const EventGroupList groups = event_groups_tree(set, set->group.path, request->is_by_group ? INT32_MAX : 0, arena);
    for (size_t i = 0; i < groups.count; i++) {
        const GroupSuite one =
            solve(set, suite, groups.items[i], request->proxies.count && request->parents.count, arena);
        ARENA_PUSH(arena, &suite->groups, one);
        if (one.cover.lower_bound != one.cover.count)
            analysis_caveat(
                analysis,
                "The search reached its limit for %s: %zu proxies are only an upper bound, and at least %zu are "
                "needed.",
                event_groups_title(one.group.path), one.cover.count, one.cover.lower_bound);
    }
    labels_note(analysis, "No angle or ratio to any proxy, so neither covered nor a gap",
                &suite->groups.items->unknown);
    if (!request->is_by_group)
        list_runs(set, suite, arena);
    ThinCount thin = {0};
    for (size_t i = 0; i < suite->runs.count; i++)
        comparison_count_thin(&thin, &suite->runs.items[i].pair.angle);
    comparison_note_thin(analysis, thin);
    return true;
}
