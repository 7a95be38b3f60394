// Before glibc 2.34, dlsym and the threads are in libdl and libpthread. Linking those would cost every short process a
// tenth of its time on any glibc, so they are loaded only where the loader has left the probe's references unbound.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#include "collectors/probe/loader/library.h"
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

// The probe's first constructor, unless another library's has called a wrapper already.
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
    errno = saved_errno;
}

void *probe_next(const char *name, const char *version) {
    bind_once();
    void *symbol = version ? dlvsym(RTLD_NEXT, name, version) : NULL;
    if (!symbol && !(symbol = dlsym(RTLD_NEXT, name)))
        dlerror(); // an older C library lacks some, which the program must not hear of
    return symbol;
}
