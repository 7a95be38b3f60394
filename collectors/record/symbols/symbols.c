#include "collectors/record/symbols/symbols.h"

#ifdef HAVE_LIBDW

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

struct Symbols {
    Dwfl *session;
    Dwfl_Module *module;
    LIST(GElf_Phdr) segments;
    LIST(Symbol) functions; // by address: asking libdw for each sample takes hundreds of times longer
};

static int compare_symbols(const void *left, const void *right, const void *context) {
    (void)context;
    const Symbol *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->preference, b->preference);
}

static void read_functions(Symbols *symbols) {
    const int count = dwfl_module_getsymtab(symbols->module);
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);
        if (!name || !name[0] || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
            continue;
        const int preference = (GELF_ST_BIND(symbol.st_info) != STB_LOCAL) - 2 * (int)strspn(name, "_");
        LIST_PUSH(&symbols->functions, (Symbol){address, symbol.st_size, name, preference});
    }
    memory_sort(symbols->functions.items, symbols->functions.count, sizeof(Symbol), compare_symbols, NULL);
}

static void close_file(Symbols *symbols) {
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    free(symbols->segments.items);
    free(symbols->functions.items);
    free(symbols);
}

static Symbols *open_file(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    Symbols *symbols = memory_alloc(1, sizeof *symbols);
    symbols->session = dwfl_begin(&callbacks);
    symbols->module = symbols->session ? dwfl_report_elf(symbols->session, path, path, -1, 0, true) : NULL;
    GElf_Addr bias;
    Elf *elf = symbols->module && dwfl_report_end(symbols->session, NULL, NULL) == 0
                   ? dwfl_module_getelf(symbols->module, &bias)
                   : NULL;
    if (!elf) {
        close_file(symbols);
        return NULL;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        segment.p_vaddr += bias;
        if (segment.p_type == PT_LOAD)
            LIST_PUSH(&symbols->segments, segment);
    }
    read_functions(symbols);
    return symbols;
}

const Symbols *symbols_of(SymbolCache *cache, const char *path, Arena *arena) {
    const size_t index = names_add(&cache->paths, arena, path);
    if (index == cache->files.count)
        ARENA_PUSH(arena, &cache->files, open_file(path));
    return cache->files.items[index];
}

void symbols_close_all(SymbolCache *cache) {
    for (size_t i = 0; i < cache->files.count; i++)
        close_file(cache->files.items[i]);
}

static Symbol *function_at(const Symbols *symbols, uint64_t address) {
    size_t low = 0, high = symbols->functions.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (symbols->functions.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    Symbol *symbol = low ? &symbols->functions.items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size ? symbol : NULL;
}

Symbol *symbols_find(const Symbols *symbols, uint64_t offset) {
    for (size_t i = 0; i < symbols->segments.count; i++) {
        const GElf_Phdr *segment = &symbols->segments.items[i];
        if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz)
            return function_at(symbols, offset - segment->p_offset + segment->p_vaddr);
    }
    return NULL;
}

bool symbols_define(const Symbols *symbols, const char *function) {
    for (size_t i = 0; i < symbols->functions.count; i++)
        if (strcmp(symbols->functions.items[i].name, function) == 0)
            return true;
    return false;
}

const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line) {
    Dwfl_Line *source = dwfl_module_getsrc(symbols->module, symbol->start);
    return source ? dwfl_lineinfo(source, NULL, line, NULL, NULL, NULL) : NULL;
}

#else

const Symbols *symbols_of(SymbolCache *cache, const char *path, Arena *arena) {
    (void)cache, (void)path, (void)arena;
    return NULL;
}

void symbols_close_all(SymbolCache *cache) {
    (void)cache;
}

Symbol *symbols_find(const Symbols *symbols, uint64_t offset) {
    (void)symbols, (void)offset;
    return NULL;
}

bool symbols_define(const Symbols *symbols, const char *function) {
    (void)symbols, (void)function;
    return false;
}

const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line) {
    (void)symbols, (void)symbol, (void)line;
    return NULL;
}

#endif
