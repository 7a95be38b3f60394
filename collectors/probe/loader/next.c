// Finds what the wrappers stand in for, and makes up for what an older C library lacks.
//
// Before glibc 2.34, dlsym and the threads are in libdl and libpthread. Linking those would cost every short process a
// tenth of its time on any glibc, so they are loaded only where the loader has left the probe's references unbound.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/probe.h"
#include "collectors/probe/threading/code.h"

// One of each library.
static void *const volatile needed[] = {(void *)dlsym, (void *)pthread_key_create};

// What the C library itself calls for its plugins. It is private, but no release that needs it will change.
static bool load_libraries(void) {
    const int mode = (int)(RTLD_NOW | RTLD_GLOBAL | 0x80000000); // the last is __RTLD_DLOPEN
    void *(*load)(const char *, int) = (__typeof__(load))library_search("__libc_dlopen_mode");
    return load && load("libdl.so.2", mode) && load("libpthread.so.0", mode);
}

static int find_probe(struct dl_phdr_info *object, size_t size, void *probe) {
    (void)size;
    if (code_is_probe((uintptr_t)object->dlpi_phdr))
        *(Library *)probe = library_read(object);
    return ((const Library *)probe)->symbols != NULL;
}

static void bind_calls(const Library *probe, const Relocations *calls) {
    for (const ElfW(Rela) *call = calls->items; call < calls->items + calls->count; call++) {
        void *const *slot = library_pointer(probe->base + call->r_offset);
        void *address = *slot ? NULL : library_search(probe->names + probe->symbols[ELF64_R_SYM(call->r_info)].st_name);
        if (address)
            library_patch(probe, slot, &address, sizeof address);
    }
}

// The libraries that a process starts with never leave the loader's list, so that part of it is read without a lock.
static void *search_after_probe(const char *name) {
    const struct link_map *link = _r_debug.r_map;
    if (!link) // the program has its own _r_debug, which glibc 2.35 and later leave empty
        return dlsym(RTLD_NEXT, name);
    while (link && !code_is_probe((uintptr_t)link->l_ld))
        link = link->l_next;
    while (link && (link = link->l_next)) {
        const Library library = library_read_tables(link->l_addr, link->l_ld);
        const LibrarySymbol *symbol = library_find(&library, name);
        if (!symbol || !symbol->st_value)
            continue;
        void *address = library_pointer(library.base + symbol->st_value);
        const bool is_resolver = ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
        return is_resolver ? ((void *(*)(unsigned long, void *))address)(getauxval(AT_HWCAP), NULL) : address;
    }
    return NULL;
}

// The program must not find the probe's exports where the C library has none. The last two were in librt.
static void withdraw_newer(void) {
    static const char names[] = "close_range\0closefrom\0sem_clockwait\0pthread_clockjoin_np\0pthread_cond_clockwait\0"
                                "pthread_mutex_clocklock\0pthread_rwlock_clockrdlock\0pthread_rwlock_clockwrlock\0"
                                "aio_write\0aio_write64";
    for (const char *name = names; name < names + sizeof names; name += strlen(name) + 1)
        if (!search_after_probe(name))
            redirect_withdraw(name);
}

// The probe's first constructor, unless another library's has called a wrapper that needs it.
__attribute__((constructor(101))) static void bind_once(void) {
    static bool has_begun;
    if (has_begun)
        return;
    has_begun = true;
    const bool has_all = needed[0] && needed[1];
    const int saved_errno = errno;
    Library probe = {0};
    if (!has_all && load_libraries() && dl_iterate_phdr(find_probe, &probe)) {
        bind_calls(&probe, &probe.relocations[0]);
        bind_calls(&probe, &probe.relocations[1]);
        library_end_patches();
    }
    withdraw_newer();
    errno = saved_errno;
}

// Loading allocates, so it is the last resort: allocators take locks and make system calls as they start.
void *probe_next(const char *name) {
    void *function = search_after_probe(name);
    if (function)
        return function;
    bind_once();
    return search_after_probe(name);
}
