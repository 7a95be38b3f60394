// What a run keeps of its replay, whether it was recorded or traced: the times behind the POP efficiencies, and the
// datasets of store/datasets/replay.h.
#pragma once

#include "analysis/replay/replay.h"
#include "base/names.h"
#include "store/datasets/log_coverage.h"

// The share of the runtime by which the ideal runtime may be in doubt.
#define REPLAY_TOLERANCE 0.03

typedef struct {
    size_t process;
    bool is_worker; // it counts in the efficiencies
} ReplayThread;

// A replay, and what its numbers stand for. Its locations are the first ones of the run.
typedef struct {
    Replay replay;
    Replay windows;        // of a log with gaps, for which `replay` covers only the start
    ReplayThread *threads; // by location
    Names regions;         // by scope; the first is ""
    Names mpi_calls;       // by id
} ReplayedRun;

// The times of a scope, in their order. Only processes that were in it count; if none was, nothing is known.
PopTimes replay_times(const ReplayedRun *run, size_t scope);
// Those that need no chain. `length_s` is by process and `useful_s` by location; a process of length 0 is absent.
PopTimes replay_totals(const ReplayedRun *run, const double *length_s, const double *useful_s, bool counts_absent);
// Rounding, and windows that do not begin at one moment, must not break Umax <= Pmax <= Tideal <= Tomp <= T.
void replay_keep_in_order(PopTimes *times);
// Whether too much of what seems to be transfer is in calls that the replay could not follow. If so, a note says it.
bool replay_leaves_doubt(Sink *sink, const Replay *replay, const PopTimes *times);
// Stores all but the times of the whole run. The events cover `logged_share` of it; marked regions need nearly all.
void replay_store(Sink *sink, const ReplayedRun *run, double logged_share);
