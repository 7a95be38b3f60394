// When in a run some of its waiting happened.
#pragma once

#include "analysis/studies/waits/waits.h"

typedef struct {
    double from_s, to_s; // the shortest stretch with nine tenths of it, since the window began; NaN if unknown
    bool is_confined;    // that stretch is short, or is one wait
    bool is_once;        // it is one wait, which several may have shared
    // Empty unless it is confined: "once, at the start", "only near the end", "once, between 1.20 s and 1.50 s" and the
    // like.
    const char *words;
} WaitStretch;

// Of the run's waits that agree with `sum` in `aspects`, which may be BY_CAUSE, BY_CALL, both, or 0 for all.
WaitStretch when_waited(const Analysis *analysis, const Waits *study, const WaitSum *sum, unsigned aspects);
