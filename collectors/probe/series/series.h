// What the modules of this directory share, and what the markers and the sampler call.
#pragma once

#include "collectors/probe/probe.h"
#include "collectors/spool/series.h"

#pragma GCC visibility push(hidden)

#define SERIES_NO_STEP UINT64_MAX

extern SeriesHead *series_head; // NULL until there are steps

// False if there is no room.
bool series_open(const ProbeThread *thread, uint64_t interval_ns);
void series_merge(SeriesColumn *column);
// What the counters gained since the last call is shared among these steps; with `count` 0 it is dropped.
void series_take_counts(const ProbeThread *thread, uint64_t first, uint64_t count);
// Forgets the times, bytes and counts so far.
void series_clear(void);
void series_step_begin(const ProbeThread *thread, MarkingTime now);
void series_step_end(const ProbeThread *thread, MarkingTime now);
// The marked step that is open, or SERIES_NO_STEP. Any thread may ask.
uint64_t series_open_step(void);

// The present interval, or SERIES_NO_STEP. Any thread may ask.
uint64_t intervals_present(void);
// Both are safe in a signal handler.
void intervals_sample(const ProbeThread *thread);
void intervals_take_written(void);

// The process's bytes so far, MPI-IO included.
uint64_t written_total(void);
// Whether what the calling thread now writes to the descriptor counts. Ask before writing `size` bytes, for which it
// also makes room.
bool written_counts(int descriptor, uint64_t size);
void written_add(long bytes);
// The descriptors from `first` to `last` may now be something else.
void written_forget(unsigned first, unsigned last);
// False if stdio's writes cannot be seen.
bool stdio_watch(void);

void domain_box(int axis_count, const double *low, const double *high);
void domain_field(const char *text, size_t longest, double value);

// The thread is on that CPU. Safe in a signal handler.
void place_note(const ProbeThread *thread, int cpu);

static inline void series_add(SeriesColumn *column, uint64_t step, double value) {
    while (step >> column->shift >= SERIES_BINS)
        series_merge(column);
    column->bins[step >> column->shift] += value;
}

// The end of the run of steps, from `step` up to `end`, that share a bin.
static inline uint64_t series_bin_end(const SeriesColumn *column, uint64_t step, uint64_t end) {
    const uint64_t next = ((step >> column->shift) + 1) << column->shift;
    return next < end ? next : end;
}

#pragma GCC visibility pop
