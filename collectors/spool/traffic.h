// The spool's sections for who sent how much to whom, and for communicators. The reader of the spool includes this too.
#pragma once

#include "collectors/spool/spool.h"

enum {
    TRAFFIC_SPOOL_SIZES = 1000, // TrafficSizes
    TRAFFIC_SPOOL_CELLS,        // TrafficCell[], up to one whose key is 0; a thread adds one whenever the last is full
    TRAFFIC_SPOOL_GROUP,        // TrafficGroup; a parent comes before its children
};

enum {
    TRAFFIC_SIZE_CLASSES = 65,
    TRAFFIC_CELL_LIMIT = 65536, // of a thread; past it, a new pair is counted without its marked region
    TRAFFIC_GROUP_LIMIT = 1024, // of a process
    TRAFFIC_COMPARED_MEMBERS = 256,
    TRAFFIC_DIMENSION_LIMIT = 8,
};

// A process's numbers for its groups. The world has no cells: it gets what they leave of the MPI totals.
enum { TRAFFIC_WORLD, TRAFFIC_OTHER_GROUP, TRAFFIC_FIRST_GROUP };

// In place of a world rank.
enum {
    TRAFFIC_NO_PEER = -1,      // as for MPI_PROC_NULL
    TRAFFIC_FOREIGN_PEER = -2, // a process of another job
    TRAFFIC_COLLECTIVE = -3,   // what is given to collective operations
};

// Class 0 has the empty messages, and class k those of at least 2^(k-1) and less than 2^k bytes.
typedef struct {
    uint64_t path; // the marked one, or 0
    uint64_t messages[TRAFFIC_SIZE_CLASSES];
} TrafficSizes;

typedef enum {
    TRAFFIC_CELL_PAIR = 1,  // within a marked path (markers/sections.h); the subject is a world rank
    TRAFFIC_CELL_OPERATION, // within a group; the subject is an MpiFunctionId
    TRAFFIC_CELL_PUT,       // like a pair, for one-sided data that go to the subject
    TRAFFIC_CELL_GET,       // and for those that come from it
} TrafficCellKind;

typedef struct {
    uint64_t key;
    uint64_t count, bytes, ticks;
} TrafficCell;

// All the communicators that were made in the same way, with the same members, from parents with the same members.
// No record lists the members: they are the processes that have its key.
typedef struct {
    uint64_t key;
    uint64_t birth; // the same for all groups that were first made by one call
    uint64_t made;  // how often
    uint32_t number, parent;
    uint32_t function; // the MpiFunctionId that makes it; that of MPI_Init for MPI_COMM_SELF
    int32_t rank, size;
    int32_t remote_size, is_second_group; // of an intercommunicator
    int32_t dimension_count;              // of a Cartesian topology, whose ranks are in row-major order
    int32_t extents[TRAFFIC_DIMENSION_LIMIT], is_periodic[TRAFFIC_DIMENSION_LIMIT];
} TrafficGroup;

static inline uint64_t traffic_key(TrafficCellKind kind, uint32_t within, int32_t subject) {
    return (uint64_t)kind << 56 | (uint64_t)within << 32 | (uint32_t)subject;
}

static inline TrafficCellKind traffic_key_kind(uint64_t key) {
    return (TrafficCellKind)(key >> 56);
}

static inline uint32_t traffic_key_within(uint64_t key) {
    return (uint32_t)(key >> 32) & 0xffffff;
}

static inline int32_t traffic_key_subject(uint64_t key) {
    return (int32_t)(uint32_t)key;
}
