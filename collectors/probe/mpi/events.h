// Logs a call that has succeeded, with the dependencies that log_format.h asks for. The ABI must be known.
#pragma once

#include "collectors/probe/log_windows/log_windows.h"
#include "collectors/probe/mpi/comm.h"
#include "collectors/probe/mpi/requests.h"
#include "collectors/probe/mpi/traffic.h"

#pragma GCC visibility push(hidden)

enum { EVENTS_LIMIT = 3 }; // of what events_describe writes
enum { EVENTS_BUFFER_NAMES = 32 };

// All but plain point-to-point calls, plain collectives and completions. Returns the bytes to count now.
MpiBytes events_log_other(const MpiCall *call, MpiBytes bytes);

CALL_INLINE bool events_is_plain(const MpiFunction *function) {
    return (function->kind >= KIND_SEND && function->kind <= KIND_PROBE) ||
           (function_is_collective(function) && !function_has_neighbours(function));
}

CALL_INLINE int events_receive_tag(const MpiCall *call, const MpiFunction *function) {
    return call_integer(call, function->receive_tag ? function->receive_tag : function->tag);
}

CALL_INLINE bool events_has_source(const MpiCall *call, const MpiFunction *function) {
    return function->source && call_integer(call, function->source) != abi.proc_null;
}

CALL_INLINE bool events_has_target(const MpiCall *call, const MpiFunction *function) {
    return function->target && call_integer(call, function->target) != abi.proc_null;
}

// MPICH (4.0 to 5.0) never fills in the status of MPI_Isendrecv.
CALL_INLINE Wildcard events_wildcard(const MpiCall *call, const MpiFunction *function) {
    if (!function->source ||
        (call_integer(call, function->source) != abi.any_source && events_receive_tag(call, function) >= 0))
        return WILDCARD_NONE;
    return function->kind == KIND_SENDRECV && !abi.is_open_mpi ? WILDCARD_UNTOLD : WILDCARD_IN_STATUS;
}

CALL_INLINE LogRecord events_receive(const MpiCall *call, const MpiFunction *function, uint16_t comm,
                                     uint32_t request) {
    const bool only_looks = function->kind == KIND_PROBE && !function->message;
    LogRecord record = {only_looks ? LOG_PROBE : LOG_RECEIVE, .comm = comm, .id = request};
    if (function->status) {
        const int32_t *status = abi_pointer(call->arguments[function->status]);
        record.peer = status[abi.status_source];
        record.tag = status[abi.status_tag];
    } else {
        const int source = call_integer(call, function->source), tag = events_receive_tag(call, function);
        record.peer = source < 0 ? LOG_ANY : source;
        record.tag = tag < 0 ? LOG_ANY : tag;
    }
    return record;
}

CALL_INLINE LogPattern events_pattern(const MpiFunction *function, const ProbeComm *comm, MpiBytes bytes) {
    // Only with one count for all does a rank know that the others move nothing either.
    if (function->kind != KIND_BARRIER && !bytes.sent && !bytes.received && !comm->remote_size &&
        function->send.form == FORM_COUNT && function->receive.form == FORM_COUNT)
        return LOG_NO_WAIT;
    switch (function->kind) {
    case KIND_BROADCAST:
    case KIND_SCATTER:
        return LOG_ROOT_TO_ALL;
    case KIND_REDUCE:
    case KIND_GATHER:
        return LOG_ALL_TO_ROOT;
    case KIND_SCAN:
        return LOG_PREFIX;
    default:
        return LOG_ALL_TO_ALL;
    }
}

// The calls that empty the buffer complete the latest send to each rank. No handle is as small as these numbers.
static inline uint32_t events_buffer_name(int target) {
    return log_name(1 + (unsigned)target % EVENTS_BUFFER_NAMES);
}

// Most sends are not held, so one that need not wait is not followed: a slow call that completes it names its handle.
CALL_INLINE LogRecord *events_send(const MpiCall *call, const MpiFunction *function, uint16_t comm, uint64_t bytes,
                                   uint32_t request, LogRecord *at) {
    const int target = call_integer(call, function->target);
    const bool is_large = bytes > LOG_EAGER_BYTES;
    unsigned flags = function->kind == KIND_SYNCHRONOUS_SEND ? LOG_SYNCHRONOUS : 0;
    uint32_t id = log_bytes(bytes);
    if (function->partitions) {
        flags = LOG_BUFFERED;
    } else if (is_large && function->is_buffered) {
        flags = LOG_NAMED;
        id = events_buffer_name(target);
    } else if (request && log_send_may_wait(flags, bytes)) {
        *at++ = (LogRecord){LOG_REQUEST, .id = request};
    } else if (function->request && !request && (is_large || requests_have_names)) {
        flags = is_large ? LOG_NAMED : LOG_NAMED | LOG_BUFFERED;
        id = log_name(call_handle(call, function->request));
        if (!requests_have_names)
            requests_have_names = true;
    }
    *at = (LogRecord){LOG_SEND, (uint8_t)flags, .comm = comm,
                      .id = id, .peer = target, .tag = call_integer(call, function->tag)};
    return at + 1;
}

// Whether the log must say when its request completes.
CALL_INLINE bool events_is_awaited(const MpiCall *call, const MpiFunction *function) {
    return function_is_collective(function) || events_has_source(call, function) ||
           (function->kind != KIND_SEND && events_has_target(call, function));
}

// Writes what a plain call starts, and returns the end.
CALL_INLINE LogRecord *events_describe(const MpiCall *call, const MpiFunction *function, const ProbeComm *comm,
                                       MpiBytes bytes, uint32_t request, LogRecord *at) {
    if (function_is_collective(function)) {
        const int root = function->root ? call_integer(call, function->root) : 0;
        const LogPattern pattern = events_pattern(function, comm, bytes);
        const bool skips_some = pattern == LOG_ALL_TO_ALL && function->receive.form != FORM_COUNT &&
                                function->kind != KIND_REDUCE_SCATTER &&
                                bytes_count_peers(call, &function->receive, comm) < comm_other_count(comm);
        const bool is_large = bytes.sent > LOG_EAGER_BYTES || bytes.received > LOG_EAGER_BYTES;
        const bool meets_all = !function->request && comm->size == comm_world.size && !comm->remote_size;
        *at++ = (LogRecord){LOG_COLLECTIVE,
                            (uint8_t)(skips_some ? LOG_SOME_TO_ALL : pattern),
                            .comm = comm->number,
                            .id = request,
                            .peer = root >= 0          ? root
                                    : root == abi.root ? LOG_ROOT_SELF
                                                       : LOG_ROOT_NONE,
                            .tag = pattern == LOG_ALL_TO_ALL ? meets_all * LOG_MEETS_ALL : is_large * LOG_LARGE};
        if (pattern == LOG_ALL_TO_ALL && meets_all)
            log_windows_end_epoch(call->thread);
        return at;
    }
    if (events_has_target(call, function))
        at = events_send(call, function, comm->number, bytes.sent, request, at);
    if (events_has_source(call, function))
        *at++ = events_receive(call, function, comm->number, request);
    return at;
}

// The number of the call's request; 0 if it has none that anything waits for.
CALL_INLINE uint32_t events_request(const MpiCall *call, const MpiFunction *function, bool is_awaited) {
    if (!function->request)
        return 0;
    if (is_awaited)
        return requests_add(call_handle(call, function->request), events_wildcard(call, function),
                            traffic_thread(call)->latest_group);
    if (__builtin_expect(abi.is_concurrent, 0))
        requests_add_unlogged(call_handle(call, function->request), traffic_thread(call)->latest_group);
    return 0;
}

CALL_INLINE void events_log_plain(const MpiCall *call, const MpiFunction *function, const ProbeComm *comm,
                                  MpiBytes bytes) {
    const bool is_awaited = events_is_awaited(call, function);
    const uint32_t request = events_request(call, function, is_awaited);
    // MPI_Mrecv has no communicator: its probe was the receive.
    if (!function->comm || (function->flag && !(call_answer(call, function->flag) && is_awaited))) {
        log_empty_call(call->thread, call->id, call->entered, call->left);
        return;
    }
    LogRecord *at = log_reserve(call->thread, EVENTS_LIMIT + 2);
    if (!at)
        return;
    *at = (LogRecord){LOG_ENTER, .call = (uint16_t)call->id, .ticks = call->entered};
    at = events_describe(call, function, comm, bytes, request, at + 1);
    *at = (LogRecord){LOG_LEAVE, .ticks = call->left};
    log_commit(at + 1);
}

#pragma GCC visibility pop
