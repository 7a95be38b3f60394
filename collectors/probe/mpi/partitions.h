// Partitioned communication, as two messages for each round: one that leaves with the first partition that is marked
// ready, and one with the last. The two sides may divide the data differently, so the ones between cannot be paired.
#pragma once

#include "collectors/probe/mpi/comm.h"

#pragma GCC visibility push(hidden)

enum { PARTITIONS_MESSAGES = 2 };

// One block of memory.
typedef struct Partitions {
    LogRecord messages[PARTITIONS_MESSAGES]; // a LOG_SEND or a LOG_RECEIVE each
    int64_t count, done_count;               // done: ready at the sender, or seen to have arrived
    bool has_arrived[];                      // by partition, at the receiver
} Partitions;

// For MPI_Psend_init or MPI_Precv_init, whose `message` is as for an ordinary one. NULL without memory.
Partitions *partitions_new(const MpiCall *call, const ProbeComm *comm, LogRecord message);
// Logs what begins with the round.
void partitions_start(const MpiCall *call, Partitions *partitions);
// Logs a whole call of MPI_Pready or the like, or of MPI_Parrived. False if there is nothing to log of it.
bool partitions_log(const MpiCall *call, Partitions *partitions);

#pragma GCC visibility pop
