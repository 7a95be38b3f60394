#include "views/domain/heat_grid.h"

#include <float.h>

#include "views/domain/selection.h"

// The last band is for INFINITY, which stands for a selected cell.
static void fill(const void *context, size_t row, size_t first, size_t count, double *values) {
    const HeatCell *cells = &((const HeatGrid *)context)->cells[heat_grid_index((Spot){row, first})];
    for (size_t i = 0; i < count; i++)
        values[i] = cells[i].is_selected ? (double)INFINITY : cells[i].value;
}

HeatGrid *heat_grid_new(Page *page, const void *owner, BlockLink *link, BlockText *describe) {
    HeatGrid *grid = ARENA_NEW(&page->arena, HeatGrid, 1);
    Matrix *matrix = grid->matrix = matrix_new(page);
    grid->owner = owner;
    for (size_t i = 0; i < COUNT_OF(grid->cells); i++)
        grid->cells[i] = (HeatCell){NO_INDEX, NAN};
    matrix->row_labels = grid->row_labels;
    matrix->column_labels = grid->column_labels;
    matrix->corner = "node";
    matrix->fill = fill;
    *matrix->block =
        (Block){matrix->block->widget, matrix, .context = grid, .link = link, .detail = describe, .explain = describe};
    return grid;
}

void heat_grid_finish(HeatGrid *grid, double low, double high, Format format, size_t start, Arena *arena) {
    Matrix *matrix = grid->matrix;
    matrix->start_row = start / HEAT_COLUMNS;
    matrix->start_column = start % HEAT_COLUMNS;
    MatrixBand *bands = ARENA_NEW(arena, MatrixBand, HEAT_STEPS + 1);
    for (size_t i = 0; i < HEAT_STEPS; i++) {
        const bool is_last = i + 1 == HEAT_STEPS;
        const double limit = is_last ? DBL_MAX : low + (high - low) * (double)(i + 1) / HEAT_STEPS;
        const NumberText end = cell_format(format, is_last ? high : low, 2);
        bands[i] =
            (MatrixBand){limit, look_heat_mark(i), look_heat(i), i == 0 || is_last ? arena_text(arena, end.text) : ""};
    }
    bands[HEAT_STEPS] = (MatrixBand){INFINITY, SELECTION_MARK, ROLE_BLUE, "selected"};
    matrix->bands = bands;
    matrix->band_count = HEAT_STEPS + 1;
    matrix->is_dense = true;
}
