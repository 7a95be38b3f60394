#include "collectors/probe/mpi/polls.h"

#include <sys/resource.h>

enum {
    GAP_NS = 2000,            // a longer gap is work. An empty loop in Python takes a few tenths of this
    NEAR_NS = 50000,          // more than an interrupt or a signal costs, or a loop spends on requests that are done
    NOTE_NS = 200000,         // how often a loop notes its CPU time, which takes two system calls
    REAL_WORK_NS = 1000000,   // with this much CPU time a gap is work as a whole, like any other time outside MPI
    LONE_SLEEP_NS = 15000000, // a longer sleep between two polls may stand for work, unless the loop sleeps again
};

Poller pollers[PROBE_THREAD_LIMIT];
PollLimits polls_limits;

static double ticks_per_ns;

static uint64_t ticks_in(double ns) {
    return (uint64_t)(ns * ticks_per_ns);
}

static uint64_t cpu_nanoseconds(void) {
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

void polls_note_usage(Poller *poller) {
    struct rusage usage = {0};
    poller->is_noting = true;
    getrusage(RUSAGE_THREAD, &usage);
    poller->sleep_count = usage.ru_nvcsw;
    poller->cpu_ns = cpu_nanoseconds();
    poller->resumed = poller->noted = probe_ticks();
    poller->is_noting = false;
}

// Since the latest poll. That ended soon after a note, and the thread is taken to have run in between.
static double computed_ns(const Poller *poller, uint64_t cpu_ns) {
    const double ns = (double)(cpu_ns - poller->cpu_ns) - (double)(poller->resumed - poller->noted) / ticks_per_ns;
    return ns > 0 ? ns : 0;
}

// A loop that shares its core loses it in a gap as often as in a poll, and that time is still waiting. A lone short
// gap, as from an interrupt, is not worth asking about, and does not end the loop either.
uint64_t polls_work_in_gap(Poller *poller, uint64_t now) {
    const Poller before = *poller;
    const uint64_t gap = now - before.resumed;
    poller->is_looping = false;
    if (before.cpu_ns && gap <= polls_limits.near && before.is_looping)
        return gap;
    if (before.cpu_ns && gap > polls_limits.near) {
        polls_note_usage(poller);
        const double ns = computed_ns(&before, poller->cpu_ns);
        const uint64_t computed = ticks_in(ns);
        poller->is_looping = poller->sleep_count == before.sleep_count && ns < REAL_WORK_NS && 2 * computed < gap;
        if (poller->is_looping)
            return computed;
    }
    polls_begin_loop(poller, now);
    return gap;
}

// A sample that falls due as the thread loses its core is taken much later.
bool polls_is_waiting(const ProbeThread *thread) {
    Poller *poller = &pollers[thread->index];
    // No sleep lasts for two samples, and one that a handler has jumped out of must not hide more than one.
    const uint64_t now = probe_ticks();
    if (poller->asleep_until == UINT64_MAX)
        poller->asleep_until = now + polls_limits.note;
    if (now < poller->asleep_until || poller->is_noting)
        return true;
    if (!poller->is_looping || !poller->cpu_ns)
        return false;
    if (now - poller->resumed > polls_limits.near)
        poller->is_looping = computed_ns(poller, cpu_nanoseconds()) < 2 * NEAR_NS;
    return poller->is_looping;
}

void polls_set_limits(void) {
    const SpoolMoment start = probe_process->start, latest = probe_process->latest;
    ticks_per_ns = (double)(latest.ticks - start.ticks + 1) / (double)(latest.nanoseconds - start.nanoseconds + 1);
    polls_limits = (PollLimits){ticks_in(GAP_NS),
                                ticks_in(NEAR_NS),
                                ticks_in(NOTE_NS),
                                ticks_in(LONE_SLEEP_NS),
                                ticks_in(LOG_SHORTEST_HOLD_NS),
                                ticks_in(LOG_SHORTEST_ABSENCE_NS)};
}

static void begin_window(ProbeThread *thread) {
    (void)thread;
    polls_set_limits();
}

static void end_loop(ProbeThread *thread) {
    if (polls_limits.gap) // a process that neither polls nor sleeps is spared the page
        pollers[thread->index] = (Poller){0};
}

// A region's own times are taken by then, and a gap cannot be taken back from them.
static void change_path(ProbeThread *thread, uint32_t left, uint32_t entered) {
    (void)left, (void)entered;
    end_loop(thread);
}

const ProbeModule polls_module = {
    .name = "polls", .thread_start = end_loop, .window_begin = begin_window, .marker = change_path};
