// What the replay of an event log leaves in a run, and the sampled callers of its MPI calls.
// A location is an index into the run's locations, and a region is "" outside all marked regions.
#pragma once

#include "store/datasets/dataset.h"

// All the waits of one location for another, in one call and region.
typedef struct {
    size_t waiter, cause; // the cause is NO_INDEX where it is unknown, or merged with others
    const char *call, *region;
    double wait_s, count;
    const char *kind; // a wait_kind_name(), or "" if it is unknown
} WaitRow;
DATASET(waits, WaitRow, FIELD(WaitRow, waiter), FIELD(WaitRow, cause), FIELD(WaitRow, call), FIELD(WaitRow, region),
        FIELD(WaitRow, wait_s), FIELD(WaitRow, count), FIELD_LATER(WaitRow, kind));

// The waiting for one cause in one call that fell in a period, in seconds since the measured window began.
typedef struct {
    size_t cause;
    const char *call;
    double start_s, end_s, wait_s;
    double longest_s; // the whole length of the longest wait that reaches into the period
} WaitTimeRow;
DATASET(wait_times, WaitTimeRow, FIELD(WaitTimeRow, cause), FIELD(WaitTimeRow, call), FIELD(WaitTimeRow, start_s),
        FIELD(WaitTimeRow, end_s), FIELD(WaitTimeRow, wait_s), FIELD(WaitTimeRow, longest_s));

typedef struct {
    size_t location;
    const char *region;
    double time_s;
} CriticalPathRow;
DATASET(critical_path, CriticalPathRow, FIELD(CriticalPathRow, location), FIELD(CriticalPathRow, region),
        FIELD(CriticalPathRow, time_s));

// A bin of one location's time, in seconds since the measured window began.
typedef struct {
    size_t location;
    double start_s, end_s, useful_s, mpi_s, openmp_s;
} TimelineRow;
DATASET(timeline, TimelineRow, FIELD(TimelineRow, location), FIELD(TimelineRow, start_s), FIELD(TimelineRow, end_s),
        FIELD(TimelineRow, useful_s), FIELD(TimelineRow, mpi_s), FIELD(TimelineRow, openmp_s));

// The time in an MPI function that was called from one function, over all locations.
typedef struct {
    const char *call, *caller;
    double time_s;
} CallerRow;
DATASET(callers, CallerRow, FIELD(CallerRow, call), FIELD(CallerRow, caller), FIELD(CallerRow, time_s));
