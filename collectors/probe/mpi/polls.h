// A loop of failed polls (MPI_Test, MPI_Iprobe and the like) is waiting, and so is the time between them. A poll that
// closely follows a failed one is therefore taken to begin where that ended. The totals, the profile and the log all
// get the longer call, and need know nothing of loops. threading/sleeps.c adds the sleeps and yields between polls.
#pragma once

#include "collectors/probe/log.h"

#pragma GCC visibility push(hidden)

// Moments are in ticks.
typedef struct {
    _Alignas(SPOOL_ALIGNMENT) uint64_t left; // where waiting not yet counted began; 0 unless it may be in a loop
    uint64_t resumed;                        // when the program got control again: only what follows can be work
    uint64_t failed;                         // the end of the latest poll that failed
    uint64_t found;                          // and of the latest that found something new
    uint64_t runtime, log_position; // at `resumed`: they move if the thread does anything else that is recorded
    uint64_t noted;                 // when the loop began, or the two below were read
    uint64_t cpu_ns;                // 0 until then
    long sleep_count;
    volatile uint64_t asleep_until; // UINT64_MAX in a sleep or yield that is taken for waiting, else 0
    volatile bool is_looping;       // the latest gap held no work, and the latest poll found nothing new
    volatile bool is_noting;
    bool has_slept; // in this loop
} Poller;

// In ticks; polls.c says what they mean.
typedef struct {
    uint64_t gap, near, note, lone_sleep;
    uint64_t hold, absence; // as in log_format.h
} PollLimits;

extern Poller pollers[PROBE_THREAD_LIMIT];
extern PollLimits polls_limits;

// From the process's latest heartbeat.
void polls_set_limits(void);
void polls_note_usage(Poller *poller);
// The ticks of work in a gap that is too long for a loop.
uint64_t polls_work_in_gap(Poller *poller, uint64_t now);
// Whether a thread that is outside MPI is waiting in a loop. For its own samples; safe in a signal handler.
bool polls_is_waiting(const ProbeThread *thread);

static inline void polls_begin_loop(Poller *poller, uint64_t now) {
    poller->is_looping = false;
    poller->noted = now;
    poller->cpu_ns = 0;
}

// Returns the moment at which a poll that is called now begins.
static inline uint64_t polls_enter(const ProbeThread *thread) {
    Poller *poller = &pollers[thread->index];
    const uint64_t now = probe_ticks();
    if (!poller->left || poller->runtime != thread->record->runtime || poller->log_position != log_position(thread) ||
        now < poller->resumed) {
        poller->left = 0;
        poller->has_slept = false;
        polls_begin_loop(poller, now);
        return now;
    }
    if (now - poller->resumed > polls_limits.gap)
        return poller->left + polls_work_in_gap(poller, now);
    poller->is_looping = true;
    return poller->left;
}

// Call once the poll is logged. One that succeeds does not end a loop at once, which may be testing several requests.
static inline void polls_leave(const ProbeThread *thread, uint64_t left, bool has_failed) {
    Poller *poller = &pollers[thread->index];
    const uint64_t position = log_position(thread);
    if (has_failed) {
        poller->failed = left;
    } else if (position != poller->log_position) {
        poller->found = left;
        poller->is_looping = poller->has_slept = false;
    }
    poller->left = left - poller->failed <= polls_limits.near ? left : 0;
    poller->runtime = thread->record->runtime;
    poller->log_position = position;
    poller->resumed = probe_has_mpi_hooks ? probe_ticks() : left;
    if (__builtin_expect(left > poller->noted + polls_limits.note, 0) && has_failed)
        polls_note_usage(poller);
}

// MPI_Win_sync is the poll of a loop on a flag in a window. It has other uses too, so a sleep after it may be work.
static inline void polls_leave_sync(const ProbeThread *thread, uint64_t left) {
    polls_leave(thread, left, true);
    pollers[thread->index].found = left;
}

#pragma GCC visibility pop
