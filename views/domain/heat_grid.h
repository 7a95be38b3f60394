// The small colour map of cores, or of links, in which a cell stands for one of the items that fall in it.
#pragma once

#include "views/widgets/matrix.h"

enum { HEAT_ROWS = 8, HEAT_COLUMNS = 64 };

typedef struct {
    size_t item; // at first NO_INDEX, with the value NaN
    double value;
    bool is_selected;
} HeatCell;

// It is the context of its block.
typedef struct {
    Matrix *matrix;
    const void *owner;
    const char *row_labels[HEAT_ROWS], *column_labels[HEAT_COLUMNS];
    HeatCell cells[HEAT_ROWS * HEAT_COLUMNS];
} HeatGrid;

HeatGrid *heat_grid_new(Page *page, const void *owner, BlockLink *link, BlockText *describe);
// Equal bands from `low` to `high`, and a cursor that starts on that cell.
void heat_grid_finish(HeatGrid *grid, double low, double high, Format format, size_t start, Arena *arena);

static inline size_t heat_grid_index(Spot spot) {
    return spot.row * HEAT_COLUMNS + spot.column;
}
