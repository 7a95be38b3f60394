// A loaded executable or shared library, read from its own dynamic tables. Unlike dlsym this takes no lock, allocates
// nothing, leaves dlerror alone, and also sees what was opened with RTLD_LOCAL.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

typedef ElfW(Sym) LibrarySymbol;
typedef ElfW(Dyn) LibraryEntry;

typedef struct {
    const ElfW(Rela) * items;
    size_t count;
} Relocations;

typedef struct {
    uintptr_t base;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const LibrarySymbol *symbols; // NULL if it has no dynamic tables
    const char *names;
    const uint32_t *gnu_hash, *sysv_hash;
    const uint16_t *versions;
    Relocations relocations[2]; // those that name a symbol: of data, and of calls
} Library;

Library library_read(const struct dl_phdr_info *object);
// The same without its segments, which only patches need.
Library library_read_tables(uintptr_t base, const LibraryEntry *entry);
// The default version of a symbol that the library itself defines, or NULL.
const LibrarySymbol *library_find(const Library *library, const char *name);
// Likewise its address, as the loader would give it now.
void *library_address(const Library *library, const char *name);
// That in the first of all loaded libraries to define it.
void *library_search(const char *name);
// Stores into the library's memory, even where that is read-only. False if the system forbids it.
bool library_patch(const Library *library, const void *address, const void *bytes, size_t size);
// Protects again what library_patch made writable.
void library_end_patches(void);

static inline void *library_pointer(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

#pragma GCC visibility pop
