// Reads Nsight Compute's CSV, for the importer and for `record --counters gpu`.
//
//   ncu_begin, ncu_read for each file, ncu_finish, write `profile`, ncu_free
#pragma once

#include "base/parse/input.h"
#include "collectors/import/gpu/gpu_profile.h"

// One launch, or in a summary all those of one shape.
typedef struct {
    size_t region;
    double count;
    LIST(double) values; // of one launch, by metric, in base units; it may be shorter
} NcuLaunch;

// What a label with a unit stands for.
typedef struct {
    size_t metric; // NO_INDEX if it is of no use
    double scale;
    bool is_whole; // its unit has no parts, so three digits after a point are thousands
} NcuLabel;

typedef struct {
    GpuProfile profile;
    Names metrics, launch_keys, label_keys;
    LIST(NcuLabel) labels;
    LIST(NcuLaunch) launches;
    size_t table_count, value_count;
    bool has_tensors;       // some metric is about the tensor cores
    const char *capability; // of the device, such as 8.0; NULL where unknown
    Buffer key;
} Ncu;

void ncu_begin(Ncu *ncu);
bool ncu_read(Ncu *ncu, Input *input, Error *error);
void ncu_free(Ncu *ncu);

// In ncu_metrics.c.
void ncu_finish(Ncu *ncu);
