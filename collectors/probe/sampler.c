// Samples each thread's program counter by a timer on its own CPU clock. Unlike a timer of real time, that never
// interrupts a blocking call, and unlike setitimer it does not outlive exec. sample_signal.c keeps it from the program.
//
// A thread's tables are written only by its own signal handler, so they need no lock. A full table is never copied:
// a larger one is added, and the reader sums them. A slot gets its address before its periods, and the reader skips one
// without periods, so SIGKILL costs at most the sample in progress.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/mix.h"
#include "collectors/probe/core.h"
#include "collectors/probe/loader/mappings.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/probe/mpi/call.h"
#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/series/series.h"
#include "collectors/probe/threading/unseen.h"
#include "collectors/spool/counters.h"
#include "collectors/spool/kernel_files.h"

enum {
    PERIOD_NS = 1000000, // the kernel looks at the timer only at its tick, so a sample may stand for several
    FIRST_DUE_NS = 10000,
    HELD_UP_TICKS = 3,
    BURST_TICKS = 5,
    HEARTBEAT_NS = 100000000,
    FIRST_CAPACITY = 256,
    LAST_CAPACITY = 65536,
    OWN_USER_TIME = -3,   // the kernel's numbers for this thread's CPUCLOCK_VIRT
    OWN_TICKED_TIME = -4, // and CPUCLOCK_PROF. Most kernels advance them by the ticks that find it running
};

typedef struct {
    SpoolSample *samples;
    size_t count, capacity;
} SampleTable;

typedef struct {
    uint64_t cpu_ns, ticked_ns, user_ns;
    long sleeps; // -1 at the thread's start, which counts as one
} ThreadClocks;

typedef struct {
    SampleTable functions, callers;
    ThreadClocks last; // at the latest sample
    uint64_t owed_ns;  // less than a period, which the next sample takes
    int timer;
    bool has_timer;
} Sampler;

static Sampler samplers[PROBE_THREAD_LIMIT];
static int sampler_count;
static clockid_t timer_clock;
static uint64_t total_periods; // until the process is worth keeping
static uint64_t tick_ns;
static bool has_failed;

static uint64_t program_counter(const ucontext_t *context) {
#if defined(__x86_64__)
    return (uint64_t)context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#elif defined(__powerpc64__)
    return context->uc_mcontext.gp_regs[32];
#elif defined(__riscv)
    return context->uc_mcontext.__gregs[0];
#else
    (void)context;
    return MAPPINGS_UNKNOWN;
#endif
}

static bool grow(SampleTable *table, uint32_t kind, const ProbeThread *thread) {
    const size_t wanted = table->capacity ? table->capacity * 4 : FIRST_CAPACITY;
    const size_t capacity = wanted < LAST_CAPACITY ? wanted : LAST_CAPACITY;
    SpoolSample *samples = probe_spool_add(kind, thread, capacity * sizeof *samples);
    if (samples)
        *table = (SampleTable){samples, 0, capacity};
    return samples != NULL;
}

// False if there is no room.
static bool add_sample(const ProbeThread *thread, uint32_t kind, SpoolSample sample) {
    SampleTable *table = kind == SPOOL_SAMPLES ? &samplers[thread->index].functions : &samplers[thread->index].callers;
    if (table->count * 4 >= table->capacity * 3 && !grow(table, kind, thread))
        return false;
    size_t slot = mix_cheaply(sample.address) & (table->capacity - 1);
    while (table->samples[slot].address && table->samples[slot].address != sample.address)
        slot = (slot + 1) & (table->capacity - 1);
    table->count += !table->samples[slot].address;
    table->samples[slot].address = sample.address;
    table->samples[slot].periods += sample.periods;
    return true;
}

static void take_sample(const ProbeThread *thread, const ucontext_t *context, uint32_t periods) {
    const uint32_t function = thread->record->mpi_function;
    if (!thread->in_runtime && !polls_is_waiting(thread)) {
        const uint64_t address = probe_is_paused ? MARKING_SAMPLE_PAUSED : mappings_record(program_counter(context));
        const uint64_t key = address | (regions_is_inside(thread) ? MARKING_SAMPLE_INSIDE : 0);
        if (!spool_is_worth_keeping())
            short_process_sample(address, periods);
        if (!add_sample(thread, SPOOL_SAMPLES, (SpoolSample){key, periods}))
            periods = 0;
    } else if (function != SPOOL_NOT_MPI && mpi_caller) {
        // One back, since a call may be a function's last instruction.
        const uint64_t address = probe_is_paused ? MARKING_SAMPLE_PAUSED : mappings_record(mpi_caller - 1);
        add_sample(thread, MARKING_CALLERS, (SpoolSample){marking_caller_key(function, address), periods});
    }
    activity_sample(thread, periods);
    intervals_sample(thread);
}

static uint64_t nanoseconds_on(clockid_t clock) {
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static ThreadClocks read_clocks(long sleeps) {
    return (ThreadClocks){nanoseconds_on(CLOCK_THREAD_CPUTIME_ID), nanoseconds_on(OWN_TICKED_TIME),
                          nanoseconds_on(OWN_USER_TIME), sleeps};
}

// The CPU time that a sample stands for. That since the last one is best for a thread that runs on, however other jobs
// take turns with it. After a start or a sleep it would favour what comes late in a burst, so there the ticks count.
static uint64_t weigh(const ThreadClocks *last, const ThreadClocks *now) {
    const uint64_t cpu_ns = now->cpu_ns - last->cpu_ns, ticked_ns = now->ticked_ns - last->ticked_ns;
    if (now->user_ns - last->user_ns > HELD_UP_TICKS * tick_ns) // the signal was blocked, so what ran is unknown
        return tick_ns;
    if (now->sleeps == last->sleeps || cpu_ns > BURST_TICKS * tick_ns)
        return cpu_ns;
    return ticked_ns > tick_ns ? ticked_ns : tick_ns;
}

static void on_signal(void *context) {
    const ProbeThread *thread = probe_current_thread;
    if (!thread)
        return;
    const int saved_errno = errno;
    Sampler *sampler = &samplers[thread->index];
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    const ThreadClocks now = read_clocks(usage.ru_nvcsw);
    sampler->owed_ns += weigh(&sampler->last, &now);
    sampler->last = now;
    const uint64_t periods = sampler->owed_ns / PERIOD_NS;
    sampler->owed_ns %= PERIOD_NS;
    unseen_sample(thread, context);
    if (periods)
        take_sample(thread, context, (uint32_t)periods);
    const bool becomes_busy =
        !spool_is_worth_keeping() &&
        __atomic_add_fetch(&total_periods, periods, __ATOMIC_RELAXED) * PERIOD_NS >= SPOOL_BUSY_US * UINT64_C(1000);
    if (becomes_busy)
        spool_keep(true);
    if (becomes_busy || probe_nanoseconds() - probe_process->latest.nanoseconds > HEARTBEAT_NS)
        probe_heartbeat();
    errno = saved_errno;
}

// Older kernels raise a timer's signal at the tick, even inside a system call, which then fails with EINTR or reads
// short. There the timer counts user time alone, and so expires only at a tick that interrupts the program itself.
static clockid_t choose_clock(void) {
#ifdef __x86_64__
    enum { DEFERS_SINCE = 510 }; // CONFIG_POSIX_CPU_TIMERS_TASK_WORK
#elif defined(__aarch64__)
    enum { DEFERS_SINCE = 516 };
#else
    enum { DEFERS_SINCE = 10000 };
#endif
    struct utsname system;
    uint64_t major = 0, minor = 0;
    if (uname(&system) == 0 && kernel_files_parse_number(system.release, &major) && strchr(system.release, '.'))
        kernel_files_parse_number(strchr(system.release, '.') + 1, &minor);
    return major * 100 + minor >= DEFERS_SINCE ? CLOCK_THREAD_CPUTIME_ID : OWN_USER_TIME;
}

static bool start_process(void) {
    static bool has_started, is_wanted;
    memset(samplers, 0, (size_t)sampler_count * sizeof *samplers);
    sampler_count = 0;
    total_periods = 0;
    has_failed = false;
    // Without samples, nothing would read the counters at the end of an interval.
    if (!has_started && (is_wanted = !getenv(SPOOL_NO_SAMPLING_VARIABLE) ||
                                     (getenv(SERIES_INTERVAL_VARIABLE) && getenv(COUNTING_VARIABLE)))) {
        struct timespec tick = {0};
        clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
        tick_ns = tick.tv_nsec > PERIOD_NS ? (uint64_t)tick.tv_nsec : PERIOD_NS;
        timer_clock = choose_clock();
        sample_signal_take(on_signal);
    }
    has_started = true;
    probe_process->sample_period_ns = is_wanted ? PERIOD_NS : 0;
    return is_wanted;
}

// The timers are the kernel's own, since glibc's need librt where that is old.
static void start_thread(ProbeThread *thread) {
    Sampler *sampler = &samplers[thread->index];
    probe_raise_count(&sampler_count, thread);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    sampler->has_timer = thread->has_stacks && syscall(SYS_timer_create, timer_clock, &event, &sampler->timer) == 0;
    if (!sampler->has_timer) {
        if (!__atomic_test_and_set(&has_failed, __ATOMIC_RELAXED))
            probe_fail("A thread was not sampled: %s.", strerror(errno));
        return;
    }
    sampler->last = read_clocks(-1);
    sampler->owed_ns = PERIOD_NS / 2; // so that periods are rounded to the nearest
    // Due almost at once, or a short thread's start would never be sampled.
    syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, FIRST_DUE_NS}}, NULL);
}

static void end_thread(ProbeThread *thread) {
    Sampler *sampler = &samplers[thread->index];
    if (sampler->has_timer)
        syscall(SYS_timer_delete, sampler->timer);
    sampler->has_timer = false;
}

const ProbeModule sampler_module = {
    .name = "sampler",
    .process_start = start_process,

    .thread_start = start_thread,
    .thread_end = end_thread,
};
