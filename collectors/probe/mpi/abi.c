#include "collectors/probe/mpi/abi.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum { VERSION_LIMIT = 8192 }; // MPICH's MPI_MAX_LIBRARY_VERSION_STRING, the larger of the two

enum { THREAD_MULTIPLE = 3 }; // in both

Runtime abi_runtime;
MpiAbi abi;
MpiQueries mpi;
PROBE_THREAD_LOCAL MpiTypeSize abi_type_sizes[1 << ABI_TYPE_BITS];

// From each library's mpi.h.
static const MpiAbi open_mpi = {
    .family = ABI_OPEN_MPI,
    .in_place = 1,
    .status_ignore = 0,
    .proc_null = -2,
    .any_source = -1,
    .root = -4,
    .cartesian = 1,
    .graph = 2,
    .lock_exclusive = 1,
    .handle_mask = UINTPTR_MAX,
    .status_size = 16 + sizeof(size_t),
    .status_source = 0,
    .status_tag = 1,
};
static const MpiAbi mpich = {
    .family = ABI_MPICH,
    .world = 0x44000000,
    .self = 0x44000001,
    .comm_null = 0x04000000,
    .in_place = (Word)-1,
    .status_ignore = 1,
    .proc_null = -1,
    .any_source = -2,
    .root = -3,
    .cartesian = 2,
    .graph = 1,
    .lock_exclusive = 234,
    .handle_mask = UINT32_MAX,
    .status_size = 20,
    .status_source = 2,
    .status_tag = 3,
};

typedef int Query(Word handle, int *answer);
static Query *comm_rank, *comm_size, *comm_remote_size, *comm_test_inter, *topo_test;
static int (*type_size)(Word type, int64_t *size);
static int (*type_envelope)(Word type, int *integers, int *addresses, int *types, int *combiner);
static int (*query_thread)(int *level);
static int (*graph_neighbors_count)(Word comm, int rank, int *count);
static int (*dist_graph_neighbors_count)(Word comm, int *sources, int *targets, int *is_weighted);

MpiEntry *abi_find(const char *name) {
    char symbol[64];
    snprintf(symbol, sizeof symbol, "PMPI_%s", name);
    return (MpiEntry *)library_address(&abi_runtime.library, symbol);
}

#define FIND(function, name) ((function) = (__typeof__(function))abi_find(name))

static bool find_queries(void) {
    return FIND(comm_rank, "Comm_rank") && FIND(comm_size, "Comm_size") && FIND(comm_remote_size, "Comm_remote_size") &&
           FIND(comm_test_inter, "Comm_test_inter") && FIND(topo_test, "Topo_test") &&
           FIND(mpi.cartdim_get, "Cartdim_get") && FIND(mpi.cart_get, "Cart_get") && FIND(type_size, "Type_size_x") &&
           FIND(type_envelope, "Type_get_envelope") && FIND(query_thread, "Query_thread") &&
           FIND(graph_neighbors_count, "Graph_neighbors_count") &&
           FIND(dist_graph_neighbors_count, "Dist_graph_neighbors_count") && FIND(mpi.comm_group, "Comm_group") &&
           FIND(mpi.comm_remote_group, "Comm_remote_group") && FIND(mpi.win_get_group, "Win_get_group") &&
           FIND(mpi.group_size, "Group_size") && FIND(mpi.group_free, "Group_free") &&
           FIND(mpi.translate_ranks, "Group_translate_ranks") && FIND(mpi.cart_shift, "Cart_shift") &&
           FIND(mpi.graph_neighbors, "Graph_neighbors") && FIND(mpi.dist_graph_neighbors, "Dist_graph_neighbors");
}

// The program's own copy of a variable comes first, if it has one.
static Word find_variable(const char *name) {
    void *variable = dlsym(RTLD_DEFAULT, name);
    return (Word)(variable ? variable : library_address(&abi_runtime.library, name));
}

static bool is_mpich_family(const char *version) {
    // Built for the standard ABI of MPI 5, the same libraries have other handles.
    return (strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI")) &&
           !dlopen("libmpi_abi.so", RTLD_LAZY | RTLD_NOLOAD) && !dlopen("libmpi_abi.so.0", RTLD_LAZY | RTLD_NOLOAD) &&
           !dlopen("libmpi_abi.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

void abi_detect(void) {
    static char version[VERSION_LIMIT + 1];
    int length = 0;
    int (*get_version)(char *, int *) = (int (*)(char *, int *))abi_find("Get_library_version");
    if (get_version)
        get_version(version, &length);
    const Word world = find_variable("ompi_mpi_comm_world");
    MpiAbi found = world ? open_mpi : is_mpich_family(version) ? mpich : (MpiAbi){0};
    if (world) {
        found.world = world;
        found.self = find_variable("ompi_mpi_comm_self");
        found.comm_null = find_variable("ompi_mpi_comm_null");
    }
    dlerror();
    version[strcspn(version, ",\n")] = '\0';
    probe_spool_text(SPOOL_MPI_LIBRARY, version);
    if (found.family == ABI_UNKNOWN || !find_queries()) {
        probe_fail("This MPI is of neither the Open MPI nor the MPICH family: calls are timed, but bytes are unknown.");
        return;
    }
    int level = THREAD_MULTIPLE;
    query_thread(&level);
    found.is_concurrent = level == THREAD_MULTIPLE;
    abi = found;
    probe_process->mpi_rank = abi_rank(abi.world);
    probe_process->mpi_size = abi_size(abi.world);
}

static int ask(Query *query, Word handle) {
    int answer = 0;
    return query(handle, &answer) == 0 ? answer : 0;
}

static bool is_predefined(Word type) {
    if (abi.family == ABI_MPICH) // the handle's top bits say so
        return type >> 30 == 1;
    int integers, addresses, types, combiner;
    return type_envelope(type, &integers, &addresses, &types, &combiner) == 0 && combiner == 0; // MPI_COMBINER_NAMED
}

uint64_t abi_ask_type_size(Word type, MpiTypeSize *kept) {
    int64_t size = 0;
    if (type_size(type, &size) != 0 || size < 0)
        return 0;
    if (kept->type != type)
        *kept = (MpiTypeSize){type, is_predefined(type) ? (uint64_t)size : 0};
    return (uint64_t)size;
}

int abi_rank(Word comm) {
    return ask(comm_rank, comm);
}

int abi_size(Word comm) {
    return ask(comm_size, comm);
}

bool abi_is_intercommunicator(Word comm) {
    return ask(comm_test_inter, comm);
}

int abi_peer_count(Word comm) {
    return ask(abi_is_intercommunicator(comm) ? comm_remote_size : comm_size, comm);
}

int abi_neighbours(Word comm, int *sources, int *targets) {
    const int topology = ask(topo_test, comm);
    int is_weighted;
    *sources = *targets = 0;
    if (topology == abi.cartesian) {
        *sources = *targets = 2 * ask(mpi.cartdim_get, comm);
    } else if (topology == abi.graph) {
        graph_neighbors_count(comm, abi_rank(comm), sources);
        *targets = *sources;
    } else {
        dist_graph_neighbors_count(comm, sources, targets, &is_weighted);
    }
    return topology;
}
