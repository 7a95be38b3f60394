#include "collectors/record/log/split.h"

#include "base/number.h"

static double logged_share(const Spool *spool, const Replay *replay) {
    double window_s = 0;
    for (size_t i = 0; i < spool->processes.count; i++)
        window_s += spool_window_seconds(&spool->processes.items[i]);
    return (replay->is_cut || replay->window_count) && replay->logged_s < window_s ? replay->logged_s / window_s : 1;
}

// The part of the loss, T - Umax, that may be either serialisation or transfer. The rest of the run can neither
// shorten the logged chain nor give back the logged transfer.
static double unlogged_loss(const PopTimes *exact, const PopTimes *logged) {
    const double *whole = exact->of, *part = logged->of;
    if (!(part[POP_RUNTIME] > 0))
        return whole[POP_RUNTIME] - whole[POP_USEFUL_MAX];
    return whole[POP_RUNTIME] - (part[POP_RUNTIME] - part[POP_IDEAL]) - MAX_OF(whole[POP_USEFUL_MAX], part[POP_IDEAL]);
}

// Divides the exact loss as that of the logged part divides.
static void add_chains(PopTimes *exact, const PopTimes *logged) {
    const double loss = exact->of[POP_RUNTIME] - exact->of[POP_USEFUL_MAX];
    const double logged_loss = logged->of[POP_RUNTIME] - logged->of[POP_USEFUL_MAX];
    for (size_t i = POP_PROCESS_PATH; i < POP_RUNTIME; i++) {
        const double share = logged_loss > 0 ? (logged->of[i] - logged->of[POP_USEFUL_MAX]) / logged_loss : 0;
        exact->of[i] = exact->of[POP_USEFUL_MAX] + share * loss;
    }
    replay_keep_in_order(exact);
}

static void note_operations(Sink *sink, const Replay *replay) {
    if (replay->unmatched_count)
        sink_note(sink, "pop", "Operations that could not be matched: %s. Any waiting in them counts as transfer.",
                  number_count((double)replay->unmatched_count).text);
    if (replay->unordered_count)
        sink_note(sink, "pop",
                  "Calls whose order across ranks is unknown, such as MPI_Win_lock: %s. Any waiting in them counts "
                  "as transfer.",
                  number_count((double)replay->unordered_count).text);
}

// They can if they give the totals that the probe has measured.
static bool take_windows(ReplayedRun *log, const PopTimes *exact) {
    static const PopQuantity totals[] = {POP_USEFUL_AVG, POP_USEFUL_MAX, POP_RUNTIME};
    ReplayedRun sampled = *log;
    sampled.replay = log->windows;
    if (!sampled.replay.window_count)
        return false;
    const PopTimes estimate = replay_times(&sampled, REPLAY_WHOLE);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        if (!(fabs(estimate.of[totals[i]] - exact->of[totals[i]]) <= REPLAY_TOLERANCE * exact->of[POP_RUNTIME]))
            return false;
    *log = sampled;
    return true;
}

static void note_coverage(Sink *sink, const ReplayedRun *log, double share, bool is_enough) {
    const NumberText percent = number_percent(share);
    if (share == 0 && !is_enough)
        sink_note(sink, "pop", "Serialisation and transfer are unknown: no events were logged.");
    else if (!is_enough)
        sink_note(sink, "pop", "Serialisation and transfer are unknown: the log covers only the first %s of the run%s.",
                  percent.text, log->replay.has_gaps ? ", and windows that cannot stand for the rest" : "");
    else if (log->replay.window_count)
        sink_note(sink, "pop",
                  "Serialisation, transfer and waits are estimates: the log covers only %s of the run, in %zu windows "
                  "spread over it. The totals are exact.",
                  percent.text, log->replay.window_count);
    else if (share > 0 && share < POP_NEARLY_WHOLE)
        sink_note(sink, "pop", "The log covers only the first %s of the run, but the rest lost too little to matter.",
                  percent.text);
    if (share < POP_NEARLY_WHOLE && log->replay.scope_count > 1)
        sink_note(sink, "pop", "Marked regions have no efficiencies, since those need a whole log.");
    else if (log->regions.count > log->replay.scope_count)
        sink_note(sink, "pop", "Only the first %d marked regions have efficiencies.", REPLAY_REGION_LIMIT);
}

double split_loss(Sink *sink, const Spool *spool, ReplayedRun *log, PopTimes *exact) {
    const bool has_windows = take_windows(log, exact);
    const Replay *replay = &log->replay;
    const PopTimes logged = replay_times(log, REPLAY_WHOLE);
    const double share = logged_share(spool, replay);
    const bool is_enough =
        has_windows || !replay->is_cut || unlogged_loss(exact, &logged) <= REPLAY_TOLERANCE * exact->of[POP_RUNTIME];
    note_coverage(sink, log, share, is_enough);
    if (is_enough && !replay_leaves_doubt(sink, replay, &logged)) {
        add_chains(exact, &logged);
        note_operations(sink, replay);
    }
    if (share < 1)
        sink_figure(sink, &(Figure){REGION_ALL, POP_LOG_WINDOWS_FIGURE, has_windows ? (double)replay->window_count : 1,
                                    ORIGIN_MEASURED});
    return share;
}
