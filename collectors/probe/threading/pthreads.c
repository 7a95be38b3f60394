// Wraps the functions with which POSIX threads start and wait for each other.
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/mix.h"
#include "collectors/probe/core.h"
#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/contention.h"
#include "collectors/probe/threading/wait.h"
#include "collectors/spool/tool.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// Older C libraries lack it.
// NOLINTNEXTLINE(readability-redundant-declaration)
int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t, const struct timespec *);

// Some architectures keep an older condition variable under the same names, which dlsym may prefer.
#define WRAPPED(ROW)                                                                                                   \
    ROW(mutex_lock, NULL)                                                                                              \
    ROW(mutex_trylock, NULL)                                                                                           \
    ROW(mutex_unlock, NULL)                                                                                            \
    ROW(create, NULL)                                                                                                  \
    ROW(join, NULL)                                                                                                    \
    ROW(barrier_wait, NULL)                                                                                            \
    ROW(cond_wait, "GLIBC_2.3.2")                                                                                      \
    ROW(cond_timedwait, "GLIBC_2.3.2")                                                                                 \
    ROW(cond_clockwait, NULL)                                                                                          \
    ROW(cond_signal, "GLIBC_2.3.2")                                                                                    \
    ROW(cond_broadcast, "GLIBC_2.3.2")

#define DECLARE(name, version) __typeof__(&pthread_##name) name; // NOLINT(bugprone-macro-parentheses)
static struct { WRAPPED(DECLARE) } next;

enum { BUCKET_BITS = 10 };

uint32_t contention_counts[CONTENTION_COUNTS];
static unsigned barrier_rounds[1 << BUCKET_BITS]; // by a hash of the address
static bool is_resolved;

// False if dlsym has called an allocator that takes a lock. There is no second thread before this has succeeded.
__attribute__((cold)) static bool resolve(void) {
    static PROBE_THREAD_LOCAL volatile bool is_resolving;
    if (is_resolving)
        return false;
    const int saved_errno = errno;
    is_resolving = true;
#define RESOLVE(name, version) next.name = (__typeof__(next.name))probe_next("pthread_" #name, version);
    WRAPPED(RESOLVE)
    if (!next.cond_clockwait)
        redirect_withdraw("pthread_cond_clockwait");
    is_resolving = false;
    __atomic_store_n(&is_resolved, true, __ATOMIC_RELEASE);
    errno = saved_errno;
    return true;
}

__attribute__((constructor)) static void resolve_early(void) {
    if (!is_resolved)
        resolve();
}

static bool is_ready(void) {
    return __builtin_expect(__atomic_load_n(&is_resolved, __ATOMIC_ACQUIRE), 1) || resolve();
}

// The calling thread, if it is doing useful work. The waits of MPI, OpenMP and the probe are not the program's.
static ProbeThread *working_thread(uintptr_t caller) {
    ProbeThread *thread = probe_current_thread;
    return thread && !thread->in_runtime && !code_is_probe(caller) ? thread : NULL;
}

static size_t bucket_of(const void *object) {
    return mix_cheaply((uintptr_t)object) >> (32 - BUCKET_BITS);
}

typedef struct {
    void *(*routine)(void *);
    void *argument;
    SpoolRole role;
} Start;

static void *run_thread(void *context) {
    const Start start = *(Start *)context;
    ProbeThread *thread = probe_thread();
    if (thread) {
        thread->record->roles |= start.role;
        thread->record->routine = mappings_record((uintptr_t)start.routine);
        wait_switch(thread, start.role == SPOOL_ROLE_OPENMP ? wait_construct(thread, CONSTRUCT_IDLE, 0) : NULL);
        if (start.role != SPOOL_ROLE_OPENMP)
            wait_acquire(thread, (uintptr_t)context, LOG_LAST);
    }
    free(context);
    return start.routine(start.argument);
}

// One that the program has loaded, or one that comes before the probe's in the runtime's list.
static bool has_other_tool(void) {
    const char *libraries = getenv(TOOL_OMPT_VARIABLE);
    return code_has_ompt_tool() || (libraries && strchr(libraries, ':'));
}

// 0 for a thread that is not measured: one that an OpenMP runtime starts for itself.
static SpoolRole role_of(const ProbeThread *parent, uintptr_t routine) {
    if (parent->in_runtime)
        return SPOOL_ROLE_OPENMP;
    const Code *code = code_at(routine);
    if (!code || code->kind != CODE_OPENMP)
        return code && code->kind == CODE_LIBRARY ? SPOOL_ROLE_LIBRARY : SPOOL_ROLE_PROGRAM;
    if (wait_has_noted(OPENMP_REPORTED))
        return 0;
    wait_note(OPENMP_UNREPORTED);
    if (has_other_tool())
        wait_note(OPENMP_OTHER_TOOL);
    return SPOOL_ROLE_PROGRAM;
}

PROBE_EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                                void *argument) {
    if (!is_ready() || !next.create)
        return EAGAIN;
    // The threads that MPI starts for itself, and theirs, are not the program's.
    ProbeThread *parent = wait_outside_mpi(probe_current_thread);
    const SpoolRole role = parent ? role_of(parent, (uintptr_t)routine) : 0;
    Start *start = role ? malloc(sizeof *start) : NULL;
    if (!start)
        return next.create(handle, attributes, routine, argument);
    *start = (Start){routine, argument, role};
    spool_keep(false); // while no other thread is storing into it
    if (role != SPOOL_ROLE_OPENMP) {
        wait_moment(parent);
        wait_release(parent, (uintptr_t)start, LOG_FRESH);
    }
    const int result = next.create(handle, attributes, run_thread, start);
    if (result != 0)
        free(start);
    return result;
}

PROBE_EXPORT int pthread_join(pthread_t handle, void **value) {
    ProbeThread *thread = is_ready() ? working_thread(CODE_CALLER) : NULL;
    if (!thread)
        return next.join(handle, value);
    wait_switch(thread, wait_visit(thread, CONSTRUCT_JOIN, 0));
    const int result = next.join(handle, value);
    wait_switch(thread, NULL);
    if (result == 0)
        wait_acquire(thread, (uint64_t)handle, LOG_LAST);
    return result;
}

// A thread may leave a round before the one that counts the round has done so. So whoever leaves first counts it.
PROBE_EXPORT int pthread_barrier_wait(pthread_barrier_t *barrier) {
    ProbeThread *thread = is_ready() ? working_thread(CODE_CALLER) : NULL;
    if (!thread)
        return next.barrier_wait(barrier);
    unsigned *rounds = &barrier_rounds[bucket_of(barrier)], round = __atomic_load_n(rounds, __ATOMIC_RELAXED);
    const uint64_t object = (uintptr_t)barrier + round % 2;
    wait_switch(thread, wait_visit(thread, CONSTRUCT_THREAD_BARRIER, 0));
    wait_release(thread, object, 0);
    const int result = next.barrier_wait(barrier);
    __atomic_compare_exchange_n(rounds, &round, round + 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    wait_switch(thread, NULL);
    wait_acquire(thread, object, 0);
    return result;
}

static ProbeThread *begin_waiting(ProbeThread *thread, ConstructKind kind, const void *object) {
    if (thread) {
        contention_join((uintptr_t)object);
        wait_switch(thread, wait_visit(thread, kind, 0));
    }
    return thread;
}

static int end_waiting(ProbeThread *thread, const void *object, int result) {
    if (!thread)
        return result;
    wait_switch(thread, NULL);
    contention_leave((uintptr_t)object);
    if (result == 0)
        wait_acquire(thread, (uintptr_t)object, 0);
    return result;
}

// Costs one load while nobody waits.
static void release_waiters(const void *object, uintptr_t caller) {
    if (!contention_exists((uintptr_t)object))
        return;
    ProbeThread *thread = working_thread(caller);
    if (thread) {
        wait_moment(thread);
        wait_release(thread, (uintptr_t)object, 0);
    }
}

PROBE_EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex) {
    if (!is_ready())
        return 0;
    ProbeThread *thread = working_thread(CODE_CALLER);
    if (!thread)
        return next.mutex_lock(mutex);
    const int result = next.mutex_trylock(mutex);
    if (result != EBUSY)
        return result;
    begin_waiting(thread, CONSTRUCT_MUTEX, mutex);
    return end_waiting(thread, mutex, next.mutex_lock(mutex));
}

PROBE_EXPORT int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    if (!is_ready())
        return 0;
    release_waiters(mutex, CODE_CALLER);
    return next.mutex_unlock(mutex);
}

static ProbeThread *begin_condition(pthread_cond_t *condition, pthread_mutex_t *mutex, uintptr_t caller) {
    is_ready();
    release_waiters(mutex, caller);
    return begin_waiting(working_thread(caller), CONSTRUCT_CONDITION, condition);
}

PROBE_EXPORT int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex) {
    ProbeThread *thread = begin_condition(condition, mutex, CODE_CALLER);
    return end_waiting(thread, condition, next.cond_wait(condition, mutex));
}

PROBE_EXPORT int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                        const struct timespec *deadline) {
    ProbeThread *thread = begin_condition(condition, mutex, CODE_CALLER);
    return end_waiting(thread, condition, next.cond_timedwait(condition, mutex, deadline));
}

PROBE_EXPORT int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                                        const struct timespec *deadline) {
    ProbeThread *thread = begin_condition(condition, mutex, CODE_CALLER);
    return end_waiting(thread, condition, next.cond_clockwait(condition, mutex, clock, deadline));
}

PROBE_EXPORT int pthread_cond_signal(pthread_cond_t *condition) {
    is_ready();
    release_waiters(condition, CODE_CALLER);
    return next.cond_signal(condition);
}

PROBE_EXPORT int pthread_cond_broadcast(pthread_cond_t *condition) {
    is_ready();
    release_waiters(condition, CODE_CALLER);
    return next.cond_broadcast(condition);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
