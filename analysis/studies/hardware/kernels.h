// Runs' kernels under their machines' roofs: intensity, rate, bound, attainable rate and roofline efficiency.
#pragma once

#include "analysis/studies/hardware/work.h"
#include "store/datasets/ceilings.h"

// A machine's ceilings, scaled to what a run used of it.
typedef struct {
    const char *machine; // "" if the run names none
    const char *label;   // the machine and the scale, such as "frontier, 2 x 56 threads"
    const char *how;     // a sentence on the scaling; NULL if the ceilings hold as they are
    // NaN where the machine has no such ceiling.
    double peak[WORK_PRECISION_COUNT]; // FLOP/s
    double bandwidth[WORK_ANY];        // byte/s
    bool is_typed;                     // some ceiling was typed in
} Roofs;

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
typedef struct Kernel {
    const Run *run;
    const char *name; // the region, or REGION_ALL
    KernelWork work;
    const Roofs *roofs;              // never NULL; kernels with the same machine and scale share them
    double flops, bytes;             // those that were chosen
    double intensity, rate;          // FLOP/byte and FLOP/s
    bool uses[WORK_PRECISION_COUNT]; // the precisions whose peaks make its own
    WorkLevel level;                 // of the sloped roof
    WorkLevel counted_at;            // of the bytes
    double peak, bandwidth;          // FLOP/s and byte/s
    KernelBound bound;
    double attainable;             // FLOP/s
    double efficiency;             // a fraction, which is above 1 for a point above its roof
    const char *obstacle;          // why it has no efficiency, with the remedy; NULL if it has one
    const struct Kernel *baseline; // the same kernel on the baseline machine, or NULL
    double relative;               // its efficiency over that one's
    const Roofs *own_roofs;        // those of its peak and bandwidth, which are lower if only some threads ran it
    // What inexact counts allow. Where they allow either bound, that is unknown though there is an efficiency.
    double least_efficiency, most_efficiency;
} Kernel;

typedef LIST(Kernel *) KernelList;

// Those with a rate, run by run. Runs without work add none; WORK_ANY_KIND is what a view needs. The kernels point
// into `runs`. It fails only if a rule file of the user is faulty.
bool kernels_read(const Analysis *analysis, const Run *runs, size_t count, const KernelChoice *choice,
                  KernelList *kernels);
// Keeps one of each kernel's repeats, and orders them by roofs, the longest first.
void kernels_arrange(KernelList *kernels, Arena *arena);
// Sets their baselines, and returns one of them; NULL if no kernel has an efficiency on that machine.
const Kernel *kernels_relate(const KernelList *kernels, const char *machine, Arena *arena);
// How far the kernel's counts can be trusted.
void kernels_note_source(const Analysis *analysis, const Kernel *kernel);
// `ceilings` are all of the machine's. `devices` is that of a KernelWork.
Roofs kernels_roofs(const Analysis *analysis, const Run *run, const char *machine, const CeilingList *ceilings,
                    double devices);
// "40.0%", or "40.0% to 80.0%" where the counts are inexact.
const char *kernels_efficiency_words(const Kernel *kernel, Arena *arena);
// "memory", "compute" or ""
const char *kernels_bound_name(KernelBound bound);
// "L2", "DRAM"
const char *kernels_level_title(WorkLevel level);
