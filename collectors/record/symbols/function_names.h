// The names of a run's functions, alike for samples, callers and constructs. A name has only what it needs to stand
// for one function: `kernel`, `kernel(double)`, `kernel (fft.c)`, `kernel (util.c #2)` or `kernel (libfft.so)`.
#pragma once

#include "collectors/record/symbols/symbols.h"

typedef struct {
    const Symbols *file;
    const char *library;
    Symbol *symbol;
} UsedFunction;

// Sets `shown` and `shown_owner` of each symbol.
void function_names_give(const UsedFunction *functions, size_t count, Arena *arena);
