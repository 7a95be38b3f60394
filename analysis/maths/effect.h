// Whether the ranks of some hardware units, such as nodes, stand out, and whether that follows the units' edges or
// the problem's. perfkin-metrics(7) has the tests.
#pragma once

#include "analysis/maths/network.h"

#define EFFECT_CHANCE 0.01
#define EFFECT_LEAST_SHIFT 0.02

typedef enum {
    EFFECT_UNTESTED, // too few units, or too few ranks in them, for anything to beat chance
    EFFECT_NONE,
    EFFECT_PROBLEM, // they stand out, but unevenly, or together with their neighbours in the problem
    EFFECT_UNCLEAR, // several units stand out, and their ranks are one piece of the problem
    EFFECT_HARDWARE,
} EffectVerdict;

typedef struct {
    const double *values; // NaN is left out
    size_t rank_count;
    // Pairs of ranks that are adjacent in the problem. They may be costly, so only units that stand out ask for them.
    const NetworkFlows *(*neighbours)(void *context);
    void *context;
    size_t test_count; // of groupings that are tried, for the correction of the chance
} EffectData;

typedef struct {
    EffectVerdict verdict;
    double grouping_share, chance_share; // of the variance, that all the units' means explain; and would by chance
    double chance;                       // that shuffled values make any unit stand out as far; an upper bound
    // The rest is for the units that stand out, from EFFECT_PROBLEM on.
    bool *stands_out; // by unit
    size_t unit_count, rank_count;
    double mean, other_mean;
    double share;      // of the variance, that the difference of these means explains
    double edge;       // the step to neighbours outside, over that difference; NaN without any
    double unevenness; // their ranks' deviation beyond that of the others, over that difference
    bool is_one_piece;
} Effect;

// unit_of[rank] is below `unit_count`, or NO_INDEX.
Effect effect_test(const EffectData *data, const size_t *unit_of, size_t unit_count, Arena *arena);
