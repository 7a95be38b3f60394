// Follows requests from their start to their completion. The log gets numbers instead of handles, which MPI
// gives to several finished requests at once, and to another thread before the first has logged the completion.
// Only a standard send goes by its handle, since little depends on it.
#pragma once

#include "collectors/probe/mpi/partitions.h"
#include "collectors/probe/mpi/traffic.h"

#pragma GCC visibility push(hidden)

// How the source and tag that a wildcard matched are learnt.
typedef enum { WILDCARD_NONE, WILDCARD_IN_STATUS, WILDCARD_UNTOLD } Wildcard;

// What each start of a persistent request does.
typedef struct {
    MpiBytes bytes;
    int target;         // as from traffic_target
    LogRecord *records; // to log, with the request's number wherever they name one
    size_t record_count;
    Partitions *partitions; // or NULL
} Persistent;

// What a receive has yet to count. Its bytes go to the function that began it, once a status tells how many came.
typedef struct {
    uint64_t room; // 0 for any other request
    MpiFunctionId function;
    bool is_due;
} Receipt;

// That of the request that the thread added last.
extern PROBE_THREAD_LOCAL Receipt *requests_receipt;

// Whether a send that may be held has been logged with LOG_NAMED.
extern bool requests_have_names;

// Returns the request's number in the log, or 0 without memory.
uint32_t requests_add(Word handle, Wildcard wildcard, uint32_t group);
// For one that the log does not name. Concurrent threads need this for all, lest one take its handle for another's.
void requests_add_unlogged(Word handle, uint32_t group);
// Takes over the records and partitions.
void requests_add_persistent(Word handle, Wildcard wildcard, uint32_t group, const Persistent *start);

// Once a call of function_receives_later is logged, with the room that it has named. Returns the bytes to count now.
CALL_INLINE uint64_t requests_expect(const MpiCall *call, const MpiFunction *function, uint64_t room) {
    // MPICH never fills in the status of MPI_Isendrecv.
    const bool is_untold = function->kind == KIND_SENDRECV && !abi.is_open_mpi;
    if (room && is_untold && call->totals)
        call->totals->bytes_received |= BYTES_UNKNOWN;
    if (!room || is_untold)
        return 0;
    if (!function->source && !function->file && !abi.is_concurrent) // events_request has not added it
        requests_add_unlogged(call_handle(call, function->request), traffic_thread(call)->latest_group);
    *requests_receipt = (Receipt){room, call->id, call->totals && !function->is_persistent};
    return 0;
}

// Logs and counts a whole call of MPI_Start or MPI_Startall.
void requests_start(const MpiCall *call);
void requests_cancel(const MpiCall *call);
// Logs and counts a whole call of KIND_PARTITION.
void requests_mark_partitions(const MpiCall *call);

extern HandleTable requests_table;
void requests_save(MpiCall *call);
void requests_finish(MpiCall *call, bool has_succeeded);

// Around a call that may complete or free requests. The second logs the whole call.
CALL_INLINE void requests_before(MpiCall *call) {
    call->request_count = 0;
    call->must_peek = call->has_lent_statuses = false;
    if (requests_table.count || requests_have_names || abi.is_concurrent)
        requests_save(call);
}

CALL_INLINE void requests_after(MpiCall *call, bool has_succeeded) {
    if (call->request_count) {
        requests_finish(call, has_succeeded);
        return;
    }
    traffic_count_operation(call, traffic_thread(call)->latest_group, 0);
    log_empty_call(call->thread, call->id, call->entered, call->left);
}

// Call between them, just before MPI's function, if the first has set `must_peek`.
void requests_peek(const MpiCall *call);

#pragma GCC visibility pop
