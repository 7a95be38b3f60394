// Steps of a fixed length. Nothing wakes the rank at their ends: it catches up at its next sample or at the next edge
// of an MPI call. Between two of those it was either in MPI or not, so time can be shared out afterwards.
#include <stdlib.h>

#include "collectors/probe/markers/markers.h"
#include "collectors/probe/series/series.h"

// The length of a tick is only estimated, so the clock is asked a little before an interval should end.
static const double EARLY = 0.99;

static const ProbeThread *owner; // NULL while no interval runs
static uint64_t interval_ns, origin_ns, step, deadline, taken_bytes;
static MarkingTime seen;
static bool is_in_mpi, is_taking_bytes;

uint64_t intervals_present(void) {
    return __atomic_load_n(&owner, __ATOMIC_ACQUIRE) ? (probe_nanoseconds() - origin_ns) / interval_ns : SERIES_NO_STEP;
}

// If another thread is at it, the bytes wait for the next call.
void intervals_take_written(void) {
    if (!owner || __atomic_test_and_set(&is_taking_bytes, __ATOMIC_ACQUIRE))
        return;
    const uint64_t present = intervals_present(), total = written_total();
    if (present != SERIES_NO_STEP) {
        series_add(&series_head->columns[SERIES_BYTES], present, (double)(total - taken_bytes));
        taken_bytes = total;
    }
    __atomic_clear(&is_taking_bytes, __ATOMIC_RELEASE);
}

static void add_until(MarkingTime until) {
    MarkingTime time = {0};
    markers_add(&time, seen, until);
    seen = until;
    SeriesColumn *columns = series_head->columns;
    series_add(&columns[SERIES_TIME], step, (double)time.elapsed);
    series_add(&columns[SERIES_USEFUL], step, (double)time.useful);
    series_add(&columns[SERIES_MPI], step, is_in_mpi ? (double)time.elapsed : 0);
}

static int64_t cpu_ns(clockid_t clock) {
    struct timespec used = {0};
    clock_gettime(clock, &used);
    return (int64_t)used.tv_sec * 1000000000 + used.tv_nsec;
}

// Whether the process's other threads together used more CPU time than the calling one, since the last call.
static bool others_ran_more(void) {
    static int64_t lead;
    const int64_t before = lead;
    lead = cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - 2 * cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    return lead > before;
}

static void cross_edges(const ProbeThread *thread, MarkingTime now) {
    const SpoolMoment start = probe_process->start;
    const uint64_t now_ns = probe_nanoseconds(), present = (now_ns - origin_ns) / interval_ns;
    const double ticks_per_ns = (double)(now.elapsed - start.ticks) / (double)(now_ns - start.nanoseconds + 1);
    MarkingTime gap = {0};
    markers_add(&gap, seen, now);
    const double useful_share = gap.elapsed ? (double)gap.useful / (double)gap.elapsed : 0;
    // A thread without a sample was off the CPU, so its counts are older. Those of other threads may be from any time.
    if (present > step)
        series_take_counts(thread, step, others_ran_more() || !probe_process->sample_period_ns ? present - step : 1);
    while (step < present) {
        const uint64_t next = series_bin_end(&series_head->columns[SERIES_TIME], step, present);
        const uint64_t ago = (uint64_t)((double)(now_ns - origin_ns - next * interval_ns) * ticks_per_ns);
        const uint64_t part = now.elapsed > seen.elapsed + ago ? now.elapsed - ago - seen.elapsed : 0;
        add_until((MarkingTime){seen.elapsed + part, seen.useful + (uint64_t)((double)part * useful_share)});
        step = next;
    }
    series_head->count = step + 1;
    deadline = now.elapsed + (uint64_t)((double)(origin_ns + (step + 1) * interval_ns - now_ns) * ticks_per_ns * EARLY);
}

static void catch_up(const ProbeThread *thread) {
    const MarkingTime now = markers_now(thread);
    if (__builtin_expect(now.elapsed >= deadline, 0))
        cross_edges(thread, now);
    add_until(now);
}

void intervals_sample(const ProbeThread *thread) {
    if (thread == owner && !probe_is_in_hook)
        catch_up(thread);
}

static void enter_mpi(ProbeThread *thread) {
    if (thread != owner)
        return;
    is_in_mpi = thread->in_runtime; // a poll may have begun already (mpi/polls.h)
    catch_up(thread);
    is_in_mpi = true;
}

static void leave_mpi(ProbeThread *thread) {
    if (series_writes_file(thread->record->mpi_function))
        intervals_take_written();
    if (thread != owner)
        return;
    catch_up(thread);
    is_in_mpi = false;
}

// Again when MPI_Init returns, which is nearly one moment on all ranks.
static void begin(ProbeThread *thread) {
    owner = NULL;
    if (series_head)
        series_clear();
    else if (!series_open(thread, interval_ns))
        return;
    series_take_counts(thread, 0, 0);
    others_ran_more();
    taken_bytes = written_total();
    step = deadline = 0;
    is_in_mpi = false;
    origin_ns = probe_nanoseconds();
    seen = markers_now(thread);
    __atomic_store_n(&owner, thread, __ATOMIC_RELEASE);
}

static void end(ProbeThread *thread) {
    if (thread != owner)
        return;
    intervals_take_written();
    deadline = 0;
    catch_up(thread);
    series_take_counts(thread, step, 1);
    owner = NULL;
}

static void reopen(ProbeThread *thread) {
    if (!owner && series_head)
        __atomic_store_n(&owner, thread, __ATOMIC_RELEASE);
}

static void start_thread(ProbeThread *thread) {
    if (!thread->index)
        begin(thread);
}

static bool start_process(void) {
    interval_ns = probe_number_in(SERIES_INTERVAL_VARIABLE, 0);
    owner = NULL;
    is_taking_bytes = false;
    return interval_ns > 0;
}

const ProbeModule intervals_module = {
    .name = "intervals",
    .process_start = start_process,
    .thread_start = start_thread,
    .thread_end = end,
    .window_begin = begin,
    .window_end = end,
    .window_reopen = reopen,
    .mpi_enter = enter_mpi,
    .mpi_leave = leave_mpi,
};
