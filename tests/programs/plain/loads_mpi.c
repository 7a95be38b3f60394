// loads_mpi LIBRARY: opens an MPI privately and calls it through dlsym, as Julia does.
#include <dlfcn.h>

int main(int argc, char **argv) {
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : 0;
    if (!library)
        return 1;
    int (*init)(void *, void *) = (int (*)(void *, void *))dlsym(library, "PMPI_Init");
    int (*barrier)(int) = (int (*)(int))dlsym(library, "PMPI_Barrier");
    int (*finalize)(void) = (int (*)(void))dlsym(library, "PMPI_Finalize");
    return init(0, 0) || barrier(7) != 7 || barrier(8) != 8 || finalize();
}
