// Writes the event log of log_format.h. Each thread fills a small buffer that is a mapped file, and so outlives
// SIGKILL, and copies it to its log when it is full. Only the thread itself may log. A signal handler must not while
// probe_is_in_hook is set, which log_add does and other writers must.
#pragma once

#include "collectors/probe/probe.h"
#include "collectors/spool/log_buffer.h"

#pragma GCC visibility push(hidden)

enum { LOG_RESERVE_LIMIT = 64 };

// The calling thread's. Until it first logs, one that has no room.
extern PROBE_THREAD_LOCAL LogBuffer *log_buffer;

LogRecord *log_make_room(const ProbeThread *thread);
// Ends the process's log here.
void log_cut(const ProbeThread *thread);

// Room for `count` records, at most LOG_RESERVE_LIMIT; NULL if the log is off or has been cut.
static inline LogRecord *log_reserve(const ProbeThread *thread, unsigned count) {
    LogBuffer *buffer = log_buffer;
    if (__builtin_expect(buffer->used + count <= buffer->capacity, 1))
        return buffer->records + buffer->used;
    return log_make_room(thread);
}

// Adds the reserved records before `end` to the log, all at once.
static inline void log_commit(const LogRecord *end) {
    LogBuffer *buffer = log_buffer;
    __atomic_store_n(&buffer->used, (uint32_t)(end - buffer->records), __ATOMIC_RELEASE);
}

// How many records the thread has logged.
static inline uint64_t log_position(const ProbeThread *thread) {
    (void)thread;
    return log_buffer->saved + log_buffer->used;
}

// The LOG_ENTER of the run of empty calls with which the log ends, or NULL.
static inline LogRecord *log_empty_run(void) {
    LogBuffer *buffer = log_buffer;
    return buffer->saved + buffer->used == buffer->empty_end && buffer->used >= 2 ? &buffer->records[buffer->used - 2]
                                                                                  : NULL;
}

// For a writer that has set probe_is_in_hook.
static inline void log_put(const ProbeThread *thread, LogRecord record) {
    LogRecord *at = log_reserve(thread, 1);
    if (at) {
        *at = record;
        log_commit(at + 1);
    }
}

static inline void log_add(const ProbeThread *thread, LogRecord record) {
    const bool was_in_hook = probe_is_in_hook;
    probe_is_in_hook = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    log_put(thread, record);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    probe_is_in_hook = was_in_hook;
}

static inline void log_timed(const ProbeThread *thread, LogKind kind, uint64_t ticks) {
    log_add(thread, (LogRecord){.kind = (uint8_t)kind, .ticks = ticks});
}

// `call` is an MpiFunctionId or a LogCall.
static inline void log_enter(const ProbeThread *thread, unsigned call, uint64_t ticks) {
    log_add(thread, (LogRecord){.kind = LOG_ENTER, .call = (uint16_t)call, .ticks = ticks});
}

static inline void log_leave(const ProbeThread *thread, uint64_t ticks) {
    log_timed(thread, LOG_LEAVE, ticks);
}

// A LOG_MOMENT in the past, though not before the thread's latest record.
void log_moment_since(const ProbeThread *thread, uint64_t ticks);
// A whole call that neither started nor completed anything, such as a failed MPI_Test. A run of them becomes one call
// that is as long as all together, so that polling takes little room and the useful time stays exact.
void log_empty_call(const ProbeThread *thread, unsigned call, uint64_t entered, uint64_t left);

#pragma GCC visibility pop
