// What the files of the table widget share: table_order.c sorts, filters and folds, table_layout.c shares
// out the width, and table_pane.c paints and exports.
#pragma once

#include "views/widgets/table.h"
#include "views/widgets/widget.h"

enum { TABLE_GAP = 2, TABLE_INDENT = 2 };

typedef struct {
    const Column *column;
    size_t index; // in the table
    int natural, least, width, x;
    int decimals;
    bool is_empty;
} TableSlot;

typedef struct {
    const Table *table;
    bool is_tree, has_folds;
    bool *folded;    // by the view's row number
    size_t *parents; // likewise, in a tree; the number of rows for a root
    // The last sorting, which only table_order_rows reads.
    size_t *sorted; // all rows, whatever their parents
    size_t sorted_column;
    bool is_sorted, is_descending;
    TableSlot *measured; // every column
    TableSlot *shown;    // those that fit or scroll; the first `frozen` do not scroll
    size_t shown_count, frozen;
} TableState;

extern const Widget table_widget;

static inline bool table_is_bar(const Column *column) {
    return column->format == FORMAT_METER || column->format == FORMAT_STACK;
}

// The cell as it is shown; `number` is the room for it.
const char *table_cell_text(const TableSlot *slot, const Cell *cell, NumberText *number);
void table_measure(Pane *pane);
void table_layout(Pane *pane);

bool table_has_children(const Table *table, size_t row);
bool table_row_has(const Table *table, size_t row, const char *part);
// The index of the column that the rows are sorted by, or NO_INDEX.
size_t table_sorted_column(const Pane *pane);
bool table_is_descending(const Pane *pane);
size_t *table_order_rows(const Pane *pane, size_t *shown);
const char *table_sort_column(const Pane *pane, int step);
bool table_fold(Pane *pane, bool folded);
void table_inherit(Pane *pane, const Pane *old);
