#include "analysis/studies/diff/gate.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/text.h"

// A phase, region or paradigm below this share of the total doubles too easily to fail a build, unless it is named.
static const double least_share = 0.01;
// So that 10 s to 10.5 s is not above 5%.
static const double rounding = 1e-9;
// A runtime whose median rose so much does not pass as noise.
static const double large_rise = 0.5;

static bool matches(const char *pattern, const char *name) {
    return text_equal(pattern, name) || fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static bool is_in_group(const char *group, const char *wanted) {
    return text_starts_nocase(group, wanted) && (!group[strlen(wanted)] || group[strlen(wanted)] == '.');
}

bool gate_is_chosen(const ChangeFilter *filter, const Changes *changes, const Change *change) {
    const char *metric = filter->metric, *region = filter->region, *paradigm = filter->paradigm;
    if (filter->kind != KIND_COUNT && filter->kind != change->kind)
        return false;
    if (metric &&
        !(changes_is_of_profile(change) ? text_equal(metric, changes->region_metric) : matches(metric, change->name)))
        return false;
    if (region && (change->kind != KIND_REGION || !matches(region, change->name)))
        return false;
    return !paradigm || is_in_group(change->kind == KIND_PARADIGM ? change->name : change->group, paradigm);
}

// Whether the user asked for this very row, so that it must be comparable.
static bool is_named(const ChangeFilter *filter, const Change *change) {
    const char *paradigm = filter->paradigm;
    if (change->kind == KIND_REGION)
        return filter->region != NULL;
    if (change->kind == KIND_PARADIGM)
        return paradigm ? text_equal_nocase(paradigm, change->name) : changes_is_total(change);
    return change->kind == KIND_WALL || filter->metric;
}

static bool is_gated(const ChangeFilter *filter, const Changes *changes, const Change *change) {
    if (!gate_is_chosen(filter, changes, change))
        return false;
    if (filter->kind == KIND_COUNT)
        return filter->metric || filter->region || filter->paradigm ? is_named(filter, change)
                                                                    : change->kind == KIND_WALL;
    const double size = fmax(change->spread[SIDE_BEFORE].median, change->spread[SIDE_AFTER].median);
    const double whole = change->kind == KIND_PHASE      ? changes->all.items[0].spread[SIDE_BEFORE].median
                         : changes_is_of_profile(change) ? changes->total
                                                         : (double)NAN;
    return is_named(filter, change) || !(size < least_share * whole);
}

static bool is_above(const Change *change, double limit) {
    return changes_is_worse(change) && (isnan(change->relative) || fabs(change->relative) > limit + rounding);
}

static bool is_lowest_above(const Change *change, double limit) {
    return change->spread[SIDE_AFTER].low > change->spread[SIDE_BEFORE].low * (1 + limit + rounding);
}

static bool exceeds(const Change *change, double limit) {
    return change->status == CHANGE_NEW || (is_above(change, limit) && change->noise != NOISE_WITHIN &&
                                            (!change->is_split[SIDE_AFTER] || is_lowest_above(change, limit)));
}

// The median of two repeats is their mean, so there the lowest decide.
static bool is_undecided(const Change *change, double limit) {
    if (change->is_split[SIDE_BEFORE])
        return is_lowest_above(change, limit);
    const double large = fmax(limit, large_rise);
    return change->kind == KIND_WALL && is_above(change, large) &&
           (change->known[SIDE_AFTER] != 2 || is_lowest_above(change, large));
}

GateVerdict gate_judge(const ChangeFilter *filter, const Changes *changes, double limit) {
    for (const DiffSide *side = changes->sides; side < changes->sides + SIDE_COUNT; side++)
        if (side->runs.items[0].status != RUN_COMPLETE)
            return (GateVerdict){side->runs.items};
    GateVerdict verdict = {0};
    for (size_t i = 0; i < changes->all.count; i++) {
        const Change *change = &changes->all.items[i];
        if (!is_gated(filter, changes, change))
            continue;
        if (isnan(change->difference) && is_named(filter, change))
            return (GateVerdict){.incomparable = change};
        verdict.compared += isnan(change->difference) ? 0U : 1U;
        if (exceeds(change, limit) && verdict.failed++ == 0)
            verdict.worst = change;
        if (!exceeds(change, limit) && is_undecided(change, limit))
            verdict.undecided = change;
        if (!verdict.excused && !exceeds(change, limit) && is_above(change, limit))
            verdict.excused = change;
    }
    return verdict;
}
