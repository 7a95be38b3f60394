// The application's MPI library, found at run time. The probe is built without mpi.h: every argument is a word,
// which holds a pointer (Open MPI's handles) or, in its low half only, an int (MPICH's).
#pragma once

#include <string.h>

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

typedef uintptr_t Word;
typedef void MpiEntry(void);

// Room for a status of either family.
typedef struct {
    _Alignas(8) int32_t fields[8];
} MpiStatus;

typedef enum { ABI_UNKNOWN, ABI_OPEN_MPI, ABI_MPICH } MpiFamily;

typedef struct {
    MpiFamily family; // unknown until MPI is initialised; the rest means nothing then
    Word world, self, comm_null, in_place, status_ignore;
    int proc_null, any_source, root, cartesian, graph, lock_exclusive;
    Word handle_mask;
    size_t status_size;
    int status_source, status_tag; // indices of MpiStatus.fields
    bool is_concurrent;            // MPI_THREAD_MULTIPLE
} MpiAbi;

typedef int GroupQuery(Word handle, Word *group);

// The library's functions that tell who is in a communicator. A handle that one of them sets must start as 0.
typedef struct {
    GroupQuery *comm_group, *comm_remote_group, *win_get_group;
    int (*group_size)(Word group, int *size);
    int (*group_free)(Word *group);
    int (*translate_ranks)(Word group, int count, const int *ranks, Word other_group, int *other_ranks);
    int (*cartdim_get)(Word comm, int *count);
    int (*cart_get)(Word comm, int count, int *extents, int *is_periodic, int *coordinates);
    int (*cart_shift)(Word comm, int dimension, int distance, int *source, int *target);
    int (*graph_neighbors)(Word comm, int rank, int count, int *neighbours);
    int (*dist_graph_neighbors)(Word comm, int source_count, int *sources, int *source_weights, int target_count,
                                int *targets, int *target_weights);
} MpiQueries;

// The size of a predefined type, which can never change; 0 for another.
typedef struct {
    Word type;
    uint64_t size;
} MpiTypeSize;

enum { ABI_TYPE_BITS = 4 };

extern Runtime abi_runtime;
extern MpiAbi abi;
extern MpiQueries mpi;
extern PROBE_THREAD_LOCAL MpiTypeSize abi_type_sizes[1 << ABI_TYPE_BITS];

static inline void *abi_pointer(Word word) {
    return (void *)word; // NOLINT(performance-no-int-to-ptr)
}

// The library's PMPI_name, or its wrapper if it has one; NULL if there is none.
MpiEntry *abi_find(const char *name);
// Call once MPI is initialised. Records the library, the rank and the size of the world.
void abi_detect(void);

// The rest needs a known family, and valid handles.
static inline Word abi_handle(Word argument) {
    return argument & abi.handle_mask;
}

static inline Word abi_handle_at(Word array, size_t index) {
    return abi.family == ABI_MPICH ? ((const uint32_t *)abi_pointer(array))[index]
                                   : ((const Word *)abi_pointer(array))[index];
}

// A file's handle is a pointer in both families.
static inline Word abi_file_at(Word address) {
    return *(const Word *)abi_pointer(address);
}

static inline uint64_t abi_status_bytes(const int32_t *status) {
    if (abi.family == ABI_MPICH) // the lowest bit of the upper half means cancelled
        return (uint32_t)status[0] | (uint64_t)((uint32_t)status[1] >> 1) << 32;
    size_t bytes;
    memcpy(&bytes, status + 4, sizeof bytes);
    return bytes;
}

static inline bool abi_is_cancelled(const int32_t *status) {
    return abi.family == ABI_MPICH ? status[1] & 1 : status[3];
}

uint64_t abi_ask_type_size(Word type, MpiTypeSize *kept);

static inline uint64_t abi_type_size(Word argument) {
    const Word type = abi_handle(argument);
    MpiTypeSize *kept = &abi_type_sizes[(uint64_t)type * 0x9e3779b97f4a7c15u >> (64 - ABI_TYPE_BITS)];
    return __builtin_expect(kept->type == type && kept->size, 1) ? kept->size : abi_ask_type_size(type, kept);
}

int abi_rank(Word comm);
int abi_size(Word comm);
bool abi_is_intercommunicator(Word comm);
// The size of the remote group, if there is one.
int abi_peer_count(Word comm);
// Counts them, and returns the kind of topology.
int abi_neighbours(Word comm, int *sources, int *targets);

#pragma GCC visibility pop
