// FLOPs and bytes from LIKWID's own metrics, which know each processor's events.
#pragma once

#include "base/names.h"
#include "store/datasets/work.h"

#define LIKWID_RUNTIME "Runtime (RDTSC) [s]"

// What one region has so far. Each group has its own runtime, so the amounts are kept as rates.
typedef struct {
    KernelWork per_second;                                  // its seconds are those of the FLOPs, where there are any
    size_t groups[WORK_PRECISION_COUNT + WORK_LEVEL_COUNT]; // the one that gave each, from 1
} LikwidRegion;

// Zeroed, it is empty.
typedef struct {
    Names names;
    LIST(LikwidRegion) regions;
    LIST(double) runtimes; // of the present group, by place
    double longest;
    size_t group;
} LikwidWork;

// One thread's value of a metric; NaN makes the amount unknown. A group's runtimes come before its other metrics.
// `region` is NULL for the whole run.
void likwid_work_add(LikwidWork *work, const char *region, const char *metric, size_t place, double value,
                     Arena *arena);
// Another group or region begins.
void likwid_work_next_group(LikwidWork *work);
void likwid_work_write(const LikwidWork *work, Sink *sink);

// Such as likwid.cpi, or for a later group than the first, likwid.cpi_group2.
const char *likwid_work_metric_name(const char *label, int group, Arena *arena);
