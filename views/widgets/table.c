#include "views/widgets/table.h"

#include <assert.h>
#include <math.h>

#include "views/widgets/table_pane.h"

Table *table_new(Page *page, const Column *columns) {
    Table *table = ARENA_NEW(&page->arena, Table, 1);
    table->arena = &page->arena;
    table->block = page_add_block(page, &table_widget, table);
    for (; columns && columns->name; columns++)
        table_add_column(table, columns);
    return table;
}

Table *table_new_data(Page *page, const Column *columns) {
    Table *table = table_new(page, columns);
    table->block->is_hidden = true;
    page->data = table->block;
    return table;
}

void table_add_column(Table *table, const Column *column) {
    assert(table->rows.count == 0);
    Column added = *column;
    added.title = added.title ? added.title : added.name;
    added.full = added.full > 0 ? added.full : 1;
    added.flags |= table_is_bar(&added) ? COLUMN_SCREEN_ONLY : 0;
    ARENA_PUSH(table->arena, &table->columns, added);
}

void table_add_legend(Table *table, const char *sample, const char *label, Style style) {
    ARENA_PUSH(table->arena, &table->legend, (LegendItem){sample, label, style});
}

#define MEMBER_GETTER(name, Type, ...)                                                                                 \
    Cell name(const void *item, const Column *column, Arena *arena) {                                                  \
        const Type value = *(const Type *)((const char *)item + column->at);                                           \
        (void)arena;                                                                                                   \
        return __VA_ARGS__;                                                                                            \
    }
typedef const char *Text;
MEMBER_GETTER(column_cell, Cell, value)
MEMBER_GETTER(column_double, double, cell_number(value))
MEMBER_GETTER(column_int, int, cell_number(value < 0 ? (double)NAN : value))
MEMBER_GETTER(column_size, size_t, cell_number(value == NO_INDEX ? (double)NAN : (double)value))
MEMBER_GETTER(column_int64, int64_t, cell_number((double)value))
MEMBER_GETTER(column_text, Text, cell_text(value))
MEMBER_GETTER(column_yes_no, bool, cell_text(value ? "yes" : "no"))

TableRow *table_add(Table *table, uint64_t key, const void *item) {
    Cell *cells = ARENA_NEW(table->arena, Cell, table->columns.count);
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        cells[i] = column->get ? column->get(item, column, table->arena) : cell_number(NAN);
        cells[i].number = isfinite(cells[i].number) ? cells[i].number : (double)NAN;
    }
    ARENA_PUSH(table->arena, &table->rows, (TableRow){.key = key, .cells = cells});
    return &table->rows.items[table->rows.count - 1];
}
