// Wraps the waits that programs ask of the kernel itself: System V semaphores, and futexes through the C library's
// `syscall`, which is how the barriers, futures, channels and locks of C++ and Rust sleep.
#include <linux/futex.h>
#include <stdarg.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/loader/library.h"
#include "collectors/probe/threading/blocking.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

enum { ARGUMENT_COUNT = 6, LOCK_PI2 = 13 }; // older headers lack the last

static long (*next_syscall)(long, ...);

static int search_after_probe(struct dl_phdr_info *object, size_t size, void *is_after) {
    (void)size;
    const Library library = library_read(object);
    if (*(bool *)is_after)
        next_syscall = (__typeof__(next_syscall))library_address(&library, "syscall");
    *(bool *)is_after |= code_is_probe((uintptr_t)object->dlpi_phdr);
    return next_syscall != NULL;
}

// Not with dlsym, which may allocate: allocators make system calls as they start.
__attribute__((constructor, cold)) static void find_syscall(void) {
    if (!next_syscall)
        dl_iterate_phdr(search_after_probe, &(bool){false});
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
    const long result = next_syscall(SYS_futex, given[0], given[1], given[2], given[3], given[4], given[5]);
    blocking_end(wait, result == 0);
    return result;
}

PROBE_EXPORT long syscall(long number, ...) {
    long given[ARGUMENT_COUNT];
    va_list list;
    va_start(list, number);
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        given[i] = va_arg(list, long);
    va_end(list);
    if (__builtin_expect(!next_syscall, 0))
        find_syscall();
    if ((int)number == SYS_futex)
        return futex(given, CODE_CALLER);
    return next_syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

static __typeof__(&semop) next_semop;
static __typeof__(&semtimedop) next_semtimedop;

// Early, since dlsym would clear the program's dlerror.
__attribute__((constructor)) static void find_semaphores(void) {
    next_semop = PROBE_NEXT(semop);
    next_semtimedop = PROBE_NEXT(semtimedop);
}

// One call may both give and take, so each counts as both.
static Blocking begin_operating(int set, bool has_deadline, uintptr_t caller) {
    find_semaphores();
    const uint64_t object = mix(0, (uint64_t)set);
    blocking_release(object, caller);
    return blocking_begin(blocking_thread(caller), CONSTRUCT_SEMOP, object, has_deadline);
}

PROBE_EXPORT int semop(int set, struct sembuf *operations, size_t count) {
    const Blocking wait = begin_operating(set, false, CODE_CALLER);
    const int result = next_semop(set, operations, count);
    blocking_end(wait, result == 0);
    return result;
}

PROBE_EXPORT int semtimedop(int set, struct sembuf *operations, size_t count, const struct timespec *timeout) {
    const Blocking wait = begin_operating(set, timeout != NULL, CODE_CALLER);
    const int result = next_semtimedop(set, operations, count, timeout);
    blocking_end(wait, result == 0);
    return result;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
