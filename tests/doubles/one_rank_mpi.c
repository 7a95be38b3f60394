// An MPI of one rank for plain/loads_mpi.c, which gives $MPI_VERSION_TEXT as its version. Macros choose the symbols by
// which its kind is told. It knows only the handle WORLD, and aborts if it is asked about another, as a real one would.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef WORLD
#define WORLD 1 // no known ABI's
#endif
#ifdef MPICH_SYMBOLS
int MPIR_Dup_fn, MPI_UNWEIGHTED;
#endif
#ifdef OPEN_MPI_HANDLES
int ompi_mpi_comm_world, ompi_mpi_comm_self, ompi_mpi_comm_null;
#endif
#ifdef OPEN_MPI_INSIDE
int ompi_errhandler_invoke;
#endif
#ifdef WI4MPI_SYMBOLS
int WI4MPI_errhandler_key;
#endif
#ifdef ABI_MAJOR
int PMPI_Abi_get_version(int *major, int *minor) {
    *major = ABI_MAJOR;
    return *minor = 0;
}
#endif

int PMPI_Get_library_version(char *text, int *length) {
    *length = snprintf(text, 256, "%s", getenv("MPI_VERSION_TEXT"));
    return 0;
}

int PMPI_Comm_group(uintptr_t comm, uintptr_t *group) {
    if (comm != (uintptr_t)(WORLD))
        abort();
    *group = 1;
    return 0;
}

int PMPI_Group_size(uintptr_t group, int *size) {
    *size = (int)group;
    return 0;
}

int PMPI_Barrier(int comm) {
    return comm;
}

#define DOES_NOTHING(name)                                                                                             \
    int PMPI_##name(void) {                                                                                            \
        return 0;                                                                                                      \
    }
// clang-format off
DOES_NOTHING(Init) DOES_NOTHING(Finalize) DOES_NOTHING(Query_thread) DOES_NOTHING(Comm_rank) DOES_NOTHING(Comm_size)
DOES_NOTHING(Comm_remote_size) DOES_NOTHING(Comm_test_inter) DOES_NOTHING(Comm_remote_group) DOES_NOTHING(Group_rank)
DOES_NOTHING(Group_free) DOES_NOTHING(Group_translate_ranks) DOES_NOTHING(Win_get_group) DOES_NOTHING(Topo_test)
DOES_NOTHING(Cartdim_get) DOES_NOTHING(Cart_get) DOES_NOTHING(Cart_shift) DOES_NOTHING(Graph_neighbors)
DOES_NOTHING(Graph_neighbors_count) DOES_NOTHING(Dist_graph_neighbors) DOES_NOTHING(Dist_graph_neighbors_count)
DOES_NOTHING(Type_size_x) DOES_NOTHING(Request_get_status) DOES_NOTHING(Get_count_c) DOES_NOTHING(Test_cancelled)
DOES_NOTHING(Request_free)
    // clang-format on
