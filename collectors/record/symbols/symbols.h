// The functions of executables and shared libraries.
#pragma once

#include "base/names.h"

typedef struct Symbols Symbols;

typedef struct {
    uint64_t start, size;
    const char *name;
    int preference;        // among aliases
    const char *demangled; // NULL until its finder fills it in
} Symbol;

// Each file is read once. Zeroed, it is empty.
typedef struct {
    Names paths;
    LIST(Symbols *) files; // by path
} SymbolCache;

// NULL if the file cannot be read, or perfkin was built without libdw.
const Symbols *symbols_of(SymbolCache *cache, const char *path, Arena *arena);
void symbols_close_all(SymbolCache *cache);
// The function at that offset in the file, or NULL.
Symbol *symbols_find(const Symbols *symbols, uint64_t offset);
bool symbols_define(const Symbols *symbols, const char *function);
// Its source file, or NULL without debugging information.
const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line);
