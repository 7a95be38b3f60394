// How long each thread was on a CPU, on which, and where it was allowed to be.
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/markers/markers.h"
#include "collectors/probe/series/series.h"

// Runtimes bind their threads after starting them, so the mask is read again now and then.
enum { SAMPLES_PER_MASK = 32 };

typedef struct {
    MarkingActivity *record;
    clockid_t clock;
    uint64_t offset_ns; // from the occupant's clock to the record's total
    int last_cpu;
    unsigned sample_count;
    bool is_alive;
} Activity;

static Activity activities[PROBE_THREAD_LIMIT];
static int activity_count, cpu_count;

static bool read_clock(clockid_t clock, uint64_t *nanoseconds) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        return false;
    *nanoseconds = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return true;
}

static void update_time(const Activity *activity) {
    uint64_t nanoseconds;
    if (activity->is_alive && read_clock(activity->clock, &nanoseconds))
        activity->record->cpu_ns = nanoseconds + activity->offset_ns;
}

static void update_mask(const ProbeThread *thread) {
    MarkingActivity *record = activities[thread->index].record;
    if (record)
        sched_getaffinity(0, sizeof record->allowed, (cpu_set_t *)(void *)record->allowed);
}

void activity_sample(const ProbeThread *thread, uint32_t periods) {
    Activity *activity = &activities[thread->index];
    const int cpu = sched_getcpu();
    if (!activity->is_alive)
        return;
    update_time(activity);
    if (activity->sample_count++ % SAMPLES_PER_MASK == 0)
        update_mask(thread);
    if (cpu < 0 || cpu >= cpu_count)
        return;
    place_note(thread, cpu);
    activity->record->periods[cpu] += periods;
    activity->record->migrations += activity->last_cpu >= 0 && activity->last_cpu != cpu;
    activity->last_cpu = cpu;
}

static bool start_process(void) {
    memset(activities, 0, (size_t)activity_count * sizeof *activities);
    activity_count = 0;
    if (!cpu_count) {
        const long configured = account->configured_cpus, current = sched_getcpu();
        // In a container the count may be lower than the numbers of its CPUs.
        cpu_count = configured > current && configured > 256 ? (int)configured : 256;
        cpu_count = current >= cpu_count ? MARKING_CPU_LIMIT : cpu_count;
    }
    return true;
}

static void start_thread(ProbeThread *thread) {
    Activity *activity = &activities[thread->index];
    probe_raise_count(&activity_count, thread);
    if (thread->index == 0 || !activity->record)
        activity->record =
            probe_spool_add(MARKING_ACTIVITY, thread, sizeof *activity->record + (size_t)cpu_count * sizeof(uint32_t));
    uint64_t nanoseconds; // a CPU clock goes on across exec
    if (!activity->record || pthread_getcpuclockid(pthread_self(), &activity->clock) != 0 ||
        !read_clock(activity->clock, &nanoseconds))
        return;
    activity->offset_ns = activity->record->cpu_ns - nanoseconds;
    activity->last_cpu = -1;
    activity->sample_count = 0;
    if (spool_is_worth_keeping())
        update_mask(thread);
    __atomic_store_n(&activity->is_alive, true, __ATOMIC_RELEASE);
}

static void end_thread(ProbeThread *thread) {
    update_time(&activities[thread->index]);
    activities[thread->index].is_alive = false;
}

void activity_update_all(void) {
    for (int i = 0; i < activity_count; i++)
        update_time(&activities[i]);
}

// MPI_Init may bind the rank.
static void begin_window(ProbeThread *thread) {
    update_mask(thread);
}

const ProbeModule activity_module = {
    .name = "activity",
    .process_start = start_process,
    .process_end = activity_update_all,
    .thread_start = start_thread,
    .thread_end = end_thread,
    .window_begin = begin_window,
};
