// Machines with the ceilings that are in force, from all the runs that describe them.
#pragma once

#include "analysis/studies/analysis.h"
#include "base/words.h"
#include "store/datasets/ceilings.h"

typedef struct {
    const char *name;
    RunList runs;    // oldest first
    CeilingList all; // at each thread count
} Machine;

typedef LIST(Machine) MachineList;

// Those of these names or globs, or all. Other words are a scope, in which an application's run stands for the machine
// that it ran on.
bool machines_read(const Analysis *analysis, const Words *words, MachineList *machines);
// The caveats of the runs that still give a ceiling.
void machines_note_runs(const Analysis *analysis, const MachineList *machines);
// The intensity at which a bandwidth meets the FP64 peak of as many threads; NaN if there is none.
double machines_ridge(const Machine *machine, const Ceiling *ceiling);
