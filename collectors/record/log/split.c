#include "collectors/record/log/split.h"

#include "base/number.h"

static double logged_share(const Spool *spool, const Replay *replay) {
    double logged_s = 0, window_s = 0;
    for (size_t i = 0; i < spool->processes.count; i++) {
        logged_s += replay->scopes[REPLAY_WHOLE].length_s[i];
        window_s += spool_window_seconds(&spool->processes.items[i]);
    }
    return replay->is_cut && logged_s < window_s ? logged_s / window_s : 1;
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

double split_loss(Sink *sink, const Spool *spool, const ReplayedRun *log, PopTimes *exact) {
    const Replay *replay = &log->replay;
    const PopTimes logged = replay_times(log, REPLAY_WHOLE);
    const double share = logged_share(spool, replay);
    const bool is_too_short =
        replay->is_cut && unlogged_loss(exact, &logged) > REPLAY_TOLERANCE * exact->of[POP_RUNTIME];
    if (is_too_short && share == 0) {
        sink_note(sink, "pop", "Serialisation and transfer are unknown: no events were logged.");
    } else if (is_too_short) {
        sink_note(sink, "pop", "Serialisation and transfer are unknown: the log covers only the first %s of the run.",
                  number_percent(share).text);
    } else if (!replay_leaves_doubt(sink, replay, &logged)) {
        add_chains(exact, &logged);
        note_operations(sink, replay);
    }
    if (share > 0 && share < POP_NEARLY_WHOLE && !is_too_short)
        sink_note(sink, "pop", "The log covers only the first %s of the run, but the rest lost too little to matter.",
                  number_percent(share).text);
    if (share < POP_NEARLY_WHOLE && replay->scope_count > 1)
        sink_note(sink, "pop", "Marked regions have no efficiencies, since those need a whole log.");
    else if (log->regions.count > replay->scope_count)
        sink_note(sink, "pop", "Only the first %d marked regions have efficiencies.", REPLAY_REGION_LIMIT);
    if (share < POP_NEARLY_WHOLE)
        sink_figure(sink, &(Figure){REGION_ALL, POP_LOG_WINDOWS_FIGURE, 1, ORIGIN_MEASURED});
    return share;
}
