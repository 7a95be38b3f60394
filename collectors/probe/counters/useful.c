// Instructions and cycles in useful time, from readings at the edges of MPI calls and of the window. The counters
// cover the whole process, so they tell this only of one whose main thread is its one worker.
#include "collectors/probe/counters/counting.h"
#include "collectors/probe/probe.h"
#include "collectors/spool/counters.h"

static CountingUseful *record;
static CountingWork since;
static bool is_running;

static void stop(ProbeThread *thread) {
    CountingWork now;
    if (thread->index || !is_running)
        return;
    is_running = false;
    if (!counting_read_work(&now)) {
        record->has_failed = true;
        return;
    }
    record->work.instructions += now.instructions - since.instructions;
    record->work.cycles += now.cycles - since.cycles;
}

static void start(ProbeThread *thread) {
    if (thread->index || is_running || probe_is_paused || probe_process->window_end)
        return;
    is_running = counting_read_work(&since);
    record->has_failed |= !is_running;
}

static void begin_window(ProbeThread *thread) {
    stop(thread);
    record->work = (CountingWork){0};
    start(thread);
}

// A forked child is counted by its parent.
static bool start_process(void) {
    CountingWork work;
    if (record || !counting_read_work(&work))
        return false;
    record = probe_spool_add(COUNTING_SPOOL_USEFUL, NULL, sizeof *record);
    return record != NULL;
}

const ProbeModule useful_counts_module = {
    .name = "useful counts",
    .process_start = start_process,
    .thread_start = start,
    .thread_end = stop,
    .window_begin = begin_window,
    .window_end = stop,
    .window_reopen = start,
    .pause = stop,
    .resume = start,
    .mpi_enter = stop,
    .mpi_leave = start,
};
