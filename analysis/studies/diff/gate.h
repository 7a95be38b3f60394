// Which changes a filter chooses, and whether they stay within a limit.
#pragma once

#include "analysis/studies/diff/changes.h"

// Any text may be NULL. The metric and the region are globs.
typedef struct {
    ChangeKind kind; // KIND_COUNT for all
    const char *metric, *region, *paradigm;
} ChangeFilter;

// The gate is passed if something was compared, and none of the first four is set.
typedef struct {
    const Run *incomplete;
    const Change *incomparable; // although it was asked for
    const Change *undecided;    // its repeats can neither confirm nor rule out a large regression
    const Change *worst;
    const Change *excused; // it is above the limit, but within the noise
    size_t compared, failed;
} GateVerdict;

bool gate_is_chosen(const ChangeFilter *filter, const Changes *changes, const Change *change);
// `limit` is a fraction.
GateVerdict gate_judge(const ChangeFilter *filter, const Changes *changes, double limit);
