// Exact totals, kept in the spool by each thread: of the messages to each world rank, and of the calls on each group.
#pragma once

#include "base/mix.h"
#include "collectors/probe/mpi/bytes.h"
#include "collectors/probe/mpi/comm.h"
#include "collectors/spool/traffic.h"

#pragma GCC visibility push(hidden)

enum { TRAFFIC_RECENT_SENDS = 1024 };

// What a send with a request has added to the totals, in case it is cancelled.
typedef struct {
    Word request;
    uint64_t bytes;
    int target;
    uint32_t path, group, function;
} TrafficSend;

typedef struct {
    _Alignas(SPOOL_ALIGNMENT) TrafficCell **slots; // a hash table; NULL until there is a cell
    size_t mask, count;
    TrafficSizes *sizes, **sizes_by_path; // the first is that of `path`, or NULL
    bool has_lost_regions;
    TrafficCell *unused, *unused_end;
    uint32_t path;         // the innermost marked one
    uint32_t latest_group; // of the latest request that the thread began
    TrafficSend *sends;    // by the low bits of the request, which MPICH numbers from 0; or NULL
} TrafficThread;

extern TrafficThread traffic_threads[PROBE_THREAD_LIMIT];

// Finds or adds the cell; NULL without room.
TrafficCell *traffic_seek(const ProbeThread *thread, uint64_t key);
// Sets the thread's `sizes`; false without room.
bool traffic_find_sizes(const ProbeThread *thread);
void traffic_add_operation(const MpiCall *call, uint32_t group, uint64_t bytes);
// For a call that is neither plain nor a completion, once it is logged.
void traffic_count_other(const MpiCall *call, const ProbeComm *comm, MpiBytes bytes);
// An MPI_Alltoallv that leaves out many ranks is no all-to-all: its blocks count as messages. False if it is not that.
bool traffic_count_sparse(const MpiCall *call, const ProbeComm *comm);
bool traffic_add_sends(TrafficThread *state);
// Takes back what the thread's latest send with this request has added.
void traffic_cancel_send(const MpiCall *call, Word request);
// What the call works on, even if that is a window or a file; NULL if nothing.
const ProbeComm *traffic_comm_of(const MpiCall *call);

static inline TrafficThread *traffic_thread(const MpiCall *call) {
    return &traffic_threads[call->thread->index];
}

static inline size_t traffic_slot(const TrafficThread *state, uint64_t key) {
    return mix_cheaply(key) >> 8 & state->mask;
}

static inline TrafficCell *traffic_cell(const MpiCall *call, uint64_t key) {
    const TrafficThread *state = traffic_thread(call);
    TrafficCell *cell = __builtin_expect(state->slots != NULL, 1) ? state->slots[traffic_slot(state, key)] : NULL;
    return __builtin_expect(cell && cell->key == key, 1) ? cell : traffic_seek(call->thread, key);
}

static inline size_t traffic_size_class(uint64_t bytes) {
    return bytes ? (size_t)(64 - __builtin_clzll(bytes)) : 0;
}

CALL_INLINE void traffic_count_transfer(const MpiCall *call, TrafficCellKind kind, int world_rank, uint64_t bytes) {
    if (world_rank == TRAFFIC_NO_PEER || !call->totals)
        return;
    const TrafficThread *state = traffic_thread(call);
    TrafficCell *cell = traffic_cell(call, traffic_key(kind, state->path, world_rank));
    if (__builtin_expect(!cell, 0))
        return;
    cell->count++;
    cell->bytes += bytes;
    if (world_rank >= 0 && (__builtin_expect(state->sizes != NULL, 1) || traffic_find_sizes(call->thread)))
        state->sizes->messages[traffic_size_class(bytes)]++;
}

CALL_INLINE void traffic_count_message(const MpiCall *call, int world_rank, uint64_t bytes) {
    traffic_count_transfer(call, TRAFFIC_CELL_PAIR, world_rank, bytes);
}

// Open MPI never cancels a send, and MPICH gives those that are over a handle of the built-in kind.
CALL_INLINE void traffic_note_send(const MpiCall *call, Word request, uint32_t group, int target, uint64_t bytes) {
    TrafficThread *state = traffic_thread(call);
    if (!abi.is_open_mpi && request >> 30 != 1 &&
        (__builtin_expect(state->sends != NULL, 1) || traffic_add_sends(state)))
        state->sends[request % TRAFFIC_RECENT_SENDS] =
            (TrafficSend){call->totals ? request : 0, bytes, target, state->path, group, call->id};
}

CALL_INLINE void traffic_count_operation(const MpiCall *call, uint32_t group, uint64_t bytes) {
    if (__builtin_expect(group != TRAFFIC_WORLD, 0))
        traffic_add_operation(call, group, bytes);
}

// The world rank that a call sends to, or what stands in its place.
CALL_INLINE int traffic_target(const MpiCall *call, const MpiFunction *function, const ProbeComm *comm) {
    if (function_is_collective(function))
        return TRAFFIC_COLLECTIVE;
    const int target = function->target ? call_integer(call, function->target) : TRAFFIC_NO_PEER;
    if (target < 0)
        return TRAFFIC_NO_PEER;
    return __builtin_expect(comm->has_world_ranks, 1)
               ? target
               : comm_world_rank(comm, call->arguments[function->comm], false, target);
}

CALL_INLINE void traffic_count_plain(const MpiCall *call, const MpiFunction *function, const ProbeComm *comm,
                                     int target, MpiBytes bytes) {
    if (!function->comm)
        return;
    if (function->request)
        traffic_thread(call)->latest_group = comm->group;
    if (function->request && function->target)
        traffic_note_send(call, call_handle(call, function->request), comm->group, target, bytes.sent);
    if (function->kind != KIND_ALLTOALL || function->send.form == FORM_COUNT || !traffic_count_sparse(call, comm))
        traffic_count_message(call, target, bytes.sent);
    traffic_count_operation(call, comm->group, bytes.sent);
}

CALL_INLINE void traffic_count_one_sided(const MpiCall *call, const MpiFunction *function, MpiBytes bytes) {
    const Word handle = call->arguments[function->window];
    ProbeComm *window = comm_find(abi_handle(handle));
    if (function->request)
        traffic_thread(call)->latest_group = window->group;
    traffic_count_operation(call, window->group, bytes.sent);
    const int target = call_integer(call, function->target);
    if (target < 0)
        return;
    window->touched[(unsigned)target % COMM_TOUCHED] = target + 1;
    const int peer = window->has_world_ranks ? target : comm_world_rank(window, handle, true, target);
    if (function->send.type && !bytes_only_fetches(call, function))
        traffic_count_transfer(call, TRAFFIC_CELL_PUT, peer, bytes.sent);
    if (function->receive.type)
        traffic_count_transfer(call, TRAFFIC_CELL_GET, peer, bytes.received);
}

#pragma GCC visibility pop
