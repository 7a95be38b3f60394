// The spool's sections for marked regions, time steps, activity and callers. Times are in ticks unless named otherwise.
#pragma once

#include "collectors/spool/spool.h"

enum {
    MARKING_THREAD = SPOOL_MARKING, // MarkingThread
    MARKING_PATH,                   // MarkingPath; a thread's are numbered from 1, in the order of their sections
    MARKING_STEPS,                  // starts with a uint64_t, the steps that the thread has finished
    MARKING_ACTIVITY,               // MarkingActivity
    MARKING_CALLERS,                // SpoolSample[], with addresses from marking_caller_key
    MARKING_MPI_UNWRAPPED = SPOOL_MARKING + 6, // text: the name of a library
};

enum {
    MARKING_NAME_LIMIT = 255,
    MARKING_PATH_LIMIT = 2048, // for each thread
    MARKING_CPU_LIMIT = 1024,
    MARKING_ADDRESS_BITS = 48,
};

#define MARKING_STEP_REGION "time step"

// In SPOOL_SAMPLES: a bit of the address for a sample inside a marked region, and the address of one in a pause.
#define MARKING_SAMPLE_INSIDE (UINT64_C(1) << 63)
#define MARKING_SAMPLE_PAUSED UINT64_C(2)

typedef struct {
    uint64_t elapsed, useful;
} MarkingTime;

// What the program declares.
enum { MARKING_FP64, MARKING_FP32, MARKING_BYTES, MARKING_WORK_COUNT };

typedef enum {
    MARKING_NOT_BEGUN,
    MARKING_NOT_ENDED,
    MARKING_TOO_MANY,
    MARKING_BAD_WORK,
    MARKING_FAULT_COUNT
} MarkingFaultKind;

typedef struct {
    uint64_t count;
    char first_name[MARKING_NAME_LIMIT + 1];
} MarkingFault;

typedef struct {
    uint32_t open_path; // the innermost, or 0
    MarkingTime since;  // the clock and the thread's useful time when that became the innermost
    MarkingFault faults[MARKING_FAULT_COUNT];
    double work[MARKING_WORK_COUNT]; // outside any region
} MarkingThread;

typedef struct {
    uint32_t parent; // or 0
    uint64_t visits;
    MarkingTime time;                // without the regions inside it
    double work[MARKING_WORK_COUNT]; // likewise
    char name[];
} MarkingPath;

typedef struct {
    uint64_t cpu_ns;
    uint64_t migrations;                      // between one sample and the next
    uint64_t allowed[MARKING_CPU_LIMIT / 64]; // the affinity mask when last seen
    uint32_t periods[];                       // of sampling, by CPU
} MarkingActivity;

static inline uint64_t marking_caller_key(uint32_t function, uint64_t address) {
    return (uint64_t)function << MARKING_ADDRESS_BITS | (address >> MARKING_ADDRESS_BITS ? 1 : address);
}
