// Work from counter events. It is derived when reading, so a corrected rule needs no new import.
#pragma once

#include "store/datasets/work.h"
#include "store/dictionary/work_rules.h"

// The kinds of data that may give work, for run_has.
#define WORK_ANY_KIND WORK_KIND " counters"
// Counters of a recorded run's marked regions, a row for each region and event: the texts region and event, and the
// numbers count (over all ranks, with the regions inside), pass (from 0) and seconds (elapsed in that pass).
#define WORK_REGION_COUNTS "region_counts"
// Sources of counted work. The second has FLOPs of unknown precision, which are taken for FP64.
#define WORK_COUNTERS "counters"
#define WORK_COUNTERS_UNTYPED "counters of either precision"

// For the whole run, its marked regions, and the regions of a profile that has the events as metrics. Those of a
// profile are without what they call. It fails only if a rule of the user is faulty.
bool work_counted(Store *store, const Dictionary *rules, const Run *run, Arena *arena, WorkList *works, Error *error);
// The stored work, completed by the counted.
bool work_of_run(Store *store, const Dictionary *rules, const Run *run, Arena *arena, WorkList *works, Error *error);
