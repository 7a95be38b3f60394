// Which changes may be the machine's doing: a part of changes_gather.
#pragma once

#include "analysis/studies/diff/changes.h"
#include "analysis/studies/runtime/disturbance.h"

typedef struct {
    const Analysis *analysis;
    DisturbanceLimits limits;
    LIST(double) off_cpu[SIDE_COUNT]; // the share of each run that has one
    const char *repeats;              // a clause, if they disagree
} DiffDoubts;

bool doubts_start(DiffDoubts *doubts, const Analysis *analysis);
void doubts_add_profile(DiffDoubts *doubts, SideIndex side, const Profile *profile);
// `wild` is that of shift_test.
void doubts_add_repeats(DiffDoubts *doubts, const Changes *changes, const Change *runtime, const size_t *wild);
// Sets `doubt`, and takes "beyond the noise" from what a disturbance could explain.
void doubts_apply(const DiffDoubts *doubts, Changes *changes);
