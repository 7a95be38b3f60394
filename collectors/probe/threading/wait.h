// Moves a thread between useful work and the constructs of OpenMP and POSIX threads, for the profile and for the log.
#pragma once

#include "base/mix.h"
#include "collectors/probe/loader/mappings.h"
#include "collectors/probe/log.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/threading.h"

#pragma GCC visibility push(hidden)

// `thread`, unless it is NULL or inside MPI, whose own use of threads is not measured.
static inline ProbeThread *wait_outside_mpi(ProbeThread *thread) {
    return thread && (!thread->in_runtime || thread->record->mpi_function == SPOOL_NOT_MPI) ? thread : NULL;
}

typedef struct {
    _Alignas(SPOOL_ALIGNMENT) SpoolConstruct *current; // NULL during useful work and MPI calls
    SpoolConstruct *table;
    size_t count, capacity;
    SpoolConstruct unrecorded; // stands in when the spool is full
} Waiter;

extern Waiter waiters[PROBE_THREAD_LIMIT];

__attribute__((cold)) SpoolConstruct *wait_add_construct(ProbeThread *thread, ConstructKind kind, uintptr_t place);

static inline SpoolConstruct *wait_slot(const Waiter *waiter, ConstructKind kind, uintptr_t place) {
    for (size_t slot = mix_cheaply(place + kind);; slot++) {
        SpoolConstruct *construct = &waiter->table[slot & (waiter->capacity - 1)];
        if ((construct->kind == kind && construct->place == place) || !construct->kind)
            return construct;
    }
}

// The calling thread's totals for a construct; never NULL. The second counts a visit.
static inline SpoolConstruct *wait_construct(ProbeThread *thread, ConstructKind kind, uintptr_t place) {
    const Waiter *waiter = &waiters[thread->index];
    SpoolConstruct *construct = waiter->table ? wait_slot(waiter, kind, mappings_address(place)) : NULL;
    return construct && construct->kind ? construct : wait_add_construct(thread, kind, place);
}

static inline SpoolConstruct *wait_visit(ProbeThread *thread, ConstructKind kind, uintptr_t place) {
    SpoolConstruct *construct = wait_construct(thread, kind, place);
    construct->visits++;
    return construct;
}

// From now on the time belongs to `next`, or is useful if that is NULL. Returns what it belonged to.
SpoolConstruct *wait_switch_at(ProbeThread *thread, SpoolConstruct *next, uint64_t now);

static inline SpoolConstruct *wait_switch(ProbeThread *thread, SpoolConstruct *next) {
    return wait_switch_at(thread, next, probe_ticks());
}

// SpoolConstruct.region for the calling thread.
extern PROBE_THREAD_LOCAL uintptr_t wait_region;

// Dependencies for the replay, dated by the thread's latest wait_switch or wait_moment. Flags are log_format.h's.
static inline void wait_release(ProbeThread *thread, uint64_t object, unsigned flags) {
    log_add(thread, (LogRecord){.kind = LOG_RELEASE, .flags = (uint8_t)flags, .object = object});
}

static inline void wait_acquire(ProbeThread *thread, uint64_t object, unsigned flags) {
    log_add(thread, (LogRecord){.kind = LOG_ACQUIRE, .flags = (uint8_t)flags, .object = object});
}

void wait_moment(ProbeThread *thread);

void wait_note(OpenmpFact fact);
bool wait_has_noted(OpenmpFact fact);

#pragma GCC visibility pop
