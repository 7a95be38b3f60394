#include "analysis/maths/cover.h"

#include <math.h>

#include "base/task.h"

typedef LIST(size_t) Indices;

typedef struct {
    Indices targets;
    size_t gain;      // its targets that are still open
    size_t banned_at; // the depth of the search that has tried it already, from 1; or 0
    uint64_t stamp;
} CoverCandidate;

typedef struct {
    Indices candidates;
    size_t covers; // by the candidates taken
    bool is_gathered;
} CoverTarget;

typedef struct {
    const CoverProblem *problem;
    Arena arena;
    CoverCandidate *candidates;
    CoverTarget *targets;
    Indices part; // targets that share no candidate with the rest, those with the fewest candidates first
    Indices taken, best;
    uint64_t steps, stamp;
    bool was_cut_short;
} CoverSearch;

// What the open targets of a part still need.
typedef struct {
    size_t least;   // candidates; NO_INDEX if one cannot be covered any more
    size_t hardest; // the target with the fewest candidates left; NO_INDEX if none is open
} Need;

bool cover_reaches(const CoverProblem *problem, size_t candidate, size_t target) {
    return problem->distances[candidate * problem->target_count + target] <= problem->threshold;
}

static void link_all(CoverSearch *search) {
    const CoverProblem *problem = search->problem;
    search->candidates = ARENA_NEW(&search->arena, CoverCandidate, problem->candidate_count);
    search->targets = ARENA_NEW(&search->arena, CoverTarget, problem->target_count);
    for (size_t i = 0; i < problem->candidate_count; i++) {
        for (size_t j = 0; j < problem->target_count; j++) {
            if (!cover_reaches(problem, i, j))
                continue;
            ARENA_PUSH(&search->arena, &search->candidates[i].targets, j);
            ARENA_PUSH(&search->arena, &search->targets[j].candidates, i);
            search->candidates[i].gain++;
        }
    }
}

static int compare_choice(const void *left, const void *right, const void *targets) {
    const size_t first = ((const CoverTarget *)targets)[*(const size_t *)left].candidates.count;
    const size_t second = ((const CoverTarget *)targets)[*(const size_t *)right].candidates.count;
    return (first > second) - (first < second);
}

static void gather(CoverSearch *search, size_t target) {
    if (!search->targets[target].is_gathered)
        ARENA_PUSH(&search->arena, &search->part, target);
    search->targets[target].is_gathered = true;
}

static void gather_part(CoverSearch *search, size_t first) {
    search->part.count = 0;
    search->stamp++;
    gather(search, first);
    for (size_t i = 0; i < search->part.count; i++) {
        const Indices *near = &search->targets[search->part.items[i]].candidates;
        for (size_t j = 0; j < near->count; j++) {
            CoverCandidate *candidate = &search->candidates[near->items[j]];
            for (size_t k = 0; candidate->stamp != search->stamp && k < candidate->targets.count; k++)
                gather(search, candidate->targets.items[k]);
            candidate->stamp = search->stamp;
        }
    }
    memory_sort(search->part.items, search->part.count, sizeof *search->part.items, compare_choice, search->targets);
}

static void take(CoverSearch *search, size_t candidate) {
    const Indices *targets = &search->candidates[candidate].targets;
    ARENA_PUSH(&search->arena, &search->taken, candidate);
    search->steps += targets->count;
    for (size_t i = 0; i < targets->count; i++) {
        CoverTarget *target = &search->targets[targets->items[i]];
        if (target->covers++)
            continue;
        search->steps += target->candidates.count;
        for (size_t j = 0; j < target->candidates.count; j++)
            search->candidates[target->candidates.items[j]].gain--;
    }
}

static void put_back(CoverSearch *search) {
    const Indices *targets = &search->candidates[search->taken.items[--search->taken.count]].targets;
    for (size_t i = 0; i < targets->count; i++) {
        CoverTarget *target = &search->targets[targets->items[i]];
        target->covers--;
        for (size_t j = 0; !target->covers && j < target->candidates.count; j++)
            search->candidates[target->candidates.items[j]].gain++;
    }
}

// Two lower bounds. Targets that share no candidate need one each. And if each target is charged 1 / the largest gain
// among its candidates, no candidate is charged more than 1, so a cover has at least the sum of the charges.
static Need assess(CoverSearch *search) {
    size_t apart = 0, hardest = NO_INDEX, fewest = SIZE_MAX;
    double charges = 0;
    search->stamp++;
    for (size_t i = 0; i < search->part.count; i++) {
        const CoverTarget *target = &search->targets[search->part.items[i]];
        if (target->covers)
            continue;
        size_t choices = 0, largest_gain = 0;
        bool is_apart = true;
        for (size_t j = 0; j < target->candidates.count; j++) {
            const CoverCandidate *candidate = &search->candidates[target->candidates.items[j]];
            if (candidate->banned_at)
                continue;
            choices++;
            largest_gain = MAX_OF(largest_gain, candidate->gain);
            is_apart &= candidate->stamp != search->stamp;
        }
        search->steps += target->candidates.count;
        if (largest_gain == 0)
            return (Need){NO_INDEX, NO_INDEX};
        for (size_t j = 0; is_apart && j < target->candidates.count; j++)
            search->candidates[target->candidates.items[j]].stamp = search->stamp;
        apart += is_apart;
        charges += 1 / (double)largest_gain;
        if (choices < fewest) {
            fewest = choices;
            hardest = search->part.items[i];
        }
    }
    const size_t charged = (size_t)ceil(charges * (1 - 1e-9));
    return (Need){MAX_OF(apart, charged), hardest};
}

static size_t most_promising(const CoverSearch *search, const Indices *choices) {
    size_t best = NO_INDEX;
    for (size_t i = 0; i < choices->count; i++) {
        const CoverCandidate *candidate = &search->candidates[choices->items[i]];
        if (!candidate->banned_at && (best == NO_INDEX || candidate->gain > search->candidates[best].gain))
            best = choices->items[i];
    }
    return best;
}

// Bans the choices whose open targets the tried candidate covers too, since they can do no better; itself among them.
static void ban_dominated(CoverSearch *search, const Indices *choices, size_t tried, size_t depth) {
    for (size_t i = 0; i < choices->count; i++) {
        CoverCandidate *candidate = &search->candidates[choices->items[i]];
        const Indices *targets = &candidate->targets;
        size_t j = 0;
        while (!candidate->banned_at && j < targets->count &&
               (search->targets[targets->items[j]].covers || cover_reaches(search->problem, tried, targets->items[j])))
            j++;
        search->steps += j + 1;
        if (j == targets->count)
            candidate->banned_at = depth;
    }
}

static bool is_spent(const CoverSearch *search) {
    const uint64_t limit = search->problem->step_limit;
    return search->steps > limit || !task_progress("choosing a suite", (double)search->steps / (double)(limit + 1));
}

// The first descent is greedy and always finishes, so there is a cover whatever the limit.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the greedy cover is large
static void branch(CoverSearch *search) {
    const Need need = assess(search);
    const size_t depth = search->taken.count + 1;
    if (need.least == NO_INDEX)
        return;
    if (need.hardest == NO_INDEX) {
        search->best.count = 0;
        for (size_t i = 0; i < search->taken.count; i++)
            ARENA_PUSH(&search->arena, &search->best, search->taken.items[i]);
        return;
    }
    const Indices *choices = &search->targets[need.hardest].candidates;
    while (!search->best.count || search->taken.count + need.least < search->best.count) {
        const size_t next = most_promising(search, choices);
        if (next == NO_INDEX)
            break;
        if (search->best.count && is_spent(search)) {
            search->was_cut_short = true;
            break;
        }
        take(search, next);
        branch(search);
        put_back(search);
        ban_dominated(search, choices, next, depth);
    }
    for (size_t i = 0; i < choices->count; i++)
        if (search->candidates[choices->items[i]].banned_at == depth)
            search->candidates[choices->items[i]].banned_at = 0;
}

// The sum of the distances when the candidate joins those whose nearest distances are given.
static double total_distance(const CoverSearch *search, const double *nearest, size_t candidate) {
    const CoverProblem *problem = search->problem;
    double total = 0;
    for (size_t i = 0; i < search->part.count; i++) {
        const size_t target = search->part.items[i];
        total += cover_reaches(problem, candidate, target)
                     ? fmin(nearest[target], problem->distances[candidate * problem->target_count + target])
                     : nearest[target];
    }
    return total;
}

// Exchanges one member for a nearer candidate, or drops it if the others suffice. Returns whether it did.
static bool exchange(CoverSearch *search, size_t place, double *nearest) {
    const CoverProblem *problem = search->problem;
    Indices *best = &search->best;
    for (size_t i = 0; i < search->part.count; i++)
        nearest[search->part.items[i]] = INFINITY;
    for (size_t i = 0; i < best->count; i++) {
        const double *row = problem->distances + best->items[i] * problem->target_count;
        const Indices *targets = &search->candidates[best->items[i]].targets;
        for (size_t j = 0; i != place && j < targets->count; j++)
            nearest[targets->items[j]] = fmin(nearest[targets->items[j]], row[targets->items[j]]);
    }
    const Indices *choices = NULL;
    for (size_t i = 0; !choices && i < search->part.count; i++)
        if (isinf(nearest[search->part.items[i]]))
            choices = &search->targets[search->part.items[i]].candidates;
    if (!choices) {
        best->items[place] = best->items[--best->count];
        return true;
    }
    const size_t before = best->items[place];
    double least = total_distance(search, nearest, before);
    for (size_t i = 0; i < choices->count; i++) {
        const double total = total_distance(search, nearest, choices->items[i]);
        if (total < least) {
            least = total;
            best->items[place] = choices->items[i];
        }
    }
    return best->items[place] != before;
}

static void polish(CoverSearch *search, double *nearest) {
    for (bool has_changed = true; has_changed && !task_cancelled();) {
        has_changed = false;
        for (size_t place = 0; place < search->best.count; place++)
            has_changed |= exchange(search, place, nearest);
    }
}

Cover cover_solve(const CoverProblem *problem, Arena *arena) {
    Cover cover = {ARENA_NEW(arena, bool, problem->candidate_count)};
    CoverSearch search = {.problem = problem};
    link_all(&search);
    double *nearest = ARENA_NEW(&search.arena, double, problem->target_count);
    for (size_t first = 0; first < problem->target_count; first++) {
        if (search.targets[first].is_gathered || search.targets[first].candidates.count == 0)
            continue;
        gather_part(&search, first);
        search.best.count = 0;
        search.was_cut_short = false;
        branch(&search);
        polish(&search, nearest);
        cover.count += search.best.count;
        cover.lower_bound += search.was_cut_short ? assess(&search).least : search.best.count;
        for (size_t i = 0; i < search.best.count; i++)
            cover.is_chosen[search.best.items[i]] = true;
    }
    arena_free(&search.arena);
    return cover;
}
