// Which runs are "before" and which "after".
#pragma once

#include "analysis/studies/analysis.h"
#include "base/words.h"

typedef enum { SIDE_BEFORE, SIDE_AFTER, SIDE_COUNT } SideIndex;

// One run, or repeats of one. Either all of them are complete, or none is.
typedef struct {
    RunList runs;
    const char *title; // "run 3", or "5 runs"
} DiffSide;

// Both scales are known, and differ.
bool sides_differ_in_scale(const DiffSide sides[SIDE_COUNT]);
// `baseline` is a word of a scope, or NULL. Caveats say how the sides differ.
bool sides_choose(const Analysis *analysis, const Words *operands, const char *baseline, DiffSide sides[SIDE_COUNT]);
