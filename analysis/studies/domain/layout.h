// Where a run's ranks lie in the application's domain. Each axis is cut into intervals, and a rank's tile covers whole
// intervals: one along each axis on a grid, and perhaps several where boxes are uneven.
#pragma once

#include "analysis/studies/analysis.h"
#include "base/buffer.h"

enum { LAYOUT_AXES = 3 };

typedef struct {
    size_t rank;
    int first[LAYOUT_AXES], end[LAYOUT_AXES]; // on a grid, `first` is the rank's coordinates
} LayoutTile;

typedef struct {
    const char *source; // a phrase: "the 4x2 grid from MPI_Cart_create"
    bool is_known;      // otherwise the ranks only stand in rows, in their order
    bool is_grid;       // otherwise the edges are in the application's units
    int axis_count;
    int sizes[LAYOUT_AXES];           // the intervals along x, y and z; 1 beyond axis_count
    const double *edges[LAYOUT_AXES]; // sizes + 1 of each, rising
    int order[LAYOUT_AXES];           // the axes to draw across, down and in depth
    const LayoutTile *tiles;          // by rising rank; a rank may have none, or several
    size_t tile_count;
    size_t rank_count; // the run's, or more if the tiles name more
} RankLayout;

// From `grid`, such as "8x32" or NULL, else the run's boxes, its grid, or the stencil in its traffic, else rows of
// ranks. `least_ranks` is how many ranks the caller knows of, or 0. It fails on a `grid` that does not fit.
bool layout_read(const Analysis *analysis, const Run *run, const char *grid, size_t least_ranks, RankLayout *layout);
// The ranks in their order, on a grid whose second axis runs fastest.
RankLayout layout_of_matrix(size_t rows, size_t columns, const char *source, Arena *arena);
// Notes an unknown layout, and ranks that have no place in it.
void layout_note_gaps(const Analysis *analysis, const RankLayout *layout);
// The rank's first tile, or NULL.
const LayoutTile *layout_tile(const RankLayout *layout, size_t rank);
// 'x', 'y' or 'z'.
char layout_axis_name(int axis);
// "x 3" or "x 4-7" on a grid, and "x 0.25 to 0.5" for boxes.
void layout_add_span(const RankLayout *layout, int axis, int first, int end, Buffer *out);
// "x 3, y 1"
void layout_add_place(const RankLayout *layout, const LayoutTile *tile, Buffer *out);
