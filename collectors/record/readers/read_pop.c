// The times behind the POP efficiencies (POP3 deliverable D4.1, section 2.1). The totals of the window are the
// probe's own, whatever became of the log; the chains between them, and marked regions, come from the replay.
#include <math.h>

#include "base/number.h"
#include "collectors/record/log/read_log.h"
#include "collectors/record/log/workers.h"
#include "collectors/record/readers/readers.h"

// A loss below this share of the runtime says nothing about how a larger one divides.
static const double NEGLIGIBLE = 1e-3;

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

// Divides the exact loss, T - Umax, as that of the logged part divides. False if that part cannot tell.
static bool add_chains(PopTimes *exact, const PopTimes *logged, bool is_cut) {
    const double loss = exact->of[POP_RUNTIME] - exact->of[POP_USEFUL_MAX];
    const double logged_loss = logged->of[POP_RUNTIME] - logged->of[POP_USEFUL_MAX];
    if (is_cut && !(logged_loss > NEGLIGIBLE * logged->of[POP_RUNTIME]) && loss > NEGLIGIBLE * exact->of[POP_RUNTIME])
        return false;
    for (size_t i = POP_PROCESS_PATH; i < POP_RUNTIME; i++) {
        const double share = logged_loss > 0 ? (logged->of[i] - logged->of[POP_USEFUL_MAX]) / logged_loss : 0;
        exact->of[i] = exact->of[POP_USEFUL_MAX] + share * loss;
    }
    replay_keep_in_order(exact);
    return true;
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

static double logged_share(const Spool *spool, const Replay *replay) {
    double logged_s = 0, window_s = 0;
    for (size_t i = 0; i < spool->processes.count; i++) {
        logged_s += replay->scopes[REPLAY_WHOLE].length_s[i];
        window_s += spool_window_seconds(&spool->processes.items[i]);
    }
    return replay->is_cut && logged_s < window_s ? logged_s / window_s : 1;
}

static void note_caveats(Sink *sink, const ReplayedRun *log, double share, bool is_split) {
    const Replay *replay = &log->replay;
    if (!is_split && share == 0)
        sink_note(sink, "pop", "Serialisation and transfer are unknown: no events were logged.");
    else if (!is_split)
        sink_note(sink, "pop", "Serialisation and transfer are unknown: the log covers only %s of the run.",
                  number_percent(share).text);
    else if (share < 1 - NEGLIGIBLE)
        sink_note(sink, "pop",
                  "The log covers only %s of the run. The totals are exact; the split into serialisation and "
                  "transfer, waits and marked regions are those of the part logged.",
                  number_percent(share).text);
    if (replay->unmatched_count)
        sink_note(sink, "pop", "Operations that could not be matched: %s. Any waiting in them counts as transfer.",
                  number_count((double)replay->unmatched_count).text);
    if (replay->unordered_count)
        sink_note(sink, "pop",
                  "Calls whose order across ranks is unknown, such as MPI_Win_lock: %s. Any waiting in them counts "
                  "as transfer.",
                  number_count((double)replay->unordered_count).text);
    if (log->regions.count > replay->scope_count)
        sink_note(sink, "pop", "Only the first %d marked regions have efficiencies.", REPLAY_REGION_LIMIT);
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
    const Replay *replay = &log.replay;
    const double share = logged_share(spool, replay);
    const PopTimes logged = replay_times(&log, REPLAY_WHOLE);
    const bool is_split = add_chains(&whole, &logged, replay->is_cut);
    pop_times_write(sink, REGION_ALL, &whole, NULL);
    replay_store(sink, &log, share);
    note_caveats(sink, &log, share, is_split);
}
