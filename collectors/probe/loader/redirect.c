// All of this but dladdr runs before the first constructor or inside dlopen, so the loader lets in one thread at a
// time.
#include "collectors/probe/loader/redirect.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "collectors/probe/loader/mappings.h"
#include "collectors/probe/probe.h"
#include "collectors/probe/threading/code.h"

enum { REDIRECTION_LIMIT = 4096, RUNTIME_LIMIT = 16 };

typedef struct {
    uintptr_t real, wrapper;
    const char *name;
    const LibrarySymbol *symbol;
} Redirection;

// Those from `first_pending` on have yet to be applied to what is bound already.
static Redirection redirections[REDIRECTION_LIMIT];
static size_t redirection_count, first_pending;
static uintptr_t lowest_pending = UINTPTR_MAX, highest_pending;
static const LibrarySymbol *witness;
static PROBE_NEAR Runtime *runtimes[RUNTIME_LIMIT];

// A library that is loaded again and again takes its old places.
static void remember(Redirection redirection) {
    for (size_t i = 0; i < first_pending; i++) {
        if (redirections[i].wrapper == redirection.wrapper) {
            redirections[i] = redirections[--first_pending];
            redirections[first_pending] = redirection;
            return;
        }
    }
    redirections[redirection_count] = redirection;
    __atomic_store_n(&redirection_count, redirection_count + 1, __ATOMIC_RELEASE);
}

static void redirect_symbol(const Library *library, const LibrarySymbol *symbol, uintptr_t wrapper) {
    const uintptr_t real = library->base + symbol->st_value, value = wrapper ? wrapper - library->base : 0;
    // POWER keeps the offset of a second entry point in the upper bits, which the wrapper does not share.
    const unsigned char visibility = ELF64_ST_VISIBILITY(symbol->st_other);
    if (redirection_count == REDIRECTION_LIMIT || !library_patch(library, &symbol->st_other, &visibility, 1))
        return;
    remember((Redirection){real, wrapper, library->names + symbol->st_name, symbol});
    library_patch(library, &symbol->st_value, &value, sizeof value);
    lowest_pending = real < lowest_pending ? real : lowest_pending;
    highest_pending = real > highest_pending ? real : highest_pending;
    witness = symbol;
}

void redirect_function(const Library *library, const char *name, RedirectFunction *wrapper, RedirectFunction **real) {
    const LibrarySymbol *symbol = library_find(library, name);
    if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
        return;
    *real = (RedirectFunction *)library_pointer(library->base + symbol->st_value);
    redirect_symbol(library, symbol, (uintptr_t)wrapper);
}

// By name too, since functions that do the same may share an address.
static void rebind_slot(const Library *library, const ElfW(Rela) * relocation) {
    const size_t symbol = ELF64_R_SYM(relocation->r_info);
    const int type = ELF64_ST_TYPE(library->symbols[symbol].st_info);
    const uintptr_t *slot = library_pointer(library->base + relocation->r_offset);
    if (!symbol || (type != STT_FUNC && type != STT_NOTYPE) || (uintptr_t)slot % sizeof *slot ||
        *slot < lowest_pending || *slot > highest_pending)
        return;
    const char *name = library->names + library->symbols[symbol].st_name;
    for (size_t i = first_pending; i < redirection_count; i++)
        if (redirections[i].real == *slot && strcmp(redirections[i].name, name) == 0)
            library_patch(library, slot, &redirections[i].wrapper, sizeof *slot);
}

static int rebind_library(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    const Library library = library_read(object);
    for (size_t table = 0; library.symbols && table < 2; table++)
        for (size_t i = 0; library.relocations[table].items && i < library.relocations[table].count; i++)
            rebind_slot(&library, &library.relocations[table].items[i]);
    return 0;
}

static void rebind(void) {
    if (witness)
        dl_iterate_phdr(rebind_library, NULL);
    library_end_patches();
    first_pending = redirection_count;
    lowest_pending = UINTPTR_MAX;
    highest_pending = 0;
    witness = NULL;
}

void redirect_finish(const Library *library, Runtime *runtime) {
    size_t i = 0;
    while (i + 1 < RUNTIME_LIMIT && runtimes[i] && runtimes[i] != runtime)
        i++;
    runtimes[i] = runtime;
    if (witness)
        *runtime = (Runtime){*library, witness, witness->st_value, true};
    rebind();
}

static int withdraw(struct dl_phdr_info *object, size_t size, void *name) {
    (void)size;
    if (!code_is_probe((uintptr_t)object->dlpi_phdr))
        return 0;
    const Library probe = library_read(object);
    const LibrarySymbol *symbol = library_find(&probe, name);
    if (symbol && symbol->st_value) // the loader passes over a symbol whose value is 0
        redirect_symbol(&probe, symbol, 0);
    return 1;
}

void redirect_withdraw(const char *name) {
    dl_iterate_phdr(withdraw, (void *)name);
    rebind();
}

typedef struct {
    unsigned long long loads; // by the loader's count
    size_t object_count, first_new;
} Census;

static PROBE_NEAR Census seen;

static int take_census(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    Census *census = context;
    census->loads = object->dlpi_adds;
    if (census->loads == seen.loads)
        return 1;
    for (size_t i = 0; i < RUNTIME_LIMIT && runtimes[i]; i++) {
        Runtime *runtime = runtimes[i];
        if (!census->object_count)
            runtime->is_loaded = false;
        if (runtime->library.segments == object->dlpi_phdr && runtime->library.symbols == library_read(object).symbols)
            runtime->is_loaded = runtime->witness->st_value == runtime->witness_value;
    }
    census->object_count++;
    return 0;
}

static bool is_adopted(const struct dl_phdr_info *object) {
    for (size_t i = 0; i < RUNTIME_LIMIT && runtimes[i]; i++)
        if (runtimes[i]->is_loaded && runtimes[i]->library.segments == object->dlpi_phdr)
            return true;
    return false;
}

static void notice_libraries(void);

static int offer(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    size_t *index = context;
    if ((*index)++ < seen.first_new || is_adopted(object))
        return 0;
    const Library library = library_read(object);
    for (const ElfW(Phdr) *code = library.segments; code < library.segments + library.segment_count; code++)
        if (code->p_type == PT_LOAD && code->p_flags & PF_X)
            mappings_note_load(library.base + code->p_vaddr, library.base + code->p_vaddr + code->p_memsz,
                               object->dlpi_name);
    // A runtime inside the executable is called without the loader. One built with -pg has its own __gmon_start__,
    // which has work only at its first call.
    const LibrarySymbol *rival = *index == 1 ? library_find(&library, "__gmon_start__") : NULL;
    if (rival && !code_is_probe(library.base + rival->st_value)) {
        redirect_symbol(&library, rival, (uintptr_t)notice_libraries);
        rebind();
    } else if (*index > 1 && !code_is_probe((uintptr_t)object->dlpi_phdr)) {
        if (library_find(&library, "PMPI_Init"))
            mpi_adopt(&library);
        if (library_find(&library, "GOMP_parallel_start"))
            gomp_adopt(&library);
    }
    return 0;
}

// The loader appends new libraries to its list.
__attribute__((constructor(101))) static void notice_libraries(void) {
    if (!seen.loads && !getenv(SPOOL_DIRECTORY_VARIABLE))
        return;
    const int saved_errno = errno;
    Census census = {0};
    dl_iterate_phdr(take_census, &census);
    const unsigned long long new_count = census.loads - seen.loads;
    if (new_count) {
        census.first_new = new_count < census.object_count ? census.object_count - (size_t)new_count : 0;
        seen = census;
        dl_iterate_phdr(offer, &(size_t){0});
    }
    errno = saved_errno;
}

PROBE_EXPORT void __gmon_start__(void);

void __gmon_start__(void) {
    notice_libraries();
}

// Programs ask where a function of MPI lies in order to find its library. Of two names, glibc gives the first.
static const Redirection *redirection_to(const void *wrapper) {
    const size_t count = code_is_probe((uintptr_t)wrapper) ? __atomic_load_n(&redirection_count, __ATOMIC_ACQUIRE) : 0;
    const Redirection *first = NULL;
    for (size_t i = 0; i < count; i++)
        if (redirections[i].wrapper == (uintptr_t)wrapper && (!first || redirections[i].symbol < first->symbol))
            first = &redirections[i];
    return first;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT int dladdr(const void *address, Dl_info *info) {
    const Redirection *redirection = redirection_to(address);
    const int result = dladdr1(redirection ? library_pointer(redirection->real) : address, info, NULL, 0);
    if (result && redirection) {
        info->dli_sname = redirection->name;
        info->dli_saddr = (void *)address;
    }
    return result;
}
