#include "collectors/probe/threading/code.h"
#include "collectors/probe/loader/library.h"
#include "collectors/spool/tool.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SEGMENT_LIMIT = 1024 };

// Only ever appended to. An entry counts once it has an end.
static Code segments[SEGMENT_LIMIT];
static size_t segment_count;

static bool is_named(const char *path, const char *const *prefixes) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    for (; *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

// These names are not rules of the dictionary, since handing them over would cost every process.
static CodeKind kind_of(const char *path) {
    static const char *const openmp[] = {"libgomp",  "libomp.",   "libomp-",  "libomp5",  "libiomp",
                                         "libnvomp", "libcraymp", "libxlsmp", "libfjomp", NULL};
    static const char *const languages[] = {"libstdc++", "libc++", "libpython", "libboost_thread", NULL};
    if (!path[0] || is_named(path, languages))
        return CODE_PROGRAM;
    return is_named(path, openmp) ? CODE_OPENMP : CODE_LIBRARY;
}

typedef struct {
    uintptr_t address, start, end;
    const char *path;
} SegmentSearch;

static int find_segment(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    SegmentSearch *search = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && search->address - start < segment->p_memsz) {
            *search = (SegmentSearch){search->address, start, start + segment->p_memsz, object->dlpi_name};
            return 1;
        }
    }
    return 0;
}

Code *code_at(uintptr_t address) {
    const size_t count = __atomic_load_n(&segment_count, __ATOMIC_RELAXED);
    for (size_t i = 0; i < count && i < SEGMENT_LIMIT; i++)
        if (address < __atomic_load_n(&segments[i].end, __ATOMIC_ACQUIRE) && address >= segments[i].start)
            return &segments[i];
    SegmentSearch search = {.address = address};
    if (!dl_iterate_phdr(find_segment, &search))
        return NULL;
    const size_t index = __atomic_fetch_add(&segment_count, 1, __ATOMIC_RELAXED);
    if (index >= SEGMENT_LIMIT)
        return NULL;
    segments[index].start = search.start;
    segments[index].kind = kind_of(search.path);
    __atomic_store_n(&segments[index].end, search.end, __ATOMIC_RELEASE);
    return &segments[index];
}

// By the thread's id, since the main thread may have ended.
bool code_copy(void *to, uintptr_t address, size_t size) {
    const int saved_errno = errno;
    const long copied = syscall(SYS_process_vm_readv, syscall(SYS_gettid), &(struct iovec){to, size}, 1L,
                                &(struct iovec){library_pointer(address), size}, 1L, 0L);
    errno = saved_errno;
    return copied == (long)size;
}

uint64_t code_hash(uint64_t hash, uintptr_t address, size_t size) {
    uint64_t piece[64]; // aligned to its size, it lies in one page
    for (uintptr_t at = address / sizeof hash * sizeof hash, end = at + size, length; at < end; at += length) {
        length = sizeof piece - at % sizeof piece;
        length = length < end - at ? length : end - at;
        if (code_copy(piece, at, length))
            hash = code_hash_own(hash, piece, length);
    }
    return hash;
}

static int is_openmp(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    (void)context;
    return kind_of(object->dlpi_name) == CODE_OPENMP;
}

bool code_has_openmp(void) {
    return dl_iterate_phdr(is_openmp, NULL);
}

static int is_ompt_tool(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size, (void)context;
    const Library library = library_read(object);
    return library_find(&library, "ompt_start_tool") && !library_find(&library, "omp_get_thread_num") &&
           !strstr(object->dlpi_name, TOOL_LIBRARY);
}

bool code_has_ompt_tool(void) {
    return dl_iterate_phdr(is_ompt_tool, NULL);
}
