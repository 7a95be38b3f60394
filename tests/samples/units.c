// Calls two builds of unit.c, for 70% and 30% of its time.
#ifdef WITH_MPI
#include <mpi.h>
#else
#define MPI_Init(count, words)
#define MPI_Finalize()
#endif

void first(double seconds), second(double seconds);

int main(void) {
    MPI_Init(0, 0);
    first(0.21);
    second(0.09);
    MPI_Finalize();
    return 0;
}
