// What the wrappers of blocking calls share: timing a wait, and telling the replay who ended it.
#pragma once

#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/contention.h"
#include "collectors/probe/threading/wait.h"

#pragma GCC visibility push(hidden)

// The calling thread, if it is doing useful work. The waits of MPI, OpenMP and the probe are not the program's.
static inline ProbeThread *blocking_thread(uintptr_t caller) {
    ProbeThread *thread = probe_current_thread;
    return thread && !thread->in_runtime && !code_is_probe(caller) ? thread : NULL;
}

typedef struct {
    ProbeThread *thread; // NULL for a wait that is not measured
    uint64_t object;
    unsigned release_count;
} Blocking;

// None of these changes errno. An object is an address, or another number that its releasers know too.
Blocking blocking_begin(ProbeThread *thread, ConstructKind kind, uint64_t object, bool has_deadline);
void blocking_end(Blocking wait, bool is_released);
void blocking_note_release(ProbeThread *thread, uint64_t object);

// Call before really releasing. Costs one load while nobody waits.
static inline void blocking_release(uint64_t object, uintptr_t caller) {
    if (__builtin_expect(contention_exists(object), 0))
        blocking_note_release(blocking_thread(caller), object);
}

#pragma GCC visibility pop
