#include "collectors/probe/threading/wait.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "collectors/probe/log.h"
#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/unseen.h"

enum { FIRST_CAPACITY = 32 };

static const uint16_t log_calls[CONSTRUCT_COUNT] = {[CONSTRUCT_NONE] = LOG_CALL_IDLE,
#define LOG_CALL_OF(id, call, ...) [CONSTRUCT_##id] = LOG_CALL_##call,
                                                    CONSTRUCTS(LOG_CALL_OF)};

PROBE_THREAD_LOCAL uintptr_t wait_region;

Waiter waiters[PROBE_THREAD_LIMIT];
static volatile bool has_started_threads, has_waited;
static bool facts[OPENMP_FACT_COUNT];

SpoolConstruct *wait_add_construct(ProbeThread *thread, ConstructKind kind, uintptr_t place) {
    Waiter *waiter = &waiters[thread->index];
    has_waited = true;
    if (!waiter->table || waiter->count * 4 >= waiter->capacity * 3) {
        const size_t capacity = waiter->capacity ? waiter->capacity * 4 : FIRST_CAPACITY;
        SpoolConstruct *table = probe_spool_add(SPOOL_CONSTRUCTS, thread, capacity * sizeof *table);
        if (!table)
            return &waiter->unrecorded;
        waiter->table = table;
        waiter->capacity = capacity;
        waiter->count = 0;
    }
    place = mappings_record(place);
    SpoolConstruct *construct = wait_slot(waiter, kind, place);
    *construct = (SpoolConstruct){.place = place, .region = place ? mappings_record(wait_region) : 0, .kind = kind};
    waiter->count++;
    return construct;
}

static void charge(SpoolThread *record, SpoolConstruct *construct, uint64_t until) {
    const uint64_t elapsed = until > record->entered ? until - record->entered : 0;
    construct->ticks += elapsed;
    record->runtime += elapsed;
    record->entered += elapsed;
}

// A worker leaves a region's last barrier only for the next region. Since the end of the first, it has been idle.
static void close_construct(ProbeThread *thread, SpoolConstruct *construct, uint64_t now) {
    SpoolThread *record = thread->record;
    const uint64_t dismissed = __atomic_load_n(&record->dismissed, __ATOMIC_RELAXED);
    construct->is_open = false;
    if (construct->kind == CONSTRUCT_IMPLICIT_BARRIER && dismissed > record->entered && dismissed < now) {
        charge(record, construct, dismissed);
        log_enter(thread, LOG_CALL_IDLE, dismissed);
        construct = wait_construct(thread, CONSTRUCT_IDLE, 0);
    }
    charge(record, construct, now);
}

SpoolConstruct *wait_switch_at(ProbeThread *thread, SpoolConstruct *next, uint64_t now) {
    Waiter *waiter = &waiters[thread->index];
    SpoolThread *record = thread->record;
    SpoolConstruct *previous = waiter->current;
    if (previous)
        close_construct(thread, previous, now);
    waiter->current = next;
    record->mpi_function = SPOOL_NOT_MPI;
    record->entered = next ? now : 0;
    thread->in_runtime = next != NULL;
    if (next) {
        next->is_open = true;
        probe_useful_stop(record, now);
        log_enter(thread, log_calls[next->kind], now);
    } else {
        probe_useful_start(record, now);
        log_timed(thread, previous ? LOG_LEAVE : LOG_MOMENT, now);
    }
    return previous;
}

void wait_moment(ProbeThread *thread) {
    log_timed(thread, LOG_MOMENT, probe_ticks());
}

bool wait_has_noted(OpenmpFact fact) {
    return __atomic_load_n(&facts[fact], __ATOMIC_RELAXED);
}

static void record_fact(OpenmpFact fact) {
    uint32_t *recorded = probe_spool_add(SPOOL_OPENMP_FACT, NULL, sizeof *recorded);
    if (recorded)
        *recorded = fact;
}

void wait_note(OpenmpFact fact) {
    if (!wait_has_noted(fact) && !__atomic_exchange_n(&facts[fact], true, __ATOMIC_RELAXED))
        record_fact(fact);
}

// A runtime may have started before the probe, or in the parent of a forked process.
static bool process_start(void) {
    if (has_waited)
        memset(waiters, 0, has_started_threads ? sizeof waiters : sizeof waiters[0]);
    unseen_forget();
    for (OpenmpFact fact = 0; fact < OPENMP_FACT_COUNT; fact++)
        if (facts[fact])
            record_fact(fact);
    const char *tool = getenv("OMP_TOOL");
    if (tool && strcasecmp(tool, "disabled") == 0)
        wait_note(OPENMP_SWITCHED_OFF);
    return true;
}

static void process_end(void) {
    unseen_end_process();
    if (code_has_openmp())
        wait_note(OPENMP_LOADED);
}

static void thread_start(ProbeThread *thread) {
    if (thread->index == 0)
        return;
    has_started_threads = true;
    unseen_start_thread(thread);
    log_timed(thread, LOG_THREAD_BEGIN, thread->record->started);
}

// An idle worker ends inside a construct, and so does a thread that is cancelled.
static void thread_end(ProbeThread *thread) {
    if (!wait_outside_mpi(thread) || (thread->index == 0 && !has_started_threads))
        return;
    wait_switch(thread, NULL);
    unseen_end_thread(thread);
    if (thread->record->roles != SPOOL_ROLE_OPENMP)
        wait_release(thread, (uint64_t)pthread_self(), LOG_FRESH);
    log_timed(thread, LOG_THREAD_END, probe_ticks());
}

const ProbeModule threading_module = {
    .name = "threading",
    .process_start = process_start,
    .process_end = process_end,
    .thread_start = thread_start,
    .thread_end = thread_end,
    .window_begin = unseen_begin_window,
    .window_end = unseen_close_window,
    .window_reopen = unseen_reopen_window,
    .pause = unseen_close_window,
    .resume = unseen_reopen_window,
};
