#include "collectors/probe/mpi/path.h"

#include <stdlib.h>

PROBE_THREAD_LOCAL uintptr_t mpi_caller;

bool path_add_totals(ProbeThread *thread) {
    thread->mpi_calls = probe_spool_add(SPOOL_MPI_CALLS, thread, FUNCTION_COUNT * sizeof(SpoolCall));
    return thread->mpi_calls != NULL;
}

// A call that frees has one argument, the address of the handle; MPI_Finalize has none.
static Word freed_address(const MpiCall *call) {
    return call->id == FUNCTION_Finalize ? 0 : call->arguments[1];
}

static Word freed_handle(const MpiCall *call) {
    const Word address = freed_address(call);
    return !address || !call->knows_abi ? 0 : call->function->file ? abi_file_at(address) : call_handle(call, 1);
}

// Before MPI frees the handle, which another thread may then get.
static void withdraw(MpiCall *call) {
    const Word handle = freed_handle(call);
    if (call->function->kind == KIND_FINALIZE) {
        const bool is_valid = call->id == FUNCTION_Finalize || freed_address(call);
        call->ended_session = is_valid && sessions_end(call->thread, freed_address(call)) ? handle : 0;
    } else if (handle && call->function->kind == KIND_FREE_TYPE) {
        types_withdraw(handle);
    } else if (handle) {
        call->freed = comm_withdraw(handle);
    }
}

void path_pass(MpiCall *call) {
    call->freed = NULL;
    withdraw(call);
    if (call->freed)
        comm_release(call->freed, true);
}

void path_take_route(MpiCall *call) {
    const MpiFunction *function = call->function;
    const ProbeComm *comm = comm_of(call->arguments[function->comm]);
    if (!comm_is_known(comm) || !sessions_are_open() ||
        (function->target && call_integer(call, function->target) >= comm_peer_count(comm)))
        return;
    call->route.is_taken = true;
    call->route.number = comm->number;
    call->route.group = comm->group;
    call->route.target = traffic_target(call, function, comm);
}

void path_prepare_other(MpiCall *call) {
    call->freed = NULL;
    if (call->function->frees)
        withdraw(call);
    else if (call->function->kind == KIND_CANCEL && call->knows_abi && call->arguments[1])
        requests_cancel(call);
    else if (call->function->kind == KIND_FILE && call->knows_abi && call->function->receive.buffer)
        path_lend_status(call, call->function);
}

// MPICH can be told to refuse to end a session that is still in use.
bool path_change_sessions(const MpiCall *call, bool has_succeeded) {
    const MpiFunction *function = call->function;
    if (function->kind == KIND_INIT)
        return has_succeeded &&
               sessions_begin(call->thread, function->session ? call->arguments[function->session] : 0);
    const bool is_refused = !has_succeeded && call->ended_session && freed_handle(call) == call->ended_session;
    return is_refused && sessions_begin(call->thread, freed_address(call));
}

CALL_INLINE void end_one_sided(const MpiCall *call, const MpiFunction *function) {
    const MpiBytes bytes = bytes_of_transfer(call, function);
    traffic_count_one_sided(call, function, bytes);
    log_empty_call(call->thread, call->id, call->entered, call->left);
    events_request(call, function, false);
    path_count(call, function, bytes);
}

void path_end_one_sided(const MpiCall *call) {
    if (call->id == FUNCTION_Put)
        end_one_sided(call, function_of(FUNCTION_Put));
    else if (call->id == FUNCTION_Get)
        end_one_sided(call, function_of(FUNCTION_Get));
    else
        end_one_sided(call, call->function);
}

static void end_success(MpiCall *call) {
    const MpiFunction *function = call->function;
    if (function->kind == KIND_PARTITION) {
        requests_mark_partitions(call);
        return;
    }
    if (function->new_type)
        types_add(call_handle(call, function->new_type));
    const bool has_neighbours = function_has_neighbours(function);
    if (has_neighbours && !comm_neighbours(call->arguments[function->comm], &call->sources, &call->targets))
        log_cut(call->thread);
    const ProbeComm *comm = traffic_comm_of(call);
    if (comm && function->request)
        traffic_thread(call)->latest_group = comm->group;
    const MpiBytes named = bytes_of_call(call, function), bytes = events_log_other(call, named);
    path_count(call, function, function->is_persistent ? named : bytes);
    traffic_count_other(call, comm, bytes);
    if (has_neighbours) {
        free(call->sources.items);
        free(call->targets.items);
    }
}

// The handle of a call that failed may be anything, so no group is blamed.
static void end_failure(const MpiCall *call) {
    log_empty_call(call->thread, call->id, call->entered, call->left);
    if (call->knows_abi && function_has_group(call->function))
        traffic_count_operation(call, TRAFFIC_OTHER_GROUP, 0);
}

void path_end_other(MpiCall *call, bool has_succeeded) {
    if (call->knows_abi && has_succeeded)
        end_success(call);
    else
        end_failure(call);
    // Without its dependencies, a log would pass all waiting off as transfer.
    if (abi.family == ABI_UNKNOWN && (call->function->kind != KIND_INIT || has_succeeded))
        log_cut(call->thread);
    // A delete callback may have failed, and the handle be gone all the same.
    if (call->function->frees && call->freed)
        comm_release(call->freed, has_succeeded || freed_handle(call) != call->freed->entry.handle);
}
