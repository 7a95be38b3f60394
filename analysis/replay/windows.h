// Which parts of a log with gaps can be replayed, and how much of the run each stands for.
//
// An epoch lasts from one collective of the whole job to the next; the first is number 0. A window is a run of epochs
// that every thread has logged. All chains meet at its ends, so it can be replayed alone, and with its stopwatches
// running faster it can stand for the epochs that were lost after it.
#pragma once

#include "analysis/replay/replay.h"

// From this epoch on, a second counts for `weight` seconds; 0 is for lost epochs.
typedef struct {
    uint64_t epoch;
    double weight;
    uint32_t balance; // for the replay to add log_balance() up to here
} WeightChange;

typedef struct {
    LIST(WeightChange) changes; // in order; the weight is 1 before the first
    size_t window_count;
} WindowPlan;

WindowPlan windows_plan(const ReplaySource *source, Arena *arena);
