// Looks for waiting that passes through no wrapper, and so counts as useful: spins, and sleep in calls such as read.
#pragma once

#include <ucontext.h>

#include "collectors/probe/probe.h"
#include "collectors/spool/threading.h"

#pragma GCC visibility push(hidden)

// From the sampler's signal handler, at every sample.
void unseen_sample(const ProbeThread *thread, const ucontext_t *context);
// The calling thread's; never NULL.
SpoolUnseen *unseen_record(const ProbeThread *thread);
void unseen_add_unordered(const ProbeThread *thread, uint64_t ticks);

// The hooks of a ProbeModule.
void unseen_forget(void);
void unseen_end_process(void);
void unseen_start_thread(const ProbeThread *thread);
void unseen_end_thread(const ProbeThread *thread);
void unseen_begin_window(ProbeThread *thread);
void unseen_close_window(ProbeThread *thread);
void unseen_reopen_window(ProbeThread *thread);

#pragma GCC visibility pop
