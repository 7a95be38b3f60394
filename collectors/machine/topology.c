#include "collectors/machine/topology.h"

#include <ctype.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/machine/kernels.h"

enum { CPU_LIMIT = 16384, CACHE_INDEX_LIMIT = 8, LINE_BYTES = 4096 };

// What follows `prefix` in the first line that starts with it, or "".
static char *line_after(const char *path, const char *prefix, bool is_anywhere, Arena *arena) {
    char line[LINE_BYTES], *found = NULL;
    FILE *file = fopen(path, "re");
    while (file && !found && fgets(line, sizeof line, file))
        found = is_anywhere || text_starts(line, prefix) ? strstr(line, prefix) : NULL;
    if (file)
        fclose(file);
    return text_trim(arena_text(arena, found ? found + strlen(prefix) : ""));
}

static const char *text_in(const char *directory, const char *name, Arena *arena) {
    return line_after(arena_format(arena, "%s/%s", directory, name), "", false, arena);
}

static int first_number(const char *text, int fallback) {
    return isdigit((unsigned char)*text) ? (int)strtol(text, NULL, 10) : fallback;
}

static size_t size_of(const char *text, size_t fallback) {
    const double bytes = units_parse_kernel_size(text);
    return bytes < (double)SIZE_MAX ? (size_t)bytes : fallback;
}

Cpu topology_read_cpu(const char *directory, int id, Arena *arena) {
    const char *own = arena_format(arena, "%s/cpu%d", directory, id);
    Cpu cpu = {id, first_number(text_in(own, "topology/thread_siblings_list", arena), id),
               first_number(text_in(own, "topology/physical_package_id", arena), 0)};
    for (int index = 0; index < CACHE_INDEX_LIMIT; index++) {
        const char *cache = arena_format(arena, "%s/cache/index%d", own, index);
        const int level = first_number(text_in(cache, "level", arena), 0);
        if (level < 1 || level > CACHE_LEVELS || text_equal(text_in(cache, "type", arena), "Instruction"))
            continue;
        cpu.caches[level - 1].bytes = size_of(text_in(cache, "size", arena), 0);
        cpu.caches[level - 1].id = first_number(text_in(cache, "shared_cpu_list", arena), cpu.core);
    }
    Words names = {0};
    files_list(own, &names, &(Error){0});
    for (size_t i = 0; i < names.count; i++)
        if (text_starts(names.items[i], "node"))
            cpu.numa_node = first_number(names.items[i] + strlen("node"), cpu.numa_node);
    words_free(&names);
    return cpu;
}

CpuList topology_allowed(Arena *arena) {
    CpuList cpus = {0};
    const size_t size = CPU_ALLOC_SIZE(CPU_LIMIT);
    cpu_set_t *allowed = arena_alloc(arena, 1, size);
    if (sched_getaffinity(0, size, allowed) != 0)
        return cpus;
    for (size_t id = 0; id < CPU_LIMIT; id++)
        if (CPU_ISSET_S(id, size, allowed))
            ARENA_PUSH(arena, &cpus, topology_read_cpu("/sys/devices/system/cpu", (int)id, arena));
    return cpus;
}

CpuList topology_cores(const CpuList *cpus, Arena *arena) {
    CpuList cores = {0};
    for (size_t i = 0; i < cpus->count; i++) {
        size_t first = 0;
        while (cpus->items[first].core != cpus->items[i].core)
            first++;
        if (first == i)
            ARENA_PUSH(arena, &cores, cpus->items[i]);
    }
    return cores;
}

size_t topology_cache_share(const CpuList *cpus, size_t level) {
    size_t least = cpus->count ? SIZE_MAX : 0;
    for (size_t i = 0; i < cpus->count; i++) {
        size_t sharers = 1;
        for (size_t j = 0; j < cpus->count; j++)
            sharers += j != i && cpus->items[j].caches[level].id == cpus->items[i].caches[level].id;
        least = MIN_OF(least, cpus->items[i].caches[level].bytes / sharers);
    }
    return least;
}

// Four times the level before, if that fits. Where a core's share of L3 is about the size of its L2, L3 holds only
// what L2 has evicted, and so the two sizes add up.
size_t topology_working_set(const CpuList *cpus, size_t level) {
    const size_t share = topology_cache_share(cpus, level), inner = level ? topology_cache_share(cpus, level - 1) : 0;
    if (level && (inner == 0 || share < inner / 2))
        return 0;
    const size_t bytes = level ? MIN_OF(4 * inner, inner + share / 2) : share / 2;
    return bytes - bytes % KERNEL_BLOCK_BYTES;
}

static size_t group_limit(const char *root, char *group, const char *name, Arena *arena) {
    size_t least = SIZE_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        const size_t limit = size_of(text_in(arena_format(arena, "%s%s", root, group), name, arena), SIZE_MAX);
        least = MIN_OF(least, limit);
    }
    return least;
}

size_t topology_spare_memory(Arena *arena) {
    static const char groups[] = "/proc/self/cgroup";
    const size_t available = size_of(line_after("/proc/meminfo", "MemAvailable:", false, arena), SIZE_MAX);
    const size_t version_2 =
        group_limit("/sys/fs/cgroup", line_after(groups, "0::", false, arena), "memory.max", arena);
    const size_t version_1 = group_limit("/sys/fs/cgroup/memory", line_after(groups, ":memory:", true, arena),
                                         "memory.limit_in_bytes", arena);
    return MIN_OF(available, MIN_OF(version_1, version_2));
}
