// Writes the event log of log_format.h. Each thread fills a small buffer that is a mapped file, and so outlives
// SIGKILL, and copies it to its log when it is full. Only the thread itself may log, and not from a signal handler.
#pragma once

#include "collectors/probe/probe.h"
#include "collectors/spool/log_buffer.h"

#pragma GCC visibility push(hidden)

enum { LOG_RESERVE_LIMIT = 64 };

// By thread index. NULL until the thread first logs.
extern LogBuffer *log_buffers[PROBE_THREAD_LIMIT];

LogRecord *log_make_room(const ProbeThread *thread);
// Ends the process's log here.
void log_cut(const ProbeThread *thread);

// Room for `count` records, at most LOG_RESERVE_LIMIT; NULL if the log is off or has been cut.
static inline LogRecord *log_reserve(const ProbeThread *thread, unsigned count) {
    LogBuffer *buffer = log_buffers[thread->index];
    if (__builtin_expect(buffer && buffer->used + count <= buffer->capacity, 1))
        return buffer->records + buffer->used;
    return log_make_room(thread);
}

// Adds the reserved records before `end` to the log, all at once.
static inline void log_commit(const ProbeThread *thread, const LogRecord *end) {
    LogBuffer *buffer = log_buffers[thread->index];
    __atomic_store_n(&buffer->used, (uint32_t)(end - buffer->records), __ATOMIC_RELEASE);
}

// How many records the thread has logged.
static inline uint64_t log_position(const ProbeThread *thread) {
    const LogBuffer *buffer = log_buffers[thread->index];
    return buffer ? buffer->saved + buffer->used : 0;
}

static inline void log_add(const ProbeThread *thread, LogRecord record) {
    LogRecord *at = log_reserve(thread, 1);
    if (at) {
        *at = record;
        log_commit(thread, at + 1);
    }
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
