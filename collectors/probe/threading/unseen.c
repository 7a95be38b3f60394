// Each sample stands for the thread's time since the one before; spins.c judges its CPU time. Useful time beyond that
// was spent off the CPU, which counts only if the thread gave the CPU up itself, and was not just kept from it.
#include "collectors/probe/threading/unseen.h"

#include <string.h>
#include <sys/resource.h>

#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/threading/spins.h"

enum {
    LONGEST_SAMPLE_NS = 20000000, // twice the slowest kernel's tick: beyond it, the signal was held back
    SHORTEST_SLEEP_NS = 100000,
    LONGEST_PREEMPTION_NS = 20000000,
};

typedef struct {
    long voluntary, forced;
    uint64_t runtime;
} Switches;

typedef struct {
    _Alignas(SPOOL_ALIGNMENT) SpoolUnseen *record;
    bool is_taken; // by the thread, its signal handler or the thread that moves the window; nobody waits for it
    uint64_t useful, cpu_ns; // when last settled
    Switches switches;
    SpinStretch stretch;
} ThreadWatch;

static ThreadWatch watches[PROBE_THREAD_LIMIT];
static int watch_count; // above every index in use
static SpoolUnseen unrecorded;

static bool is_window_open(void) {
    return !probe_is_paused && !probe_process->window_end;
}

// If a handler adds one meanwhile, the reader sums the two.
SpoolUnseen *unseen_record(const ProbeThread *thread) {
    ThreadWatch *watch = &watches[thread->index];
    if (!watch->record) {
        probe_raise_count(&watch_count, thread);
        SpoolUnseen *record = probe_spool_add(SPOOL_UNSEEN, thread, sizeof *record);
        watch->record = record ? record : &unrecorded;
    }
    return watch->record;
}

void unseen_add_unordered(const ProbeThread *thread, uint64_t ticks) {
    if (is_window_open())
        unseen_record(thread)->unordered += ticks;
}

// Whether it has slept since the last call, which only a thread itself can ask. If it may have done so in a runtime,
// and also lost its core, a short absence is put down to that.
static bool has_slept(const ProbeThread *thread, ThreadWatch *watch, double absent_ns) {
    struct rusage usage;
    if (thread != probe_current_thread || getrusage(RUSAGE_THREAD, &usage) != 0)
        return true;
    const Switches before = watch->switches;
    const Switches now = watch->switches = (Switches){usage.ru_nvcsw, usage.ru_nivcsw, thread->record->runtime};
    return now.voluntary != before.voluntary &&
           (now.forced == before.forced || now.runtime == before.runtime || absent_ns > LONGEST_PREEMPTION_NS);
}

// Books the sleep since the last call, if it `counts`. Returns the CPU time since then.
static uint64_t settle(const ProbeThread *thread, ThreadWatch *watch, bool counts) {
    const SpoolMoment start = probe_process->start, now = {probe_ticks(), probe_nanoseconds()};
    const uint64_t useful = probe_useful(thread, now.ticks);
    struct timespec used;
    if (clock_gettime(thread->cpu_clock, &used) != 0 || now.ticks <= start.ticks)
        return 0;
    const uint64_t cpu_ns = (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
    const uint64_t ran_ns = cpu_ns > watch->cpu_ns ? cpu_ns - watch->cpu_ns : 0;
    const double tick_ns = (double)(now.nanoseconds - start.nanoseconds) / (double)(now.ticks - start.ticks);
    const double absent_ns = (double)(int64_t)(useful - watch->useful) * tick_ns - (double)ran_ns;
    watch->useful = useful;
    watch->cpu_ns = cpu_ns;
    if (has_slept(thread, watch, absent_ns) && absent_ns > SHORTEST_SLEEP_NS && counts)
        unseen_record(thread)->blocked_ns += (uint64_t)absent_ns;
    return ran_ns;
}

static ThreadWatch *take(const ProbeThread *thread) {
    ThreadWatch *watch = &watches[thread->index];
    probe_raise_count(&watch_count, thread);
    return __atomic_test_and_set(&watch->is_taken, __ATOMIC_ACQUIRE) ? NULL : watch;
}

static void give_back(ThreadWatch *watch) {
    __atomic_clear(&watch->is_taken, __ATOMIC_RELEASE);
}

void unseen_sample(const ProbeThread *thread, const ucontext_t *context) {
    ThreadWatch *watch = take(thread);
    if (!watch)
        return;
    const uint64_t ran_ns = settle(thread, watch, is_window_open());
    if (is_window_open() && !thread->in_runtime && !polls_is_waiting(thread) && ran_ns < LONGEST_SAMPLE_NS)
        spins_judge(&watch->stretch, unseen_record(thread), context, ran_ns);
    else
        watch->stretch.vector = 0;
    give_back(watch);
}

void unseen_forget(void) {
    memset(watches, 0, (size_t)watch_count * sizeof *watches);
    watch_count = 0;
}

static void settle_thread(const ProbeThread *thread, bool counts) {
    ThreadWatch *watch = thread->record && thread->record->started ? take(thread) : NULL;
    if (!watch)
        return;
    settle(thread, watch, counts && probe_process->sample_period_ns);
    give_back(watch);
}

// The place's stopwatch goes on from its earlier occupant, but the CPU clock is new.
void unseen_start_thread(const ProbeThread *thread) {
    settle_thread(thread, false);
}

void unseen_end_thread(const ProbeThread *thread) {
    settle_thread(thread, is_window_open());
}

// Those that are asleep get no sample.
static void settle_all(bool counts) {
    for (int i = 0; i == 0 || i < watch_count; i++)
        settle_thread(probe_thread_at(i), counts);
}

void unseen_end_process(void) {
    settle_all(is_window_open());
}

void unseen_begin_window(ProbeThread *thread) {
    (void)thread;
    settle_all(false);
    for (int i = 0; i < watch_count; i++) {
        ThreadWatch *watch = watches[i].record ? take(probe_thread_at(i)) : NULL;
        if (!watch)
            continue;
        *watch->record = (SpoolUnseen){.has_deadlines = watch->record->has_deadlines};
        watch->stretch.vector = 0;
        give_back(watch);
    }
}

void unseen_close_window(ProbeThread *thread) {
    (void)thread;
    settle_all(!probe_is_paused);
}

void unseen_reopen_window(ProbeThread *thread) {
    (void)thread;
    settle_all(false);
}
