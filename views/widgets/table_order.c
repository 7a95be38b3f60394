#include <stdlib.h>

#include "base/order.h"
#include "base/task.h"
#include "base/text.h"
#include "views/widgets/table_pane.h"

bool table_has_children(const Table *table, size_t row) {
    return row + 1 < table->rows.count && table->rows.items[row + 1].depth > table->rows.items[row].depth;
}

static size_t column_named(const Table *table, const char *name) {
    for (size_t i = 0; name && !table->is_fixed && i < table->columns.count; i++)
        if (text_equal(table->columns.items[i].name, name))
            return i;
    return NO_INDEX;
}

size_t table_sorted_column(const Pane *pane) {
    const Table *table = pane->block->content;
    const size_t chosen = column_named(table, pane->sort);
    return chosen != NO_INDEX ? chosen : column_named(table, table->sort);
}

bool table_is_descending(const Pane *pane) {
    const Table *table = pane->block->content;
    const size_t index = table_sorted_column(pane);
    if (index == NO_INDEX)
        return pane->is_reversed && !table->is_fixed;
    const Column *column = &table->columns.items[index];
    return (cell_is_text(column->format) || column->flags & COLUMN_ASCENDING) == pane->is_reversed;
}

bool table_row_has(const Table *table, size_t row, const char *part) {
    const Cell *cells = table->rows.items[row].cells;
    for (size_t i = 0; i < table->columns.count; i++)
        if (cells[i].text && !(table->columns.items[i].flags & COLUMN_EXPORT_ONLY) &&
            text_has_nocase(cells[i].text, part))
            return true;
    return false;
}

static const Cell *sorted_cell(const TableState *state, size_t row) {
    return &state->table->rows.items[row].cells[state->sorted_column];
}

static double sorted_number(const void *state, size_t row) {
    return sorted_cell(state, row)->number;
}

static const char *sorted_text(const void *state, size_t row) {
    const char *text = sorted_cell(state, row)->text;
    return text ? text : "";
}

// Equal rows keep the view's order. Filtering and folding keep the sorting.
static void sort_rows(const Pane *pane) {
    TableState *state = pane->state;
    const size_t column = table_sorted_column(pane), count = state->table->rows.count;
    const bool descending = table_is_descending(pane);
    if (state->is_sorted && state->sorted_column == column && state->is_descending == descending)
        return;
    state->sorted_column = column;
    state->is_descending = descending;
    for (size_t i = 0; i < count; i++)
        state->sorted[i] = column == NO_INDEX && descending ? count - 1 - i : i;
    if (column != NO_INDEX && cell_is_text(state->table->columns.items[column].format))
        order_by_text(state->sorted, count, sorted_text, state, descending);
    else if (column != NO_INDEX)
        order_by_number(state->sorted, count, sorted_number, state, descending);
    state->is_sorted = !task_cancelled();
}

// Depth first without recursion, since a call tree may be deeper than the thread's stack.
static size_t walk_tree(const Pane *pane, const bool *kept, size_t *order) {
    const TableState *state = pane->state;
    const size_t count = state->table->rows.count, *parents = state->parents;
    size_t *first_child = memory_resize(NULL, count + 1, sizeof(size_t));
    size_t *next = memory_resize(NULL, count, sizeof(size_t));
    for (size_t row = 0; row <= count; row++)
        first_child[row] = NO_INDEX;
    for (size_t i = count; i-- > 0 && !task_cancelled();) {
        const size_t row = state->sorted[i];
        if (kept[row]) {
            next[row] = first_child[parents[row]];
            first_child[parents[row]] = row;
        }
    }
    size_t shown = 0;
    for (size_t row = first_child[count]; row != NO_INDEX && !task_cancelled();) {
        order[shown++] = row;
        if (first_child[row] != NO_INDEX && (pane->filter || !state->folded[row])) {
            row = first_child[row];
            continue;
        }
        while (next[row] == NO_INDEX && parents[row] != count)
            row = parents[row];
        row = next[row];
    }
    free(first_child);
    free(next);
    return shown;
}

size_t *table_order_rows(const Pane *pane, size_t *shown) {
    const TableState *state = pane->state;
    const size_t count = state->table->rows.count;
    bool *kept = memory_alloc(count + 1, sizeof *kept);
    for (size_t row = count; row-- > 0 && !task_cancelled();) {
        kept[row] = kept[row] || !pane->filter || table_row_has(state->table, row, pane->filter);
        if (state->is_tree)
            kept[state->parents[row]] |= kept[row];
    }
    sort_rows(pane);
    size_t *order = memory_resize(NULL, count, sizeof *order);
    *shown = state->is_tree ? walk_tree(pane, kept, order) : 0;
    for (size_t i = 0; i < count && !state->is_tree; i++) {
        order[*shown] = state->sorted[i];
        *shown += kept[state->sorted[i]];
    }
    free(kept);
    return order;
}

const char *table_sort_column(const Pane *pane, int step) {
    const TableState *state = pane->state;
    const size_t sorted = table_sorted_column(pane), count = state->shown_count;
    if (step == 0 || state->table->is_fixed)
        return sorted == NO_INDEX ? NULL : state->table->columns.items[sorted].name;
    size_t at = step > 0 ? count - 1 : 0;
    for (size_t i = 0; i < count; i++)
        at = state->shown[i].index == sorted ? i : at;
    for (size_t tried = 0; tried < count; tried++) {
        at = (at + (step > 0 ? 1 : count - 1)) % count;
        if (!table_is_bar(state->shown[at].column))
            return state->shown[at].column->name;
    }
    return NULL;
}

bool table_fold(Pane *pane, bool folded) {
    TableState *state = pane->state;
    if (!state->is_tree || pane->row_count == 0)
        return false;
    size_t row = pane->order[pane->row];
    // Folding what is already shut folds its parent.
    if (folded && (state->folded[row] || !table_has_children(state->table, row)) &&
        state->parents[row] < state->table->rows.count) {
        row = state->parents[row];
        while (pane->order[pane->row] != row)
            pane->row--;
    }
    if (!table_has_children(state->table, row) || state->folded[row] == folded)
        return false;
    state->folded[row] = folded;
    return true;
}

void table_inherit(Pane *pane, const Pane *old) {
    TableState *state = pane->state;
    const TableState *old_state = old->state;
    for (size_t row = 0; row < MIN_OF(state->table->rows.count, old_state->table->rows.count); row++)
        if (state->table->rows.items[row].key == old_state->table->rows.items[row].key)
            state->folded[row] = old_state->folded[row];
}
