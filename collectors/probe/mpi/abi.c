// A family is told by the symbols of the very library that the program calls. Its version string is not enough: a
// translator between ABIs (MPItrampoline, Wi4MPI) passes on that of the library behind it, and has other constants.
#include "collectors/probe/mpi/abi.h"

enum { VERSION_LIMIT = 8192 }; // the largest MPI_MAX_LIBRARY_VERSION_STRING
enum { STANDARD_ABI_VERSION = 1, STANDARD_BYTE = 0x247 };

Runtime abi_runtime;
MpiAbi abi;
MpiQueries mpi;

// From each library's mpi.h, and from MPI 5.0, annex A.1.
static const MpiAbi families[] = {
    [ABI_OPEN_MPI] = {.family = ABI_OPEN_MPI,
                      .in_place = 1,
                      .status_ignore = 0,
                      .proc_null = -2,
                      .any_source = -1,
                      .root = -4,
                      .cartesian = 1,
                      .graph = 2,
                      .distributed_graph = 3,
                      .lock_exclusive = 1,
                      .thread_multiple = 3,
                      .handle_mask = UINTPTR_MAX,
                      .status_size = 16 + sizeof(size_t),
                      .status_source = 0,
                      .status_tag = 1,
                      .status_error = 2},
    [ABI_MPICH] = {.family = ABI_MPICH,
                   .world = 0x44000000,
                   .self = 0x44000001,
                   .comm_null = 0x04000000,
                   .type_null = 0x0c000000,
                   .no_op = 0x5800000e,
                   .in_place = (Word)-1,
                   .status_ignore = 1,
                   .proc_null = -1,
                   .any_source = -2,
                   .root = -3,
                   .cartesian = 2,
                   .graph = 1,
                   .distributed_graph = 3,
                   .lock_exclusive = 234,
                   .thread_multiple = 3,
                   .handle_mask = UINT32_MAX,
                   .status_size = 20,
                   .status_source = 2,
                   .status_tag = 3,
                   .status_error = 4},
    [ABI_STANDARD] = {.family = ABI_STANDARD,
                      .world = 0x101,
                      .self = 0x102,
                      .comm_null = 0x100,
                      .type_null = 0x200,
                      .no_op = 0x3d,
                      .in_place = 1,
                      .status_ignore = 0,
                      .proc_null = -3,
                      .any_source = -1,
                      .root = -4,
                      .cartesian = 211,
                      .graph = 212,
                      .distributed_graph = 213,
                      .lock_exclusive = 301,
                      .thread_multiple = 4096,
                      .handle_mask = UINTPTR_MAX,
                      .status_size = 32,
                      .status_source = 0,
                      .status_tag = 1,
                      .status_error = 2},
};

static HandleQuery *comm_rank, *comm_size, *comm_remote_size, *comm_test_inter, *topo_test, *test_cancelled;
static int (*get_count)(const void *status, Word type, int64_t *count);
static int (*query_thread)(int *level);
static int (*graph_neighbors_count)(Word comm, int rank, int *count);
static int (*dist_graph_neighbors_count)(Word comm, int *sources, int *targets, int *is_weighted);

// A function that has a wrapper is found as that.
#define FIND(function, name) ((function) = (__typeof__(function))library_address(&abi_runtime.library, "PMPI_" name))

static bool find_queries(MpiFamily family) {
    FIND(mpi.group_from_session_pset, "Group_from_session_pset");
    return FIND(comm_rank, "Comm_rank") && FIND(comm_size, "Comm_size") && FIND(comm_remote_size, "Comm_remote_size") &&
           FIND(comm_test_inter, "Comm_test_inter") && FIND(topo_test, "Topo_test") &&
           FIND(mpi.cartdim_get, "Cartdim_get") && FIND(mpi.cart_get, "Cart_get") &&
           (FIND(mpi.type_size, "Type_size_c") || FIND(mpi.type_size, "Type_size_x")) &&
           FIND(query_thread, "Query_thread") && FIND(graph_neighbors_count, "Graph_neighbors_count") &&
           FIND(dist_graph_neighbors_count, "Dist_graph_neighbors_count") && FIND(mpi.comm_group, "Comm_group") &&
           FIND(mpi.comm_remote_group, "Comm_remote_group") && FIND(mpi.win_get_group, "Win_get_group") &&
           FIND(mpi.group_size, "Group_size") && FIND(mpi.group_rank, "Group_rank") &&
           FIND(mpi.group_free, "Group_free") && FIND(mpi.translate_ranks, "Group_translate_ranks") &&
           FIND(mpi.cart_shift, "Cart_shift") && FIND(mpi.graph_neighbors, "Graph_neighbors") &&
           FIND(mpi.dist_graph_neighbors, "Dist_graph_neighbors") &&
           FIND(mpi.request_get_status, "Request_get_status") && FIND(mpi.request_free, "Request_free") &&
           (family != ABI_STANDARD || (FIND(get_count, "Get_count_c") && FIND(test_cancelled, "Test_cancelled")));
}

// The first definition: the program's own copy of the variable, if it has one. Open MPI 6 keeps them in a second
// library.
static Word find_variable(const char *name) {
    return (Word)library_search(name);
}

static bool defines(const char *name) {
    return library_find(&abi_runtime.library, name) != NULL;
}

static bool imports(const char *name) {
    const Library *library = &abi_runtime.library;
    for (const Relocations *table = library->relocations; table < library->relocations + 2; table++)
        for (size_t i = 0; table->items && i < table->count; i++)
            if (strcmp(library->names + library->symbols[ELF64_R_SYM(table->items[i].r_info)].st_name, name) == 0)
                return true;
    return false;
}

// The two symbols are part of MPICH's ABI, which its own draft of the standard ABI lacks, and which Wi4MPI imitates.
static bool is_mpich(const char *version) {
    return (strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI")) &&
           defines("MPIR_Dup_fn") && defines("MPI_UNWEIGHTED") && !defines("WI4MPI_errhandler_key");
}

// The place depends on how Open MPI was built. Its finished empty request has a status that is easy to tell.
static size_t find_request_status(const MpiAbi *found) {
    enum { FIRST = 16, END = 128 }; // a request is longer than that and a status
    const char *request = abi_pointer(find_variable("ompi_request_empty"));
    const int32_t empty[6] = {found->proc_null, -1}; // from MPI_PROC_NULL, with MPI_ANY_TAG
    for (size_t at = FIRST; request && at < END; at += sizeof(Word))
        if (memcmp(request + at, empty, sizeof empty) == 0)
            return at;
    return 0;
}

static MpiAbi identify(const char *version) {
    int (*get_version)(int *major, int *minor);
    int major = -1, minor = 0; // the answer of a library that has an ABI of its own
    if (FIND(get_version, "Abi_get_version"))
        get_version(&major, &minor);
    const bool is_open_mpi = defines("ompi_errhandler_invoke") || imports("ompi_errhandler_invoke");
    MpiAbi found = families[major == STANDARD_ABI_VERSION ? ABI_STANDARD
                            : major > 0                   ? ABI_UNKNOWN
                            : is_open_mpi                 ? ABI_OPEN_MPI
                            : is_mpich(version)           ? ABI_MPICH
                                                          : ABI_UNKNOWN];
    found.is_open_mpi = is_open_mpi;
    if (FIND(get_version, "Get_version") && get_version(&major, &minor) == 0)
        found.version = 10 * major + minor;
    if (found.family == ABI_OPEN_MPI) {
        found.world = find_variable("ompi_mpi_comm_world");
        found.self = find_variable("ompi_mpi_comm_self");
        found.comm_null = find_variable("ompi_mpi_comm_null");
        found.type_null = find_variable("ompi_mpi_datatype_null");
        found.no_op = find_variable("ompi_mpi_op_no_op");
        found.request_status = find_request_status(&found);
    }
    return found;
}

void abi_detect(void) {
    static char version[VERSION_LIMIT + 1];
    int (*get_version)(char *text, int *length);
    if (FIND(get_version, "Get_library_version"))
        get_version(version, &(int){0});
    const MpiAbi found = identify(version);
    version[strcspn(version, ",\n")] = '\0';
    probe_spool_text(SPOOL_MPI_LIBRARY, version);
    if (found.world && find_queries(found.family))
        abi = found;
    else
        probe_fail("This MPI has neither Open MPI's, MPICH's nor the standard ABI: calls are timed, but bytes are "
                   "unknown.");
}

int abi_ask(HandleQuery *query, Word handle) {
    int answer = 0;
    return query(handle, &answer) == 0 ? answer : 0;
}

uint64_t abi_ask_status_bytes(const int32_t *status) {
    int64_t bytes = 0;
    return get_count(status, STANDARD_BYTE, &bytes) == 0 && bytes > 0 ? (uint64_t)bytes : 0;
}

bool abi_ask_is_cancelled(const int32_t *status) {
    return abi_ask(test_cancelled, (Word)status);
}

bool abi_is_thread_multiple(void) {
    int level = abi.thread_multiple;
    query_thread(&level);
    return level == abi.thread_multiple;
}

int abi_rank(Word comm) {
    return abi_ask(comm_rank, comm);
}

int abi_size(Word comm) {
    return abi_ask(comm_size, comm);
}

bool abi_is_intercommunicator(Word comm) {
    return abi_ask(comm_test_inter, comm);
}

int abi_peer_count(Word comm) {
    return abi_ask(abi_is_intercommunicator(comm) ? comm_remote_size : comm_size, comm);
}

int abi_neighbours(Word comm, int *sources, int *targets) {
    const int topology = abi_ask(topo_test, comm);
    *sources = *targets = 0;
    if (topology == abi.cartesian) {
        *sources = *targets = 2 * abi_ask(mpi.cartdim_get, comm);
    } else if (topology == abi.graph) {
        graph_neighbors_count(comm, abi_rank(comm), sources);
        *targets = *sources;
    } else if (topology == abi.distributed_graph) {
        dist_graph_neighbors_count(comm, sources, targets, &(int){0});
    }
    return topology;
}
