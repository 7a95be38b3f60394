// Exact totals, kept in the spool by each thread: of the messages to each world rank, and of the calls on each group.
#pragma once

#include "base/mix.h"
#include "collectors/probe/mpi/comm.h"
#include "collectors/spool/traffic.h"

#pragma GCC visibility push(hidden)

typedef struct {
    _Alignas(SPOOL_ALIGNMENT) TrafficCell **slots; // a hash table; NULL until there is a cell
    size_t mask, count;
    TrafficSizes *sizes, **sizes_by_path; // the first is that of `path`, or NULL
    bool has_lost_regions;
    TrafficCell *unused, *unused_end;
    uint32_t path;         // the innermost marked one
    uint32_t latest_group; // of the latest request that the thread began
} TrafficThread;

extern TrafficThread traffic_threads[PROBE_THREAD_LIMIT];

// Finds or adds the cell; NULL without room.
TrafficCell *traffic_seek(const ProbeThread *thread, uint64_t key);
// Sets the thread's `sizes`; false without room.
bool traffic_find_sizes(const ProbeThread *thread);
void traffic_add_operation(const MpiCall *call, uint32_t group, uint64_t bytes);
// For a call that is neither plain nor a completion, once it is logged.
void traffic_count_other(const MpiCall *call, const ProbeComm *comm, MpiBytes bytes);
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

CALL_INLINE void traffic_count_message(const MpiCall *call, int world_rank, uint64_t bytes) {
    if (world_rank == TRAFFIC_NO_PEER || !call->totals)
        return;
    const TrafficThread *state = traffic_thread(call);
    TrafficCell *cell = traffic_cell(call, traffic_key(TRAFFIC_CELL_PAIR, state->path, world_rank));
    if (__builtin_expect(!cell, 0))
        return;
    cell->count++;
    cell->bytes += bytes;
    if (world_rank >= 0 && (__builtin_expect(state->sizes != NULL, 1) || traffic_find_sizes(call->thread)))
        state->sizes->messages[bytes ? 64 - __builtin_clzll(bytes) : 0]++;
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
    return __builtin_expect(comm->has_world_ranks, 1) ? target
                                                      : comm_world_rank(comm, call->arguments[function->comm], target);
}

CALL_INLINE void traffic_count_plain(const MpiCall *call, const MpiFunction *function, const ProbeComm *comm,
                                     int target, MpiBytes bytes) {
    if (!function->comm)
        return;
    if (function->request)
        traffic_thread(call)->latest_group = comm->group;
    traffic_count_message(call, target, bytes.sent);
    traffic_count_operation(call, comm->group, bytes.sent);
}

#pragma GCC visibility pop
