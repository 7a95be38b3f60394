// The kernel's generic hardware and cache events, through perf_event_open.
#pragma once

#include "collectors/probe/counters/backend.h"

// It has only `list`, `start`, `read` and `stop`.
extern const CounterBackend kernel_backend;

// Whether the name, or one of its alternatives, is that of a generic event.
bool kernel_knows(const char *alternatives);
// Whether the processor has several kinds of core, each with a PMU of its own.
bool kernel_is_hybrid(void);
// Whether the threads that this process has at present, and had at earlier calls, are all bound to one kind of core.
bool kernel_keeps_one_kind(void);
// What an errno of perf_event_open means to the user.
const char *kernel_explain(int cause);
