// The raw times behind the GPU rows of the POP efficiencies. All are in seconds, and NaN where unknown.
// They become the figures of the GPU quantities in pop_times.h, and for the whole run the dataset `devices`.
#pragma once

#include "store/datasets/dataset.h"
#include "store/datasets/pop_times.h"

typedef struct {
    const char *device, *ranks; // the ranks have blanks between them
    double kernel_s, transfer_s;
} DeviceRow;
DATASET(devices, DeviceRow, FIELD(DeviceRow, device), FIELD(DeviceRow, ranks), FIELD(DeviceRow, kernel_s),
        FIELD(DeviceRow, transfer_s));

// In any one unit and clock. Zero a list to start, and free its `items` to end.
typedef struct {
    double start, end;
} DeviceInterval;
typedef LIST(DeviceInterval) DeviceIntervals;

// Merges what overlaps whenever the list is full, so that it grows only with the gaps. Empty intervals are left out.
void device_times_add(DeviceIntervals *intervals, double start, double end);
// Sorts and merges the list, and returns the length of the union.
double device_times_unite(DeviceIntervals *intervals);
// The length of what is in `intervals` but not in `cover`. It unites both.
double device_times_uncovered(DeviceIntervals *intervals, DeviceIntervals *cover);

// A physical device. One that several ranks share comes once, with the union of their intervals.
typedef struct {
    const char *name; // its UUID where known
    const int *ranks; // that use it, ascending
    size_t rank_count;
    double kernel;   // K: the union of its kernels
    double transfer; // M: the union of its transfers, less what kernels cover
} DeviceTime;

// The CPU side of one rank.
typedef struct {
    double runtime;     // in the GPU runtime's calls: the union over the rank's threads
    double outside_mpi; // including `runtime`; give the window where there is no MPI
} DeviceHostTime;

typedef struct {
    const DeviceTime *devices;
    size_t device_count;
    const DeviceHostTime *hosts; // one for each rank, or none
    size_t host_count;
    double window; // T, within which all the rest lies
    Origin origin;
} DeviceTimes;

// Once for a region. For REGION_ALL it also writes the dataset, and notes the devices that ranks share.
// A caller need not write any other POP time.
void device_times_write(Sink *sink, const char *region, const DeviceTimes *times);
