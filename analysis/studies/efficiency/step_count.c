// How many steps each scale took: as the program marked them, or else as the visits of a region tell.
// Visits also follow the ranks, as in a loop over peers, so a count that changes has to earn its trust.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"
#include "analysis/studies/profile/profile.h"
#include "base/text.h"
#include "store/datasets/steps.h"

enum { LEAST_STEPS = 5, CANDIDATE_LIMIT = 512 };
// Counts that differ by less are the same.
static const double SAME_COUNT = 0.03;

typedef struct {
    const char *name;
    double visits;          // of one rank; NaN unless all have the same
    double total;           // over all ranks
    double own, with_calls; // shares of the run's time
    bool is_user;
} VisitCount;

typedef struct {
    Names names;
    LIST(VisitCount) regions;
} VisitCounts;

static bool is_same_count(double left, double right) {
    return fabs(log(left / right)) <= SAME_COUNT;
}

// Each rank enters a step on one thread, or on all.
static double visits_of_rank(const Run *run, const Summary *visits) {
    const double mean = visits->total / MAX_OF(run->ranks, 1);
    const double each = visits->maximum > 0 ? visits->maximum : mean;
    return each == floor(each) && (each == mean || each * run->threads == mean) ? each : (double)NAN;
}

static bool can_mark_steps(const ProfileEntry *entry) {
    return text_equal(entry->class.group, "user") ||
           (text_equal(entry->class.group, "mpi") && text_equal(entry->class.subgroup, "collective"));
}

static VisitCounts read_counts(const Analysis *analysis, const Run *run) {
    VisitCounts counts = {0};
    const MetricList metrics = read_metrics(analysis->store, analysis->arena, run->id);
    const size_t metric = read_find_metric(&metrics, "visits");
    Arena scratch = {0};
    const Profile *profile = metric == NO_INDEX ? NULL : profile_load_into(analysis, run, &scratch);
    if (profile) {
        const size_t node_count = profile->tree.nodes.count;
        const Summary *visits = read_summaries(analysis->store, &scratch, run->id, metric, node_count);
        const ProfileValues time = profile_values(profile, analysis->store, "time", &scratch);
        double *below = ARENA_NEW(&scratch, double, node_count);
        for (size_t node = node_count; node-- > 0;) {
            const ProfileEntry *entry = profile_entry_at(profile, node);
            const size_t parent = profile->tree.nodes.items[node].parent;
            const double own = fmax(time.by_node[node] / time.total, 0);
            if (parent != NO_INDEX)
                below[parent] += own + below[node];
            if (!(visits[node].total >= run->ranks) || profile->uses[node] == USE_OUTSIDE || !can_mark_steps(entry))
                continue;
            const size_t index = names_add(&counts.names, analysis->arena, entry->region->name);
            if (index == counts.regions.count)
                ARENA_PUSH(analysis->arena, &counts.regions,
                           (VisitCount){counts.names.items[index], .is_user = text_equal(entry->class.group, "user")});
            VisitCount *count = &counts.regions.items[index];
            count->visits += visits_of_rank(run, &visits[node]);
            count->total += visits[node].total;
            count->own += own;
            count->with_calls += own + below[node];
        }
    }
    arena_free(&scratch);
    return counts;
}

static const VisitCount *find_count(const VisitCounts *counts, const char *name) {
    const size_t index = names_find(&counts->names, name);
    return index == NO_INDEX ? NULL : &counts->regions.items[index];
}

static double marked_steps(const Analysis *analysis, const ScalePoint *point) {
    const Steps steps = run_has(point->typical, STEPS_KIND)
                            ? steps_read(analysis->store, analysis->arena, point->typical->id)
                            : (Steps){0};
    double count = 0;
    for (size_t i = 0; i < steps.row_count; i++)
        count += steps.rows[i].interval_s > 0 ? (double)NAN : steps.rows[i].count;
    return count > 1 ? count : (double)NAN;
}

// As in a loop over the ranks, over the other ranks, over the rounds of a tree or over a side of a square grid.
static bool follows_ranks(double growth, double first, double last) {
    const double shapes[] = {last / first, (last - 1) / (first - 1), log2(last) / log2(first), sqrt(last / first)};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (is_same_count(growth, shapes[i]))
            return true;
    return false;
}

// How far a worker's work is from both ideals: staying as it is, and falling as the workers grow.
static double misfit(double work, double workers) {
    return fmin(fabs(log(work)), fabs(log(work * workers)));
}

// Of the regions whose visits tell the same growth, the count that most share; its region is the largest of the
// program.
static const VisitCount *most_agreed(const VisitCount *const *candidates, size_t count) {
    const VisitCount *best = NULL;
    double best_score = 0;
    for (size_t i = 0; i < count; i++) {
        double score = candidates[i]->is_user / 2.0 + fmin(candidates[i]->with_calls, 1) / 4;
        for (size_t j = 0; j < count; j++)
            score += fabs(candidates[i]->visits - candidates[j]->visits) <= 1;
        if (score > best_score) {
            best = candidates[i];
            best_score = score;
        }
    }
    return best;
}

static StepEvidence count_visits(const Analysis *analysis, ScalingSeries *series, ScaleSpan span) {
    const VisitCounts before = read_counts(analysis, span.first->typical);
    const VisitCounts after = before.regions.count ? read_counts(analysis, span.last->typical) : before;
    const double workers = span.last->workers / span.first->workers;
    LIST(const VisitCount *) candidates = {0};
    double steady_share = -1, divided_share = 0;
    bool has_changed = false, has_independent = false;
    for (size_t i = 0; i < after.regions.count; i++) {
        const VisitCount *now = &after.regions.items[i], *then = find_count(&before, now->name);
        if (!then)
            continue;
        const double growth = now->visits / then->visits;
        if (now->is_user && is_same_count(now->total, then->total) && !is_same_count(growth, 1) &&
            now->total >= LEAST_STEPS * span.last->workers) {
            divided_share += now->own;
        } else if (!(fmin(now->visits, then->visits) >= LEAST_STEPS) || isnan(growth)) {
            continue;
        } else if (is_same_count(growth, 1)) {
            steady_share = fmax(steady_share, now->with_calls);
        } else {
            has_changed = true;
            // The count must explain at least half of what it would do to the useful time.
            if (misfit(span.work / growth, workers) < misfit(span.work, workers) - fabs(log(growth)) / 2 &&
                candidates.count < CANDIDATE_LIMIT) {
                ARENA_PUSH(analysis->arena, &candidates, now);
                has_independent |= !follows_ranks(growth, span.first->run.ranks, span.last->run.ranks);
            }
        }
    }
    if (divided_share > 0.5)
        return STEPS_DIVIDED;
    if (steady_share > 0.5 || (steady_share >= 0 && !has_independent))
        return STEPS_PLAIN;
    const VisitCount *step = most_agreed(candidates.items, candidates.count);
    if (!step)
        return has_changed && steady_share < 0 ? STEPS_UNCLEAR : STEPS_PLAIN;
    series->step_region = step->name;
    for (ScalePoint *point = series->points; point < series->points + series->count; point++) {
        const VisitCounts counts = point == span.first  ? before
                                   : point == span.last ? after
                                                        : read_counts(analysis, point->typical);
        const VisitCount *count = find_count(&counts, step->name);
        point->steps = count ? count->visits : (double)NAN;
    }
    return STEPS_PLAIN;
}

StepEvidence step_count_add(const Analysis *analysis, ScalingSeries *series, ScaleSpan span) {
    StepEvidence evidence = STEPS_PLAIN;
    const double growth = marked_steps(analysis, span.last) / marked_steps(analysis, span.first);
    if (isnan(growth))
        evidence = count_visits(analysis, series, span);
    else if (is_same_count(growth * span.last->workers, span.first->workers))
        return STEPS_DIVIDED; // the program marks pieces of work that the workers share out
    for (ScalePoint *point = series->points; point < series->points + series->count; point++) {
        if (!isnan(growth))
            point->steps = marked_steps(analysis, point);
    }
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        series->steps_change |= point->run.status == RUN_COMPLETE && !isnan(point->steps) &&
                                !is_same_count(point->steps, span.first->steps);
    return evidence;
}
