// Stands in for an MPI whose ABI the probe does not know.
#include <unistd.h>

int PMPI_Init(void *argc, void *argv);
int PMPI_Barrier(int comm);
int PMPI_Finalize(void);
int PMPI_Comm_rank(int comm, int *rank);

int PMPI_Comm_rank(int comm, int *rank) {
    return *rank = comm;
}

int PMPI_Init(void *argc, void *argv) {
    return argc || argv;
}

int PMPI_Barrier(int comm) {
    usleep(20000);
    return comm;
}

int PMPI_Finalize(void) {
    return 0;
}
