// The spool's sections for series over steps, bytes written, the rank's box and fields, and its CPUs.
#pragma once

#include "collectors/spool/markers.h"
#include "collectors/spool/mpi_function.h"

#define SERIES_INTERVAL_VARIABLE "OMPI_PERFKIN_INTERVAL" // in nanoseconds

enum {
    SERIES_HEAD = 1100, // SeriesHead
    SERIES_COUNTS,      // SeriesColumn[], for each line of the counters' answer; NaN where a reading failed
    SERIES_FIELD,       // SeriesField
    SERIES_BOX,         // SeriesBox
    SERIES_WRITTEN,     // SeriesWritten
    SERIES_CPU,         // SeriesCpu, for each that the thread was seen on
};

enum { SERIES_LEAST_BYPASSED = 8 << 20 }; // fewer bytes may be whole pages for short writes, or files that MPI maps
enum { SERIES_BINS = 1024, SERIES_FIELD_LIMIT = 64, SERIES_BOX_AXES = 3 };

// Sums. When a step lies beyond the bins, neighbours merge.
typedef struct {
    uint32_t shift; // step n, from 0, is in bin n >> shift
    double bins[SERIES_BINS];
} SeriesColumn;

enum { SERIES_TIME, SERIES_USEFUL, SERIES_MPI, SERIES_BYTES, SERIES_COLUMN_COUNT }; // all but the last in ticks

typedef struct {
    uint64_t count;       // of finished steps, or of the intervals begun
    uint64_t interval_ns; // 0 if the steps are marked
    SeriesColumn columns[SERIES_COLUMN_COUNT];
} SeriesHead;

typedef struct {
    char name[MARKING_NAME_LIMIT + 1];
    double whole; // NaN unless it was given outside the steps
    SeriesColumn sums, counts;
} SeriesField;

typedef struct {
    int32_t axis_count;
    double low[SERIES_BOX_AXES], high[SERIES_BOX_AXES];
} SeriesBox;

typedef struct {
    uint64_t bytes; // without MPI-IO, which is in the totals of the MPI calls
    uint32_t misses_stdio;
    uint32_t bypassed_mib; // at least this went to disks by no call that writes; 0 until the process has ended
} SeriesWritten;

typedef struct {
    int32_t cpu, socket, core; // the last two are -1 if unknown
    int32_t host_cpu_count;
} SeriesCpu;

static inline bool series_writes_file(uint32_t function) {
    return function < FUNCTION_COUNT && function_of(function)->kind == KIND_FILE && function_of(function)->send.type;
}
