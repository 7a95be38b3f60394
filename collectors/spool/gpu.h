// The spool sections of the GPU module. Times are nanoseconds of CLOCK_MONOTONIC, which a host's ranks share.
#pragma once

#include <stdint.h>

#define GPU_PLUGIN_FILE "libperfkin-cupti.so"
#define GPU_INJECTION_VARIABLE "CUDA_INJECTION64_PATH"
#define GPU_OFF_VARIABLE "PERFKIN_NO_GPU"

enum {
    GPU_SPOOL_STATE = 1200, // GpuState
    GPU_SPOOL_DEVICE,       // GpuDevice, once it is used
    GPU_SPOOL_TOTAL,        // GpuTotal
    GPU_SPOOL_SPANS,        // GpuSpan[]; unused ones are empty
};

typedef enum { GPU_KERNEL, GPU_TRANSFER, GPU_HOST_CALL, GPU_KIND_COUNT } GpuKind;

typedef struct {
    uint64_t dropped; // records that were lost or incomplete
    uint64_t cut;     // the earliest start of a span that found no room, or 0
} GpuState;

typedef struct {
    uint32_t number;        // in this process
    unsigned char uuid[16]; // zero where unknown
} GpuDevice;

typedef struct {
    uint64_t count, nanoseconds, bytes;
    uint32_t device, kind;
    char name[];
} GpuTotal;

typedef struct {
    uint64_t start, end;
    uint32_t device, kind;
} GpuSpan;
