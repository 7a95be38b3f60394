// Wraps the locks, semaphores, condition variables, barriers and joins of POSIX and C11 threads. They get their names
// from asm labels, since the headers of an older C library lack some.
#include "collectors/probe/threading/blocking.h"

#include <errno.h>
#include <pthread.h>
#include <threads.h>

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/threading/unseen.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
// For each shape: its last parameters, those as arguments, and whether they are valid.
#define UNTIMED_PARAMETERS
#define UNTIMED_ARGUMENTS
#define UNTIMED_DEADLINE false
#define UNTIMED_IS_VALID true
#define TIMED_PARAMETERS , const struct timespec *deadline
#define TIMED_ARGUMENTS , deadline
#define TIMED_DEADLINE true
#define TIMED_IS_VALID is_valid(CLOCK_REALTIME, deadline)
#define CLOCKED_PARAMETERS , clockid_t clock TIMED_PARAMETERS
#define CLOCKED_ARGUMENTS , clock, deadline
#define CLOCKED_DEADLINE true
#define CLOCKED_IS_VALID is_valid(clock, deadline)

static PROBE_NEAR struct {
#define TAKES(name, shape, ...) int (*name)(void *shape##_PARAMETERS);
#define AWAITS(name, shape, version) int (*name)(void *, void *shape##_PARAMETERS);
#define GIVES(name, version) int (*name)(void *);
#define JOINS(name, shape) int (*name)(pthread_t, void *shape##_PARAMETERS);
#define USES(name) int (*name)(void *);
#include "collectors/probe/threading/blocking.def"
    int (*pthread_barrier_wait)(pthread_barrier_t *);
    void (*pthread_testcancel)(void);
} next;
#undef TAKES
#undef AWAITS
#undef GIVES
#undef JOINS
#undef USES

enum { BUCKET_BITS = 10 };

uint32_t contention_counts[CONTENTION_COUNTS];
// By a hash of the object.
static unsigned barrier_rounds[1 << BUCKET_BITS], release_counts[1 << BUCKET_BITS];
static bool is_resolved;

static void *find(const char *name, const char *version) {
    void *function = probe_next(name, version);
    if (!function)
        redirect_withdraw(name);
    return function;
}

// False if dlsym has called an allocator that takes a lock. There is no second thread before this has succeeded.
__attribute__((cold)) static bool resolve(void) {
    static PROBE_THREAD_LOCAL volatile bool is_resolving;
    if (is_resolving)
        return false;
    const int saved_errno = errno;
    is_resolving = true;
#define GIVES(name, version) next.name = (__typeof__(next.name))find(#name, version);
#define TAKES(name, ...) GIVES(name, NULL)
#define AWAITS(name, shape, version) GIVES(name, version)
#define JOINS(name, shape) GIVES(name, NULL)
#define USES(name) GIVES(name, NULL)
#include "collectors/probe/threading/blocking.def"
    USES(pthread_barrier_wait)
    USES(pthread_testcancel)
#undef TAKES
#undef AWAITS
#undef GIVES
#undef JOINS
#undef USES
    is_resolving = false;
    __atomic_store_n(&is_resolved, true, __ATOMIC_RELEASE);
    errno = saved_errno;
    return true;
}

static bool is_ready(void) {
    return __builtin_expect(__atomic_load_n(&is_resolved, __ATOMIC_ACQUIRE), 1) || resolve();
}

void blocking_prepare(void) {
    is_ready();
}

static size_t bucket_of(uint64_t object) {
    return mix_cheaply(object) >> (32 - BUCKET_BITS);
}

static unsigned *releases_of(uint64_t object) {
    return &release_counts[bucket_of(object)];
}

Blocking blocking_begin(ProbeThread *thread, ConstructKind kind, uint64_t object, bool has_deadline) {
    if (!thread)
        return (Blocking){0};
    const Blocking wait = {thread, object, __atomic_load_n(releases_of(object), __ATOMIC_RELAXED)};
    contention_join(object);
    if (has_deadline)
        unseen_record(thread)->has_deadlines = true;
    wait_switch(thread, wait_visit(thread, kind, 0));
    return wait;
}

// If no thread of this process has released the object, another process did, and the log cannot show which.
static void leave(Blocking wait, bool is_released) {
    const uint64_t entered = wait.thread->record->entered, now = probe_ticks();
    wait_switch_at(wait.thread, NULL, now);
    if (is_released && now > entered &&
        __atomic_load_n(releases_of(wait.object), __ATOMIC_RELAXED) == wait.release_count)
        unseen_add_unordered(wait.thread, now - entered);
}

void blocking_end(Blocking wait, bool is_released) {
    if (!wait.thread)
        return;
    leave(wait, is_released);
    contention_leave(wait.object);
    if (is_released)
        wait_acquire(wait.thread, wait.object, 0);
}

void blocking_note_release(ProbeThread *thread, uint64_t object) {
    __atomic_add_fetch(releases_of(object), 1, __ATOMIC_RELAXED);
    if (thread) {
        wait_moment(thread);
        wait_release(thread, object, 0);
    }
}

// Some functions refuse a bad deadline even if they need not wait, which an attempt would hide.
static bool is_valid(clockid_t clock, const struct timespec *deadline) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && deadline && deadline->tv_nsec >= 0 &&
           deadline->tv_nsec < 1000000000;
}

// Before glibc 2.30, which also brought the variants with a clock, an attempt can hang other threads (its bug 23844).
static int try_reading(void *lock) {
    return next.pthread_rwlock_clockrdlock ? next.pthread_rwlock_tryrdlock(lock) : EBUSY;
}

static int try_writing(void *lock) {
    return next.pthread_rwlock_clockwrlock ? next.pthread_rwlock_trywrlock(lock) : EBUSY;
}

static int try_semaphore(void *semaphore) {
    const int saved_errno = errno, result = next.sem_trywait(semaphore);
    errno = saved_errno;
    return result == 0 ? 0 : EBUSY;
}

// In glibc, all but sem_clockwait act on a cancellation even if they need not wait.
static int cancel_or_try_semaphore(void *semaphore) {
    next.pthread_testcancel();
    return try_semaphore(semaphore);
}

#define WRAPPER(name, ...)                                                                                             \
    PROBE_EXPORT int wrapper_##name(__VA_ARGS__) __asm__(#name);                                                       \
    int wrapper_##name(__VA_ARGS__)

#define TAKES(name, shape, construct, attempt, busy)                                                                   \
    WRAPPER(name, void *object shape##_PARAMETERS) {                                                                   \
        if (!is_ready())                                                                                               \
            return 0;                                                                                                  \
        ProbeThread *thread = blocking_thread(CODE_CALLER);                                                            \
        if (!thread || !shape##_IS_VALID)                                                                              \
            return next.name(object shape##_ARGUMENTS);                                                                \
        int result = attempt(object);                                                                                  \
        if (result != busy)                                                                                            \
            return result;                                                                                             \
        const Blocking wait = blocking_begin(thread, CONSTRUCT_##construct, (uintptr_t)object, shape##_DEADLINE);      \
        result = next.name(object shape##_ARGUMENTS);                                                                  \
        blocking_end(wait, result == 0);                                                                               \
        return result;                                                                                                 \
    }

#define AWAITS(name, shape, version)                                                                                   \
    WRAPPER(name, void *object, void *mutex shape##_PARAMETERS) {                                                      \
        is_ready();                                                                                                    \
        blocking_release((uintptr_t)mutex, CODE_CALLER);                                                               \
        const Blocking wait =                                                                                          \
            blocking_begin(blocking_thread(CODE_CALLER), CONSTRUCT_CONDITION, (uintptr_t)object, shape##_DEADLINE);    \
        const int result = next.name(object, mutex shape##_ARGUMENTS);                                                 \
        blocking_end(wait, result == 0);                                                                               \
        return result;                                                                                                 \
    }

#define GIVES(name, version)                                                                                           \
    WRAPPER(name, void *object) {                                                                                      \
        if (!is_ready())                                                                                               \
            return 0;                                                                                                  \
        blocking_release((uintptr_t)object, CODE_CALLER);                                                              \
        return next.name(object);                                                                                      \
    }

#define JOINS(name, shape)                                                                                             \
    WRAPPER(name, pthread_t handle, void *value shape##_PARAMETERS) {                                                  \
        ProbeThread *thread = is_ready() ? blocking_thread(CODE_CALLER) : NULL;                                        \
        if (!thread)                                                                                                   \
            return next.name(handle, value shape##_ARGUMENTS);                                                         \
        wait_switch(thread, wait_visit(thread, CONSTRUCT_JOIN, 0));                                                    \
        const int result = next.name(handle, value shape##_ARGUMENTS);                                                 \
        wait_switch(thread, NULL);                                                                                     \
        if (result == 0)                                                                                               \
            wait_acquire(thread, (uint64_t)handle, LOG_LAST);                                                          \
        return result;                                                                                                 \
    }

#define USES(name)
// NOLINTEND(bugprone-macro-parentheses)

#include "collectors/probe/threading/blocking.def"

// A thread may leave a round before the one that counts the round has done so. So whoever leaves first counts it.
WRAPPER(pthread_barrier_wait, pthread_barrier_t *barrier) {
    ProbeThread *thread = is_ready() ? blocking_thread(CODE_CALLER) : NULL;
    if (!thread)
        return next.pthread_barrier_wait(barrier);
    unsigned *rounds = &barrier_rounds[bucket_of((uintptr_t)barrier)];
    unsigned round = __atomic_load_n(rounds, __ATOMIC_RELAXED);
    const uint64_t object = (uintptr_t)barrier + round % 2;
    const Blocking wait = {thread, object, __atomic_add_fetch(releases_of(object), 1, __ATOMIC_RELAXED)};
    wait_switch(thread, wait_visit(thread, CONSTRUCT_THREAD_BARRIER, 0));
    wait_release(thread, object, 0);
    const int result = next.pthread_barrier_wait(barrier);
    __atomic_compare_exchange_n(rounds, &round, round + 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    leave(wait, result != PTHREAD_BARRIER_SERIAL_THREAD); // in glibc that is the last to arrive
    wait_acquire(thread, object, 0);
    return result;
}
