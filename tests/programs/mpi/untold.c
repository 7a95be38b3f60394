// Two ranks exchange 3 bytes into room for 100, by a call whose status MPICH leaves empty.
#include <mpi.h>

int main(int count, char **words) {
    MPI_Init(&count, &words);
#if MPI_VERSION >= 4
    char out[3] = "", in[100];
    int rank;
    MPI_Request request;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Isendrecv(out, sizeof out, MPI_CHAR, !rank, 0, in, sizeof in, MPI_CHAR, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
    MPI_Finalize();
}
