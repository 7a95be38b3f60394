// A mapping is looked up in /proc when it is first met, which finds those of dlmopen and generated code too. It stays
// valid until dlclose leaves its place empty, or a library is loaded over it: each of the two misses some cases.
//
// The list is only appended to, under a lock that is held with all signals blocked, and is read without it.
#include "collectors/probe/loader/mappings.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>

#include "collectors/probe/core.h"
#include "collectors/probe/loader/kept_symbols.h"
#include "collectors/probe/threading/code.h"
#include "collectors/spool/code_file.h"
#include "collectors/spool/kernel_files.h"

enum { MAPPING_LIMIT = 16384 };
// No kernel puts code between these.
static const uint64_t MOVED_START = UINT64_C(5) << 40, MOVED_END = UINT64_C(15) << 40;

typedef struct {
    uintptr_t start, end;
    const SpoolMapping *recorded;
    const SpoolOrigin *origin;
    bool is_loaded;
} Mapping;

uintptr_t mappings_reused_start = UINTPTR_MAX, mappings_reused_end;
static Mapping mappings[MAPPING_LIMIT];
static size_t mapping_count;
static uint64_t moved_size;
static bool is_locked;

static Mapping *list_end(void) {
    return mappings + __atomic_load_n(&mapping_count, __ATOMIC_ACQUIRE);
}

static uint64_t known_address(uintptr_t address) {
    for (Mapping *mapping = mappings; mapping < list_end(); mapping++)
        if (address >= mapping->start && address < mapping->end &&
            __atomic_load_n(&mapping->is_loaded, __ATOMIC_RELAXED))
            return address - mapping->start + mapping->recorded->start;
    return 0;
}

static void note_reuse(uintptr_t start, uintptr_t end) {
    for (uintptr_t seen; start < (seen = __atomic_load_n(&mappings_reused_start, __ATOMIC_RELAXED));)
        __sync_bool_compare_and_swap(&mappings_reused_start, seen, start);
    for (uintptr_t seen; end > (seen = __atomic_load_n(&mappings_reused_end, __ATOMIC_RELAXED));)
        __sync_bool_compare_and_swap(&mappings_reused_end, seen, end);
}

// Returns whether any mapping ever was there.
static bool unload(uintptr_t start, uintptr_t end) {
    bool was_used = false;
    for (Mapping *mapping = mappings; mapping < list_end(); mapping++)
        if (mapping->start < end && start < mapping->end) {
            __atomic_store_n(&mapping->is_loaded, false, __ATOMIC_RELAXED);
            note_reuse(mapping->start, mapping->end);
            was_used = true;
        }
    return was_used;
}

static bool is_same(const Mapping *known, const KernelMapping *found, const SpoolOrigin *origin) {
    return known->end == found->end && known->recorded->offset == found->offset &&
           known->origin->stamp == origin->stamp && strcmp(known->recorded->path, found->path) == 0 &&
           memcmp(known->origin->build_id, origin->build_id, sizeof origin->build_id) == 0;
}

static bool add_to_spool(Mapping *mapping, const KernelMapping *found, const SpoolOrigin *origin, bool moves) {
    const uint64_t size = found->end - found->start, start = moves ? MOVED_START + moved_size : found->start;
    SpoolOrigin *copy = !moves || start + size < MOVED_END ? probe_spool_add(SPOOL_ORIGIN, NULL, sizeof *copy) : NULL;
    SpoolMapping *recorded =
        copy ? probe_spool_add(SPOOL_MAPPING, NULL, sizeof *recorded + strlen(found->path) + 1) : NULL;
    if (!recorded)
        return false;
    moved_size += moves ? size : 0;
    *copy = *origin;
    copy->start = start;
    memcpy(recorded->path, found->path, strlen(found->path));
    *recorded = (SpoolMapping){start, start + size, found->offset};
    mapping->recorded = recorded;
    mapping->origin = copy;
    return true;
}

typedef struct {
    uintptr_t address;
    const Mapping *added;
    const char *source; // where its file can be read now, if not at its path
} Lookup;

static void add_mapping(const KernelMapping *found, void *context) {
    Lookup *lookup = context;
    SpoolOrigin origin = {.stamp = kept_symbols_stamp(found, &lookup->source)};
    char head[CODE_FILE_HEAD_SIZE];
    if (found->head && code_copy(head, (uintptr_t)found->head, sizeof head))
        code_file_find_build_id(head, &origin);
    const bool moves = unload(found->start, found->end);
    if (moves)
        note_reuse(found->start, found->end);
    Mapping added = {found->start, found->end, .is_loaded = true};
    for (Mapping *known = mappings; known < list_end(); known++) {
        if (known->start == found->start && is_same(known, found, &origin)) {
            __atomic_store_n(&known->is_loaded, true, __ATOMIC_RELAXED);
            return;
        }
    }
    if (mapping_count < MAPPING_LIMIT && add_to_spool(&added, found, &origin, moves)) {
        mappings[mapping_count] = added;
        lookup->added = &mappings[mapping_count];
        __atomic_store_n(&mapping_count, mapping_count + 1, __ATOMIC_RELEASE);
    }
}

static void look_up(void *context) {
    Lookup *lookup = context;
    while (__atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
        syscall(SYS_sched_yield);
    if (!known_address(lookup->address))
        kernel_files_find_mapping(lookup->address, add_mapping, lookup);
    __atomic_clear(&is_locked, __ATOMIC_RELEASE);
    if (lookup->added)
        kept_symbols_copy(lookup->source ? lookup->source : lookup->added->recorded->path,
                          lookup->added->origin->stamp);
}

static void look_up_aside(void *lookup) {
    stacks_run_with_files(look_up, lookup);
}

uint64_t mappings_record(uintptr_t address) {
    if (address <= MAPPINGS_UNKNOWN || (address >= MOVED_START && address < MOVED_START + moved_size))
        return address;
    uint64_t known = known_address(address);
    if (!known && probe_process && !probe_process->is_full && mapping_count < MAPPING_LIMIT) {
        probe_run_aside(look_up_aside, &(Lookup){address});
        known = known_address(address);
    }
    // Else the real one, which a hot path will find again, unless that would be taken for an earlier mapping's.
    return known                                                               ? known
           : address < mappings_reused_end && address >= mappings_reused_start ? MAPPINGS_UNKNOWN
                                                                               : address;
}

const SpoolMapping *mappings_find(uint64_t address, const SpoolOrigin **origin) {
    for (Mapping *mapping = mappings; mapping < list_end(); mapping++)
        if (address >= mapping->recorded->start && address < mapping->recorded->end) {
            *origin = mapping->origin;
            return mapping->recorded;
        }
    return NULL;
}

void mappings_note_load(uintptr_t start, uintptr_t end, const char *path) {
    unload(start, end);
    kept_symbols_note_load(path);
}

void mappings_forget(void) {
    mapping_count = moved_size = mappings_reused_end = 0;
    mappings_reused_start = UINTPTR_MAX;
    is_locked = false;
}

// Unlike dlopen it does not ask who calls it. msync fails where nothing is mapped, and otherwise does nothing.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT int dlclose(void *library) {
    const int result = PROBE_NEXT(dlclose)(library), saved_errno = errno;
    for (Mapping *mapping = mappings; mapping < list_end(); mapping++)
        if (mapping->is_loaded && syscall(SYS_msync, mapping->start, 1, MS_ASYNC) != 0)
            unload(mapping->start, mapping->end);
    errno = saved_errno;
    return result;
}
