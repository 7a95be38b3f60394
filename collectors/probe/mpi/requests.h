// Follows requests from their start to their completion. The log gets serial numbers instead of handles, which MPI
// gives to several finished requests at once, and to another thread before the first has logged the completion.
#pragma once

#include "collectors/probe/mpi/partitions.h"

#pragma GCC visibility push(hidden)

// How the source and tag that a wildcard matched are learnt.
typedef enum { WILDCARD_NONE, WILDCARD_IN_STATUS, WILDCARD_UNTOLD } Wildcard;

// What each start of a persistent request does.
typedef struct {
    MpiBytes bytes;
    int target;         // as from traffic_target
    LogRecord *records; // to log, with the request's number wherever they name one
    size_t record_count;
    Partitions *partitions; // or NULL
} Persistent;

// Returns the request's number in the log, or 0 without memory.
uint32_t requests_add(Word handle, Wildcard wildcard, uint32_t group);
// For one that the log does not name. Only concurrent threads need this, lest one take its handle for another's.
void requests_add_unlogged(Word handle, uint32_t group);
// Takes over the records and partitions.
void requests_add_persistent(Word handle, Wildcard wildcard, uint32_t group, const Persistent *start);

// Logs and counts what MPI_Start or MPI_Startall began.
MpiBytes requests_start(const MpiCall *call);
void requests_cancel(Word handle);
// Logs and counts a whole call of KIND_PARTITION.
void requests_mark_partitions(const MpiCall *call);

// Around a call that may complete or free requests. The second logs the whole call.
void requests_before(MpiCall *call);
void requests_after(MpiCall *call, bool has_succeeded);
// Call between them, just before MPI's function, if the first has set `must_peek`.
void requests_peek(const MpiCall *call);

#pragma GCC visibility pop
