// Samples each thread's program counter by a timer on its own CPU clock. Unlike a timer of real time, that never
// interrupts a blocking call, and unlike setitimer it does not outlive exec.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "collectors/probe/core.h"
#include "collectors/probe/counters/protocol.h"
#include "collectors/probe/kernel_files.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/probe/mpi/call.h"
#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/series/series.h"

// Ignored by default, so it is harmless to a program that resets its handlers; and gprof keeps SIGPROF.
#define SAMPLE_SIGNAL SIGURG

enum {
    PERIOD_NS = 1000000, // the kernel may round it up to its tick, and then reports the overrun
    HEARTBEAT_NS = 100000000,
    FIRST_CAPACITY = 256,
    LAST_CAPACITY = 65536,
    MAPPING_LIMIT = 4096,
};

typedef struct {
    SpoolSample *samples;
    size_t count, capacity;
} Table;

typedef struct {
    Table functions, callers;
    timer_t timer;
    bool has_timer;
} Sampler;

static Sampler samplers[PROBE_THREAD_LIMIT];
static int sampler_count;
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

static bool grow(Table *table, uint32_t kind, const ProbeThread *thread) {
    const size_t wanted = table->capacity ? table->capacity * 4 : FIRST_CAPACITY;
    const size_t capacity = wanted < LAST_CAPACITY ? wanted : LAST_CAPACITY;
    SpoolSample *samples = probe_spool_add(kind, thread, capacity * sizeof *samples);
    if (samples)
        *table = (Table){samples, 0, capacity};
    return samples != NULL;
}

// The sample's own address is a key, which holds more than the `address` of the code.
static void add_sample(const ProbeThread *thread, uint32_t kind, SpoolSample sample, uint64_t address) {
    static PROBE_THREAD_LOCAL uint64_t unmapped_address;
    Table *table = kind == SPOOL_SAMPLES ? &samplers[thread->index].functions : &samplers[thread->index].callers;
    if (table->count * 4 >= table->capacity * 3 && !grow(table, kind, thread))
        return;
    size_t slot = (size_t)(sample.address * 0x9e3779b97f4a7c15u >> 32) & (table->capacity - 1);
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

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    const ProbeThread *thread = probe_current_thread;
    if (!thread || info->si_code != SI_TIMER)
        return;
    const int saved_errno = errno;
    take_sample(thread, context, 1 + (uint32_t)(info->si_overrun > 0 ? info->si_overrun : 0));
    if (probe_nanoseconds() - probe_process->latest.nanoseconds > HEARTBEAT_NS)
        probe_heartbeat();
    errno = saved_errno;
}

static bool owns_signal(void) {
    struct sigaction action;
    return sigaction(SAMPLE_SIGNAL, NULL, &action) == 0 && action.sa_sigaction == on_signal;
}

// A program that handles the signal must not get ours: mpirun, for one, would announce each and pass it on.
static void give_way_to(int number, sighandler_t handler) {
    if (number != SAMPLE_SIGNAL || handler == SIG_DFL || handler == SIG_IGN)
        return;
    for (int i = 0; i < sampler_count; i++)
        if (samplers[i].has_timer)
            timer_settime(samplers[i].timer, 0, &(struct itimerspec){0}, NULL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    static __typeof__(&sigaction) next;
    if (!next)
        next = (__typeof__(next))dlsym(RTLD_NEXT, "sigaction");
    if (action && action->sa_sigaction != on_signal)
        give_way_to(number, action->sa_handler);
    return next(number, action, old);
}

static __typeof__(&signal) next_signal;

// Early, since handlers call signal, and dlsym is not safe in them.
__attribute__((constructor)) static void find_signal(void) {
    next_signal = (__typeof__(next_signal))dlsym(RTLD_NEXT, "signal");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT sighandler_t signal(int number, sighandler_t handler) {
    if (!next_signal)
        find_signal();
    give_way_to(number, handler);
    return next_signal(number, handler);
}

static bool start_process(void) {
    memset(samplers, 0, (size_t)sampler_count * sizeof *samplers);
    sampler_count = 0;
    mapping_count = 0;
    is_reading_mappings = has_failed = false;
    // Without samples, nothing would read the counters at the end of an interval.
    if (getenv(SPOOL_NO_SAMPLING_VARIABLE) && !(getenv(SERIES_INTERVAL_VARIABLE) && getenv(COUNTING_VARIABLE)))
        return false;
    struct sigaction action;
    sigaction(SAMPLE_SIGNAL, NULL, &action);
    if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN && !owns_signal()) {
        probe_fail("Functions were not sampled, since the program uses SIGURG itself.");
        return false;
    }
    action = (struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    sigaction(SAMPLE_SIGNAL, &action, NULL);
    probe_process->sample_period_ns = PERIOD_NS;
    return true;
}

static void end_process(void) {
    if (!owns_signal())
        probe_fail("The program took over SIGURG, which ended the sampling: later time shows as off the CPU.");
}

static void start_thread(ProbeThread *thread) {
    Sampler *sampler = &samplers[thread->index];
    for (int count = sampler_count; count <= thread->index; count = sampler_count)
        __sync_bool_compare_and_swap(&sampler_count, count, thread->index + 1);
    if (!owns_signal())
        return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    sampler->has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) == 0;
    if (!sampler->has_timer) {
        if (!__atomic_test_and_set(&has_failed, __ATOMIC_RELAXED))
            probe_fail("A thread was not sampled, and shows as off the CPU (timer_create: %s).", strerror(errno));
        return;
    }
    // Thread pools often start with every signal blocked.
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SAMPLE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    timer_settime(sampler->timer, 0, &(struct itimerspec){{0, PERIOD_NS}, {0, PERIOD_NS}}, NULL);
}

static void end_thread(ProbeThread *thread) {
    Sampler *sampler = &samplers[thread->index];
    if (sampler->has_timer)
        timer_delete(sampler->timer);
    sampler->has_timer = false;
}

const ProbeModule sampler_module = {
    .name = "sampler",
    .process_start = start_process,
    .process_end = end_process,
    .thread_start = start_thread,
    .thread_end = end_thread,
};
