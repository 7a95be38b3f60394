#include "collectors/probe/mpi/events.h"

#include <stdlib.h>

#include "collectors/probe/mpi/polls.h"

static void log_collective(const MpiCall *call, const ProbeComm *comm, LogPattern pattern) {
    log_add(call->thread, (LogRecord){LOG_COLLECTIVE, (uint8_t)pattern, .comm = comm->number,
                                      .id = events_request(call, call->function, true)});
}

// `model` with each rank as its peer.
static LogRecord *describe_pairs(LogRecord model, const Ranks *ranks, LogRecord *at) {
    for (int i = 0; i < ranks->count; i++) {
        model.peer = ranks->items[i];
        if (model.peer >= 0)
            *at++ = model;
    }
    return at;
}

// The records are the caller's to free; NULL without memory.
static LogRecord *describe_neighbours(const MpiCall *call, size_t *count) {
    LogRecord *records = calloc((size_t)call->sources.count + (size_t)call->targets.count + 1, sizeof *records);
    if (!records)
        return NULL;
    LogRecord model = {LOG_SEND, .comm = comm_of(call->arguments[call->function->comm])->number,
                       .tag = LOG_TAG_NEIGHBOUR};
    LogRecord *end = describe_pairs(model, &call->targets, records);
    model.kind = LOG_RECEIVE;
    *count = (size_t)(describe_pairs(model, &call->sources, end) - records);
    return records;
}

static void log_neighbours(const MpiCall *call) {
    size_t count = 0;
    LogRecord *records = describe_neighbours(call, &count);
    if (!records)
        log_cut(call->thread);
    const uint32_t request = events_request(call, call->function, true);
    for (size_t i = 0; i < count; i++) {
        records[i].id = records[i].kind == LOG_RECEIVE ? request : 0;
        log_add(call->thread, records[i]);
    }
    free(records);
}

static void keep_persistent(const MpiCall *call, MpiBytes bytes) {
    const MpiFunction *function = call->function;
    const ProbeComm *comm = comm_of(call->arguments[function->comm]);
    size_t count = 0;
    const bool is_plain = events_is_plain(function);
    LogRecord *records = is_plain ? calloc(EVENTS_LIMIT, sizeof *records) : describe_neighbours(call, &count);
    if (!records)
        log_cut(call->thread);
    else if (is_plain)
        count = (size_t)(events_describe(call, function, comm, bytes,
                                         events_is_awaited(call, function) ? UINT32_MAX : 0, records) -
                         records);
    Persistent start = {bytes, traffic_target(call, function, comm), records, count};
    if (function->partitions && count) {
        start.record_count = 0;
        if (!(start.partitions = partitions_new(call, comm, records[0])))
            log_cut(call->thread);
    }
    requests_add_persistent(call_handle(call, function->request), events_wildcard(call, function), comm->group, &start);
}

// Threads may make several at once, in another order in each process. The tag tells them apart.
static uint64_t lone_context(const MpiCall *call) {
    uint64_t context = call->id;
    const char *text = call->function->text_tag ? abi_pointer(call->arguments[call->function->text_tag]) : NULL;
    for (; text && *text; text++)
        context = mix(context, (unsigned char)*text);
    return context;
}

// One that only its own members create.
static void log_lone_communicator(const MpiCall *call, uint64_t context) {
    const Word handle = call_handle(call, call->function->new_comm);
    if (handle != abi.comm_null)
        log_collective(call, comm_add_alone(call->thread, context, handle), LOG_ALL_TO_ALL);
}

static void log_new_communicator(const MpiCall *call) {
    const MpiFunction *function = call->function;
    if (!function->comm) {
        log_lone_communicator(call, lone_context(call));
        return;
    }
    ProbeComm *parent = comm_of(call->arguments[function->comm]);
    if (call->id == FUNCTION_Comm_create_group) {
        log_lone_communicator(call, mix(parent->key, (uint64_t)call_integer(call, function->tag)));
        return;
    }
    log_collective(call, parent, LOG_ALL_TO_ALL);
    if (call->id == FUNCTION_Intercomm_create)
        log_lone_communicator(call, call->id);
    else if (function->root) // the other side is another job's
        log_add(call->thread, (LogRecord){LOG_UNORDERED});
    else if (function->request) // nothing may be asked of it before the request completes
        comm_add_copy(call->thread, parent, call_handle(call, function->new_comm));
    else
        comm_add_child(call->thread, parent, call_handle(call, function->new_comm));
}

static void log_opening(const MpiCall *call, Word handle) {
    ProbeComm *parent = comm_of(call->arguments[call->function->comm]);
    log_collective(call, parent, LOG_ALL_TO_ALL);
    comm_add_copy(call->thread, parent, handle);
}

static void log_pairs(const MpiCall *call, const ProbeComm *window, LogKind kind, int tag, const Ranks *ranks) {
    for (int i = 0; i < ranks->count; i++)
        log_add(call->thread, (LogRecord){(uint8_t)kind, .comm = window->number, .peer = ranks->items[i], .tag = tag});
}

static void keep_group(const MpiCall *call, Ranks *ranks) {
    free(ranks->items);
    if (!comm_ranks_in_window(call->arguments[1], call->arguments[call->function->window], ranks))
        log_cut(call->thread);
}

static bool locks_exclusively(const MpiCall *call) {
    return call->id == FUNCTION_Win_lock && call_integer(call, 1) == abi.lock_exclusive &&
           events_has_target(call, call->function);
}

static bool has_waited_for(const MpiCall *call, MpiPartner partner) {
    return call->function->partner == partner && call->left - call->entered >= polls_limits.absence;
}

static void log_window_sync(const MpiCall *call) {
    ProbeComm *window = comm_of(call->arguments[call->function->window]);
    if (!comm_is_known(window)) {
        log_add(call->thread, (LogRecord){LOG_UNORDERED});
        return;
    }
    switch (call->id) {
    case FUNCTION_Win_fence:
        log_collective(call, window, LOG_ALL_TO_ALL);
        break;
    case FUNCTION_Win_post:
        keep_group(call, &window->origins);
        log_pairs(call, window, LOG_SEND, LOG_TAG_POST, &window->origins);
        break;
    case FUNCTION_Win_start:
        keep_group(call, &window->targets);
        break;
    case FUNCTION_Win_complete:
        log_pairs(call, window, LOG_SEND, LOG_TAG_COMPLETE, &window->targets);
        log_pairs(call, window, LOG_RECEIVE, LOG_TAG_POST, &window->targets);
        break;
    case FUNCTION_Win_wait:
    case FUNCTION_Win_test:
        log_pairs(call, window, LOG_RECEIVE, LOG_TAG_COMPLETE, &window->origins);
        break;
    default: // no log shows who held the lock before
        if (locks_exclusively(call))
            log_add(call->thread, (LogRecord){LOG_UNORDERED});
    }
}

// MPI may put off a lock until the unlock or a flush, and any of them may need the target to be in MPI.
static void log_targets(const MpiCall *call) {
    const MpiFunction *function = call->function;
    ProbeComm *window = comm_of(call->arguments[function->window]);
    if (function->target) {
        log_add(call->thread,
                (LogRecord){LOG_TARGET, .comm = window->number, .peer = call_integer(call, function->target)});
        return;
    }
    for (int i = 0; i < COMM_TOUCHED; i++)
        if (i == 0 || window->touched[i])
            log_add(call->thread, (LogRecord){LOG_TARGET, .comm = window->number, .peer = window->touched[i] - 1});
}

static bool window_call_depends(const MpiCall *call) {
    switch (call->id) {
    case FUNCTION_Win_test:
        return call_answer(call, call->function->flag);
    case FUNCTION_Win_free:
    case FUNCTION_Win_fence:
    case FUNCTION_Win_post:
    case FUNCTION_Win_start:
    case FUNCTION_Win_complete:
    case FUNCTION_Win_wait:
        return true;
    default:
        return locks_exclusively(call) || has_waited_for(call, PARTNER_TARGET);
    }
}

static bool has_dependencies(const MpiCall *call) {
    const MpiFunction *function = call->function;
    if (function->kind == KIND_WINDOW_SYNC)
        return window_call_depends(call);
    return function->kind == KIND_NEW_COMMUNICATOR || function->kind == KIND_NEW_WINDOW || function->file ||
           function_has_neighbours(function);
}

static void log_dependencies(const MpiCall *call) {
    const MpiFunction *function = call->function;
    if (function->kind == KIND_NEW_COMMUNICATOR)
        log_new_communicator(call);
    else if (function->kind == KIND_NEW_WINDOW)
        log_opening(call, call_handle(call, function->window));
    else if (call->id == FUNCTION_File_open)
        log_opening(call, abi_file_at(call->arguments[function->file]));
    else if (function->frees)
        log_collective(call, traffic_comm_of(call), LOG_ALL_TO_ALL);
    else if (function->file)
        log_collective(call, comm_find(call->arguments[function->file]), LOG_ALL_TO_ALL);
    else if (function->kind == KIND_WINDOW_SYNC)
        log_window_sync(call);
    else
        log_neighbours(call);
}

MpiBytes events_log_other(const MpiCall *call, MpiBytes bytes) {
    const MpiFunction *function = call->function;
    if (!function->is_persistent && has_dependencies(call)) {
        log_enter(call->thread, call->id, call->entered);
        log_dependencies(call);
        log_leave(call->thread, call->left);
        if (has_waited_for(call, PARTNER_TARGET))
            log_targets(call);
        return bytes;
    }
    log_empty_call(call->thread, call->id, call->entered, call->left);
    for (int i = 0; i < EVENTS_BUFFER_NAMES && has_waited_for(call, PARTNER_RECEIVERS); i++)
        log_add(call->thread, (LogRecord){LOG_DONE, .id = events_buffer_name(i)});
    if (function->is_persistent) {
        keep_persistent(call, bytes);
        return (MpiBytes){0};
    }
    if (function->kind != KIND_CANCEL)
        events_request(call, function, false);
    return bytes;
}
