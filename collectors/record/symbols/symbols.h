// The functions of one executable or shared library.
#pragma once

#include "base/arena.h"

typedef struct Symbols Symbols;

typedef struct {
    uint64_t start, size;
    const char *name;
    int preference; // among aliases
} Symbol;

// NULL if the file cannot be read, or perfkin was built without libdw.
Symbols *symbols_open(const char *path);
void symbols_close(Symbols *symbols);
// The function at that offset in the file, or NULL.
const Symbol *symbols_find(const Symbols *symbols, uint64_t offset);
bool symbols_define(const Symbols *symbols, const char *function);
// Its source file, or NULL without debugging information.
const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line);
