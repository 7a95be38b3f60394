#include "collectors/probe/mpi/path.h"

#include "collectors/probe/mpi/groups.h"

PROBE_THREAD_LOCAL uintptr_t mpi_caller;

bool path_add_totals(ProbeThread *thread) {
    thread->mpi_calls = probe_spool_add(SPOOL_MPI_CALLS, thread, FUNCTION_COUNT * sizeof(SpoolCall));
    return thread->mpi_calls != NULL;
}

void path_prepare_other(MpiCall *call) {
    const MpiFunction *function = call->function;
    call->freed = NULL;
    if (function->kind == KIND_FINALIZE)
        probe_window_end(call->thread);
    if (abi.family == ABI_UNKNOWN)
        return;
    // Each of these has one argument, the address of a handle.
    const bool frees = function->kind == KIND_FREE_COMMUNICATOR || call->id == FUNCTION_Win_free;
    if (function->kind == KIND_CANCEL && call->arguments[1])
        requests_cancel(call_handle(call, 1));
    else if (frees && call->arguments[1])
        call->freed = comm_withdraw(call_handle(call, 1));
    else if (call->id == FUNCTION_File_close && call->arguments[1])
        call->freed = comm_withdraw(abi_file_at(call->arguments[1]));
}

static void end_success(const MpiCall *call) {
    const Comm *comm = traffic_comm_of(call);
    if (comm && call->function->request)
        traffic_thread(call)->latest_group = comm->group;
    const MpiBytes bytes = events_log_other(call, bytes_of_call(call, call->function));
    path_count(call, bytes);
    traffic_count_other(call, comm, bytes);
}

// The handle of a call that failed may be anything, so no group is blamed.
static void end_failure(const MpiCall *call) {
    log_empty_call(call->thread, call->id, call->entered, call->left);
    if (abi.family != ABI_UNKNOWN && function_has_group(call->function))
        traffic_count_operation(call, TRAFFIC_OTHER_GROUP, 0);
}

void path_end_other(MpiCall *call, int result) {
    const MpiFunction *function = call->function;
    if (abi.family != ABI_UNKNOWN && result == 0)
        end_success(call);
    else
        end_failure(call);
    // Without its dependencies, a log would pass all waiting off as transfer.
    if (abi.family == ABI_UNKNOWN)
        log_cut(call->thread);
    else if (!events_is_plain(function) && call->freed)
        comm_release(call->freed, result == 0);
}

void path_begin_window(MpiCall *call) {
    if (abi.family != ABI_UNKNOWN) {
        comm_start(call->thread);
        groups_start();
    }
    probe_window_begin(call->thread);
}
