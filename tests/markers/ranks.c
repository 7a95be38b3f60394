// ranks MODE: markers, callers and endings with MPI.
#include <dlfcn.h>
#include <mpi.h>
#include <perfkin.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/programs/work.h"

enum { PAGES = 5000 };

static double barrier_s;

// Rank 0 sleeps, and the others wait for it.
__attribute__((always_inline)) static inline void meet(int rank, long milliseconds) {
    if (rank == 0)
        rest(milliseconds);
    const double start = seconds_on(CLOCK_MONOTONIC);
    MPI_Barrier(MPI_COMM_WORLD);
    barrier_s += seconds_on(CLOCK_MONOTONIC) - start;
}

__attribute__((noinline)) static void waits_long(int rank) {
    meet(rank, 500);
}

__attribute__((noinline)) static void waits_briefly(int rank) {
    meet(rank, 100);
}

static void touch_pages(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(bytes, size, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < size; i += page)
        bytes[i] = 1;
    munmap(bytes, size);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static void touch_inside_mpi(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    perfkin_begin("callback");
    touch_pages();
    perfkin_end("callback");
}

// Of four rounds of page faults, one is useful.
static void faults(void) {
    MPI_Op operation;
    int in = 0, out = 0;
    MPI_Op_create(touch_inside_mpi, 1, &operation);
    MPI_Reduce_local(&in, &out, 1, MPI_INT, operation);
    touch_pages();
    perfkin_pause();
    touch_pages();
    perfkin_resume();
}

// Finds the library by one of its functions, and calls it through its own handle.
static int bypass(void) {
    Dl_info library;
    if (!dladdr(dlsym(RTLD_DEFAULT, "MPI_Send"), &library))
        return 1;
    void *handle = dlopen(library.dli_fname, RTLD_NOW);
    int (*init)(int *, char ***) = (int (*)(int *, char ***))dlsym(handle, "PMPI_Init");
    return init(NULL, NULL) || ((int (*)(void))dlsym(handle, "PMPI_Finalize"))();
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "serial") == 0)
        return 0;
    if (strcmp(mode, "bypass") == 0)
        return bypass();
    if (strcmp(mode, "faults") == 0)
        touch_pages();
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(mode, "waits") == 0) {
        perfkin_step_begin();
        perfkin_begin("phase");
        waits_long(rank);
        waits_briefly(rank);
        perfkin_end("phase");
        perfkin_step_end();
        printf("%f\n", barrier_s);
    } else if (strcmp(mode, "faults") == 0) {
        faults();
    } else if (strcmp(mode, "abort") == 0) {
        rest(300);
        MPI_Abort(MPI_COMM_WORLD, 7);
    } else if (strcmp(mode, "exit") == 0) {
        return 3;
    }
    MPI_Finalize();
    return 0;
}
