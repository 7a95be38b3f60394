// A widget shows one kind of block: a head that stays in place, then rows of one line each, of which only the
// visible ones are painted. A pane is a block on show, with its cursor. The browser moves and scrolls panes.
#pragma once

#include "views/page.h"
#include "views/widgets/paint/canvas.h"
#include "views/widgets/print/export.h"

// How a printed page shows a block.
typedef enum {
    SHAPE_DRAWING, // as it is painted
    SHAPE_TEXT,    // as a table of what it exports, which is never cut
    SHAPE_GRID,    // as such a table, cut only if it is very long
    SHAPE_LIST,    // as such a table, whose first rows can stand for the whole
} Shape;

// Where the user last put a cell cursor. A smaller size may lack that cell, and a larger one brings it back.
typedef struct {
    int width, room; // no width for none
    Spot shown, in_view;
    Spot moved_to; // by the last change of size
} PaneAnchor;

typedef struct {
    const Block *block;
    Arena arena;
    void *state; // the widget's

    // Set by the browser.
    const Look *look;
    int left;                  // the gutter for the cursor and marks
    int width;                 // with the gutter
    int room;                  // the lines that can be seen at once
    const char *sort, *filter; // NULL for none; they belong to the options
    bool is_reversed, is_focused;
    size_t row, column; // the cursor, in the order shown
    size_t first_column;
    PaneAnchor anchor;

    // Set by the widget.
    Shape shape;
    int head_lines;
    size_t row_count;
    size_t column_count, end_column; // of the columns that scroll; those before the end are visible
    bool has_cell_cursor;            // otherwise left and right scroll
    const size_t *order;             // the view's number of each row shown; NULL if they are the same
    size_t *ordered;                 // the same where it is from order_rows, and so the pane's to free
} Pane;

typedef struct {
    Arena arena;
    LIST(LegendItem) items;
} Legend;

struct Widget {
    bool is_prose; // it has no cursor, and scrolls instead
    void (*open)(Pane *pane);
    // Optional: sorts and filters, into a new array of the rows to show, which it also counts.
    // The pane may be on show meanwhile, so it changes nothing that painting reads. It may stop when cancelled.
    size_t *(*order_rows)(const Pane *pane, size_t *count);
    // Optional, in its place, for a few rows that wrap: after the filter has changed.
    void (*arrange)(Pane *pane);
    // After the size or first_column has changed. It shows at least one column.
    void (*layout)(Pane *pane);
    // Optional.
    void (*paint_head)(const Pane *pane, Canvas *canvas, int y);
    void (*paint_row)(const Pane *pane, Canvas *canvas, int y, size_t row);
    // The text that a search looks at.
    void (*row_text)(const Pane *pane, size_t row, Buffer *out);
    // Optional for a drawing, whose page then names another block as its data.
    void (*export)(const Pane *pane, Export *export);

    // The rest is optional. Rows are numbered as shown.
    void (*legend)(const Pane *pane, Legend *legend);
    // Whether a search finds the row, where that is quicker to tell than by its row_text.
    bool (*row_has)(const Pane *pane, size_t row, const char *part);
    // What the cursor holds on to when the page is rebuilt; by default the row's number in the view.
    uint64_t (*row_key)(const Pane *pane, size_t row);
    // The run that a row stands for, or 0.
    int64_t (*row_run)(const Pane *pane, size_t row);
    // The view's number of the cursor's column.
    size_t (*cursor_column)(const Pane *pane);
    // After a layout that may have renumbered the cells: puts the cursor on the one nearest to a place of the view's.
    void (*seek)(Pane *pane, Spot spot);
    // The name of the column `step` places from the one sorted by, which for step 0 is NULL if there is none.
    const char *(*sort_column)(const Pane *pane, int step);
    // The rows that the cursor passes in one move, up for -1 and down for 1, where a cell is several lines high.
    long (*stride)(const Pane *pane, int direction);
    // Marks the cursor's row, or its parent, for the next order_rows, and goes to it. False if there is nothing to do.
    bool (*fold)(Pane *pane, bool folded);
    // Takes over what the user did to the same block of an older page.
    void (*inherit)(Pane *pane, const Pane *old);
};

static inline size_t widget_view_row(const Pane *pane, size_t row) {
    return pane->order ? pane->order[row] : row;
}

#define LEGEND_ADD(legend, ...) ARENA_PUSH(&(legend)->arena, &(legend)->items, (LegendItem){__VA_ARGS__})
