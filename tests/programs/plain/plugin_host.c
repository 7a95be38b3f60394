// plugin_host LIBRARY: runs the `main` of a library that it opens privately, and with it whatever that needs.
#include <dlfcn.h>
#include <stdio.h>

// As I/O libraries do, which use MPI only if the program has it.
__attribute__((weak)) int MPI_Initialized(int *flag);
__attribute__((weak)) int MPI_Init(int *argc, char ***argv);

static void say_what_is_there(void) {
    printf("weak %d %d, dlsym %d\n", !!MPI_Initialized, !!MPI_Init, !!dlsym(RTLD_DEFAULT, "PMPI_Init"));
}

int main(int argc, char **argv) {
    say_what_is_there();
    void *library = argc == 2 ? dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL) : NULL;
    if (!library)
        return argc == 2;
    say_what_is_there();
    return ((int (*)(int, char **))dlsym(library, "main"))(1, argv);
}
