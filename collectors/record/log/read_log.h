// The event logs of a spool, replayed, and the datasets that come of it.
#pragma once

#include "analysis/replay/replay.h"
#include "base/names.h"
#include "collectors/record/readers/readers.h"
#include "store/datasets/pop_times.h"

typedef struct {
    Replay replay;   // its processes and locations are the spool's
    Names regions;   // by scope; the first is ""
    Names mpi_calls; // by id, for a trace that numbers them itself; else empty
} Log;

// One for each location of a replay.
typedef struct {
    size_t process;
    bool is_worker;
} LogPlace;

Log read_log(const Reading *reading);
const LogPlace *read_log_places(const Reading *reading);

// The rest serves a replay of any source.
// Stores "waits", "critical_path" and "timeline".
void read_log_store(Sink *sink, const Log *log, const LogPlace *places);
// The times of a scope, in their order. Only processes that were in it count; if none was, nothing is known.
PopTimes read_log_times(const Replay *replay, size_t scope_index, const LogPlace *places);
// Those that need no chain. `length_s` is by process and `useful_s` by place; a process of length 0 is absent.
PopTimes read_log_totals(const LogPlace *places, size_t count, const double *length_s, const double *useful_s,
                         bool counts_absent);
// Rounding, and windows that do not begin at one moment, must not break Umax <= Pmax <= Tideal <= Tomp <= T.
void read_log_keep_in_order(PopTimes *times);
