// usage: around BEFORE INSIDE AFTER. Milliseconds of sleep before MPI_Init, inside the window, and after MPI_Finalize.
#include <mpi.h>

#include "tests/programs/work.h"

int main(int count, char **words) {
    rest(atol(words[1]));
    MPI_Init(&count, &words);
    rest(atol(words[2]));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    rest(atol(words[3]));
}
