// The work of a run's kernels, for rooflines and performance per watt. A kernel is a region or the whole run, and its
// numbers are figures named work.*, so run_has(run, WORK_KIND) tells whether a run has any.
#pragma once

#include "store/datasets/dataset.h"

#define WORK_KIND "work"
#define WORK_MARKED_ALL "all (marked)" // stands for a marked region that has the name of the whole run
#define WORK_DECLARED "perfkin.h"      // the source of counts that the program declares

// WORK_FP8 takes in the narrower formats too.
typedef enum { WORK_FP64, WORK_FP32, WORK_TF32, WORK_FP16, WORK_BF16, WORK_FP8, WORK_PRECISION_COUNT } WorkPrecision;

typedef enum {
    WORK_L1,   // between the cores and L1: all loads and stores
    WORK_L2,   // between L1 and L2
    WORK_L3,   // between L2 and L3
    WORK_DRAM, // main memory, or a GPU's own
    WORK_ANY,  // the source names no level, as when a program declares the bytes that its algorithm must move
    WORK_LEVEL_COUNT,
} WorkLevel;

// Counts are sums over all ranks, threads and calls, with those of the regions inside. NaN where unknown.
typedef struct {
    const char *region; // REGION_ALL for the whole run
    double flops[WORK_PRECISION_COUNT];
    double bytes[WORK_LEVEL_COUNT];
    double seconds; // elapsed, not summed over workers that ran side by side
    // For a source that gives no counts.
    double intensity, rate; // FLOP/byte and FLOP/s
    // A source that counted on a GPU says how many shared the work; NaN for CPUs, which the run's scale describes.
    double devices;
    Origin origin;      // ORIGIN_TYPED for declared counts
    const char *source; // who counted, such as "perfkin.h" or "LIKWID"; may be NULL
    // Not stored: where events of the processor stand in for what was wanted.
    bool is_untyped;                    // FLOPs of either precision are taken for FP64
    bool may_be_more[WORK_LEVEL_COUNT]; // the bytes lack write-backs, or the width of vectors
} KernelWork;

typedef LIST(KernelWork) WorkList;

// A counter event in a marked region of a recorded run.
typedef struct {
    const char *region, *event;
    double count;   // over all ranks, with the regions inside
    size_t pass;    // from 0
    double seconds; // elapsed in that pass
} RegionCount;

DATASET(region_counts, RegionCount, FIELD(RegionCount, region), FIELD(RegionCount, event), FIELD(RegionCount, count),
        FIELD(RegionCount, pass), FIELD(RegionCount, seconds));

// With nothing known.
KernelWork work_blank(const char *region, Origin origin, const char *source);
// Writing a region again replaces the numbers that are known.
void work_write(Sink *sink, const KernelWork *work);
// By region's name.
WorkList work_read(Store *store, Arena *arena, int64_t run);
// NULL if the list has no such region.
const KernelWork *work_find(const WorkList *works, const char *region);

// Over all precisions; NaN if none is known.
double work_flops(const KernelWork *work);
// FLOP/s over all precisions, from the counts or as given; NaN if unknown.
double work_rate(const KernelWork *work);
// "fp64", "fp32", "tf32" and so on; "l1", "l2", "l3", "dram", "any"
const char *work_precision_name(WorkPrecision precision);
const char *work_level_name(WorkLevel level);
