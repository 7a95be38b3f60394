// One object file or library, whose ENTRY spends its time in a private function, KERNEL.
#include "tests/samples/shares.h"

#ifdef __cplusplus
namespace {
WORKS(KERNEL)
}
extern "C" void ENTRY(double seconds);
#else
static WORKS(KERNEL)
#endif

#ifdef _OPENMP
__attribute__((noinline)) static void TEAM(double seconds) {
#pragma omp parallel num_threads(1)
    KERNEL(seconds);
}
#define KERNEL_OR_TEAM TEAM
#elif defined(WITH_MPI)
#include <mpi.h>

    __attribute__((noinline)) static void exchange(double seconds) {
    for (const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds; seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
        static char from[1 << 20], to[1 << 20];
        MPI_Allreduce(from, to, sizeof from, MPI_BYTE, MPI_BOR, MPI_COMM_SELF);
    }
}
#define KERNEL_OR_TEAM exchange
#else
#define KERNEL_OR_TEAM KERNEL
#endif

void ENTRY(double seconds) {
    KERNEL_OR_TEAM(seconds);
}
