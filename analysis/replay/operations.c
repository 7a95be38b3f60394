// The life of an operation: a call starts it, another process fulfils it, and a call or a request finishes it.
#include "analysis/replay/engine.h"

static uint64_t request_key(const ThreadCursor *thread, uint32_t request) {
    return mix(0, (uint64_t)thread->track->index << 32 | request);
}

Operation *operation_start_alone(Engine *engine, ThreadCursor *thread, OperationKind kind) {
    Operation *operation = pool_take(&engine->operations);
    *operation = (Operation){.track = thread->track,
                             .stamp = clocks_stamp(engine, thread, STAMP_REMOTE),
                             .kind = kind,
                             .wait_kind = kind == OPERATION_SEND         ? WAIT_LATE_RECEIVER
                                          : kind == OPERATION_COLLECTIVE ? WAIT_COLLECTIVE
                                                                         : WAIT_LATE_SENDER,
                             .is_abandoned = true};
    return operation;
}

Operation *operation_start(Engine *engine, ThreadCursor *thread, OperationKind kind, uint32_t request) {
    Operation *operation = operation_start_alone(engine, thread, kind);
    operation->is_abandoned = false;
    if (request) {
        const uint64_t key = request_key(thread, request);
        operation->next_in_request = map_get(&engine->request_map, key);
        map_set(&engine->request_map, key, operation);
    } else {
        operation->next_in_request = thread->blocking;
        thread->blocking = operation;
    }
    return operation;
}

static void abandon(Engine *engine, Operation *operation) {
    operation->is_abandoned = true;
    if (!operation->is_ready)
        return;
    clocks_drop(engine, operation->stamp);
    pool_give(&engine->operations, operation);
}

void operation_fulfil(Engine *engine, Operation *operation, Stamp *stamp) {
    clocks_drop(engine, operation->stamp);
    operation->stamp = stamp;
    operation->is_ready = true;
    Track *track = operation->track;
    if (operation->is_abandoned) {
        abandon(engine, operation);
    } else if (track->blocked_on == operation) {
        track->blocked_on = NULL;
        track->is_postponed = false;
        engine_enqueue(&engine->ready, track);
    }
}

static void follow(Engine *engine, ThreadCursor *thread, const Operation *operation) {
    if (operation->partner_return)
        holds_judge_return(engine, thread, *operation->partner_return, operation->wait_kind);
    if (operation->is_optional) {
        holds_judge(engine, thread, operation->stamp, operation->wait_kind);
        return;
    }
    clocks_merge(engine, thread, operation->stamp, operation->wait_kind);
    if (!operation->may_not_wait)
        holds_correct_clock(thread->track, operation->stamp);
}

// Returns what is left of the list.
static Operation *finish(Engine *engine, ThreadCursor *thread, Operation *operation, bool is_awaited) {
    while (operation &&
           (operation->is_ready || !is_awaited || (operation->is_optional && !holds_are_possible(thread)))) {
        Operation *next = operation->next_in_request;
        if (is_awaited && operation->is_ready)
            follow(engine, thread, operation);
        abandon(engine, operation);
        operation = next;
    }
    thread->track->blocked_on = operation;
    if (operation && operation->is_optional) // its partner may really have come later, and need this process first
        agenda_postpone(engine, thread->track, engine_real_s(thread->track) + holds_doubt_s(thread));
    return operation;
}

bool operation_finish_call(Engine *engine, ThreadCursor *thread) {
    thread->blocking = finish(engine, thread, thread->blocking, true);
    return !thread->blocking;
}

bool operation_finish_request(Engine *engine, ThreadCursor *thread, const LogRecord *done) {
    const uint64_t key = request_key(thread, done->id);
    Operation *first = map_get(&engine->request_map, key);
    if (!first)
        return true;
    Operation *rest = finish(engine, thread, first, !(done->flags & (LOG_FREED | LOG_CANCELLED)));
    map_set(&engine->request_map, key, rest);
    return !rest;
}

void operation_drop_request(Engine *engine, ThreadCursor *thread, uint32_t request) {
    operation_finish_request(engine, thread, &(LogRecord){LOG_DONE, LOG_FREED, .id = request});
}

void operation_give_up(Engine *engine, ThreadCursor *thread, const LogRecord *record) {
    Operation *operation = thread->track->blocked_on;
    if (record->kind == LOG_DONE)
        map_set(&engine->request_map, request_key(thread, record->id), operation->next_in_request);
    else
        thread->blocking = operation->next_in_request;
    thread->track->blocked_on = NULL;
    if (operation->arrivals)
        holds_judge(engine, thread, *operation->arrivals, operation->wait_kind);
    abandon(engine, operation);
    if (operation->is_optional)
        return;
    matching_withdraw(engine, operation);
    engine->result.unmatched_count++;
    thread->is_unfollowed = true;
}
