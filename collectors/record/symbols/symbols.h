// The functions of executables and shared libraries.
#pragma once

#include "base/names.h"
#include "collectors/spool/spool.h"

typedef struct Symbols Symbols;

typedef struct {
    uint64_t start, size;
    const char *name;
    int preference;   // among aliases
    uint32_t unit;    // the object file that a local symbol came from, counted from 1; else 0
    size_t next_like; // in its chain of the file's table of stems
    // NULL until function_names_give. The second is that of the function around it, for the body of an OpenMP region.
    const char *shown, *shown_owner;
} Symbol;

// Each file is read once. Zeroed, it is empty.
typedef struct {
    Names paths;
    LIST(Symbols *) files; // by path
} SymbolCache;

// NULL if the file cannot be read, or perfkin was built without libdw.
const Symbols *symbols_of(SymbolCache *cache, const char *path, Arena *arena);
// Those of the file that was mapped, from `path` if it is still there, or else from its `copy`, which may be NULL.
const Symbols *symbols_of_origin(SymbolCache *cache, const char *path, const SpoolOrigin *origin, const char *copy,
                                 Arena *arena);
void symbols_close_all(SymbolCache *cache);
// The function at that offset in the file, or NULL.
Symbol *symbols_find(const Symbols *symbols, uint64_t offset);
bool symbols_define(const Symbols *symbols, const char *function);
// Whether two files seem to be copies of one.
bool symbols_are_alike(const Symbols *a, const Symbols *b);

// What a function is private to. A clone has that of its original.
typedef struct {
    uint64_t number;   // 0 for one that the whole file shares
    const char *name;  // as `util.c`, or `util.c #2`; NULL with that 0
    bool has_namesake; // in another unit
} SymbolUnit;

SymbolUnit symbols_unit(const Symbols *symbols, const Symbol *symbol, Arena *arena);
// Its source file, or NULL without debugging information.
const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line);
