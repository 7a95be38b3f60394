// The times behind the POP efficiencies (POP3 deliverable D4.1, section 2.1). The totals of the window are the
// probe's own, whatever became of the log; the chains between them, and marked regions, come from the replay.
#include <math.h>

#include "collectors/record/log/read_log.h"
#include "collectors/record/log/split.h"
#include "collectors/record/log/workers.h"
#include "collectors/record/readers/readers.h"

// NULL if the efficiencies can be given.
static const char *obstacle(const Reading *reading) {
    const Spool *spool = reading->spool;
    const char *unmeasured_threads = readers_openmp_obstacle(reading);
    if (unmeasured_threads)
        return unmeasured_threads;
    if (!spool->uses_mpi)
        return spool->processes.count > 1 ? "without MPI, the waiting of processes is not measured" : NULL;
    if (spool->has_several_worlds)
        return "the command ran several MPI jobs";
    if (spool->rank_count < reading->run->ranks)
        return "some ranks left no data";
    for (size_t i = 0; i < spool->processes.count; i++)
        if (!spool->processes.items[i].header->window_begin)
            return "MPI_Init did not return on every rank";
    return NULL;
}

// By location; NaN for a thread that is no worker.
static double *useful_times(const Reading *reading, const ReplayedRun *log) {
    double *useful_s = ARENA_NEW(reading->arena, double, log->replay.location_count);
    size_t helper_count = 0;
    for (size_t i = 0; i < log->replay.location_count; i++) {
        const Process *process = &reading->spool->processes.items[log->threads[i].process];
        useful_s[i] =
            log->threads[i].is_worker ? spool_useful_seconds(process, i - process->first_location) : (double)NAN;
        helper_count += !log->threads[i].is_worker;
    }
    if (helper_count)
        sink_note(reading->sink, "pop", "Helper threads that hardly ran do not count as workers: %zu.", helper_count);
    return useful_s;
}

static PopTimes exact_times(const Reading *reading, const ReplayedRun *log, const double *useful_s) {
    static const Metric useful = {"useful", "s", AGGREGATE_SUM, ORIGIN_MEASURED};
    const Spool *spool = reading->spool;
    double *length_s = ARENA_NEW(reading->arena, double, spool->processes.count);
    for (size_t i = 0; i < spool->processes.count; i++)
        length_s[i] = spool_window_seconds(&spool->processes.items[i]);
    for (size_t i = 0; i < log->replay.location_count; i++)
        readers_add(reading->sink, &useful, i, useful_s[i]);
    return replay_totals(log, length_s, useful_s, true);
}

void readers_pop(const Reading *reading) {
    const Spool *spool = reading->spool;
    Sink *sink = reading->sink;
    const char *reason = obstacle(reading);
    if (reason) {
        sink_note(sink, "pop", "No efficiencies: %s.", reason);
        return;
    }
    ReplayedRun log = read_log(spool, reading->arena);
    double *useful_s = useful_times(reading, &log);
    workers_drop_leaders(spool, &log, useful_s, sink);
    const char *flaw = workers_judge_unseen(spool, &log, useful_s, sink);
    PopTimes whole = exact_times(reading, &log, useful_s);
    if (flaw) {
        pop_times_write(sink, REGION_ALL, &whole, NULL);
        sink_note(sink, "pop", "Serialisation, transfer, waits and the efficiencies of marked regions are unknown: %s.",
                  flaw);
        return;
    }
    const double share = split_loss(sink, spool, &log, &whole);
    pop_times_write(sink, REGION_ALL, &whole, NULL);
    replay_store(sink, &log, share);
}
