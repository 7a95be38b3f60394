// MPI may buffer a standard send, or hold the sender until the receive is posted; likewise a root that only sends.
// No status tells which it did. Such an operation is optional: it waited if its partner arrived while the call that
// completed it was blocked.
//
// MPI may also move a large message, or serve a window, only while the partner is in MPI. A call waited for that if it
// ended soon after the partner came back. To see this, long calls and returns from long absences are played in the
// order of their real times, so that a process's latest return is the one that matters.
//
// Only this needs the times of two processes on one clock. Those of a host share one. Hosts are taken to open their
// windows together, and a process that then receives before the send began has its clock put forward (Lamport, 1978).
#include <stdlib.h>

#include "analysis/replay/engine.h"
#include "base/hash.h"

static const double SHORTEST_HOLD_S = LOG_SHORTEST_HOLD_NS * 1e-9, SHORTEST_ABSENCE_S = LOG_SHORTEST_ABSENCE_NS * 1e-9;
// The clocks may still differ, so a partner may seem to come this share of the blocked time after its end. That bounds
// what a mistake costs.
static const double DOUBT = 1.0 / 16;
// If more of the blocked time follows a partner's return, that may have fallen into a slow transfer by chance.
static const double SOON = 1.0 / 4;

void holds_align_clocks(Engine *engine) {
    Map earliest = {0}; // by host
    for (int pass = 0; pass < 2; pass++) {
        for (Track *track = engine->tracks; track < engine->tracks + engine->track_count; track++) {
            const ReplayProcess *process = track->process;
            if (!process->host)
                continue;
            const uint64_t key = hash_of_text(process->host);
            const Track *first = map_get(&earliest, key);
            if (!first || process->window_begin < first->process->window_begin)
                map_set(&earliest, key, track);
            else
                track->origin_s = (double)(process->window_begin - first->process->window_begin) * process->tick_s;
        }
    }
    free(earliest.slots);
}

// A present that has reached the end of the window stands still, and so says nothing of the clock.
void holds_correct_clock(Track *track, const Stamp *stamp) {
    if (stamp && track->now_s > 0 && track->now_s < track->end_s)
        track->origin_s = MAX_OF(track->origin_s, stamp->real_s - track->now_s);
}

bool holds_are_possible(const ThreadCursor *thread) {
    return thread->blocked_s >= SHORTEST_HOLD_S;
}

double holds_doubt_s(const ThreadCursor *thread) {
    return DOUBT * thread->blocked_s;
}

static void hold_within(Engine *engine, ThreadCursor *thread, Stamp *stamp, WaitKind kind, double share) {
    const double before_end_s = stamp ? engine_real_s(thread->track) - stamp->real_s : 0;
    if (stamp && before_end_s < share * thread->blocked_s && before_end_s > -holds_doubt_s(thread)) {
        clocks_join(engine, &thread->holder, stamp);
        thread->holder_kind = kind;
    }
}

void holds_judge(Engine *engine, ThreadCursor *thread, Stamp *arrival, WaitKind kind) {
    if (holds_are_possible(thread))
        hold_within(engine, thread, arrival, kind, 1);
}

void holds_judge_return(Engine *engine, ThreadCursor *thread, Stamp *latest, WaitKind kind) {
    if (thread->call_s >= SHORTEST_ABSENCE_S && latest != thread->track->latest_return)
        hold_within(engine, thread, latest, kind, SOON);
}

static void note_return(Engine *engine, ThreadCursor *thread) {
    Track *track = thread->track;
    clocks_drop(engine, track->latest_return);
    clocks_drop(engine, engine->latest_return);
    track->latest_return = clocks_stamp(engine, thread, STAMP_REMOTE);
    engine->latest_return = clocks_share(track->latest_return);
}

bool holds_keep_order(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    Track *track = thread->track;
    if (track->is_ordered) {
        track->is_ordered = false;
        engine->ordered_count--;
        if (record->kind == LOG_ENTER)
            note_return(engine, thread);
        return true;
    }
    if (record->kind <= LOG_LEAVE) {
        if (thread->call > LOG_LAST_MPI_CALL)
            return true;
        const double since_s = track->now_s - track->crossed_s;
        track->crossed_s = track->now_s;
        if ((record->kind == LOG_ENTER ? since_s : thread->call_s) < SHORTEST_ABSENCE_S)
            return true;
    }
    track->is_ordered = true;
    engine->ordered_count++;
    agenda_postpone(engine, track, engine_real_s(track));
    return false;
}

// A call that also had to wait for a message may have been blocked by that alone, its send long done. So a holder
// that adds little to the wait is not made its cause, and gets no benefit of the doubt.
void holds_settle(Engine *engine, ThreadCursor *thread) {
    Stamp *holder = thread->holder;
    const double lead_s = holder->chains[REPLAY_WHOLE].ideal - thread->clocks[REPLAY_WHOLE].chains.ideal;
    const uint32_t cause = thread->cause;
    const WaitKind kind = thread->wait_kind;
    const bool adds_little = thread->wait_s > 0 && lead_s < 2 * DOUBT * thread->wait_s;
    if (!adds_little || holder->real_s <= thread->track->origin_s + thread->at_s)
        clocks_merge(engine, thread, holder, thread->holder_kind);
    if (adds_little) {
        thread->cause = cause;
        thread->wait_kind = kind;
    }
    thread->holder = NULL;
    clocks_drop(engine, holder);
}
