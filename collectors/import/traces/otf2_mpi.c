// OTF2's MPI events, as the replay's records.
#ifdef HAVE_OTF2
#include "base/text.h"
#include "collectors/import/traces/otf2_walk.h"

enum { NO_COMM = UINT16_MAX }; // never defined, so the replay counts its uses as unmatched

// The group's count if the process is not in it.
static uint32_t rank_in(const Trace *trace, const TraceGroup *group, const TraceProcess *process) {
    for (uint32_t i = 0; i < group->count; i++) {
        const uint32_t rank = (i + (uint32_t)process->rank) % group->count; // in the world, the first try is right
        const TraceLocation *member = otf2_trace_member(trace, group, rank);
        if (member && member->process == process)
            return rank;
    }
    return group->count;
}

static void define_comm(Trace *trace, TraceProcess *process, TraceComm *comm, OTF2_CommRef id) {
    const size_t side = comm->groups[1] && rank_in(trace, comm->groups[0], process) == comm->groups[0]->count;
    const TraceGroup *own = comm->groups[side], *remote = comm->groups[!side];
    const bool is_self = own->type == OTF2_GROUP_TYPE_COMM_SELF;
    comm->user = process;
    comm->peers = remote ? remote : own;
    comm->number = (uint16_t)MIN_OF(process->communicators.count / 2, NO_COMM);
    if (comm->number == NO_COMM)
        return;
    ARENA_PUSH(trace->arena, &process->communicators,
               (LogRecord){LOG_COMM_SIZE, side ? LOG_SECOND_GROUP : 0, .peer = is_self ? 1 : (int32_t)own->count,
                           .tag = remote ? (int32_t)remote->count : 0});
    ARENA_PUSH(trace->arena, &process->communicators,
               (LogRecord){LOG_COMM, .comm = comm->number, .id = is_self ? 0 : rank_in(trace, own, process),
                           .object = mix(mix(0, id), is_self ? (uint64_t)process->rank + 1 : 0)});
}

static LogRecord addressed(Walk *walk, LogKind kind, OTF2_CommRef id, uint32_t peer, uint32_t tag) {
    LogRecord record = {(uint8_t)kind, .comm = NO_COMM, .peer = (int32_t)peer, .tag = (int32_t)(tag & INT32_MAX)};
    TraceComm *comm = otf2_trace_find(walk->trace, DEFINED_COMM, id);
    if (!comm || !comm->groups[0] || walk->location->type != OTF2_LOCATION_TYPE_CPU_THREAD)
        return record;
    if (comm->user != walk->location->process)
        define_comm(walk->trace, walk->location->process, comm, id);
    record.comm = comm->number;
    for (uint32_t i = 0; comm->peers->has_global_ranks && i < comm->peers->count; i++)
        if (comm->peers->members[i] == peer)
            record.peer = (int32_t)i;
    return record;
}

// An event outside any MPI region becomes a call that takes no time.
static Walk *begin(void *data, uint64_t time) {
    Walk *walk = data;
    otf2_walk_advance(walk, time);
    if (walk->call > LOG_LAST_MPI_CALL)
        otf2_walk_switch(walk, 0);
    return walk;
}

static OTF2_CallbackCode end(Walk *walk) {
    otf2_walk_switch(walk, otf2_walk_call(walk));
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t request_number(uint64_t request) {
    return (uint32_t)(request % UINT32_MAX) + 1;
}

// `peer` is a rank of the group that `addressed` found.
static void count_message(Walk *walk, OTF2_CommRef id, int32_t peer, uint64_t bytes) {
    const TraceComm *comm = otf2_trace_find(walk->trace, DEFINED_COMM, id);
    if (!comm || !comm->peers)
        return;
    const TraceLocation *receiver = comm->peers->type == OTF2_GROUP_TYPE_COMM_SELF
                                        ? walk->location
                                        : otf2_trace_member(walk->trace, comm->peers, (uint32_t)peer);
    if (receiver)
        otf2_traffic_count(walk, receiver->process->rank, bytes);
}

static OTF2_CallbackCode on_send(EVENT, uint32_t receiver, OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
    Walk *walk = begin(data, time);
    const char *call = walk->trace->log.mpi_calls.items[walk->call];
    LogRecord record = addressed(walk, LOG_SEND, comm, receiver, tag);
    count_message(walk, comm, record.peer, bytes);
    record.id = log_bytes(bytes);
    record.flags = text_starts(call, "MPI_Ssend") || text_starts(call, "MPI_Issend") ? LOG_SYNCHRONOUS : 0;
    record.flags |= text_starts(call, "MPI_Bsend") || text_starts(call, "MPI_Ibsend") ? LOG_BUFFERED : 0;
    otf2_walk_log(walk, record);
    otf2_walk_count(walk, TRACE_SENT, (double)bytes);
    return end(walk);
}

static OTF2_CallbackCode on_isend(EVENT, uint32_t receiver, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
                                  uint64_t request) {
    otf2_walk_log(begin(data, time), (LogRecord){LOG_REQUEST, .id = request_number(request)});
    return on_send(where, time, position, data, attributes, receiver, comm, tag, bytes);
}

static OTF2_CallbackCode on_done(EVENT, uint64_t request) {
    otf2_walk_complete(begin(data, time), (LogRecord){LOG_DONE, .id = request_number(request)});
    return end(data);
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t sender, OTF2_CommRef comm, uint32_t tag, uint64_t bytes) {
    Walk *walk = begin(data, time);
    otf2_walk_log(walk, addressed(walk, LOG_RECEIVE, comm, sender, tag));
    otf2_walk_count(walk, TRACE_RECEIVED, (double)bytes);
    return end(walk);
}

// Only its completion says what a request is. Until then its place is kept by a record that does nothing.
static OTF2_CallbackCode on_post(EVENT, uint64_t request) {
    Walk *walk = begin(data, time);
    if (walk->location->type == OTF2_LOCATION_TYPE_CPU_THREAD)
        map_set(&walk->posted, mix(0, request),
                (void *)(uintptr_t)(walk->file->count + 1)); // NOLINT(performance-no-int-to-ptr)
    otf2_walk_log(walk, (LogRecord){LOG_RECEIVE, LOG_CANCELLED});
    return end(walk);
}

static OTF2_CallbackCode fulfil(Walk *walk, uint64_t request, LogRecord record) {
    const uintptr_t place = (uintptr_t)map_get(&walk->posted, mix(0, request));
    if (place) {
        record.id = request_number(request);
        map_set(&walk->posted, mix(0, request), NULL);
        event_file_replace(walk->file, place - 1, record);
        otf2_walk_complete(walk, (LogRecord){LOG_DONE, .id = record.id});
    } else {
        otf2_walk_log(walk, record);
    }
    return end(walk);
}

static OTF2_CallbackCode on_ireceive(EVENT, uint32_t sender, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
                                     uint64_t request) {
    Walk *walk = begin(data, time);
    otf2_walk_count(walk, TRACE_RECEIVED, (double)bytes);
    return fulfil(walk, request, addressed(walk, LOG_RECEIVE, comm, sender, tag));
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request) {
    Walk *walk = begin(data, time);
    if (map_get(&walk->posted, mix(0, request)))
        map_set(&walk->posted, mix(0, request), NULL);
    else
        otf2_walk_complete(walk, (LogRecord){LOG_DONE, LOG_CANCELLED, .id = request_number(request)});
    return end(walk);
}

static LogPattern pattern_of(OTF2_CollectiveOp operation) {
    switch (operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return LOG_ROOT_TO_ALL;
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
    case OTF2_COLLECTIVE_OP_REDUCE:
        return LOG_ALL_TO_ROOT;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return LOG_PREFIX;
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
        return LOG_NO_WAIT;
    default:
        return LOG_ALL_TO_ALL;
    }
}

// OTF2's roots SELF and THIS_GROUP, read as signed numbers, are LOG_ROOT_SELF and LOG_ROOT_NONE.
static LogRecord collective(Walk *walk, OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                            uint64_t received) {
    LogRecord record = addressed(walk, LOG_COLLECTIVE, comm, root, 0);
    record.flags = (uint8_t)pattern_of(operation);
    record.tag = MAX_OF(sent, received) > LOG_EAGER_BYTES ? LOG_LARGE : 0;
    if (operation < OTF2_COLLECTIVE_OP_CREATE_HANDLE)
        otf2_traffic_count(walk, OTF2_TRAFFIC_COLLECTIVE, sent);
    otf2_walk_count(walk, TRACE_SENT, (double)sent);
    otf2_walk_count(walk, TRACE_RECEIVED, (double)received);
    return record;
}

static OTF2_CallbackCode on_collective(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
                                       uint64_t sent, uint64_t received) {
    Walk *walk = begin(data, time);
    otf2_walk_log(walk, collective(walk, operation, comm, root, sent, received));
    return end(walk);
}

#if OTF2_VERSION_MAJOR >= 3
static OTF2_CallbackCode on_icollective(EVENT, OTF2_CollectiveOp operation, OTF2_CommRef comm, uint32_t root,
                                        uint64_t sent, uint64_t received, uint64_t request) {
    Walk *walk = begin(data, time);
    return fulfil(walk, request, collective(walk, operation, comm, root, sent, received));
}
#endif

static OTF2_CallbackCode on_fence(EVENT, OTF2_CollectiveOp operation, UNUSED OTF2_RmaSyncLevel level,
                                  OTF2_RmaWinRef window, uint32_t root, uint64_t sent, uint64_t received) {
    const Walk *walk = data;
    const OTF2_CommRef *comm = otf2_trace_find(walk->trace, DEFINED_WINDOW, window);
    if (!comm || walk->call > LOG_LAST_MPI_CALL) // SHMEM has these too
        return OTF2_CALLBACK_SUCCESS;
    return on_collective(where, time, position, data, attributes, operation, *comm, root, sent, received);
}

static OTF2_CallbackCode add_unordered(void *data, uint64_t time) {
    Walk *walk = begin(data, time);
    walk->trace->unfollowed++;
    otf2_walk_log(walk, (LogRecord){LOG_UNORDERED});
    return end(walk);
}

static OTF2_CallbackCode on_group_sync(EVENT, UNUSED OTF2_RmaSyncLevel level, UNUSED OTF2_RmaWinRef window,
                                       UNUSED OTF2_GroupRef group) {
    return add_unordered(data, time);
}

static OTF2_CallbackCode on_window_lock(EVENT, UNUSED OTF2_RmaWinRef window, UNUSED uint32_t target,
                                        UNUSED uint64_t lock, OTF2_LockType type) {
    return type == OTF2_LOCK_EXCLUSIVE ? add_unordered(data, time) : OTF2_CALLBACK_SUCCESS;
}

void otf2_mpi_listen(OTF2_EvtReaderCallbacks *callbacks) {
    ON_EVENT(MpiSend, on_send);
    ON_EVENT(MpiIsend, on_isend);
    ON_EVENT(MpiIsendComplete, on_done);
    ON_EVENT(MpiRecv, on_receive);
    ON_EVENT(MpiIrecvRequest, on_post);
    ON_EVENT(MpiIrecv, on_ireceive);
    ON_EVENT(MpiRequestCancelled, on_cancelled);
    ON_EVENT(MpiCollectiveEnd, on_collective);
    ON_EVENT(RmaCollectiveEnd, on_fence);
    ON_EVENT(RmaGroupSync, on_group_sync);
    ON_EVENT(RmaRequestLock, on_window_lock);
    ON_EVENT(RmaAcquireLock, on_window_lock);
#if OTF2_VERSION_MAJOR >= 3
    ON_EVENT(NonBlockingCollectiveRequest, on_post);
    ON_EVENT(NonBlockingCollectiveComplete, on_icollective);
#endif
}
#endif
