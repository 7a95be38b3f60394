#include "analysis/maths/effect.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/sets.h"
#include "base/order.h"
#include "base/task.h"

#define EDGE_LEAST 0.7
#define UNEVENNESS_MOST 0.25

// A unit is judged on all its ranks, on nine tenths of them, and on half.
static const double portions[] = {1, 0.9, 0.5};

typedef struct {
    double count, mean, squares;
} RunningMoments;

typedef struct {
    double value;
    size_t unit;
} UnitValue;

typedef struct {
    const EffectData *data;
    const size_t *unit_of;
    size_t unit_count, filled_count;
    RunningMoments all, *units;
    UnitValue *samples; // of the ranks with a value and a unit, the lowest value first
    size_t known;
    double tests;
    Arena *arena;
} EffectTest;

static void add_value(RunningMoments *moments, double value) {
    const double step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (value - moments->mean);
}

static double value_at(const void *values, size_t rank) {
    return ((const double *)values)[rank];
}

static double log_choose(double n, double k) {
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

// That `drawn` of `all` hold at least `hits` of the `marked`: the hypergeometric tail, bounded by a geometric series.
static double chance_of(double all, double marked, double drawn, double hits) {
    const double ratio = (marked - hits) * (drawn - hits) / ((hits + 1) * (all - marked - drawn + hits + 1));
    if (hits * all <= marked * drawn || ratio >= 1)
        return 1;
    return exp(log_choose(marked, hits) + log_choose(all - marked, drawn - hits) - log_choose(all, drawn)) /
           (1 - ratio);
}

static const UnitValue *sample_at(const EffectTest *test, size_t place, bool is_high) {
    return &test->samples[is_high ? test->known - 1 - place : place];
}

// For each unit, how likely a shuffle is to put its ranks as near this end of the order. Ties count against it.
static double *unit_chances(const EffectTest *test, bool is_high) {
    double *chances = ARENA_NEW(test->arena, double, test->unit_count);
    double *hits = ARENA_NEW(test->arena, double, test->unit_count);
    for (size_t unit = 0; unit < test->unit_count; unit++)
        chances[unit] = 1;
    for (size_t place = 0, marked = 0; place < test->known; place++) {
        const UnitValue *sample = sample_at(test, place, is_high);
        const size_t unit = sample->unit;
        while (marked < test->known && sample_at(test, marked, is_high)->value == sample->value)
            marked++;
        const double size = test->units[unit].count, hit = ++hits[unit];
        for (size_t i = 0; i < COUNT_OF(portions); i++) {
            // The full unit gets most of the allowance, since small runs can reach nothing else.
            const double weight = i == 0 ? 0.9 : 0.05;
            if (hit == ceil(portions[i] * size))
                chances[unit] = fmin(chances[unit],
                                     chance_of((double)test->known, (double)marked, size, hit) * test->tests / weight);
        }
    }
    return chances;
}

static bool is_known(const EffectTest *test, size_t rank) {
    return test->unit_of[rank] != NO_INDEX && !isnan(test->data->values[rank]);
}

static void follow_neighbours(const EffectTest *test, Effect *effect) {
    const EffectData *data = test->data;
    size_t *sets = sets_new(data->rank_count, test->arena), pieces = effect->rank_count;
    const NetworkFlows *pairs = data->neighbours(data->context);
    RunningMoments steps = {0};
    for (size_t i = 0; i < pairs->count; i++) {
        const size_t a = pairs->items[i].from, b = pairs->items[i].to;
        if (!is_known(test, a) || !is_known(test, b))
            continue;
        const bool has_a = effect->stands_out[test->unit_of[a]], has_b = effect->stands_out[test->unit_of[b]];
        if (has_a != has_b)
            add_value(&steps, has_a ? data->values[a] - data->values[b] : data->values[b] - data->values[a]);
        else if (has_a)
            pieces -= sets_join(sets, a, b);
    }
    effect->edge = steps.count > 0 ? steps.mean / (effect->mean - effect->other_mean) : (double)NAN;
    effect->is_one_piece = pieces == 1;
}

static void judge(const EffectTest *test, Effect *effect) {
    RunningMoments sides[2] = {{0}};
    for (size_t i = 0; i < test->known; i++)
        add_value(&sides[effect->stands_out[test->samples[i].unit]], test->samples[i].value);
    const double shift = fabs(sides[1].mean - sides[0].mean);
    if (sides[0].count == 0 || sides[1].count == 0 || shift <= EFFECT_LEAST_SHIFT * fabs(sides[0].mean))
        return;
    effect->rank_count = (size_t)sides[1].count;
    effect->mean = sides[1].mean;
    effect->other_mean = sides[0].mean;
    effect->share = 1 - (sides[0].squares + sides[1].squares) / test->all.squares;
    double squares = 0;
    for (size_t unit = 0; unit < test->unit_count; unit++)
        squares += effect->stands_out[unit] ? test->units[unit].squares : 0;
    effect->unevenness = sqrt(fmax(squares / sides[1].count - sides[0].squares / sides[0].count, 0)) / shift;
    follow_neighbours(test, effect);
    // A unit whose ranks only lean one way, within the spread of the others, may be the flank of a hot spot.
    const bool is_sharp = effect->edge >= EDGE_LEAST, is_faint = shift < 2 * sqrt(sides[0].squares / sides[0].count);
    if (effect->unevenness > UNEVENNESS_MOST || effect->edge < EDGE_LEAST)
        effect->verdict = EFFECT_PROBLEM;
    else if (!is_sharp || (effect->is_one_piece && (effect->unit_count > 1 || is_faint)))
        effect->verdict = EFFECT_UNCLEAR;
    else
        effect->verdict = EFFECT_HARDWARE;
}

// The units that beat chance, and are at least half as far from the median as the furthest of them.
static Effect test_end(const EffectTest *test, bool is_high) {
    const double *chances = unit_chances(test, is_high), sign = is_high ? 1 : -1;
    const double median = sample_at(test, test->known / 2, is_high)->value;
    Effect effect = {EFFECT_NONE, .chance = 1, .stands_out = ARENA_NEW(test->arena, bool, test->unit_count)};
    double furthest = 0;
    for (size_t unit = 0; unit < test->unit_count; unit++) {
        effect.chance = fmin(effect.chance, chances[unit]);
        furthest = fmax(furthest, chances[unit] < EFFECT_CHANCE ? sign * (test->units[unit].mean - median) : 0);
    }
    for (size_t unit = 0; unit < test->unit_count && furthest > 0; unit++) {
        effect.stands_out[unit] =
            chances[unit] < EFFECT_CHANCE && sign * (test->units[unit].mean - median) >= furthest / 2;
        effect.unit_count += effect.stands_out[unit];
    }
    judge(test, &effect);
    return effect;
}

// Side by side, since the tests pass over them several times. The caller frees them.
static UnitValue *sort_samples(const EffectTest *test) {
    size_t *order = memory_alloc(test->known, sizeof *order), count = 0;
    for (size_t rank = 0; rank < test->data->rank_count; rank++)
        if (is_known(test, rank))
            order[count++] = rank;
    order_by_number(order, count, value_at, test->data->values, false);
    UnitValue *samples = memory_alloc(count, sizeof *samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = (UnitValue){test->data->values[order[i]], test->unit_of[order[i]]};
    free(order);
    return samples;
}

Effect effect_test(const EffectData *data, const size_t *unit_of, size_t unit_count, Arena *arena) {
    EffectTest test = {data, unit_of, unit_count, .units = ARENA_NEW(arena, RunningMoments, unit_count),
                       .arena = arena};
    for (size_t rank = 0; rank < data->rank_count; rank++) {
        if (!is_known(&test, rank))
            continue;
        test.known++;
        test.filled_count += test.units[unit_of[rank]].count == 0;
        add_value(&test.units[unit_of[rank]], data->values[rank]);
        add_value(&test.all, data->values[rank]);
    }
    Effect effect = {EFFECT_UNTESTED, NAN, NAN, NAN};
    if (test.filled_count < 2 || test.filled_count == test.known)
        return effect;
    test.tests = 2 * (double)(test.filled_count * data->test_count);
    double within = 0, least_chance = 1;
    for (size_t unit = 0; unit < unit_count; unit++) {
        const double size = test.units[unit].count;
        within += test.units[unit].squares;
        least_chance = fmin(least_chance, chance_of(test.all.count, size, size, size) * test.tests / 0.9);
    }
    if (least_chance < EFFECT_CHANCE && task_progress("testing nodes, sockets and cores", NAN)) {
        test.samples = sort_samples(&test);
        const Effect high = test_end(&test, true), low = test_end(&test, false);
        free(test.samples);
        // Where both ends tell the same story, it is told of the high one.
        effect = low.share > 1.05 * high.share ? low : high;
        effect.chance = effect.verdict == EFFECT_NONE ? fmin(low.chance, high.chance) : effect.chance;
    }
    effect.grouping_share = test.all.squares > 0 ? fmax(1 - within / test.all.squares, 0) : (double)NAN;
    effect.chance_share = (double)(test.filled_count - 1) / (test.all.count - 1);
    return effect;
}
