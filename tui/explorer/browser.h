// A page's blocks as one scrolling document with one cursor. The heading of the block at the top stays in view.
#pragma once

#include "views/widgets/paint/pane.h"

typedef LIST(int64_t) RunIds;

typedef struct {
    Pane *panes; // of the blocks that are not hidden
    size_t pane_count, focus;
    long top; // the first line in view
    int width, height;
} Browser;

// The options must last until the browser has been arranged by others.
void browser_open(Browser *browser, const Page *page, const Options *options, const Look *look);
// Puts the cursor on what it was on in an older build of the page.
void browser_inherit(Browser *browser, const Browser *old);
void browser_resize(Browser *browser, int width, int height);
void browser_close(Browser *browser);

// The pane with the cursor; NULL if no block has a row.
Pane *browser_focus(const Browser *browser);
// The run under the cursor, or 0.
int64_t browser_run(const Browser *browser);
long browser_line_count(const Browser *browser);

void browser_move(Browser *browser, long rows);
void browser_move_sideways(Browser *browser, long columns);
// The next row with the text, in `direction` 1 or -1, wrapping round; 0 tries the cursor's row first. Rows are numbered
// through all panes. NO_INDEX if there is none.
size_t browser_search(const Browser *browser, const char *text, int direction);
void browser_place_cursor(Browser *browser, size_t row);

void browser_paint(const Browser *browser, Canvas *canvas, const RunIds *marked);
// "row 3/25, columns 1-16/25", for the parts that do not all fit.
void browser_add_position(const Browser *browser, Buffer *out);
