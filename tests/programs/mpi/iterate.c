// usage: iterate STEPS MS. Each step sleeps that long on every rank, and ends with a sum.
#include <mpi.h>

#include "tests/programs/work.h"

int main(int count, char **words) {
    MPI_Init(&count, &words);
    for (long step = 0, sum = 0; step < atol(words[1]); step++) {
        rest(atol(words[2]));
        MPI_Allreduce(&step, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Finalize();
}
