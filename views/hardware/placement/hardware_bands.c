#include "views/hardware/placement/hardware_bands.h"

#include <float.h>

#include "views/domain/selection.h"

void hardware_bands_set(Matrix *matrix, double low, double high, Format format, Arena *arena) {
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
