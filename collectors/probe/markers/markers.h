// What lies behind perfkin.h, and what the sampler needs of these modules.
#pragma once

#include "collectors/probe/log.h"
#include "collectors/spool/markers.h"

#pragma GCC visibility push(hidden)

// The name ends at a NUL or after `longest` bytes.
void regions_begin(const char *text, size_t longest);
void regions_end(const char *text, size_t longest);
void regions_add_work(double fp64, double fp32, double bytes);
// Safe in a signal handler.
bool regions_is_inside(const ProbeThread *thread);
// The number by which the log knows a name; REGIONS_NO_ID if there is no room for it.
uint32_t regions_log_id(const char *name);
#define REGIONS_NO_ID UINT32_MAX

void steps_begin(void);
void steps_end(void);

// For each sample, in the signal handler.
void activity_sample(const ProbeThread *thread, uint32_t periods);
// Brings every thread's CPU time up to date. Safe in a signal handler.
void activity_update_all(void);

// The calling thread, or NULL if its markers do not count, as in a function that MPI calls back.
static inline ProbeThread *markers_thread(void) {
    ProbeThread *thread = probe_thread();
    return thread && !thread->in_runtime ? thread : NULL;
}

static inline MarkingTime markers_now(const ProbeThread *thread) {
    const uint64_t now = probe_ticks();
    return (MarkingTime){now, probe_useful(thread, now)};
}

static inline void markers_log(const ProbeThread *thread, LogKind kind, uint32_t id, uint64_t ticks) {
    log_add(thread, (LogRecord){.kind = (uint8_t)kind, .id = id, .ticks = ticks});
}

// The cycle counters of two CPUs may differ a little.
static inline void markers_add(MarkingTime *total, MarkingTime from, MarkingTime to) {
    total->elapsed += to.elapsed > from.elapsed ? to.elapsed - from.elapsed : 0;
    total->useful += to.useful > from.useful ? to.useful - from.useful : 0;
}

#pragma GCC visibility pop
