#include "collectors/probe/mpi/traffic.h"

#include <errno.h>
#include <stdlib.h>

#include "collectors/probe/mpi/groups.h"
#include "collectors/spool/markers.h"

enum { FIRST_SLOTS = 256, FIRST_CELLS = 32, MOST_CELLS = 4096 };

TrafficThread traffic_threads[PROBE_THREAD_LIMIT];

static TrafficCell **find_slot(const TrafficThread *state, uint64_t key) {
    size_t slot = traffic_slot(state, key);
    while (state->slots[slot] && state->slots[slot]->key != key)
        slot = (slot + 1) & state->mask;
    return &state->slots[slot];
}

static void *allocate(size_t count, size_t size) {
    const int saved_errno = errno;
    void *memory = calloc(count, size);
    errno = saved_errno;
    if (!memory)
        probe_process->is_full = true;
    return memory;
}

static bool grow_slots(TrafficThread *state) {
    const size_t old_count = state->slots ? state->mask + 1 : 0, count = old_count ? 2 * old_count : FIRST_SLOTS;
    TrafficCell **old = state->slots, **grown = (TrafficCell **)allocate(count, sizeof *old);
    if (!grown)
        return false;
    state->slots = grown;
    state->mask = count - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(state, old[i]->key) = old[i];
    free((void *)old);
    return true;
}

static bool make_room(TrafficThread *state, const ProbeThread *thread) {
    if (state->unused == state->unused_end) {
        const size_t count = state->count < MOST_CELLS ? state->count + FIRST_CELLS : MOST_CELLS;
        TrafficCell *cells = probe_spool_add(TRAFFIC_SPOOL_CELLS, thread, count * sizeof *cells);
        if (!cells)
            return false;
        state->unused = cells;
        state->unused_end = cells + count;
    }
    return (state->slots && 2 * state->count <= state->mask) || grow_slots(state);
}

TrafficCell *traffic_seek(const ProbeThread *thread, uint64_t key) {
    TrafficThread *state = &traffic_threads[thread->index];
    TrafficCell *cell = state->slots ? *find_slot(state, key) : NULL;
    if (!cell && state->slots && state->count >= TRAFFIC_CELL_LIMIT &&
        traffic_key_kind(key) != TRAFFIC_CELL_OPERATION) {
        if (traffic_key_within(key) && !state->has_lost_regions) {
            state->has_lost_regions = true;
            probe_fail("A thread had more than %d pairs of a peer and a marked region; further ones count only in the "
                       "traffic of the whole run.",
                       TRAFFIC_CELL_LIMIT);
        }
        key = traffic_key(traffic_key_kind(key), 0, traffic_key_subject(key));
        cell = *find_slot(state, key);
    }
    if (cell || !make_room(state, thread))
        return cell;
    cell = state->unused++;
    cell->key = key;
    state->count++;
    return *find_slot(state, key) = cell;
}

bool traffic_find_sizes(const ProbeThread *thread) {
    TrafficThread *state = &traffic_threads[thread->index];
    if (!state->sizes_by_path &&
        !(state->sizes_by_path = (TrafficSizes **)allocate(MARKING_PATH_LIMIT + 1, sizeof(void *))))
        return false;
    TrafficSizes **sizes = &state->sizes_by_path[state->path];
    if (!*sizes && (*sizes = probe_spool_add(TRAFFIC_SPOOL_SIZES, thread, sizeof **sizes)))
        (*sizes)->path = state->path;
    state->sizes = *sizes;
    return *sizes != NULL;
}

void traffic_add_operation(const MpiCall *call, uint32_t group, uint64_t bytes) {
    TrafficCell *cell =
        call->totals ? traffic_cell(call, traffic_key(TRAFFIC_CELL_OPERATION, group, (int32_t)call->id)) : NULL;
    if (!cell)
        return;
    cell->count++;
    cell->bytes += bytes;
    cell->ticks += call->left - call->entered;
}

bool traffic_count_sparse(const MpiCall *call, const ProbeComm *comm) {
    const MpiFunction *function = call->function;
    const MpiBuffer *buffer =
        call->arguments[function->send.buffer] == abi.in_place ? &function->receive : &function->send;
    const int count = bytes_count_peers(call, buffer, comm);
    if (!count || 4 * count > 3 * comm_other_count(comm))
        return false;
    for (int peer = 0; peer < comm_peer_count(comm); peer++)
        if (bytes_count_for(call, function, buffer, peer) > 0)
            traffic_count_message(
                call,
                comm->has_world_ranks ? peer : comm_world_rank(comm, call->arguments[function->comm], false, peer),
                bytes_of_block(call, function, buffer, peer));
    return true;
}

bool traffic_add_sends(TrafficThread *state) {
    return (state->sends = allocate(TRAFFIC_RECENT_SENDS, sizeof *state->sends)) != NULL;
}

void traffic_cancel_send(const MpiCall *call, Word request) {
    const TrafficThread *state = traffic_thread(call);
    TrafficSend *send = state->sends ? &state->sends[request % TRAFFIC_RECENT_SENDS] : NULL;
    if (!send || send->request != request || send->target == TRAFFIC_NO_PEER)
        return;
    send->request = 0;
    call->thread->mpi_calls[send->function].bytes_sent -= send->bytes;
    TrafficCell *pair = traffic_cell(call, traffic_key(TRAFFIC_CELL_PAIR, send->path, send->target));
    if (!pair || !pair->count)
        return;
    pair->count--;
    pair->bytes -= send->bytes;
    TrafficSizes *sizes = send->target >= 0 && state->sizes_by_path ? state->sizes_by_path[send->path] : NULL;
    if (sizes)
        sizes->messages[traffic_size_class(send->bytes)]--;
    TrafficCell *operation =
        *find_slot(state, traffic_key(TRAFFIC_CELL_OPERATION, send->group, (int32_t)send->function));
    if (operation && operation->bytes >= send->bytes)
        operation->bytes -= send->bytes;
}

const ProbeComm *traffic_comm_of(const MpiCall *call) {
    const MpiFunction *function = call->function;
    if (function->frees && function_has_group(function))
        return call->freed ? call->freed : comm_find(0);
    if (function->comm || function->window)
        return comm_of(call->arguments[function->comm ? function->comm : function->window]);
    return function->file ? comm_find(call->arguments[function->file]) : NULL;
}

void traffic_count_other(const MpiCall *call, const ProbeComm *comm, MpiBytes bytes) {
    if (call->function->kind == KIND_NEW_COMMUNICATOR)
        groups_add(call, comm);
    if (function_is_collective(call->function) && !call->function->is_persistent)
        traffic_count_message(call, TRAFFIC_COLLECTIVE, bytes.sent);
    if (comm)
        traffic_count_operation(call, comm->group, bytes.sent);
}

// A forked child leaves its parent's tables allocated, since freeing them would copy their pages.
static void start_thread(ProbeThread *thread) {
    TrafficThread *state = &traffic_threads[thread->index];
    if (!thread->mpi_calls && (state->slots || state->path || state->sends))
        *state = (TrafficThread){0};
}

static void change_path(ProbeThread *thread, uint32_t left, uint32_t entered) {
    (void)left;
    traffic_threads[thread->index].path = entered;
    traffic_threads[thread->index].sizes = NULL;
}

const ProbeModule traffic_module = {.name = "traffic", .thread_start = start_thread, .marker = change_path};
