// What the parts of the roofline view share.
#pragma once

#include "analysis/studies/hardware/kernels.h"
#include "views/view.h"
#include "views/widgets/paint/look.h"

enum { ROOFLINE_BASELINE_KEY = 'b' };

typedef struct {
    Kernel kernel;     // first, so that a column's getter serves both
    const char *label; // tells it from the others under its roofs
    const char *where; // " on ROOFS" where several are shown, else ""
    char mark;         // 0 if it is not drawn
    Style style;
} RooflinePoint;

typedef LIST(RooflinePoint *) RooflinePoints;

typedef struct {
    KernelList all;
    RooflinePoints shown;
    LIST(const Roofs *) roofs; // of those shown
    const Kernel *baseline;    // some kernel on the baseline machine, or NULL
} Roofline;

// The cursor starts on `subject`, which may be NULL.
void roofline_add_plot(Page *page, const Roofline *roofline, const RooflinePoint *subject);
void roofline_add_table(Build *build, const Roofline *roofline);

// Gives the block its detail line, explanation and links. A plot numbers its kernels by column, a table by row.
void roofline_serve_cursor(Page *page, Block *block, const RooflinePoints *kernels, bool is_by_column);
