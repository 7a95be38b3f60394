#include "collectors/record/symbols/symbols.h"

#ifdef HAVE_LIBDW

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/symbols/demangle.h"
#include "collectors/spool/code_file.h"

struct Symbols {
    Dwfl *session;
    Dwfl_Module *module;
    LIST(GElf_Phdr) segments;
    LIST(Symbol) functions;   // by address: asking libdw for each sample takes hundreds of times longer
    LIST(const char *) units; // their source files
    size_t *stems;            // a hash table of chains of functions, each as its index + 1
    SpoolOrigin origin;
    uint64_t digest;
};

static int compare_symbols(const void *left, const void *right, const void *context) {
    (void)context;
    const Symbol *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->preference, b->preference);
}

static uint64_t stem_hash(const char *name) {
    uint64_t hash = 0;
    for (size_t i = demangle_stem(name); i > 0; i--)
        hash = hash * 31 + (unsigned char)name[i - 1];
    return mix(hash, 0);
}

// Local symbols follow one that names their source file. Those that the linker has made local follow one without a
// name, or are hidden.
static void read_functions(Symbols *symbols) {
    const int count = dwfl_module_getsymtab(symbols->module);
    uint32_t unit = 0;
    for (int i = 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name = dwfl_module_getsym_info(symbols->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FILE) {
            LIST_PUSH(&symbols->units, name);
            unit = name[0] ? (uint32_t)symbols->units.count : 0;
        }
        if (!name || !name[0] || GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
            continue;
        const bool is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
        const bool is_private = is_local && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
        const int preference = !is_local - 2 * (int)strspn(name, "_");
        LIST_PUSH(&symbols->functions, (Symbol){address, symbol.st_size, name, preference, is_private ? unit : 0});
    }
    memory_sort(symbols->functions.items, symbols->functions.count, sizeof(Symbol), compare_symbols, NULL);
    symbols->stems = memory_alloc(symbols->functions.count + 1, sizeof *symbols->stems);
    for (size_t i = symbols->functions.count; i > 0; i--) {
        Symbol *function = &symbols->functions.items[i - 1];
        const uint64_t hash = stem_hash(function->name);
        function->next_like = symbols->stems[hash % symbols->functions.count];
        symbols->stems[hash % symbols->functions.count] = i;
        symbols->digest = mix(mix(symbols->digest, hash), function->start);
    }
}

static void close_file(Symbols *symbols) {
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    free(symbols->segments.items);
    free(symbols->functions.items);
    free(symbols->units.items);
    free(symbols->stems);
    free(symbols);
}

// Returns its descriptor, or -1.
static int open_with_origin(const char *path, SpoolOrigin *origin) {
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char head[CODE_FILE_HEAD_SIZE] = {0};
    struct stat status;
    if (file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) && pread(file, head, sizeof head, 0) > 0) {
        origin->stamp = code_file_stamp(&status);
        code_file_find_build_id(head, origin);
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

static Symbols *open_file(const char *path) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo};
    Symbols *symbols = memory_alloc(1, sizeof *symbols);
    symbols->session = dwfl_begin(&callbacks);
    const int file = symbols->session ? open_with_origin(path, &symbols->origin) : -1;
    symbols->module = file >= 0 ? dwfl_report_elf(symbols->session, path, path, file, 0, true) : NULL;
    if (file >= 0 && !symbols->module) // else libdw has taken it
        close(file);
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

static bool has_same_build_id(const SpoolOrigin *a, const SpoolOrigin *b) {
    return a->build_id_size == b->build_id_size && memcmp(a->build_id, b->build_id, sizeof a->build_id) == 0;
}

// The copy comes before a file that has only the same build id, since stripping or renaming a function may keep that.
const Symbols *symbols_of_origin(SymbolCache *cache, const char *path, const SpoolOrigin *origin, const char *copy,
                                 Arena *arena) {
    const Symbols *now = symbols_of(cache, path, arena);
    const bool has_id = origin->build_id_size > 0, is_built_alike = now && has_same_build_id(&now->origin, origin);
    if (now && now->origin.stamp == origin->stamp)
        return is_built_alike || !has_id ? now : NULL;
    const Symbols *kept = copy ? symbols_of(cache, copy, arena) : NULL;
    return kept ? kept : has_id && is_built_alike ? now : NULL;
}

bool symbols_are_alike(const Symbols *a, const Symbols *b) {
    return a->digest == b->digest &&
           (!a->origin.build_id_size || !b->origin.build_id_size || has_same_build_id(&a->origin, &b->origin));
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

// The functions with the same stem as `symbol`, itself among them: the first, or that after `previous`.
static const Symbol *next_namesake(const Symbols *symbols, const Symbol *symbol, const Symbol *previous) {
    const size_t length = demangle_stem(symbol->name);
    size_t next = previous ? previous->next_like : symbols->stems[stem_hash(symbol->name) % symbols->functions.count];
    for (; next; next = symbols->functions.items[next - 1].next_like) {
        const Symbol *other = &symbols->functions.items[next - 1];
        if (strncmp(other->name, symbol->name, length) == 0 && demangle_stem(other->name) == length)
            return other;
    }
    return NULL;
}

// In the Itanium ABI's names, an L before a name's length means static.
static bool is_shared_in_cxx(const char *name) {
    for (const char *at = name; (at = strchr(at, 'L')); at++)
        if (at[1] >= '0' && at[1] <= '9')
            return false;
    return text_starts(name, "_Z") && !strstr(name, "_GLOBAL__N_");
}

// A unit's code is all in one piece, but for its cold parts.
static bool lies_in_unit_of(const Symbol *shared, const Symbol *clone) {
    for (const Symbol *between = MIN_OF(shared, clone); between < MAX_OF(shared, clone); between++)
        if (between->unit && between->unit != clone->unit)
            return false;
    return true;
}

// Clones are local even where their original is not, and the original may have been optimised away.
static uint64_t unit_number(const Symbols *symbols, const Symbol *symbol) {
    const char *suffix = symbol->name + demangle_stem(symbol->name);
    const char *renamed = strstr(suffix, ".lto_priv.") ? strstr(suffix, ".lto_priv.") : strstr(suffix, ".llvm.");
    if (renamed) // by link-time optimisation, which has made one unit of several
        return mix(1, strtoull(strchr(renamed + 1, '.') + 1, NULL, 10)) | UINT64_C(1) << 32;
    if (!symbol->unit || !*suffix)
        return symbol->unit;
    const bool may_be_alone = text_starts(suffix, ".constprop.") || text_starts(suffix, ".isra.");
    bool is_shared = is_shared_in_cxx(symbol->name);
    for (const Symbol *other = NULL; (other = next_namesake(symbols, symbol, other));) {
        if (other->unit == symbol->unit && strlen(other->name) < strlen(symbol->name) &&
            text_starts(symbol->name, other->name))
            return unit_number(symbols, other);
        is_shared |= !other->unit && (!may_be_alone || lies_in_unit_of(other, symbol));
    }
    return is_shared ? 0 : symbol->unit;
}

static const char *unit_file(const Symbols *symbols, const Symbol *symbol, uint64_t number) {
    const char *file =
        number > symbols->units.count ? symbols_source(symbols, symbol, &(int){0}) : symbols->units.items[number - 1];
    return file ? files_base_name(file) : "";
}

// Units with one name are counted in the order of their numbers, which is that of linking.
SymbolUnit symbols_unit(const Symbols *symbols, const Symbol *symbol, Arena *arena) {
    SymbolUnit unit = {unit_number(symbols, symbol)};
    if (!unit.number)
        return unit;
    const char *file = unit_file(symbols, symbol, unit.number);
    Names earlier = {0};
    bool is_ambiguous = !*file;
    for (const Symbol *other = NULL; (other = next_namesake(symbols, symbol, other));) {
        const uint64_t number = unit_number(symbols, other);
        unit.has_namesake |= number != unit.number;
        if (!number || number == unit.number || !text_equal(file, unit_file(symbols, other, number)))
            continue;
        is_ambiguous = true;
        if (number < unit.number)
            names_add(&earlier, arena, arena_format(arena, "%" PRIx64, number));
    }
    unit.name = is_ambiguous ? arena_format(arena, "%s%s#%zu", file, *file ? " " : "", earlier.count + 1) : file;
    return unit;
}

// Almost every run has samples in these. Where their debugging information is installed, as it is with valgrind,
// unpacking it takes a tenth of a second, for lines of sources that the user does not have.
static bool is_c_library(const Symbols *symbols) {
    const char *name = files_base_name(dwfl_module_info(symbols->module, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
    return text_starts(name, "libc.so") || text_starts(name, "libc-2.") || text_starts(name, "ld-linux") ||
           text_starts(name, "ld-2.");
}

const char *symbols_source(const Symbols *symbols, const Symbol *symbol, int *line) {
    Dwfl_Line *source = is_c_library(symbols) ? NULL : dwfl_module_getsrc(symbols->module, symbol->start);
    return source ? dwfl_lineinfo(source, NULL, line, NULL, NULL, NULL) : NULL;
}

#else

const Symbols *symbols_of_origin(SymbolCache *cache, const char *path, const SpoolOrigin *origin, const char *copy,
                                 Arena *arena) {
    (void)origin, (void)copy;
    return symbols_of(cache, path, arena);
}

bool symbols_are_alike(const Symbols *a, const Symbols *b) {
    return a == b;
}

SymbolUnit symbols_unit(const Symbols *symbols, const Symbol *symbol, Arena *arena) {
    (void)symbols, (void)symbol, (void)arena;
    return (SymbolUnit){0};
}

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
