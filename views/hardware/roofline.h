// What the parts of the roofline view share.
#pragma once

#include "views/hardware/kernels.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

enum { ROOFLINE_BASELINE_KEY = 'b' };

typedef struct Placed Placed;
struct Placed {
    const Kernel *kernel;
    const char *label;      // tells it from the others under its roofs
    const Placed *baseline; // the same kernel on the baseline machine, or NULL
    const char *obstacle;   // from kernels_obstacle
    const char *where;      // " on ROOFS" where several are shown, else ""
    char mark;              // 0 if it is not drawn
    Style style;
};

typedef LIST(Placed *) PlacedList;

typedef struct {
    PlacedList all, shown;     // by roofs, and the longest first
    LIST(const Roofs *) roofs; // of those shown
    const Placed *baseline;    // some kernel on the baseline machine, or NULL
} Roofline;

// The cursor starts on `subject`, which may be NULL.
void roofline_add_plot(Page *page, const Roofline *roofline, const Placed *subject);
void roofline_add_table(Build *build, const Roofline *roofline);

// The kernel's efficiency over its baseline's, or NaN.
double roofline_relative(const Placed *placed);
// "L2", "DRAM"
const char *roofline_level_title(WorkLevel level);
// Gives the block its detail line, explanation and links. A plot numbers its kernels by column, a table by row.
void roofline_serve_cursor(Page *page, Block *block, const PlacedList *kernels, bool is_by_column);
