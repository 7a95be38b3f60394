// Where each rank lies in the application's domain: on a Cartesian grid, or in boxes. Ranks are world ranks.
// run_has(run, DECOMPOSITION_GRID " " DECOMPOSITION_BOXES) tells whether a run has either.
#pragma once

#include "store/read.h"
#include "store/sink.h"

#define DECOMPOSITION_GRID "grid"
#define DECOMPOSITION_BOXES "boxes"
// A dataset of the application's own values: the column "rank", then one for each field.
#define DECOMPOSITION_FIELDS "rank_fields"

enum { DECOMPOSITION_GRID_AXES = 8, DECOMPOSITION_BOX_AXES = 3 };

typedef struct {
    int rank;
    int at[DECOMPOSITION_GRID_AXES]; // from 0, in the order of MPI_Cart_coords
} DecompositionPoint;

typedef struct {
    const char *source; // completes "the grid is from ...", such as "MPI_Cart_create"
    int axis_count;
    int sizes[DECOMPOSITION_GRID_AXES];
    bool is_periodic[DECOMPOSITION_GRID_AXES];
    const DecompositionPoint *points; // a rank that is not on the grid has none
    size_t count;
} DecompositionGrid;

// In the application's own units. A rank may have several.
typedef struct {
    int rank;
    double low[DECOMPOSITION_BOX_AXES], high[DECOMPOSITION_BOX_AXES];
} DecompositionBox;

typedef struct {
    const char *source; // such as "perfkin.h"
    int axis_count;
    const DecompositionBox *items;
    size_t count;
} DecompositionBoxes;

// At most once a run. Without points or boxes, nothing is written.
void decomposition_write_grid(Sink *sink, const DecompositionGrid *grid);
void decomposition_write_boxes(Sink *sink, const DecompositionBoxes *boxes);

// `count` is 0 if the run has none. Points off the grid and boxes without volume are left out.
DecompositionGrid decomposition_read_grid(Store *store, Arena *arena, int64_t run);
DecompositionBoxes decomposition_read_boxes(Store *store, Arena *arena, int64_t run);
