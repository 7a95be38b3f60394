// The path of a call: what a wrapper does before and after the library's function.
#pragma once

#include "collectors/probe/mpi/bytes.h"
#include "collectors/probe/mpi/events.h"

#pragma GCC visibility push(hidden)

bool path_add_totals(ProbeThread *thread);
// What the rarer kinds of call need before and after it.
void path_prepare_other(MpiCall *call);
void path_end_other(MpiCall *call, int result);
void path_begin_window(MpiCall *call);
// What MPI_Pcontrol does to the measurement.
void path_control(int level);

CALL_INLINE bool path_completes(const MpiFunction *function) {
    return function->kind == KIND_COMPLETE || function->kind == KIND_FREE_REQUEST;
}

CALL_INLINE void path_prepare(MpiCall *call, const MpiFunction *function) {
    const bool is_known = abi.family != ABI_UNKNOWN;
    if (path_completes(function) && is_known) {
        requests_before(call);
    } else if (!events_is_plain(function) || function->is_persistent || !is_known) {
        path_prepare_other(call);
    } else if (function->status && call->arguments[function->status] == abi.status_ignore) {
        // Only the status tells what a receive got, and from whom.
        call->statuses[0] = (MpiStatus){0};
        call->arguments[function->status] = (Word)call->statuses;
    }
}

CALL_INLINE void path_begin(MpiCall *call, MpiFunctionId id, const MpiFunction *function, Word *arguments,
                            const void *caller) {
    ProbeThread *thread = probe_thread();
    if (__builtin_expect(!thread || thread->in_runtime || (!thread->mpi_calls && !path_add_totals(thread)), 0)) {
        call->thread = NULL;
        return;
    }
    call->id = id;
    call->function = function;
    call->arguments = arguments;
    call->thread = thread;
    path_prepare(call, function);
    call->totals = probe_is_paused && function->kind != KIND_FINALIZE ? NULL : &thread->mpi_calls[id];
    if (call->totals)
        call->totals->calls++;
    thread->record->mpi_function = id;
    mpi_caller = (uintptr_t)caller;
    if (__builtin_expect(probe_has_mpi_hooks, 0))
        probe_notify_mpi_enter(thread);
    probe_runtime_enter(thread);
}

static inline void path_count(const MpiCall *call, MpiBytes bytes) {
    if (call->totals) {
        call->totals->bytes_sent += bytes.sent;
        call->totals->bytes_received += bytes.received;
    }
}

// Returns `result`. The whole call is logged here, since a message is by then on its way.
CALL_INLINE int path_end(MpiCall *call, const MpiFunction *function, int result) {
    ProbeThread *thread = call->thread;
    // In a child that was forked during the call, the thread is the parent's.
    if (__builtin_expect(!thread || thread != probe_current_thread, 0))
        return result;
    const bool has_initialised = function->kind == KIND_INIT && result == 0;
    if (has_initialised)
        abi_detect();
    call->entered = thread->record->entered;
    const uint64_t elapsed = probe_runtime_leave(thread);
    call->left = call->entered + elapsed;
    if (call->totals)
        call->totals->ticks += elapsed;
    const bool is_known = abi.family != ABI_UNKNOWN;
    if (path_completes(function) && is_known) {
        requests_after(call, result);
    } else if (events_is_plain(function) && !function->is_persistent && __builtin_expect(is_known && result == 0, 1)) {
        const MpiBytes bytes = bytes_of_call(call, function);
        path_count(call, bytes);
        const Comm *comm = function->comm ? comm_of(call->arguments[function->comm]) : &comm_world;
        traffic_count_plain(call, function, comm, bytes);
        events_log_plain(call, function, comm, bytes);
    } else {
        path_end_other(call, result);
    }
    if (__builtin_expect(probe_has_mpi_hooks, 0))
        probe_notify_mpi_leave(thread);
    if (has_initialised)
        path_begin_window(call);
    return result;
}

#pragma GCC visibility pop
