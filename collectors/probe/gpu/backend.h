// What the probe and a vendor's plugin know of each other.
#pragma once

#include <stdbool.h>

#include "collectors/spool/gpu.h"

#define GPU_BACKEND_SYMBOL "perfkin_gpu_backend_1"

// Any thread may call these.
typedef struct {
    uint64_t (*now)(void);
    void (*device)(const GpuDevice *device);
    void (*activity)(const GpuSpan *span, const char *name, uint64_t bytes);
    void (*dropped)(uint64_t count);
} GpuCollector;

typedef struct {
    // NULL, or why nothing is measured.
    const char *(*start)(const GpuCollector *collector);
    // Delivers what has finished; the last one delivers everything.
    void (*flush)(bool is_last);
} GpuBackend;
