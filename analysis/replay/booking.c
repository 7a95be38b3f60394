// Adds up the waits: by who waited for whom, and by when.
#include "analysis/replay/engine.h"

// Beyond these, new ones are booked without their cause.
enum { WAIT_LIMIT = 1024 * 1024, WAIT_TIMES_LIMIT = 16 * 1024 };

static uint64_t wait_key(const ReplayWait *wait) {
    return mix(mix(0, (uint64_t)wait->waiter << 32 | wait->cause),
               (uint64_t)wait->kind << 32 | (uint64_t)wait->call << 16 | wait->scope);
}

static ReplayWait *find_wait(Engine *engine, ReplayWait wanted) {
    ReplayWait *wait = map_get(&engine->wait_map, wait_key(&wanted));
    if (!wait && engine->wait_map.count >= WAIT_LIMIT) {
        wanted.cause = REPLAY_NOBODY;
        wait = map_get(&engine->wait_map, wait_key(&wanted));
    }
    if (!wait) {
        wait = arena_copy(&engine->arena, &wanted, 1, sizeof wanted);
        map_set(&engine->wait_map, wait_key(wait), wait);
    }
    return wait;
}

static ReplayWaitTimes *find_times(Engine *engine, uint32_t cause, uint16_t call) {
    const uint64_t key = mix(0, (uint64_t)cause << 16 | call);
    ReplayWaitTimes *times = map_get(&engine->wait_times_map, key);
    if (times)
        return times;
    if (cause != REPLAY_NOBODY && engine->wait_times_map.count >= WAIT_TIMES_LIMIT)
        return find_times(engine, REPLAY_NOBODY, call);
    times = ARENA_NEW(engine->result_arena, ReplayWaitTimes, 1);
    times->cause = cause;
    times->call = call;
    map_set(&engine->wait_times_map, key, times);
    ARENA_PUSH(engine->result_arena, &engine->result.wait_times, times);
    return times;
}

static void add_to_periods(const Replay *result, ReplayWaitTimes *times, double end_s, double wait_s) {
    const double period_s = replay_period_s(result);
    const double start_s = MAX_OF(end_s - wait_s, 0);
    times->total_s += wait_s;
    for (size_t i = (size_t)(start_s / period_s); i < WAIT_PERIODS && (double)i * period_s < end_s; i++) {
        times->wait_s[i] += MIN_OF(end_s, (double)(i + 1) * period_s) - MAX_OF(start_s, (double)i * period_s);
        times->longest_s[i] = MAX_OF(times->longest_s[i], wait_s);
    }
}

// A call too short for its wait found the waiting done already, as MPI_Wait does after a long MPI_Test.
void booking_add(Engine *engine, ThreadCursor *thread) {
    if (thread->holder)
        holds_settle(engine, thread);
    const double wait_s = MIN_OF(thread->wait_s, thread->unbooked_s);
    thread->wait_s = 0;
    if (wait_s <= 0)
        return;
    const uint16_t call = 2 * thread->call_s * thread->track->weight < wait_s && thread->longest_call_s > 0
                              ? thread->longest_call
                              : thread->call;
    thread->unbooked_s -= wait_s;
    thread->longest_call_s = 0;
    ReplayWait *wait = find_wait(engine, (ReplayWait){thread->location, thread->cause, call,
                                                      engine_innermost_scope(thread->track), thread->wait_kind});
    wait->wait_s += wait_s;
    wait->count += thread->track->weight;
    add_to_periods(&engine->result, find_times(engine, wait->cause, call), thread->at_s, wait_s);
}
