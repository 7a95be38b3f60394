// Wraps the C library's yields and sleeps, and tells those that wait from those that stand for work:
//
//   - One that lies between a failed MPI poll and the next poll becomes part of that poll (mpi/polls.h).
//   - Yields that follow each other closely are waiting. So are such sleeps, if the thread's state is the same at each.
//   - Any other is useful time, like I/O.
//
// All is counted once the call has returned, so a thread may be cancelled in it, or jump out of it. A signal handler
// may sleep too; one that does so in a loop, having interrupted the log's writer, can spoil the log but no more.
#include <errno.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/old_glibc.h"
#include "collectors/probe/threading/code.h"
#include "collectors/probe/threading/unseen.h"
#include "collectors/probe/threading/wait.h"
#include "collectors/spool/mpi_function.h"

enum { STATE_BYTES = 2048, SMALLEST_PAGE = 4096 };

// Moments are in ticks.
typedef struct {
    ProbeThread *thread; // NULL if it is not measured
    uintptr_t place;     // from its caller and the depth of the stack
    uint64_t state;      // 0 for a yield
    uint64_t since;      // where the waiting begins, if it is that: earlier by what is not yet counted
    uint64_t entered, length, resumed;
    bool follows_failure; // of a poll
    bool follows_poll;    // closely, whatever it found
    bool repeats;
} Sleep;

typedef struct {
    _Alignas(SPOOL_ALIGNMENT) Sleep latest;
    Sleep polling; // the latest in a loop of polls
} Sleeper;

static Sleeper sleepers[PROBE_THREAD_LIMIT];

// A hash of the innermost frames, which hold the registers too. A loop that counts its rounds changes them. One that
// does not can be ended only from outside, and so is waiting. A coroutine's stack may end at any page.
static uint64_t state_above(const uintptr_t *frames) {
    const size_t in_page = SMALLEST_PAGE - (uintptr_t)frames % SMALLEST_PAGE;
    const size_t near = in_page < STATE_BYTES ? in_page : STATE_BYTES;
    const uint64_t hash = code_hash(code_hash_own(0, frames, near), (uintptr_t)frames + near, STATE_BYTES - near);
    return hash ? hash : 1;
}

// A loop on a flag in a window needs one of these in each round.
static bool refreshes_window(uint32_t function) {
    return function == FUNCTION_Win_sync || function == FUNCTION_Win_unlock || function == FUNCTION_Win_unlock_all ||
           function == FUNCTION_Win_flush || function == FUNCTION_Win_flush_all ||
           function == FUNCTION_Win_flush_local || function == FUNCTION_Win_flush_local_all;
}

__attribute__((noinline)) static void begin(Sleep *sleep, bool is_yield, uintptr_t caller) {
    ProbeThread *thread = probe_current_thread;
    if (!thread || thread->in_runtime || probe_is_in_hook || code_is_probe(caller))
        return;
    if (!polls_limits.lone_sleep) {
        probe_heartbeat();
        polls_set_limits();
    }
    Poller *poller = &pollers[thread->index];
    const Sleep *latest = &sleepers[thread->index].latest;
    const bool follows_sleep = poller->resumed && poller->resumed == latest->resumed;
    const bool is_next = poller->runtime == thread->record->runtime;
    const bool is_polling = poller->left && poller->failed > poller->found;
    const uint64_t now = probe_ticks();
    const bool is_near = now - poller->resumed <= polls_limits.near;
    if (follows_sleep)
        poller->left = latest->since;
    const uint64_t since = polls_enter(thread);
    sleep->state = is_yield ? 0 : state_above(__builtin_dwarf_cfa());
    sleep->thread = thread;
    sleep->place = caller ^ (uintptr_t)sleep;
    sleep->follows_failure = is_polling && poller->left;
    sleep->follows_poll = !follows_sleep && is_next && is_near;
    sleep->repeats = sleep->state == latest->state &&
                     ((follows_sleep && is_next && (is_near || poller->is_looping)) ||
                      (refreshes_window(thread->record->mpi_function) && now - latest->resumed <= polls_limits.near));
    sleep->entered = poller->resumed = probe_ticks();
    const bool may_wait = sleep->follows_failure || sleep->repeats;
    poller->asleep_until = may_wait ? UINT64_MAX : 0;
    sleep->since = may_wait ? since : sleep->entered;
    poller->left = 0;
    poller->runtime = thread->record->runtime;
}

// A loop of polls is known again by its sleep.
static bool is_alike(const Sleep *sleep, const Sleep *other) {
    return sleep->place == other->place && 2 * sleep->length < 3 * other->length &&
           2 * other->length < 3 * sleep->length;
}

// Returns the moment up to which it has counted.
static uint64_t count_waiting(const Sleep *sleep) {
    ProbeThread *thread = sleep->thread;
    const int saved_errno = errno;
    thread->record->mpi_function = SPOOL_NOT_MPI;
    probe_runtime_enter_at(thread, sleep->since);
    SpoolConstruct *construct = wait_visit(thread, sleep->state ? CONSTRUCT_SLEEP_LOOP : CONSTRUCT_YIELD_LOOP, 0);
    const uint64_t elapsed = probe_runtime_leave(thread), until = sleep->since + elapsed;
    construct->ticks += elapsed;
    if (sleep->state)
        unseen_record(thread)->has_deadlines = true;
    log_empty_call(thread, sleep->state ? LOG_CALL_SLEEP_LOOP : LOG_CALL_YIELD_LOOP, sleep->since, until);
    errno = saved_errno;
    return until;
}

__attribute__((noinline)) static void end(Sleep *sleep) {
    ProbeThread *thread = sleep->thread;
    if (!thread || thread != probe_current_thread)
        return;
    Poller *poller = &pollers[thread->index];
    Sleeper *sleeper = &sleepers[thread->index];
    const uint64_t now = probe_ticks();
    if (poller->resumed != sleep->entered || poller->runtime != thread->record->runtime || now < sleep->entered)
        return; // a signal handler has slept or waited meanwhile
    sleep->length = now - sleep->entered;
    const bool is_known = is_alike(sleep, &sleeper->polling);
    const bool is_polling = sleep->follows_failure &&
                            (!sleep->state || sleep->length < polls_limits.lone_sleep || poller->has_slept || is_known);
    // The first of `do sleep; while (!test)`, and the last of `do { test; sleep; } while (!done)`.
    const bool leads = !sleep->follows_poll && is_known;
    const bool trails = !sleep->follows_failure && sleep->follows_poll && is_known && sleeper->latest.follows_failure;
    // The next poll is given a while to come.
    if (trails || (sleep->repeats && !(is_polling && now - sleep->since < polls_limits.lone_sleep)))
        sleep->since = count_waiting(sleep);
    else if (sleep->follows_failure && !is_polling) // what came before it is still waiting
        sleep->since += sleep->length;
    if (is_polling)
        sleeper->polling = *sleep;
    poller->has_slept = sleep->follows_failure;
    poller->left = sleep->follows_failure || leads ? sleep->since : 0;
    poller->runtime = thread->record->runtime;
    poller->log_position = log_position(thread);
    poller->resumed = probe_ticks();
    // After a sleep, the notes would have the next gap blocked.
    if (poller->resumed > poller->noted + polls_limits.note || (sleep->state && poller->cpu_ns))
        polls_note_usage(poller);
    sleep->resumed = poller->resumed;
    sleeper->latest = *sleep;
    poller->asleep_until = 0;
}

// Each with whether it yields, and when it does no more than that or sleep.
#define SLEEPS(ROW)                                                                                                    \
    ROW(int, sched_yield, (void), (), true, true)                                                                      \
    ROW(unsigned, sleep, (unsigned seconds), (seconds), false, true)                                                   \
    ROW(int, usleep, (unsigned length), (length), false, true)                                                         \
    ROW(int, nanosleep, (const void *length, void *rest), (length, rest), false, true)                                 \
    ROW(int, thrd_sleep, (const void *length, void *rest), (length, rest), false, true)                                \
    ROW(int, clock_nanosleep, (int clock, int flags, const void *length, void *rest), (clock, flags, length, rest),    \
        false, true)                                                                                                   \
    ROW(int, poll, (void *files, nfds_t count, int length), (files, count, length), false, !count)                     \
    ROW(int, ppoll, (void *files, nfds_t count, const void *length, const void *mask), (files, count, length, mask),   \
        false, !count)                                                                                                 \
    ROW(int, select, (int count, void *in, void *out, void *odd, void *length), (count, in, out, odd, length), false,  \
        !count || !(in || out || odd))                                                                                 \
    ROW(int, pselect, (int count, void *in, void *out, void *odd, const void *length, const void *mask),               \
        (count, in, out, odd, length, mask), false, !count || !(in || out || odd))

// __builtin_unwind_init saves all the caller's registers in the frame.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAPPER(type, name, parameters, arguments, is_yield, only_sleeps)                                              \
    PROBE_WRAPPER(type, name, parameters) {                                                                            \
        __builtin_unwind_init();                                                                                       \
        Sleep call = {0};                                                                                              \
        if (only_sleeps)                                                                                               \
            begin(&call, is_yield, CODE_CALLER);                                                                       \
        const type result = PROBE_WRAPPED(name) arguments;                                                             \
        end(&call);                                                                                                    \
        return result;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
SLEEPS(WRAPPER)

// The C library's own reach the kernel without sched_yield's symbol. Since glibc 2.34, only programs that were linked
// before then can find pthread_yield.
PROBE_EXPORT int wrapper_pthread_yield(void);
__asm__(".symver wrapper_pthread_yield, pthread_yield@" OLD_GLIBC);

static int yield_for(uintptr_t caller) {
    Sleep call = {0};
    begin(&call, true, caller);
    const int result = (int)syscall(SYS_sched_yield);
    end(&call);
    return result;
}

PROBE_WRAPPER(void, thrd_yield, (void)) {
    yield_for(CODE_CALLER);
}

int wrapper_pthread_yield(void) {
    return yield_for(CODE_CALLER);
}
