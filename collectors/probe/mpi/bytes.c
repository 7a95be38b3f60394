#include "collectors/probe/mpi/bytes.h"

static uint64_t block(const MpiCall *call, const MpiBuffer *buffer, int peer) {
    return bytes_of_block(call, call->function, buffer, peer);
}

static uint64_t blocks(const MpiCall *call, const MpiBuffer *buffer, int peer_count) {
    if (buffer->form == FORM_COUNT)
        return peer_count > 0 ? (uint64_t)peer_count * block(call, buffer, 0) : 0;
    uint64_t sum = 0;
    for (int peer = 0; peer < peer_count; peer++)
        sum += buffer->form == FORM_TYPES ? block(call, buffer, peer)
                                          : (uint64_t)bytes_count_for(call, call->function, buffer, peer);
    return sum && buffer->form == FORM_COUNTS ? sum * types_size(call->arguments[buffer->type], call->entered) : sum;
}

int bytes_count_peers(const MpiCall *call, const MpiBuffer *buffer, const ProbeComm *comm) {
    int count = 0;
    for (int peer = 0; peer < comm_peer_count(comm); peer++)
        count += bytes_count_for(call, call->function, buffer, peer) > 0;
    return count - (count && !comm->remote_size && bytes_count_for(call, call->function, buffer, comm->rank) > 0);
}

static bool is_in_place(const MpiCall *call, const MpiBuffer *buffer) {
    return call->arguments[buffer->buffer] == abi.in_place;
}

static MpiBytes rooted(const MpiCall *call) {
    const MpiFunction *function = call->function;
    const MpiBuffer *send = &function->send, *receive = &function->receive;
    const Word comm = call->arguments[function->comm];
    const int root = call_integer(call, function->root);
    if (root == abi.proc_null)
        return (MpiBytes){0};
    const bool is_member = root != abi.root; // the root of an intercommunicator has no block of its own
    const bool is_root = !is_member || (root == abi_rank(comm) && !abi_is_intercommunicator(comm));
    switch (function->kind) {
    case KIND_BROADCAST:
        return is_root ? (MpiBytes){block(call, send, 0), 0} : (MpiBytes){0, block(call, receive, 0)};
    case KIND_REDUCE:
        return (MpiBytes){is_member ? block(call, send, 0) : 0, is_root ? block(call, receive, 0) : 0};
    case KIND_GATHER:
        return (MpiBytes){is_member && !is_in_place(call, send) ? block(call, send, 0) : 0,
                          is_root ? blocks(call, receive, abi_peer_count(comm)) : 0};
    default:
        return (MpiBytes){is_root ? blocks(call, send, abi_peer_count(comm)) : 0,
                          is_member && !is_in_place(call, receive) ? block(call, receive, 0) : 0};
    }
}

static MpiBytes among_all(const MpiCall *call) {
    const MpiFunction *function = call->function;
    const MpiBuffer *send = &function->send, *receive = &function->receive;
    const Word comm = call->arguments[function->comm];
    if (function->kind == KIND_REDUCE_SCATTER)
        return (MpiBytes){blocks(call, receive, abi_size(comm)), block(call, receive, abi_rank(comm))};
    const int peer_count = abi_peer_count(comm);
    const uint64_t received = blocks(call, receive, peer_count);
    if (function->kind == KIND_ALLTOALL)
        return (MpiBytes){is_in_place(call, send) ? received : blocks(call, send, peer_count), received};
    return (MpiBytes){is_in_place(call, send) ? block(call, receive, abi_rank(comm)) : block(call, send, 0), received};
}

// At the edge of a grid a neighbour is MPI_PROC_NULL, whose block is not moved.
static uint64_t neighbour_blocks(const MpiCall *call, const MpiBuffer *buffer, const Ranks *ranks, bool is_shared) {
    uint64_t sum = 0;
    for (int i = 0; i < ranks->count && !(is_shared && sum); i++)
        sum += ranks->items[i] == abi.proc_null ? 0 : block(call, buffer, i);
    return sum;
}

static MpiBytes among_neighbours(const MpiCall *call) {
    const MpiFunction *function = call->function;
    return (MpiBytes){
        neighbour_blocks(call, &function->send, &call->targets, function->kind == KIND_NEIGHBOR_ALLGATHER),
        neighbour_blocks(call, &function->receive, &call->sources, false)};
}

MpiBytes bytes_of_collective(const MpiCall *call) {
    switch (call->function->kind) {
    case KIND_BROADCAST:
    case KIND_REDUCE:
    case KIND_GATHER:
    case KIND_SCATTER:
        return rooted(call);
    case KIND_ALLGATHER:
    case KIND_ALLTOALL:
    case KIND_REDUCE_SCATTER:
        return among_all(call);
    case KIND_NEIGHBOR_ALLGATHER:
    case KIND_NEIGHBOR_ALLTOALL:
        return among_neighbours(call);
    default:
        return (MpiBytes){0};
    }
}

// A split collective read names its room as it begins, and has its status as it ends. A file has one at a time.
MpiBytes bytes_of_file(const MpiCall *call) {
    const MpiFunction *function = call->function;
    if (!function->receive.buffer)
        return (MpiBytes){function->send.type ? block(call, &function->send, 0) : 0, 0};
    const uint64_t room =
        function->receive.type ? block(call, &function->receive, 0) : comm_find(call->arguments[1])->read_room;
    if (function->status)
        return (MpiBytes){0, bytes_in_room(abi_pointer(call->arguments[function->status]), room)};
    if (function->request)
        return (MpiBytes){0, room};
    comm_find(call->arguments[function->file])->read_room = room;
    return (MpiBytes){0};
}
