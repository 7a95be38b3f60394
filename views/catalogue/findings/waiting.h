// What the waits of a run add to a finding: where they are, for whom, and when.
#pragma once

#include "analysis/studies/waits/when.h"
#include "views/catalogue/findings/rule.h"

typedef struct {
    const Waits *study; // NULL if there are no such waits
    WaitSet set;
    const char *words; // "the waiting", or which part of it
} Waiting;

// Those in MPI, or those of threads. None if they are too small to account for `loss_s`, and so must not be blamed.
Waiting waiting_behind(const Inquiry *inquiry, bool is_mpi, double loss_s);
// Those of them whose call, or kind, is part of `name`.
Waiting waiting_narrowed(const Inquiry *inquiry, const Waiting *waiting, WaitAspect aspect, const char *name);
// The largest sum by these aspects, of waits that exist.
const WaitSum *waiting_top(const Inquiry *inquiry, const Waiting *waiting, unsigned aspects);
WaitStretch waiting_when(const Inquiry *inquiry, const Waiting *waiting);
// The view that shows them. An earlier perfkin did not mark a trace analysis as having waits.
const char *waiting_view(const Inquiry *inquiry);
// These are "" or whole sentences after a blank.
const char *waiting_tell_when(const Inquiry *inquiry, const Waiting *waiting);
const char *waiting_tell_where(const Inquiry *inquiry, const Waiting *waiting);
