// What the parts of the energy view share.
#pragma once

#include "analysis/studies/hardware/energy_comparison.h"
#include "views/view.h"

// The configuration at each spot of a block, or NO_INDEX. Without cells, each row is one.
typedef struct {
    const EnergyStudy *study;
    size_t *cells;
    size_t width;
} EnergyGrid;

// Gives the block its detail line, explanation and link. Its context is then a copy of the grid.
void energy_serve_cursor(Block *block, const EnergyGrid *grid, Arena *arena);
// Adds nothing unless two parameters vary independently. Fails if --rows or --columns names one that does not vary.
bool energy_add_heatmap(Build *build, const EnergyStudy *study);
