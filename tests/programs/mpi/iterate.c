// usage: iterate STEPS MS [marked]. Each step sleeps that long on every rank, and ends with a sum. Marked steps share
// one sum at the end, so that only the marks count them.
#include <mpi.h>

#include "collectors/probe/include/perfkin.h"
#include "tests/programs/work.h"

int main(int count, char **words) {
    MPI_Init(&count, &words);
    const int is_marked = count > 3;
    for (long step = 0, sum = 0, steps = atol(words[1]); step < steps; step++) {
        if (is_marked)
            perfkin_step_begin();
        rest(atol(words[2]));
        if (!is_marked || step == steps - 1)
            MPI_Allreduce(&step, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        if (is_marked)
            perfkin_step_end();
    }
    MPI_Finalize();
}
