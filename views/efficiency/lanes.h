// A run's stored time bins, summed into the rows and columns that the view timeline shows.
#pragma once

#include "views/catalogue/places.h"

typedef enum { STATE_USEFUL, STATE_MPI, STATE_OPENMP, STATE_COUNT } State;

typedef struct {
    double of[STATE_COUNT]; // seconds; NaN for a state that was not measured
    double covered_s;       // the time that stored bins cover, over all the row's locations
} Slice;

typedef struct {
    Places places; // one for each lane
    bool is_per_rank;
    double start_s, end_s, bin_s; // of what is stored
    double from_s, to_s;          // of what is shown
    size_t column_count;
    Slice *slices; // lane by lane
    Slice *sums;   // of each column
    Slice total;
} Lanes;

// As the options --from, --to, --rank and --per-rank ask, once for each number of columns. NULL if that leaves nothing.
Lanes *lanes_read(Build *build, const size_t *column_counts, size_t count);
// Where a column starts, and the one before it ends.
double lanes_edge(const Lanes *lanes, size_t column);
// NaN where no bin covers the slice.
double lanes_share(const Slice *slice, State state);
// The page's CSV and JSON, written row by row, since there may be millions.
void lanes_add_data(const Lanes *lanes, Page *page);
