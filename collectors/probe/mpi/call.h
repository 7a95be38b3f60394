// One MPI call on its way through a wrapper.
#pragma once

#include "collectors/probe/mpi/abi.h"
#include "collectors/spool/mpi_function.h"

#pragma GCC visibility push(hidden)

// Such a function takes the call's MpiFunction apart from the call, so that a constant one folds its branches away.
#define CALL_INLINE __attribute__((always_inline)) static inline

enum { CALL_FEW_REQUESTS = 16 };

typedef struct {
    int *items;
    int count;
} Ranks;

// What a message needs of its communicator, taken before the call.
typedef struct {
    bool is_taken;
    uint16_t number;
    uint32_t group;
    int target; // as from traffic_target
} MpiRoute;

typedef struct {
    MpiFunctionId id;
    bool knows_abi;
    const MpiFunction *function;
    Word *arguments;     // by position, from 1
    ProbeThread *thread; // NULL for a call that is not measured, such as one that MPI makes itself
    SpoolCall *totals;   // NULL while the window is paused
    uint64_t entered, left;
    struct ProbeComm *freed; // the communicator, window or file that it frees
    MpiRoute route;
    Word ended_session;
    Ranks sources, targets; // of a neighbourhood collective

    // The requests as they were before a call that may complete them.
    size_t request_count;
    uint32_t group; // of the last that it completed, else of the latest that the thread began
    uint64_t newest_request;
    bool must_peek, has_lent_statuses;
    bool may_be_held; // it was slow, together with the failed tests before it
    char *outcomes;   // their statuses, or NULL
    Word *requests;   // `few_requests`, or allocated
    Word few_requests[CALL_FEW_REQUESTS];
    MpiStatus statuses[CALL_FEW_REQUESTS]; // stand in for those that the program ignores
} MpiCall;

typedef struct {
    uint64_t sent, received;
} MpiBytes;

// Where the thread's latest outermost call returns to.
extern PROBE_THREAD_LOCAL uintptr_t mpi_caller;

static inline int call_integer(const MpiCall *call, int position) {
    return (int)call->arguments[position];
}

// The int that an argument points to.
static inline int call_answer(const MpiCall *call, int position) {
    return *(const int *)abi_pointer(call->arguments[position]);
}

// The handle that an argument points to.
static inline Word call_handle(const MpiCall *call, int position) {
    return abi_handle_at(call->arguments[position], 0);
}

#pragma GCC visibility pop
