// What the log calls each communicator, window and file. Their members agree on a key for it without a message.
#pragma once

#include "collectors/probe/log.h"
#include "collectors/probe/mpi/call.h"
#include "collectors/probe/mpi/table.h"

#pragma GCC visibility push(hidden)

enum { COMM_TOUCHED = 8 };

typedef struct ProbeComm {
    TableEntry entry;
    uint16_t number;
    bool is_second_group;
    int rank, size, remote_size;
    uint64_t key;
    uint64_t child_count;      // how many collective calls on it have created something
    Ranks origins, targets;    // of a window's latest MPI_Win_post and MPI_Win_start
    int touched[COMM_TOUCHED]; // some of the latest targets of a window's transfers, plus 1
    // For the totals of traffic.h.
    uint32_t group;
    bool has_world_ranks; // its ranks are those of the world
    uint64_t members;     // a hash of them
    int *world_ranks;     // of its peers, plus 1; 0 until first asked for. May be NULL
    uint64_t read_room;   // of a file's latest split collective read
} ProbeComm;

extern ProbeComm comm_world;

// For a handle that is not known, one whose number the log never defines.
ProbeComm *comm_find(Word handle);

static inline ProbeComm *comm_of(Word argument) {
    const Word handle = abi_handle(argument);
    return __builtin_expect(handle == abi.world, 1) ? &comm_world : comm_find(handle);
}

static inline int comm_peer_count(const ProbeComm *comm) {
    return comm->remote_size ? comm->remote_size : comm->size;
}

static inline int comm_other_count(const ProbeComm *comm) {
    return comm->remote_size ? comm->remote_size : comm->size - 1;
}

bool comm_is_known(const ProbeComm *comm);
// Of a rank that a communicator or window can send to; TRAFFIC_FOREIGN_PEER if it is not of this world.
int comm_world_rank(const ProbeComm *comm, Word handle, bool is_window, int peer);
// Into world ranks, which are negative for processes of other jobs.
bool comm_translate(GroupQuery *get_group, Word handle, int count, const int *ranks, int *world_ranks);

// Each of these logs the definition.
void comm_start(const ProbeThread *thread, int rank, int size);
// With the members of its parent: a duplicate, a window or a file.
void comm_add_copy(const ProbeThread *thread, ProbeComm *parent, Word handle);
// Made by all members of `parent`; the handle may be MPI_COMM_NULL.
void comm_add_child(const ProbeThread *thread, ProbeComm *parent, Word handle);
// Made by its own members alone. `context` is whatever else they all know of the call.
ProbeComm *comm_add_alone(const ProbeThread *thread, uint64_t context, Word handle);

// How often it has been called with this key; 0 without memory.
uint64_t comm_count_use(uint64_t key);

// Call before MPI frees the handle, which another thread may then get. NULL if it is not known.
ProbeComm *comm_withdraw(Word handle);
// Call once MPI has returned.
void comm_release(ProbeComm *comm, bool is_freed);

// False without memory. They are the caller's to free.
bool comm_neighbours(Word handle, Ranks *sources, Ranks *targets);
bool comm_ranks_in_window(Word group, Word window, Ranks *ranks);

#pragma GCC visibility pop
