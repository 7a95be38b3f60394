// MPI may buffer a standard send, or hold the sender until the receive is posted; likewise a root that only sends.
// No status tells which it did. Such an operation is optional: it waited if its partner arrived while the call that
// completed it was blocked.
//
// Only this needs the times of two processes on one clock. Those of a host share one. Hosts are taken to open their
// windows together, and a process that then receives before the send began has its clock put forward (Lamport, 1978).
#include <stdlib.h>

#include "analysis/replay/engine.h"
#include "base/hash.h"

static const double SHORTEST_HOLD_S = 2e-6;
// The clocks may still differ, so a partner may seem to come this share of the blocked time after its end. That bounds
// what a mistake costs.
static const double DOUBT = 1.0 / 16;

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

void holds_judge(Engine *engine, ThreadCursor *thread, const Operation *operation) {
    if (!operation->stamp || !holds_are_possible(thread))
        return;
    const double before_end_s = engine_real_s(thread->track) - operation->stamp->real_s;
    if (before_end_s < thread->blocked_s && before_end_s > -DOUBT * thread->blocked_s) {
        clocks_join(engine, &thread->holder, operation->stamp);
        thread->holder_kind = operation->wait_kind;
    }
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
