// The CPUs that this process may use, and their cores, caches and memory, as Linux describes them.
#pragma once

#include "base/arena.h"

enum { CACHE_LEVELS = 3 };

// Cores and caches are known by the first CPU that has them.
typedef struct {
    int id, core, socket, numa_node;
    struct {
        size_t bytes; // 0 if there is none, or it is unknown
        int id;
    } caches[CACHE_LEVELS];
} Cpu;

typedef LIST(Cpu) CpuList;

// The CPUs of the affinity mask; none if it cannot be read.
CpuList topology_allowed(Arena *arena);
// `directory` is /sys/devices/system/cpu. What it does not tell is left as for a core of its own without caches.
Cpu topology_read_cpu(const char *directory, int id, Arena *arena);
// The first CPU of each core.
CpuList topology_cores(const CpuList *cpus, Arena *arena);
// The bytes of this level, from 0, that each of these CPUs can count on when all are busy.
size_t topology_cache_share(const CpuList *cpus, size_t level);
// The bytes for each of these CPUs that fit this level and overflow the one before; 0 if there is no such size.
size_t topology_working_set(const CpuList *cpus, size_t level);
// Free memory within the limits of the control group; SIZE_MAX if unknown.
size_t topology_spare_memory(Arena *arena);
