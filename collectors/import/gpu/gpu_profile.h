// What a GPU tool says of a program's kernels, transfers and calls: gathered here, then written as runs.
#pragma once

#include "base/names.h"
#include "base/options.h"
#include "store/datasets/ceilings.h"
#include "store/datasets/device_times.h"
#include "store/datasets/work.h"
#include "store/dictionary/dictionary.h"

typedef enum {
    GPU_KERNEL,
    GPU_TRANSFER,
    GPU_API, // from here on, the host's
    GPU_MPI,
    GPU_RANGE,     // that the program marked
    GPU_ENCLOSING, // a total that may contain other regions' times, so it has inclusive_time and no time
} GpuRole;

typedef struct {
    double sum;
    double launches;    // that counted it
    size_t last_launch; // plus 1
} GpuCount;

// A number is NaN until something is added to it.
typedef struct {
    const char *name;
    GpuRole role;
    double visits, seconds, bytes_moved;
    double cycles;   // of the GPU's clock, while it ran
    KernelWork work; // the counts only
    size_t device_count;
    uint64_t time_report, bytes_report; // see gpu_profile_claims
    LIST(GpuCount) counts;              // by counter; it may be shorter
} GpuRegion;

typedef struct {
    DeviceIntervals kernels, transfers;
} GpuActivity;

typedef struct {
    size_t thread, region; // NO_INDEX if another table gave the region's time
    double start, end;
} HostSpan;

// Zero it, and set the first three.
typedef struct {
    const char *source, *tool, *paradigm; // "ncu", "Nsight Compute", "cuda"
    const char *app, *device_name;        // NULL where unknown
    const char *work_note;                // how the work was counted
    bool lists_transfers;                 // so that a trace without any had none
    const Dictionary *rules;              // the tool's, which say what its counters are
    Arena arena;
    Names region_keys, counters, device_keys, pairs, threads;
    LIST(HostSpan) spans;
    Doubts doubts; // that each of its runs gets
    LIST(GpuRegion) regions;
    LIST(GpuActivity) devices;
    LIST(Note) notes;
    CeilingList ceilings; // of one device
} GpuProfile;

// These find what is there, or add it.
size_t gpu_profile_region(GpuProfile *profile, const char *name, GpuRole role);
// `key` tells the device from the file's others. The region is marked as having run there.
size_t gpu_profile_device(GpuProfile *profile, const char *key, size_t region);

// Whether the rules call it a count.
bool gpu_profile_is_count(const GpuProfile *profile, const char *counter);

// Adds where the sum is NaN too. A NaN adds nothing.
void gpu_profile_add(double *sum, double value);
// A precision's term in a sum over launches or kernels. Beside known FLOPs, a narrow format that is not listed had
// none.
double gpu_profile_flops(const double flops[WORK_PRECISION_COUNT], size_t precision);
// False if a table with other columns has given the number, as a summary does before its trace.
bool gpu_profile_claims(uint64_t *owner, uint64_t report);
// Adds to the region's, if the report claims them. A NaN makes that sum unknown.
bool gpu_profile_time(GpuRegion *region, uint64_t report, double visits, double seconds);
// `launch` numbers the file's launches, or its groups of `launches` each. A launch may come in several parts.
void gpu_profile_count(GpuRegion *region, size_t counter, size_t launch, double launches, double sum);
// Over all launches, taking those that did not count it to be like those that did. NaN if none did.
double gpu_profile_total(const GpuRegion *region, size_t counter);
// One launch or transfer of a trace, in seconds.
void gpu_profile_interval(GpuProfile *profile, size_t device, GpuRole role, double start, double end);
// Once, however often it is said. The text must outlive the profile.
void gpu_profile_note(GpuProfile *profile, const char *topic, const char *text);
void gpu_profile_free(GpuProfile *profile);

// In gpu_nesting.c. One call or range of a trace, in seconds; its region gets its exclusive time once all are known.
void gpu_profile_span(GpuProfile *profile, size_t region, uint64_t report, const char *process, const char *thread,
                      double start, double seconds);
void gpu_profile_share_spans(GpuProfile *profile);

// One run, or with --per-kernel one for each kernel; and a machine, if the device's peaks are known.
bool gpu_profile_import(GpuProfile *profile, Sink *sink, const Options *options, Error *error);
// Into a recorded run, whose own times stay as they are.
void gpu_profile_attach(GpuProfile *profile, Sink *sink);
// The machine run that holds the device's peaks; false if none are known.
bool gpu_profile_write_machine(const GpuProfile *profile, Sink *sink);
