// sessions STEPS, on two ranks. Each letter is a step:
//   I, F  MPI_Init, MPI_Finalize      S, E  begin a session, end the oldest      r  rest for 0.3 s
//   w     rank 1 works 0.4 s and sends 8 bytes, and rank 0 then works 0.1 s; in the newest session, if there is one
#include <mpi.h>

#include "tests/programs/work.h"

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static MPI_Session sessions[4];
static int begun, ended;

static void work(void) {
    MPI_Comm comm = MPI_COMM_WORLD;
    if (begun > ended) {
        MPI_Group group;
        MPI_Group_from_session_pset(sessions[begun - 1], "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "work", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
        MPI_Group_free(&group);
    }
    int rank;
    double value = 5;
    MPI_Comm_rank(comm, &rank);
    if (rank == 1) {
        rest(400);
        MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, comm);
    } else {
        MPI_Recv(&value, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
        rest(100);
        printf("received %g\n", value);
    }
    MPI_Barrier(comm);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
}

int main(int argc, char **argv) {
    for (const char *step = argc == 2 ? argv[1] : ""; *step; step++) {
        if (*step == 'I')
            MPI_Init(NULL, NULL);
        else if (*step == 'F')
            MPI_Finalize();
        else if (*step == 'S')
            MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[begun++]);
        else if (*step == 'E')
            MPI_Session_finalize(&sessions[ended++]);
        else if (*step == 'r')
            rest(300);
        else
            work();
    }
    return 0;
}
#else
int main(void) {
    return 2;
}
#endif
