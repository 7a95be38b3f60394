// On two ranks: rank 0 prints what a program can find out about MPI's functions, and both then call what they found.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

// As mpi4py does, whether or not this library has it.
int MPI_Allreduce_c(const void *, void *, MPI_Count, MPI_Datatype, MPI_Op, MPI_Comm) __attribute__((weak));

static const char *const names[] = {
#define MPI_FUNCTION(name, ...) "PMPI_" #name,
#define MPI_COUNTED(name, ...) "PMPI_" #name, "PMPI_" #name "_c",
#include "collectors/spool/mpi_functions.def"
    "PMPI_Pcontrol", "PMPI_Comm_create_errhandler", "PMPI_Errhandler_create", "PMPIX_Threadcomm_init", "PMPI_Wtime"};

static void describe(void *library, const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    const char *error = dlerror();
    Dl_info info = {0};
    const int is_placed = found && dladdr(found, &info);
    printf("%s: %s, next %d, by handle %d, named %s, begins there %d\n", name,
           error       ? "missing"
           : is_placed ? info.dli_fname
                       : "nowhere",
           dlsym(RTLD_NEXT, name) == found, dlsym(library, name) == found, info.dli_sname ? info.dli_sname : "nothing",
           info.dli_saddr == found);
    dlerror();
}

static void describe_all(void) {
    Dl_info info;
    dladdr(dlsym(RTLD_NEXT, "PMPI_Init"), &info);
    void *library = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        describe(library, names[i]);
        describe(library, names[i] + 1);
        printf("one function: %d\n", dlsym(library, names[i]) == dlsym(library, names[i] + 1));
        dlerror();
    }
}

int main(void) {
    static __typeof__(&MPI_Barrier) volatile kept = MPI_Barrier;
    int rank, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dlerror();
    if (rank == 0)
        describe_all();
    __typeof__(&MPI_Barrier) found = (__typeof__(found))dlsym(RTLD_DEFAULT, "MPI_Barrier");
    kept(MPI_COMM_WORLD);
    found(MPI_COMM_WORLD);
    if (MPI_Allreduce_c)
        MPI_Allreduce_c(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    else
        MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("equal %d %d, sum %d\n", kept == found, found == MPI_Barrier, sum);
    MPI_Finalize();
    return 0;
}
