// A machine's ceilings, scaled to what a run used of it.
#pragma once

#include "store/datasets/ceilings.h"
#include "store/datasets/work.h"

typedef struct {
    const char *machine; // "" if the run names none
    const char *label;   // the machine and the scale, such as "frontier, 2 x 56 threads"
    const char *how;     // a sentence on the scaling; NULL if the ceilings hold as they are
    // NaN where the machine has no such ceiling.
    double peak[WORK_PRECISION_COUNT]; // FLOP/s
    double bandwidth[WORK_ANY];        // byte/s
    bool is_typed;                     // some ceiling was typed in
} Roofs;

// `ceilings` are all of the machine's. `devices` is that of a Work.
Roofs kernels_roofs(Store *store, const Run *run, const char *machine, const CeilingList *ceilings, double devices,
                    Arena *arena);
