// Puts wrappers before the functions of MPI and OpenMP without exporting any of their names.
//
// When such a runtime is loaded, the addresses in its own symbol table are replaced by the wrappers', and so are those
// that the loader has already copied from there. The loader then goes on resolving names as it would without the
// probe: a name that the runtime lacks stays missing, a private library stays private, and a library that overrides
// MPI_Send comes first, and reaches the wrapper through PMPI_Send or dlsym.
//
// Every library's _init calls __gmon_start__ if anything defines it, after relocation and before any constructor. That
// is how the probe hears of dlopen without standing in its way, which would change where it searches.
#pragma once

#include "collectors/probe/loader/library.h"

#pragma GCC visibility push(hidden)

typedef void RedirectFunction(void);

// What the probe keeps of one loaded runtime. A zeroed one is free, as it is again once its library is unloaded.
typedef struct {
    Library library;
    const LibrarySymbol *witness; // one that was redirected, which tells the library from a later one in its place
    uintptr_t witness_value;
    bool is_loaded;
} Runtime;

// Each is shown every new library, and calls redirect_function and redirect_finish if it is its runtime.
void mpi_adopt(const Library *library);
void gomp_adopt(const Library *library);

// Stores the function in `*real` before any call can reach the wrapper. Does nothing if the library lacks it.
void redirect_function(const Library *library, const char *name, RedirectFunction *wrapper, RedirectFunction **real);
void redirect_finish(const Library *library, Runtime *runtime);
// Takes back one of the probe's own exports, where this C library has no such function.
void redirect_withdraw(const char *name);

#pragma GCC visibility pop
