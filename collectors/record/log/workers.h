// Corrects a replayed run for what its log cannot show.
#pragma once

#include "analysis/replay/results.h"
#include "collectors/record/spool/spool_read.h"

// In both, `useful_s` is by location, and NaN for a thread that is no worker. Both leave their notes.

// A main thread that only leads gives up its place, and its work goes to its first worker, whose core it would share.
void workers_drop_leaders(const Spool *spool, ReplayedRun *log, double *useful_s, Sink *sink);
// Takes spinning out of the useful times, and stores the waiting that is only suspected. Returns why the chains and
// waits of the log would be untrue, as a clause, or NULL.
const char *workers_judge_unseen(const Spool *spool, const ReplayedRun *log, double *useful_s, Sink *sink);
