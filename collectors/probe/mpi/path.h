// The path of a call: what a wrapper does before and after the library's function.
//
// The program must not be able to tell. So MPI is asked only about handles that are known to be valid: those of a call
// that has succeeded, or that the probe has seen made and not freed. It is never asked while one of the probe's tables
// is locked, since MPI may hold a lock of its own while it calls the program back.
#pragma once

#include "collectors/probe/mpi/bytes.h"
#include "collectors/probe/mpi/events.h"
#include "collectors/probe/mpi/handlers.h"
#include "collectors/probe/mpi/polls.h"
#include "collectors/probe/mpi/sessions.h"

#pragma GCC visibility push(hidden)

bool path_add_totals(ProbeThread *thread);
// For a call that is not measured, such as one from a callback: forgets what it frees.
void path_pass(MpiCall *call);
void path_take_route(MpiCall *call);
// What the rarer kinds of call need before and after it.
void path_prepare_other(MpiCall *call);
void path_end_other(MpiCall *call, bool has_succeeded);
// These are as frequent as messages, so they have a short way. The call has succeeded, and the ABI is known.
void path_end_one_sided(const MpiCall *call);
// Before the thread leaves MPI. True if the window is to open.
bool path_change_sessions(const MpiCall *call, bool has_succeeded);
// What MPI_Pcontrol does to the measurement. Returns the level.
Word path_control(Word level);

CALL_INLINE bool path_completes(const MpiFunction *function) {
    return function->kind == KIND_COMPLETE || function->kind == KIND_FREE_REQUEST;
}

CALL_INLINE bool path_syncs(const MpiCall *call, const MpiFunction *function) {
    return function->kind == KIND_WINDOW_SYNC && call->id == FUNCTION_Win_sync;
}

CALL_INLINE bool path_is_plain(const MpiFunction *function) {
    return events_is_plain(function) && !function->is_persistent;
}

// Another thread may free a communicator while a message is under way on it, but not during a collective.
CALL_INLINE bool path_has_route(const MpiFunction *function) {
    return path_is_plain(function) && function->comm && !function_is_collective(function);
}

// Only the status tells what a receive got, and from whom.
CALL_INLINE void path_lend_status(MpiCall *call, const MpiFunction *function) {
    if (function->status && call->arguments[function->status] == abi.status_ignore) {
        call->statuses[0] = (MpiStatus){0};
        call->arguments[function->status] = (Word)call->statuses;
    }
}

CALL_INLINE void path_prepare(MpiCall *call, const MpiFunction *function) {
    if (path_completes(function) && __builtin_expect(call->knows_abi, 1)) {
        requests_before(call);
        return;
    }
    if (!path_is_plain(function) || __builtin_expect(!call->knows_abi, 0)) {
        path_prepare_other(call);
        return;
    }
    if (path_has_route(function)) {
        call->route.is_taken = false;
        if (__builtin_expect(abi.is_concurrent, 0))
            path_take_route(call);
    }
    path_lend_status(call, function);
}

CALL_INLINE void path_begin(MpiCall *call, MpiFunctionId id, const MpiFunction *function, Word *arguments,
                            const void *caller) {
    ProbeThread *thread = probe_thread();
    call->id = id;
    call->function = function;
    call->arguments = arguments;
    call->thread = thread;
    call->knows_abi = abi.family != ABI_UNKNOWN;
    if (__builtin_expect(!thread || thread->in_runtime || (!thread->mpi_calls && !path_add_totals(thread)), 0)) {
        if (function->frees)
            path_pass(call);
        call->thread = NULL;
        return;
    }
    path_prepare(call, function);
    call->totals = probe_is_paused && function->kind != KIND_FINALIZE ? NULL : &thread->mpi_calls[id];
    if (call->totals)
        call->totals->calls++;
    thread->record->mpi_function = id;
    mpi_caller = (uintptr_t)caller;
    handlers_have_run = handlers_are_unwrapped;
    const bool polls = function_polls(function) || path_syncs(call, function);
    if (polls)
        probe_runtime_enter_at(thread, polls_enter(thread));
    if (__builtin_expect(probe_has_mpi_hooks, 0))
        probe_notify_mpi_enter(thread);
    if (!polls)
        probe_runtime_enter(thread);
    if (id == FUNCTION_Waitall && call->knows_abi && __builtin_expect(call->must_peek, 0))
        requests_peek(call);
}

// Once the call is logged.
CALL_INLINE void path_count(const MpiCall *call, const MpiFunction *function, MpiBytes bytes) {
    if (function_receives_later(function))
        bytes.received = requests_expect(call, function, bytes.received);
    if (call->totals && !function->is_persistent) {
        call->totals->bytes_sent += bytes.sent;
        call->totals->bytes_received += bytes.received;
    }
}

CALL_INLINE void path_end_plain(const MpiCall *call, const MpiFunction *function) {
    const MpiBytes bytes = bytes_of_call(call, function);
    if (path_has_route(function) && __builtin_expect(call->route.is_taken, 0)) {
        const ProbeComm comm = {.number = call->route.number, .group = call->route.group};
        traffic_count_plain(call, function, &comm, call->route.target, bytes);
        events_log_plain(call, function, &comm, bytes);
    } else {
        const ProbeComm *comm = function->comm ? comm_of(call->arguments[function->comm]) : &comm_world;
        traffic_count_plain(call, function, comm, traffic_target(call, function, comm), bytes);
        events_log_plain(call, function, comm, bytes);
    }
    path_count(call, function, bytes);
}

CALL_INLINE bool path_found_nothing(const MpiCall *call, const MpiFunction *function) {
    const int answer = function->flag ? function->flag : function->done_count;
    return call->arguments[answer] && call_answer(call, answer) == 0;
}

// Returns `result`. The whole call is logged here, since a message is by then on its way.
CALL_INLINE int path_end(MpiCall *call, const MpiFunction *function, int result) {
    ProbeThread *thread = call->thread;
    // In a child that was forked during the call, the thread is the parent's.
    if (__builtin_expect(!thread || thread != probe_current_thread, 0))
        return result;
    const bool has_succeeded = __builtin_expect((result | handlers_have_run) == 0, 1);
    const bool opens_window =
        (function->kind == KIND_INIT || function->kind == KIND_FINALIZE) && path_change_sessions(call, has_succeeded);
    probe_is_in_hook = true; // until the call is logged
    call->entered = thread->record->entered;
    const uint64_t elapsed = probe_runtime_leave(thread);
    call->left = call->entered + elapsed;
    if (call->totals)
        call->totals->ticks += elapsed;
    if (path_completes(function) && call->knows_abi)
        requests_after(call, has_succeeded);
    else if (path_is_plain(function) && __builtin_expect(call->knows_abi && has_succeeded, 1))
        path_end_plain(call, function);
    else if (function->kind == KIND_START && call->knows_abi && has_succeeded)
        requests_start(call);
    else if (function->kind == KIND_ONE_SIDED && call->knows_abi && has_succeeded)
        path_end_one_sided(call);
    else
        path_end_other(call, has_succeeded);
    if (__builtin_expect(probe_has_mpi_hooks, 0))
        probe_notify_mpi_leave(thread);
    if (function_polls(function))
        polls_leave(thread, call->left, has_succeeded && path_found_nothing(call, function));
    else if (path_syncs(call, function))
        polls_leave_sync(thread, call->left);
    probe_is_in_hook = false;
    if (opens_window)
        sessions_open_window(thread);
    return result;
}

#pragma GCC visibility pop
