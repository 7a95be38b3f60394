#include "collectors/probe/mpi/comm.h"

#include <limits.h>
#include <stdlib.h>

#include "collectors/probe/mpi/sessions.h"
#include "collectors/spool/traffic.h"

enum { UNKNOWN_NUMBER = UINT16_MAX };

typedef struct {
    TableEntry entry;
    uint64_t count;
} CommUses;

ProbeComm comm_world;

static ProbeComm unknown = {.number = UNKNOWN_NUMBER, .group = TRAFFIC_OTHER_GROUP};
static HandleTable comms = TABLE_EMPTY(comms);
static HandleTable use_counts = TABLE_EMPTY(use_counts); // of comm_count_use
static bool is_taken[UNKNOWN_NUMBER];
static uint16_t last_number;

ProbeComm *comm_find(Word handle) {
    table_lock(&comms);
    ProbeComm *comm = (ProbeComm *)*table_find(&comms, handle);
    table_unlock(&comms);
    return comm ? comm : &unknown;
}

bool comm_is_known(const ProbeComm *comm) {
    return comm != &unknown;
}

bool comm_translate(GroupQuery *get_group, Word handle, int count, const int *ranks, int *world_ranks) {
    Word group = 0;
    if (get_group(handle, &group) != 0)
        return false;
    const bool ok = sessions_translate(group, count, ranks, world_ranks);
    mpi.group_free(&group);
    return ok;
}

// Threads that ask at once store the same answer.
int comm_world_rank(const ProbeComm *comm, Word handle, bool is_window, int peer) {
    int *kept = comm->world_ranks && peer < comm_peer_count(comm) ? &comm->world_ranks[peer] : NULL;
    int rank = kept ? __atomic_load_n(kept, __ATOMIC_RELAXED) - 1 : TRAFFIC_NO_PEER;
    if (rank != TRAFFIC_NO_PEER)
        return rank;
    GroupQuery *get_group = is_window                          ? mpi.win_get_group
                            : abi_is_intercommunicator(handle) ? mpi.comm_remote_group
                                                               : mpi.comm_group;
    if (!comm_translate(get_group, handle, 1, &peer, &rank) || rank < 0)
        rank = TRAFFIC_FOREIGN_PEER;
    if (kept)
        __atomic_store_n(kept, rank + 1, __ATOMIC_RELAXED);
    return rank;
}

// In rotation, since a persistent request may outlive its communicator. Number 0 is the world's.
static uint16_t take_number(void) {
    if (comms.count >= UNKNOWN_NUMBER / 2)
        return UNKNOWN_NUMBER;
    do
        last_number = (uint16_t)(last_number % (UNKNOWN_NUMBER - 1) + 1);
    while (is_taken[last_number]);
    is_taken[last_number] = true;
    return last_number;
}

static void log_definition(const ProbeThread *thread, const ProbeComm *comm) {
    LogRecord *at = log_reserve(thread, 2);
    if (!at)
        return;
    at[0] = (LogRecord){LOG_COMM_SIZE, comm->is_second_group ? LOG_SECOND_GROUP : 0, .peer = comm->size,
                        .tag = comm->remote_size};
    at[1] = (LogRecord){LOG_COMM, .comm = comm->number, .id = (uint32_t)comm->rank, .object = comm->key};
    log_commit(at + 2);
}

static ProbeComm *add(const ProbeThread *thread, Word handle, const ProbeComm *model, uint64_t key) {
    ProbeComm *comm = malloc(sizeof *comm);
    if (!comm)
        return &unknown;
    table_lock(&comms);
    *comm = (ProbeComm){{.handle = handle},
                        take_number(),
                        model->is_second_group,
                        model->rank,
                        model->size,
                        model->remote_size,
                        key,
                        .group = model->group,
                        .has_world_ranks = model->has_world_ranks};
    if (comm->number != UNKNOWN_NUMBER)
        table_add(&comms, &comm->entry);
    table_unlock(&comms);
    if (comm->number == UNKNOWN_NUMBER) {
        free(comm);
        return &unknown;
    }
    comm->world_ranks = calloc((size_t)comm_peer_count(comm), sizeof *comm->world_ranks);
    log_definition(thread, comm);
    return comm;
}

void comm_start(const ProbeThread *thread, int rank, int size) {
    comm_world = (ProbeComm){.rank = rank, .size = size, .key = mix(0, 0), .has_world_ranks = true};
    log_definition(thread, &comm_world);
    add(thread, abi.self, &(ProbeComm){.size = 1}, mix(1, (uint64_t)comm_world.rank));
}

typedef struct {
    int first;    // the world rank of the first member; negative if one of those looked at is of another job
    uint64_t key; // of the world ranks looked at
} Members;

static Members members_of(GroupQuery *get_group, Word handle, int count) {
    Members members = {.first = -1};
    Word group = 0;
    if (get_group(handle, &group) != 0)
        return members;
    for (int rank = count - 1; rank >= 0; rank--) {
        if (!sessions_translate(group, 1, &rank, &members.first) || members.first < 0)
            break;
        members.key = mix(members.key, (uint64_t)members.first);
    }
    mpi.group_free(&group);
    return members;
}

// The key covers at most `limit` members of each group. False if it has members that this job's logs do not know.
static bool examine(Word handle, int limit, ProbeComm *comm) {
    *comm = (ProbeComm){.rank = abi_rank(handle), .size = abi_size(handle)};
    const Members local = members_of(mpi.comm_group, handle, comm->size < limit ? comm->size : limit);
    comm->key = local.key;
    if (!abi_is_intercommunicator(handle))
        return local.first >= 0;
    comm->remote_size = abi_peer_count(handle);
    const Members remote =
        members_of(mpi.comm_remote_group, handle, comm->remote_size < limit ? comm->remote_size : limit);
    comm->is_second_group = local.first > remote.first;
    comm->key = comm->is_second_group ? mix(mix(0, remote.key), local.key) : mix(mix(0, local.key), remote.key);
    return local.first >= 0 && remote.first >= 0;
}

// Collective calls on one communicator come in the same order on all its members, whatever their threads.
static uint64_t next_child_key(ProbeComm *parent) {
    return mix(parent->key, ++parent->child_count);
}

void comm_add_copy(const ProbeThread *thread, ProbeComm *parent, Word handle) {
    if (comm_is_known(parent))
        add(thread, handle, parent, next_child_key(parent));
}

void comm_add_child(const ProbeThread *thread, ProbeComm *parent, Word handle) {
    if (!comm_is_known(parent))
        return;
    const uint64_t key = next_child_key(parent);
    ProbeComm model;
    // The children of one call are disjoint, so their first members tell them apart.
    if (handle != abi.comm_null && examine(handle, 1, &model))
        add(thread, handle, &model, mix(key, model.key));
}

uint64_t comm_count_use(uint64_t key) {
    table_lock(&use_counts);
    CommUses *uses = (CommUses *)table_find_or_add(&use_counts, (Word)key, sizeof *uses);
    const uint64_t count = uses ? ++uses->count : 0;
    table_unlock(&use_counts);
    return count;
}

ProbeComm *comm_add_alone(const ProbeThread *thread, uint64_t context, Word handle) {
    ProbeComm model;
    if (handle == abi.comm_null || !examine(handle, INT_MAX, &model))
        return &unknown;
    const uint64_t key = mix(model.key, context);
    return add(thread, handle, &model, mix(key, comm_count_use(key)));
}

ProbeComm *comm_withdraw(Word handle) {
    table_lock(&comms);
    TableEntry **link = table_find(&comms, handle);
    ProbeComm *comm = (ProbeComm *)*link;
    if (comm)
        table_remove(&comms, link);
    table_unlock(&comms);
    return comm;
}

void comm_release(ProbeComm *comm, bool is_freed) {
    table_lock(&comms);
    if (is_freed)
        is_taken[comm->number] = false;
    else
        table_add(&comms, &comm->entry);
    table_unlock(&comms);
    if (!is_freed)
        return;
    free(comm->world_ranks);
    free(comm->origins.items);
    free(comm->targets.items);
    free(comm);
}

// Has as much room again after the ranks.
static bool make_ranks(Ranks *ranks, int count) {
    *ranks = (Ranks){calloc(2 * (size_t)count + 1, sizeof *ranks->items), count};
    if (!ranks->items)
        ranks->count = 0;
    return ranks->items != NULL;
}

bool comm_neighbours(Word handle, Ranks *sources, Ranks *targets) {
    int source_count, target_count;
    const int topology = abi_neighbours(handle, &source_count, &target_count);
    *targets = (Ranks){0};
    if (!make_ranks(sources, source_count) || !make_ranks(targets, target_count))
        return false;
    int *from = sources->items, *to = targets->items;
    if (topology == abi.distributed_graph)
        return mpi.dist_graph_neighbors(handle, source_count, from, from + source_count, target_count, to,
                                        to + target_count) == 0;
    if (topology == abi.graph)
        mpi.graph_neighbors(handle, abi_rank(handle), source_count, from);
    for (int i = 0; topology == abi.cartesian && i < source_count; i += 2)
        mpi.cart_shift(handle, i / 2, 1, &from[i], &from[i + 1]);
    for (int i = 0; i < source_count; i++)
        to[i] = from[i];
    return true;
}

bool comm_ranks_in_window(Word group, Word window, Ranks *ranks) {
    int count = 0;
    Word whole = 0;
    mpi.group_size(group, &count);
    if (!make_ranks(ranks, count) || mpi.win_get_group(window, &whole) != 0)
        return false;
    int *in_group = ranks->items + count;
    for (int i = 0; i < count; i++)
        in_group[i] = i;
    const bool ok = mpi.translate_ranks(group, count, in_group, whole, ranks->items) == 0;
    mpi.group_free(&whole);
    return ok;
}
