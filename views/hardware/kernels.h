// Runs' kernels under their machines' roofs: intensity, rate, bound, attainable rate and roofline efficiency.
#pragma once

#include "store/datasets/work_counted.h"
#include "views/hardware/kernels_roofs.h"

// A zeroed KernelChoice is the default. Texts may be NULL.
typedef struct {
    const char *precision; // "fp64" or "fp32"; otherwise all FLOPs, under a peak weighted by their mix
    const char *level;     // "l1", "l2", "l3" or "dram"; otherwise the outermost that has bytes and a ceiling
    const char *machine;   // whose ceilings to take in place of the run's own
    bool only_counted;     // leaves out declared and reported work
    bool has_whole_run;    // keeps the whole run beside its regions; without regions it is always there
} KernelChoice;

typedef enum { BOUND_UNKNOWN, BOUND_MEMORY, BOUND_COMPUTE } KernelBound;

// NaN where unknown.
typedef struct {
    const Run *run;
    const char *name; // the region, or REGION_ALL
    Work work;
    const Roofs *roofs;     // never NULL; kernels with the same machine and scale share them
    double flops, bytes;    // those that were chosen
    double intensity, rate; // FLOP/byte and FLOP/s
    WorkLevel level;        // of the sloped roof
    WorkLevel counted_at;   // of the bytes
    double peak, bandwidth; // FLOP/s and byte/s
    KernelBound bound;
    double attainable; // FLOP/s
    double efficiency; // a fraction, which is above 1 for a point above its roof
} Kernel;

typedef LIST(Kernel) KernelList;

// Those with a rate, run by run. Runs without work add none; WORK_ANY_KIND is what a view needs. The kernels point
// into `runs`. It fails only if a rule file of the user is faulty.
bool kernels_read(Store *store, const Run *runs, size_t count, const KernelChoice *choice, Arena *arena,
                  KernelList *kernels, Error *error);
// "memory", "compute" or ""
const char *kernels_bound_name(KernelBound bound);
// Why the kernel has no efficiency, with the remedy; NULL if it has one.
const char *kernels_obstacle(const Kernel *kernel, Arena *arena);
