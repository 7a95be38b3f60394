// Tables, trees and bar charts. A column is declared once, with its name, format and getter, and serves the screen and
// the exports. Add the columns, then an item for each row. Text is not copied: it must live as long as the page.
#pragma once

#include "views/page.h"
#include "views/widgets/cell.h"

enum {
    COLUMN_LABEL = 1,        // names the row: it carries the tree, and with those before it does not scroll
    COLUMN_OPTIONAL = 2,     // dropped, rightmost first, when room is short, and when all its cells are empty
    COLUMN_SPARE = 4 | 2,    // optional, and dropped before the other optional ones
    COLUMN_SCREEN_ONLY = 8,  // not in CSV or JSON; bars never are
    COLUMN_EXPORT_ONLY = 16, // only there
    COLUMN_ASCENDING = 32,   // its numbers sort smallest first
    COLUMN_TILED = 64,       // its text cells' styles reach to their neighbours', so that equal ones form a band
};

typedef struct Column Column;
// It is called while the row is added, so the item may be a temporary. The arena is the page's.
typedef Cell ColumnGetter(const void *item, const Column *column, Arena *arena);

struct Column {
    const char *name;  // in CSV and JSON, and for --sort
    const char *title; // on screen; the name if NULL. A line break makes two lines
    Format format;
    unsigned flags;
    ColumnGetter *get;   // without one its cells are unknown, as those of a FORMAT_STACK are
    size_t at;           // for the getter: the offset of a MEMBER, or which of several like columns it is
    const void *context; // for the getter
    double full;         // for a bar: the value that fills it; 1 if 0
    // A column with a mark is a segment of the table's FORMAT_STACK bar, and has an entry in the legend.
    char mark;
    Style style;
    const char *legend;
};

ColumnGetter column_cell, column_double, column_int, column_size, column_int64, column_text, column_yes_no;
// In a Column: it shows that member of the item. A negative int and NO_INDEX are unknown.
#define MEMBER(Item, member)                                                                                           \
    .get = _Generic(((Item *)0)->member, Cell: column_cell, double: column_double, int: column_int, size_t: column_size, \
        int64_t: column_int64, const char *: column_text, bool: column_yes_no), .at = offsetof(Item, member)

// Defines a getter from an expression that gives a Cell, and may use `item`, `column` and `arena`.
#define GETTER(name, Item, ...)                                                                                        \
    static Cell name(const void *any, const Column *column, Arena *arena) {                                            \
        const Item *item = any;                                                                                        \
        (void)item, (void)column, (void)arena;                                                                         \
        return __VA_ARGS__;                                                                                            \
    }

typedef struct {
    uint64_t key;   // the row's identity across rebuilds, such as hash_of_text of its name
    int64_t run;    // the run that it stands for, which Space marks; or 0
    int depth;      // in a tree: children follow their parent, one deeper
    bool is_folded; // at first, in the TUI
    Cell *cells;
} TableRow;

typedef struct {
    Block *block;
    Arena *arena;
    LIST(Column) columns;
    LIST(TableRow) rows;
    LIST(LegendItem) legend;
    const char *sort; // the column that it is sorted by at first; NULL for the order of the rows
    bool is_fixed;    // the order of the rows is their meaning, so it cannot be sorted
    bool has_cell_cursor;
} Table;

// `columns` ends with a NULL name, and may itself be NULL.
Table *table_new(Page *page, const Column *columns);
// A hidden table that is the page's CSV and JSON, for a view whose screen has another shape.
Table *table_new_data(Page *page, const Column *columns);
void table_add_column(Table *table, const Column *column);
void table_add_legend(Table *table, const char *sample, const char *label, Style style);
// The result is valid until the next row is added.
TableRow *table_add(Table *table, uint64_t key, const void *item);
