// What mpi_functions.def says about each MPI function. The reader of the spool includes this too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    KIND_LOCAL, // only timed
    KIND_INIT,
    KIND_FINALIZE,
    KIND_SEND,
    KIND_SYNCHRONOUS_SEND,
    KIND_RECEIVE,
    KIND_SENDRECV,
    KIND_PROBE,
    KIND_START,
    KIND_COMPLETE,
    KIND_CANCEL,
    KIND_FREE_REQUEST,
    KIND_PARTITION, // is ready, or has arrived
    KIND_BARRIER,   // the first collective
    KIND_BROADCAST,
    KIND_REDUCE,
    KIND_ALLREDUCE,
    KIND_SCAN,
    KIND_GATHER,
    KIND_SCATTER,
    KIND_ALLGATHER,
    KIND_ALLTOALL,
    KIND_REDUCE_SCATTER,
    KIND_NEIGHBOR_ALLGATHER,
    KIND_NEIGHBOR_ALLTOALL, // the last
    KIND_NEW_COMMUNICATOR,
    KIND_FREE_COMMUNICATOR,
    KIND_NEW_WINDOW,
    KIND_WINDOW_SYNC,
    KIND_ONE_SIDED,
    KIND_FILE,
    KIND_FREE_TYPE,
} MpiKind;

// One count; an array of counts; arrays of counts and of types.
typedef enum { FORM_COUNT, FORM_COUNTS, FORM_TYPES } MpiForm;

// Without a count it holds one element. Without a type, an earlier call described it.
typedef struct {
    uint8_t buffer, count, type;
    uint8_t form;
} MpiBuffer;

// Whom a call may wait for though it starts nothing: the target of a window, or the receivers of buffered sends.
typedef enum { PARTNER_NONE, PARTNER_TARGET, PARTNER_RECEIVERS } MpiPartner;

// The numbers are positions of arguments, or 0 for none. A call that transfers and has a request does not block.
typedef struct {
    MpiKind kind;
    MpiBuffer send, receive;
    uint8_t comm, new_comm, new_type, window, message, session;
    uint8_t file; // only in the calls that are collective
    uint8_t target, source, root, tag, receive_tag, text_tag, operation, partitions;
    uint8_t request, request_count, status; // arrays, if there is a count (one status in Waitany and Testany)
    uint8_t flag, done_count, done_index;
    uint8_t partner;     // an MpiPartner
    bool frees;          // the handle that its only argument points to, or the world
    bool keeps_requests; // it only looks at them, and takes a single one by value
    bool is_persistent, is_buffered;
    bool is_large; // counts have 64 bits
} MpiFunction;

static inline bool function_is_collective(const MpiFunction *function) {
    return function->kind >= KIND_BARRIER && function->kind <= KIND_NEIGHBOR_ALLTOALL;
}

static inline bool function_has_neighbours(const MpiFunction *function) {
    return function->kind == KIND_NEIGHBOR_ALLGATHER || function->kind == KIND_NEIGHBOR_ALLTOALL;
}

// Whether it names only the room for what it receives, and a later status tells how much came.
static inline bool function_receives_later(const MpiFunction *function) {
    return function->request && function->receive.type && !function->partitions &&
           (function->kind == KIND_RECEIVE || function->kind == KIND_SENDRECV || function->kind == KIND_FILE);
}

// Whether it may return without what it looks for, and say so.
static inline bool function_polls(const MpiFunction *function) {
    return function->flag || function->done_count;
}

// Whether its calls count for a communicator: their own, or that of their window, file or request.
static inline bool function_has_group(const MpiFunction *function) {
    return function->comm || function->window || function->file || function->kind == KIND_START ||
           function->kind == KIND_COMPLETE || function->kind == KIND_FREE_REQUEST || function->kind == KIND_PARTITION;
}

typedef enum {
#define MPI_FUNCTION(name, ...) FUNCTION_##name,
#define MPI_COUNTED(name, ...) FUNCTION_##name, FUNCTION_##name##_c,
#include "collectors/spool/mpi_functions.def"
#undef MPI_FUNCTION
#undef MPI_COUNTED
    FUNCTION_COUNT
} MpiFunctionId;

// Only a file that uses it gets a copy, and a constant id is resolved by the compiler.
static inline const MpiFunction *function_of(MpiFunctionId id) {
    static const MpiFunction functions[FUNCTION_COUNT] = {
#define MPI_FUNCTION(name, arity, ...) {__VA_ARGS__},
#define MPI_COUNTED(name, arity, ...) {__VA_ARGS__}, {__VA_ARGS__, .is_large = true},
#include "collectors/spool/mpi_functions.def"
#undef MPI_FUNCTION
#undef MPI_COUNTED
    };
    return &functions[id];
}

// Set in SpoolCall.bytes_received once a receive has ended without a status, so that nobody knows what came.
#define BYTES_UNKNOWN (UINT64_C(1) << 63)
