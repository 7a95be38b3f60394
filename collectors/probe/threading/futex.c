// Wraps the waits that programs ask of the kernel itself: System V semaphores, and futexes through the C library's
// `syscall`, which is how the barriers, futures, channels and locks of C++ and Rust sleep.
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/threading/blocking.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { ARGUMENT_COUNT = 6, LOCK_PI2 = 13, CLONE3 = 435 }; // older headers lack the last two

static long call_kernel(long number, const long *given) {
    return PROBE_NEXT(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

// The arguments are those of futex(2): the word, the operation, a value, a timeout, a second word and a value.
static long futex(const long *given, uintptr_t caller) {
    const uint64_t word = (uint64_t)given[0];
    Blocking wait = {0};
    switch (given[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI:
    case LOCK_PI2:
        wait = blocking_begin(blocking_thread(caller), CONSTRUCT_FUTEX, word, given[3] != 0);
        break;
    case FUTEX_WAKE_OP:
        blocking_release((uint64_t)given[4], caller);
        __attribute__((fallthrough));
    default:
        blocking_release(word, caller);
    }
    const long result = call_kernel(SYS_futex, given);
    blocking_end(wait, result == 0);
    return result;
}

static bool forks(int number) {
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone || number == CLONE3;
}

PROBE_EXPORT long syscall(long number, ...) {
    long given[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        given[i] = va_arg(list, long);
    va_end(list);
    if ((int)number == SYS_futex)
        return futex(given, CODE_CALLER);
    const long result = call_kernel(number, given);
    if (result == 0 && forks((int)number)) // without the handlers of fork, the child shares its parent's spool and log
        probe_current_thread = NULL;
    return result;
}

// One call may both give and take, so each counts as both.
static Blocking begin_operating(int set, bool has_deadline, uintptr_t caller) {
    const uint64_t object = mix(0, (uint64_t)set);
    blocking_release(object, caller);
    return blocking_begin(blocking_thread(caller), CONSTRUCT_SEMOP, object, has_deadline);
}

PROBE_EXPORT int semop(int set, struct sembuf *operations, size_t count) {
    const Blocking wait = begin_operating(set, false, CODE_CALLER);
    const int result = PROBE_NEXT(semop)(set, operations, count);
    blocking_end(wait, result == 0);
    return result;
}

PROBE_EXPORT int semtimedop(int set, struct sembuf *operations, size_t count, const struct timespec *timeout) {
    const Blocking wait = begin_operating(set, timeout != NULL, CODE_CALLER);
    const int result = PROBE_NEXT(semtimedop)(set, operations, count, timeout);
    blocking_end(wait, result == 0);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
