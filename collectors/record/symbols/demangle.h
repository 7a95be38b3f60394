// Symbols as a programmer wrote them.
#pragma once

#include <stdbool.h>

#include "base/arena.h"

// C++ and gfortran's module procedures are demangled, and the compiler's clones count as their original.
const char *demangle_symbol(const char *symbol, Arena *arena);
// The length of the symbol that this one was made from: a clone's original, or the function around an OpenMP region.
size_t demangle_stem(const char *symbol);
// A demangled name without its return type and parameters.
const char *demangle_shorten(const char *name, Arena *arena);

// A name that its owner keeps. One that is no function's is left as it is.
typedef struct {
    const char **name;
    bool is_function;
} DemangledName;

// Shortens the names, except that overloads keep their parameters.
void demangle_shorten_all(const DemangledName *names, size_t count, Arena *arena);
