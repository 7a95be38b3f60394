// A run's stored time bins, summed into the rows of locations and columns of time.
#pragma once

#include "analysis/studies/profile/locations.h"
#include "store/datasets/log_coverage.h"

typedef enum { STATE_USEFUL, STATE_MPI, STATE_OPENMP, STATE_COUNT } TimelineState;

typedef struct {
    double of[STATE_COUNT]; // seconds; NaN for a state that was not measured
    double covered_s;       // the time that stored bins cover, over all the row's locations
} TimeSlice;

typedef struct {
    double from_s, to_s, rank; // NaN for all
    bool is_per_rank;
} TimelineChoice;

typedef struct {
    Locations locations; // one for each row
    bool is_per_rank;
    double start_s, end_s, bin_s; // of what is stored
    double from_s, to_s;          // of what is shown
    LogCoverage coverage;
    size_t column_count;
    TimeSlice *slices; // row by row
    TimeSlice *sums;   // of each column
    TimeSlice total;
} Timeline;

// Once for each number of columns. NULL if the choice leaves nothing.
const Timeline *timeline_read(const Analysis *analysis, const Run *run, TimelineChoice choice,
                              const size_t *column_counts, size_t count);
// Where a column starts, and the one before it ends.
double timeline_edge(const Timeline *timeline, size_t column);
// NaN where no bin covers the slice.
double timeline_share(const TimeSlice *slice, TimelineState state);
