// Makes a log that would outgrow its share last for the whole run, by dropping all but windows of it.
#pragma once

#include "collectors/probe/probe.h"
#include "collectors/spool/log_buffer.h"

#pragma GCC visibility push(hidden)

typedef struct {
    uint64_t epochs;    // that thread 0 has ended
    uint64_t origin_ns; // when it ended the first, as all ranks did
    uint64_t packed;    // bytes, of all threads
    bool is_on;
} LogWindows;

extern LogWindows log_windows;

static inline void log_windows_end_epoch(const ProbeThread *thread) {
    if (thread->index != 0)
        return;
    const uint64_t epochs = log_windows.epochs;
    if (__builtin_expect(epochs == 0, 0))
        log_windows.origin_ns = probe_nanoseconds();
    __atomic_store_n(&log_windows.epochs, epochs + 1, __ATOMIC_RELEASE);
}

// Turns a full buffer's records into a gap, unless they are to be kept. False if they are still to be packed.
// `share` is the process's, in bytes.
bool log_windows_drop(const ProbeThread *thread, LogBuffer *buffer, uint64_t share, uint64_t thread_count);

#pragma GCC visibility pop
