// Wraps the locks, semaphores, condition variables, barriers and joins of POSIX and C11 threads.
#include "collectors/probe/threading/blocking.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "collectors/probe/old_glibc.h"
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

#define NEXT_ON_OBJECT(name) PROBE_NEXT_AS(int (*)(void *), #name)

enum { BUCKET_BITS = 10 };

uint32_t contention_counts[CONTENTION_COUNTS];
// By a hash of the object.
static unsigned barrier_rounds[1 << BUCKET_BITS], release_counts[1 << BUCKET_BITS];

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

// glibc's trylock leaves a robust mutex locked if it is beyond recovery. A deadline in the past does the same job.
static inline int try_mutex(pthread_mutex_t *mutex) {
    enum { ROBUST_KIND = 16 };
    if (__builtin_expect(!(mutex->__data.__kind & ROBUST_KIND), 1))
        return PROBE_NEXT(pthread_mutex_trylock)(mutex);
    const int result = PROBE_NEXT(pthread_mutex_timedlock)(mutex, &(struct timespec){0});
    return result == ETIMEDOUT ? EBUSY : result;
}

// Before glibc 2.30, which also brought the variants with a clock, an attempt can hang other threads (its bug 23844).
static bool can_try_rwlocks(void) {
    static int answer; // 0 until it is known
    if (!answer)
        answer = probe_next("pthread_rwlock_clockrdlock") ? 1 : -1;
    return answer > 0;
}

static int try_reading(void *lock) {
    return can_try_rwlocks() ? NEXT_ON_OBJECT(pthread_rwlock_tryrdlock)(lock) : EBUSY;
}

static int try_writing(void *lock) {
    return can_try_rwlocks() ? NEXT_ON_OBJECT(pthread_rwlock_trywrlock)(lock) : EBUSY;
}

static int try_semaphore(void *semaphore) {
    const int saved_errno = errno, result = PROBE_NEXT(sem_trywait)(semaphore);
    errno = saved_errno;
    return result == 0 ? 0 : EBUSY;
}

// In glibc, all but sem_clockwait act on a cancellation even if they need not wait.
static int cancel_or_try_semaphore(void *semaphore) {
    PROBE_NEXT(pthread_testcancel)();
    return try_semaphore(semaphore);
}

#define TAKES(name, shape, construct, attempt, busy)                                                                   \
    PROBE_WRAPPER(int, name, (void *object shape##_PARAMETERS)) {                                                      \
        ProbeThread *thread = shape##_IS_VALID ? blocking_thread(CODE_CALLER) : NULL;                                  \
        int result = thread ? attempt(object) : busy;                                                                  \
        if (result != busy)                                                                                            \
            return result;                                                                                             \
        const Blocking wait = blocking_begin(thread, CONSTRUCT_##construct, (uintptr_t)object, shape##_DEADLINE);      \
        result = PROBE_WRAPPED(name)(object shape##_ARGUMENTS);                                                        \
        blocking_end(wait, result == 0);                                                                               \
        return result;                                                                                                 \
    }

#define AWAITS(name, shape)                                                                                            \
    PROBE_WRAPPER(int, name, (void *object, void *mutex shape##_PARAMETERS)) {                                         \
        blocking_release((uintptr_t)mutex, CODE_CALLER);                                                               \
        const Blocking wait =                                                                                          \
            blocking_begin(blocking_thread(CODE_CALLER), CONSTRUCT_CONDITION, (uintptr_t)object, shape##_DEADLINE);    \
        const int result = PROBE_WRAPPED(name)(object, mutex shape##_ARGUMENTS);                                       \
        blocking_end(wait, result == 0);                                                                               \
        return result;                                                                                                 \
    }

#define GIVES(name)                                                                                                    \
    PROBE_WRAPPER(int, name, (void *object)) {                                                                         \
        blocking_release((uintptr_t)object, CODE_CALLER);                                                              \
        return PROBE_WRAPPED(name)(object);                                                                            \
    }

#define JOINS(name, shape)                                                                                             \
    PROBE_WRAPPER(int, name, (pthread_t handle, void *value shape##_PARAMETERS)) {                                     \
        ProbeThread *thread = blocking_thread(CODE_CALLER);                                                            \
        if (!thread)                                                                                                   \
            return PROBE_WRAPPED(name)(handle, value shape##_ARGUMENTS);                                               \
        wait_switch(thread, wait_visit(thread, CONSTRUCT_JOIN, 0));                                                    \
        const int result = PROBE_WRAPPED(name)(handle, value shape##_ARGUMENTS);                                       \
        wait_switch(thread, NULL);                                                                                     \
        if (result == 0)                                                                                               \
            wait_acquire(thread, (uint64_t)handle, LOG_LAST);                                                          \
        return result;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "collectors/probe/threading/blocking.def"

// A thread may leave a round before the one that counts the round has done so. So whoever leaves first counts it.
PROBE_WRAPPER(int, pthread_barrier_wait, (pthread_barrier_t * barrier)) {
    ProbeThread *thread = blocking_thread(CODE_CALLER);
    if (!thread)
        return PROBE_NEXT(pthread_barrier_wait)(barrier);
    unsigned *rounds = &barrier_rounds[bucket_of((uintptr_t)barrier)];
    unsigned round = __atomic_load_n(rounds, __ATOMIC_RELAXED);
    const uint64_t object = (uintptr_t)barrier + round % 2;
    const Blocking wait = {thread, object, __atomic_add_fetch(releases_of(object), 1, __ATOMIC_RELAXED)};
    wait_switch(thread, wait_visit(thread, CONSTRUCT_THREAD_BARRIER, 0));
    wait_release(thread, object, 0);
    const int result = PROBE_NEXT(pthread_barrier_wait)(barrier);
    __atomic_compare_exchange_n(rounds, &round, round + 1, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    leave(wait, result != PTHREAD_BARRIER_SERIAL_THREAD); // in glibc that is the last to arrive
    wait_acquire(thread, object, 0);
    return result;
}
