// Samples each thread's program counter by a timer on its own CPU clock. Unlike a timer of real time, that never
// interrupts a blocking call, and unlike setitimer it does not outlive exec. sample_signal.c keeps it from the program.
//
// A thread's tables are written only by its own signal handler, so they need no lock. A full table is never copied:
// a larger one is added, and the reader sums them. A slot gets its address before its periods, and the reader skips one
// without periods, so SIGKILL costs at most the sample in progress.
//
// The list of mappings is shared, behind a flag that a handler only tries for, since it must not wait. One that finds
// it taken remembers the address, and tries again at its next sample; if there is none, that code may stay unnamed.
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/mix.h"
#include "collectors/probe/core.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/probe/mpi/call.h"
#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/series/series.h"
#include "collectors/probe/threading/unseen.h"
#include "collectors/spool/counters.h"
#include "collectors/spool/kernel_files.h"

enum {
    PERIOD_NS = 1000000, // the kernel may round it up to its tick, so a sample stands for the CPU time since the last
    HEARTBEAT_NS = 100000000,
    FIRST_CAPACITY = 256,
    LAST_CAPACITY = 65536,
    MAPPING_LIMIT = 4096,
};

typedef struct {
    SpoolSample *samples;
    size_t count, capacity;
} SampleTable;

typedef struct {
    SampleTable functions, callers;
    uint64_t sampled_ns; // the CPU time that the samples so far stand for
    int timer;
    bool has_timer;
} Sampler;

static Sampler samplers[PROBE_THREAD_LIMIT];
static int sampler_count;
static clockid_t timer_clock;
static uint64_t total_periods; // until the process is worth keeping
static const SpoolMapping *mappings[MAPPING_LIMIT];
static size_t mapping_count;
static bool is_reading_mappings, has_failed;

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
    return 1; // in no mapping, so it shows as unknown
#endif
}

static bool is_mapped(uint64_t address) {
    for (size_t i = 0; i < mapping_count; i++)
        if (address >= mappings[i]->start && address < mappings[i]->end)
            return true;
    return false;
}

static void add_mapping(const KernelMapping *found, void *unused) {
    (void)unused;
    SpoolMapping *mapping = probe_spool_add(SPOOL_MAPPING, NULL, sizeof *mapping + strlen(found->path) + 1);
    if (mapping) {
        *mapping = (SpoolMapping){found->start, found->end, found->offset};
        memcpy(mapping->path, found->path, strlen(found->path));
        mappings[mapping_count++] = mapping;
    }
}

// Looked up when first hit, which also finds what dlopen loads. False if another thread is at it.
static bool record_mapping(uint64_t address) {
    if (__atomic_test_and_set(&is_reading_mappings, __ATOMIC_ACQUIRE))
        return false;
    if (mapping_count < MAPPING_LIMIT && !is_mapped(address)) {
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        kernel_files_find_mapping(address, add_mapping, NULL);
        pthread_setcancelstate(cancel_state, NULL);
    }
    __atomic_clear(&is_reading_mappings, __ATOMIC_RELEASE);
    return true;
}

static bool grow(SampleTable *table, uint32_t kind, const ProbeThread *thread) {
    const size_t wanted = table->capacity ? table->capacity * 4 : FIRST_CAPACITY;
    const size_t capacity = wanted < LAST_CAPACITY ? wanted : LAST_CAPACITY;
    SpoolSample *samples = probe_spool_add(kind, thread, capacity * sizeof *samples);
    if (samples)
        *table = (SampleTable){samples, 0, capacity};
    return samples != NULL;
}

// The sample's own address is a key, which holds more than the `address` of the code.
static void add_sample(const ProbeThread *thread, uint32_t kind, SpoolSample sample, uint64_t address) {
    static PROBE_THREAD_LOCAL uint64_t unmapped_address;
    SampleTable *table = kind == SPOOL_SAMPLES ? &samplers[thread->index].functions : &samplers[thread->index].callers;
    if (table->count * 4 >= table->capacity * 3 && !grow(table, kind, thread))
        return;
    size_t slot = mix_cheaply(sample.address) & (table->capacity - 1);
    while (table->samples[slot].address && table->samples[slot].address != sample.address)
        slot = (slot + 1) & (table->capacity - 1);
    if (unmapped_address && record_mapping(unmapped_address))
        unmapped_address = 0;
    if (!table->samples[slot].address) {
        table->samples[slot].address = sample.address;
        table->count++;
        if (!record_mapping(address))
            unmapped_address = address;
    }
    table->samples[slot].periods += sample.periods;
}

static void take_sample(const ProbeThread *thread, const ucontext_t *context, uint32_t periods) {
    const uint32_t function = thread->record->mpi_function;
    if (!thread->in_runtime && !polls_is_waiting(thread)) {
        const uint64_t address = probe_is_paused ? MARKING_SAMPLE_PAUSED : program_counter(context);
        const uint64_t key = address | (regions_is_inside(thread) ? MARKING_SAMPLE_INSIDE : 0);
        add_sample(thread, SPOOL_SAMPLES, (SpoolSample){key, periods}, address);
    } else if (function != SPOOL_NOT_MPI && mpi_caller) {
        // One back, since a call may be a function's last instruction.
        const uint64_t address = probe_is_paused ? MARKING_SAMPLE_PAUSED : mpi_caller - 1;
        add_sample(thread, MARKING_CALLERS, (SpoolSample){marking_caller_key(function, address), periods}, address);
    }
    activity_sample(thread, periods);
    intervals_sample(thread);
}

static uint64_t cpu_nanoseconds(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static void on_signal(void *context) {
    const ProbeThread *thread = probe_current_thread;
    if (!thread)
        return;
    const int saved_errno = errno;
    Sampler *sampler = &samplers[thread->index];
    const uint64_t periods = (cpu_nanoseconds() - sampler->sampled_ns) / PERIOD_NS;
    sampler->sampled_ns += periods * PERIOD_NS;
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
    enum { OWN_USER_TIME = -3 }; // the kernel's number for this thread's CPUCLOCK_VIRT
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
    mapping_count = total_periods = 0;
    is_reading_mappings = has_failed = false;
    // Without samples, nothing would read the counters at the end of an interval.
    if (!has_started && (is_wanted = !getenv(SPOOL_NO_SAMPLING_VARIABLE) ||
                                     (getenv(SERIES_INTERVAL_VARIABLE) && getenv(COUNTING_VARIABLE)))) {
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
            probe_fail("A thread was not sampled, and shows as off the CPU: %s.", strerror(errno));
        return;
    }
    sampler->sampled_ns = cpu_nanoseconds();
    syscall(SYS_timer_settime, sampler->timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL);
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
