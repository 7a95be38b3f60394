// What the efficiency views say about a POP factor: its value and its formula.
#pragma once

#include "views/efficiency/series.h"
#include "views/widgets/table.h"

// What the cursor is on.
typedef struct {
    const ScalePoint *point;
    PopFactor factor; // POP_FACTOR_COUNT for a time or a speed-up
} ScalingSpot;

// One line, for the cursor. Here and in the next, POP_FACTOR_COUNT stands for the speed-up.
void wording_detail(Buffer *out, const ScalePoint *point, PopFactor factor);
// The meaning, the formula and its inputs.
void wording_explain(Buffer *out, const ScalePoint *point, PopFactor factor);
// The point that a finding is about: the largest scale of the series that ends least efficient.
const ScalePoint *wording_subject(const ScalingStudy *study, PopFactor factor);
// Opens a finding: "Parallel efficiency falls from 81.4% at 64x12 to 15.9% at 1024x12".
// The factor is parallel efficiency, or its MPI or OpenMP part.
void wording_trend(Buffer *out, const ScalingStudy *study, const ScalePoint *subject, PopFactor factor);
// Ends a finding whose efficiency counts suspected waiting as work.
void wording_unseen_waiting(Buffer *out, double unseen_wait_s, double runtime);
// Ends a finding that rests on two repeats which disagree.
void wording_unsettled(Buffer *out, const ScalePoint *point);
// What a low value means: "moving data takes time".
const char *wording_loss(const ScalePoint *point, PopFactor factor);
// " if the problem grew" or " if the problem is fixed", where the data leave that open; else "".
const char *wording_condition(const ScalingSeries *series);
// One word, which does not tell MPI from OpenMP.
const char *wording_short(PopFactor factor);
// A cell in the colour of its value.
Cell wording_efficiency(double value);
// That of a ScalePoint's factor `at`.
ColumnGetter wording_factor_cell;
void wording_add_heat_legend(Table *table);
// Gives a table whose columns are complete a row for each point, whose cells explain their factors. `fallback` is that
// of the other columns.
void wording_add_points(Table *table, const ScalingStudy *study, PopFactor fallback, BlockLink *link);
// For that `link`.
ScalingSpot wording_spot(const void *context, Spot spot);
