// A library that uses the profiling interface, as checkpointers and I/O layers do. It reaches MPI through the PMPI_
// names, or through dlsym(RTLD_NEXT) if LAYER_NEXT is set.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef uintptr_t Word; // so that one build serves every MPI

__attribute__((weak)) int PMPI_Init(Word argc, Word argv);
__attribute__((weak)) int PMPI_Allreduce(Word in, Word out, Word count, Word type, Word operation, Word comm);
__attribute__((weak)) int PMPI_Finalize(void);
__typeof__(PMPI_Init) MPI_Init;
__typeof__(PMPI_Allreduce) MPI_Allreduce;
__typeof__(PMPI_Finalize) MPI_Finalize;

#define NEXT(name) (getenv("LAYER_NEXT") ? (__typeof__(&(name)))dlsym(RTLD_NEXT, #name) : P##name)

static int init_count, allreduce_count;

int MPI_Init(Word argc, Word argv) {
    init_count++;
    return NEXT(MPI_Init)(argc, argv);
}

int MPI_Allreduce(Word in, Word out, Word count, Word type, Word operation, Word comm) {
    allreduce_count++;
    return NEXT(MPI_Allreduce)(in, out, count, type, operation, comm);
}

int MPI_Finalize(void) {
    printf("the layer saw %d and %d\n", init_count, allreduce_count);
    return NEXT(MPI_Finalize)();
}
