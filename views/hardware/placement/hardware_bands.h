// The size and the colour scale of the maps of cores and of links.
#pragma once

#include <math.h>

#include "views/widgets/matrix.h"

enum { MAP_ROWS = 8, MAP_COLUMNS = 64 };

// Equal bands from `low` to `high`, and one more for INFINITY, which stands for a selected cell.
void hardware_bands_set(Matrix *matrix, double low, double high, Format format, Arena *arena);
