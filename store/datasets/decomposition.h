// Where each rank lies in the application's domain: on a Cartesian grid, or in boxes. Ranks are world ranks.
// run_has(run, DECOMPOSITION_GRID " " DECOMPOSITION_BOXES) tells whether a run has either.
#pragma once

#include "store/datasets/dataset.h"

#define DECOMPOSITION_GRID "grid"
#define DECOMPOSITION_BOXES "boxes"
#define DECOMPOSITION_FIELDS "rank_fields" // the application's own values: the rank, then a column for each

enum { DECOMPOSITION_GRID_AXES = 8, DECOMPOSITION_BOX_AXES = 3 };

typedef struct {
    int rank;
    int at[DECOMPOSITION_GRID_AXES]; // from 0, in the order of MPI_Cart_coords
} DecompositionPoint;
#define POINT_AXIS(axis) FIELD_LATER_NAMED(DecompositionPoint, at[axis], "c" #axis)
DATASET(grid, DecompositionPoint, FIELD(DecompositionPoint, rank), POINT_AXIS(0), POINT_AXIS(1), POINT_AXIS(2),
        POINT_AXIS(3), POINT_AXIS(4), POINT_AXIS(5), POINT_AXIS(6), POINT_AXIS(7));

typedef struct {
    int size;
    bool periodic;
    const char *source; // completes "the grid is from ...", such as "MPI_Cart_create"
} DecompositionAxis;
DATASET(grid_axes, DecompositionAxis, FIELD(DecompositionAxis, size), FIELD(DecompositionAxis, periodic),
        FIELD(DecompositionAxis, source));

typedef struct {
    int axis_count;
    const DecompositionPoint *points; // a rank that is not on the grid has none
    size_t count;
    DecompositionAxis axes[DECOMPOSITION_GRID_AXES];
} DecompositionGrid;

// In the application's own units. A rank may have several.
typedef struct {
    int rank;
    double low[DECOMPOSITION_BOX_AXES], high[DECOMPOSITION_BOX_AXES]; // as read, NaN beyond the axes that there are
} DecompositionBox;
#define BOX_AXIS(axis, name)                                                                                           \
    FIELD_LATER_NAMED(DecompositionBox, low[axis], name "0"), FIELD_LATER_NAMED(DecompositionBox, high[axis], name "1")
DATASET(boxes, DecompositionBox, FIELD(DecompositionBox, rank), BOX_AXIS(0, "x"), BOX_AXIS(1, "y"), BOX_AXIS(2, "z"));

typedef struct {
    const char *source; // such as "perfkin.h"
    int axis_count;
    const DecompositionBox *items;
    size_t count;
} DecompositionBoxes;
DATASET(boxes_source, DecompositionBoxes, FIELD(DecompositionBoxes, source));

// At most once a run. Without points, boxes or fields, nothing is written.
void decomposition_write_grid(Sink *sink, const DecompositionGrid *grid);
void decomposition_write_boxes(Sink *sink, const DecompositionBoxes *boxes);
void decomposition_write_fields(Sink *sink, const double *ranks, const Dataset *fields);

// `count` is 0 if the run has none. Points off the grid and boxes without volume are left out.
DecompositionGrid decomposition_read_grid(Store *store, Arena *arena, int64_t run);
DecompositionBoxes decomposition_read_boxes(Store *store, Arena *arena, int64_t run);
// The fields alone; `ranks` gets the rank of each row.
Dataset decomposition_read_fields(Store *store, Arena *arena, int64_t run, const double **ranks);
