// The application's MPI library, found at run time. The probe is built without mpi.h: every argument is a word,
// which holds a pointer or, in its low half only, an int (as MPICH's handles are).
#pragma once

#include <string.h>

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

typedef uintptr_t Word;
typedef void MpiEntry(void);

// Room for a status of any family.
typedef struct {
    _Alignas(8) int32_t fields[8];
} MpiStatus;

typedef enum { ABI_UNKNOWN, ABI_OPEN_MPI, ABI_MPICH, ABI_STANDARD } MpiFamily;

typedef struct {
    MpiFamily family; // unknown until MPI is initialised; the rest means nothing then
    Word world, self, comm_null, type_null, no_op, in_place, status_ignore;
    int proc_null, any_source, root, cartesian, graph, distributed_graph, lock_exclusive, thread_multiple;
    Word handle_mask;
    size_t status_size;
    int status_source, status_tag, status_error; // indices of MpiStatus.fields
    size_t request_status;                       // where an Open MPI request keeps its status; 0 if not known
    int version;                                 // of the standard, such as 41
    bool is_open_mpi;                            // the implementation, under either of its ABIs
    bool is_concurrent;                          // several threads may be inside MPI at once
} MpiAbi;

typedef int HandleQuery(Word handle, int *answer);
typedef int GroupQuery(Word handle, Word *group);

// The library's functions that the probe asks. None of them communicates or calls the program back, but each raises an
// error for an invalid handle. A handle that one of them sets must start as 0.
typedef struct {
    GroupQuery *comm_group, *comm_remote_group, *win_get_group;
    HandleQuery *group_size, *group_rank, *cartdim_get;
    int (*group_from_session_pset)(Word session, const char *name, Word *group); // NULL before MPI 4
    int (*group_free)(Word *group);
    int (*translate_ranks)(Word group, int count, const int *ranks, Word other_group, int *other_ranks);
    int (*cart_get)(Word comm, int count, int *extents, int *is_periodic, int *coordinates);
    int (*cart_shift)(Word comm, int dimension, int distance, int *source, int *target);
    int (*graph_neighbors)(Word comm, int rank, int count, int *neighbours);
    int (*dist_graph_neighbors)(Word comm, int source_count, int *sources, int *source_weights, int target_count,
                                int *targets, int *target_weights);
    int (*type_size)(Word type, int64_t *size);
    int (*request_free)(void *request);
    int (*request_get_status)(Word request, int *is_complete, void *status);
} MpiQueries;

extern Runtime abi_runtime;
extern MpiAbi abi;
extern MpiQueries mpi;

static inline void *abi_pointer(Word word) {
    return (void *)word; // NOLINT(performance-no-int-to-ptr)
}

// Call once MPI is initialised. Records the library's version.
void abi_detect(void);

// The rest needs a known family, and valid handles.
static inline Word abi_handle(Word argument) {
    return argument & abi.handle_mask;
}

static inline Word abi_handle_at(Word array, size_t index) {
    return abi.family == ABI_MPICH ? ((const uint32_t *)abi_pointer(array))[index]
                                   : ((const Word *)abi_pointer(array))[index];
}

// A file's handle is a pointer in all families.
static inline Word abi_file_at(Word address) {
    return *(const Word *)abi_pointer(address);
}

// The standard ABI leaves these two fields of a status to each library.
uint64_t abi_ask_status_bytes(const int32_t *status);
bool abi_ask_is_cancelled(const int32_t *status);

static inline uint64_t abi_status_bytes(const int32_t *status) {
    if (abi.family == ABI_MPICH) // the lowest bit of the upper half means cancelled
        return (uint32_t)status[0] | (uint64_t)((uint32_t)status[1] >> 1) << 32;
    if (abi.family == ABI_STANDARD)
        return abi_ask_status_bytes(status);
    size_t bytes;
    memcpy(&bytes, status + 4, sizeof bytes);
    return bytes;
}

static inline bool abi_is_cancelled(const int32_t *status) {
    return abi.family == ABI_MPICH      ? status[1] & 1
           : abi.family == ABI_OPEN_MPI ? status[3]
                                        : abi_ask_is_cancelled(status);
}

// 0 if it fails.
int abi_ask(HandleQuery *query, Word handle);
bool abi_is_thread_multiple(void);
int abi_rank(Word comm);
int abi_size(Word comm);
bool abi_is_intercommunicator(Word comm);
// The size of the remote group, if there is one.
int abi_peer_count(Word comm);
// Counts them, and returns the kind of topology.
int abi_neighbours(Word comm, int *sources, int *targets);

#pragma GCC visibility pop
