// What a call that succeeded took from the caller's buffers and put into them. The ABI must be known.
// An argument that the MPI standard calls insignificant may hold anything, so none of those is looked at.
#pragma once

#include "collectors/probe/mpi/comm.h"
#include "collectors/probe/mpi/types.h"

#pragma GCC visibility push(hidden)

MpiBytes bytes_of_collective(const MpiCall *call);
MpiBytes bytes_of_file(const MpiCall *call);
// How many other ranks have a count above 0 in a buffer that has one for each.
int bytes_count_peers(const MpiCall *call, const MpiBuffer *buffer, const ProbeComm *comm);

// What a status says has come, which a library may leave unset if nothing could.
static inline uint64_t bytes_in_room(const int32_t *status, uint64_t room) {
    const uint64_t bytes = abi_status_bytes(status);
    return bytes < room ? bytes : room;
}

CALL_INLINE int64_t bytes_count_for(const MpiCall *call, const MpiFunction *function, const MpiBuffer *buffer,
                                    int peer) {
    const Word given = buffer->count ? call->arguments[buffer->count] : 1;
    if (buffer->form == FORM_COUNT)
        return function->is_large ? (int64_t)given : (int)given;
    return function->is_large ? ((const int64_t *)abi_pointer(given))[peer] : ((const int *)abi_pointer(given))[peer];
}

// The block for one peer.
CALL_INLINE uint64_t bytes_of_block(const MpiCall *call, const MpiFunction *function, const MpiBuffer *buffer,
                                    int peer) {
    const Word type = call->arguments[buffer->type];
    int64_t count = bytes_count_for(call, function, buffer, peer);
    if (count <= 0)
        return 0;
    if (function->partitions)
        count *= call_integer(call, function->partitions);
    return (uint64_t)count *
           types_size(buffer->form == FORM_TYPES ? abi_handle_at(type, (size_t)peer) : type, call->entered);
}

CALL_INLINE bool bytes_has_peer(const MpiCall *call, int position) {
    return !position || call_integer(call, position) != abi.proc_null;
}

CALL_INLINE bool bytes_only_fetches(const MpiCall *call, const MpiFunction *function) {
    return function->operation && abi_handle(call->arguments[function->operation]) == abi.no_op;
}

// See function_receives_later for the calls whose `received` is only the room.
CALL_INLINE MpiBytes bytes_of_transfer(const MpiCall *call, const MpiFunction *function) {
    MpiBytes bytes = {0};
    if (function->kind == KIND_ONE_SIDED && !bytes_has_peer(call, function->target))
        return bytes;
    if (function->send.type && !bytes_only_fetches(call, function) && bytes_has_peer(call, function->target))
        bytes.sent = bytes_of_block(call, function, &function->send, 0);
    if (!function->receive.type || !bytes_has_peer(call, function->source))
        return bytes;
    bytes.received = function->status ? abi_status_bytes(abi_pointer(call->arguments[function->status]))
                                      : bytes_of_block(call, function, &function->receive, 0);
    return bytes;
}

CALL_INLINE MpiBytes bytes_of_call(const MpiCall *call, const MpiFunction *function) {
    if (function->kind == KIND_ALLREDUCE || function->kind == KIND_SCAN) {
        const uint64_t bytes = bytes_of_block(call, function, &function->send, 0);
        return (MpiBytes){bytes, bytes};
    }
    if (function->kind != KIND_BARRIER && function_is_collective(function))
        return bytes_of_collective(call);
    return function->kind == KIND_FILE ? bytes_of_file(call) : bytes_of_transfer(call, function);
}

#pragma GCC visibility pop
