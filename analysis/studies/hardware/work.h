// Work from counter events. It is derived when reading, so a corrected rule needs no new import.
#pragma once

#include "analysis/studies/analysis.h"
#include "store/datasets/work.h"
#include "store/dictionary/work_rules.h"

// The kinds of data that may give work, for run_has.
#define WORK_ANY_KIND WORK_KIND " counters"
// Sources of counted work. The second has FLOPs of unknown precision, which are taken for FP64.
#define WORK_COUNTERS "counters"
#define WORK_COUNTERS_UNTYPED "counters of either precision"

// The stored work, unless `only_counted`, completed by what was counted: for the whole run, its marked regions, and the
// regions of a profile that has the events as metrics. Those of a profile are without what they call. It fails only if
// a rule of the user is faulty.
bool work_of_run(const Analysis *analysis, const Dictionary *rules, const Run *run, bool only_counted, WorkList *works);
