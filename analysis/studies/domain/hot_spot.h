// Where a metric is high in the application's domain, and whether that place moves from step to step.
#pragma once

#include "analysis/studies/domain/layout.h"

// A peak must exceed the median by this share of it.
#define HOT_SPOT_LEAST_RISE 0.1

typedef struct {
    size_t peak;                // the rank with the largest value; NO_INDEX if no rank of the layout has one
    double height, median;      // of the peak, and of all
    double threshold;           // ranks above it are hot
    size_t count;               // of hot ranks; 0 if there is no hot spot
    double centre[LAYOUT_AXES]; // of the hot tiles, by their excess over the threshold; on a grid, in coordinates
} HotSpot;

typedef enum { HOT_SHAPE_COMPACT, HOT_SHAPE_BOUNDARY, HOT_SHAPE_SCATTERED } HotShape;
typedef enum { HOT_MOTION_UNKNOWN, HOT_MOTION_STAYS, HOT_MOTION_MOVES, HOT_MOTION_JUMPS } HotMotion;

typedef struct {
    HotMotion motion;
    const HotSpot *spots; // by row
    size_t hot_rows;
    size_t from, to; // the first row with a hot spot, and the last of those furthest from it
} HotPath;

// `values` are by rank, for all the layout's ranks.
HotSpot hot_spot_find(const RankLayout *layout, const double *values);
HotShape hot_spot_shape(const RankLayout *layout, const double *values, const HotSpot *spot);
HotPath hot_spot_follow(const RankLayout *layout, const double *series, size_t row_count, size_t rank_count,
                        Arena *arena);
