// Each region's time per worker at each scale of a series, and its part in the loss at one of them.
#pragma once

#include "analysis/studies/efficiency/scaling.h"
#include "store/dictionary/classify.h"

typedef struct {
    const char *name;
    RegionClass class;
    bool is_region; // else it is time that no region holds, such as a phase
    // For each point of the series, the median of its repeats; NaN where the region is absent.
    double *mean_s, *max_s;
    double lost_s; // see speedup_lost; NaN unless both scales have a profile
    double share;  // of what all the rows that lose do lose; NaN where the runtime loses next to nothing
} ScaledRegion;

typedef struct {
    const ScalingSeries *series;
    const ScalePoint *subject;
    LIST(ScaledRegion) rows; // the largest loss first, or else the largest time
    double gained_s;         // by the rows that beat the ideal
    bool has_moved;          // that offsets most of the others' losses, as where a function goes by another name
} RegionScaling;

typedef enum {
    REGIONS_AT_ALL_SCALES,
    REGIONS_OF_LOSS, // only the subject and its baseline, and no maxima, which is far less to read
} RegionScalingExtent;

// `region` is that of the ScalingChoice. NULL on failure.
const RegionScaling *region_scaling_study(const Analysis *analysis, const ScalePoint *subject, const char *region,
                                          RegionScalingExtent extent);
