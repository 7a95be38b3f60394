#include "collectors/probe/loader/library.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HIDDEN_VERSION = 0x8000 };

typedef struct {
    uintptr_t start, end;
    int protection;
} Pages;

static Pages unprotected;

static const ElfW(Phdr) * segment_of(const Library *library, uint32_t type, uintptr_t address) {
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == type && (!address || address - library->base - segment->p_vaddr < segment->p_memsz))
            return segment;
    }
    return NULL;
}

Library library_read_tables(uintptr_t base, const LibraryEntry *entry) {
    Library library = {base};
    size_t relative_count = 0;
    for (; entry && entry->d_tag != DT_NULL; entry++) {
        // The loader adds the base only where the table is writable.
        const uintptr_t value = entry->d_un.d_val;
        const void *pointer = library_pointer(value < library.base ? library.base + value : value);
        switch (entry->d_tag) {
        case DT_SYMTAB:
            library.symbols = pointer;
            break;
        case DT_STRTAB:
            library.names = pointer;
            break;
        case DT_GNU_HASH:
            library.gnu_hash = pointer;
            break;
        case DT_HASH:
            library.sysv_hash = pointer;
            break;
        case DT_VERSYM:
            library.versions = pointer;
            break;
        case DT_RELA:
        case DT_JMPREL:
            library.relocations[entry->d_tag == DT_JMPREL].items = pointer;
            break;
        case DT_RELASZ:
        case DT_PLTRELSZ:
            library.relocations[entry->d_tag == DT_PLTRELSZ].count = value / sizeof(ElfW(Rela));
            break;
        case DT_RELACOUNT:
            relative_count = value;
            break;
        default:
            break;
        }
    }
    if (relative_count && relative_count <= library.relocations[0].count) {
        library.relocations[0].items += relative_count;
        library.relocations[0].count -= relative_count;
    }
    return library;
}

Library library_read(const struct dl_phdr_info *object) {
    const Library bare = {object->dlpi_addr, object->dlpi_phdr, object->dlpi_phnum};
    const ElfW(Phdr) *dynamic = segment_of(&bare, PT_DYNAMIC, 0);
    Library library = library_read_tables(bare.base, dynamic ? library_pointer(bare.base + dynamic->p_vaddr) : NULL);
    library.segments = bare.segments;
    library.segment_count = bare.segment_count;
    return library;
}

static bool defines(const Library *library, uint32_t index, const char *name) {
    const LibrarySymbol *symbol = &library->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && !(library->versions && library->versions[index] & HIDDEN_VERSION) &&
           strcmp(library->names + symbol->st_name, name) == 0;
}

// The table is four counts, a Bloom filter, the buckets, and chains of hashes whose low bit ends them.
static uint32_t find_gnu(const Library *library, const char *name) {
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *table = library->gnu_hash, bucket_count = table[0], first = table[1];
    const uint32_t *buckets = table + 4 + table[2] * (sizeof(ElfW(Addr)) / 4), *chains = buckets + bucket_count;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index && index >= first; index++) {
        if ((chains[index - first] | 1) == (hash | 1) && defines(library, index, name))
            return index;
        if (chains[index - first] & 1)
            break;
    }
    return 0;
}

static uint32_t find_sysv(const Library *library, const char *name) {
    uint32_t hash = 0;
    for (const char *at = name; *at; at++) {
        hash = (hash << 4) + (unsigned char)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t bucket_count = library->sysv_hash[0], *buckets = library->sysv_hash + 2;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(library, index, name))
        index = buckets[bucket_count + index];
    return index;
}

const LibrarySymbol *library_find(const Library *library, const char *name) {
    if (!library->symbols || !library->names)
        return NULL;
    const uint32_t index = library->gnu_hash    ? find_gnu(library, name)
                           : library->sysv_hash ? find_sysv(library, name)
                                                : 0;
    return index ? &library->symbols[index] : NULL;
}

void *library_address(const Library *library, const char *name) {
    const LibrarySymbol *symbol = library_find(library, name);
    return symbol ? library_pointer(library->base + symbol->st_value) : NULL;
}

typedef struct {
    const char *name;
    void *address;
} SymbolSearch;

static int search_library(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    SymbolSearch *search = context;
    const Library library = library_read(object);
    search->address = library_address(&library, search->name);
    return search->address != NULL;
}

void *library_search(const char *name) {
    SymbolSearch search = {name};
    dl_iterate_phdr(search_library, &search);
    return search.address;
}

// The pages around an address that share its protection. The loader rounds both ends of PT_GNU_RELRO down.
static Pages pages_around(const Library *library, uintptr_t address) {
    const uintptr_t mask = ~((uintptr_t)getpagesize() - 1);
    const ElfW(Phdr) *segment = segment_of(library, PT_GNU_RELRO, address);
    uintptr_t start = segment ? library->base + segment->p_vaddr : 0;
    if (segment && address < ((start + segment->p_memsz) & mask))
        return (Pages){start & mask, (start + segment->p_memsz) & mask, PROT_READ};
    if (!(segment = segment_of(library, PT_LOAD, address)))
        return (Pages){0};
    start = library->base + segment->p_vaddr;
    return (Pages){start & mask, (start + segment->p_memsz + ~mask) & mask,
                   PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0)};
}

static bool protect(Pages pages, int more) {
    return mprotect(library_pointer(pages.start), pages.end - pages.start, pages.protection | more) == 0;
}

void library_end_patches(void) {
    if (unprotected.end)
        protect(unprotected, 0);
    unprotected = (Pages){0};
}

// Other threads may be running in those pages, so no right is ever taken from them.
bool library_patch(const Library *library, const void *address, const void *bytes, size_t size) {
    const uintptr_t at = (uintptr_t)address;
    if (at < unprotected.start || at >= unprotected.end) {
        const Pages pages = pages_around(library, at);
        if (!(pages.protection & PROT_WRITE)) {
            library_end_patches();
            if (!pages.end || !protect(pages, PROT_WRITE))
                return false;
            unprotected = pages;
        }
    }
    if (size == sizeof(uintptr_t) && at % size == 0)
        __atomic_store_n((uintptr_t *)library_pointer(at), *(const uintptr_t *)bytes, __ATOMIC_RELEASE);
    else
        memcpy(library_pointer(at), bytes, size);
    return true;
}
