// What the browser and the printer both do with a pane.
#pragma once

#include "views/widgets/widget.h"

// Sorted and filtered as the options say, which must outlive it. It needs pane_resize before it is painted.
void pane_open(Pane *pane, const Block *block, const Options *options, const Look *look, int gutter);
// Sorts and filters again, for a pane that is not on show.
void pane_arrange(Pane *pane);
// A copy with other options, whose cursor keeps its row. It shares all but `ordered` with the pane, which it only
// reads.
Pane pane_arranged(const Pane *pane, const Options *options);
void pane_resize(Pane *pane, int width, int room);
void pane_close(Pane *pane);

uint64_t pane_row_key(const Pane *pane, size_t row);
// The cursor's place, as the view numbered it. The pane must have a row.
Spot pane_spot(const Pane *pane);

// The lines above the rows: the block's title and the widget's head.
int pane_heading_height(const Pane *pane);
void pane_paint_heading(const Pane *pane, Canvas *canvas, int y);
// Returns the lines that the legend takes; a canvas of no height only measures.
int pane_paint_legend(const Pane *pane, Canvas *canvas, int y);
