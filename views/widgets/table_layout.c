#include <math.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"
#include "views/widgets/table_pane.h"

enum {
    MEASURED_ROWS = 500, // beyond these, only a column's extremes are formatted
    VARIABLE_NUMBER_WIDTH = 11,
    LABEL_WANTED = 28,
    LABEL_LEAST = 12,
    TEXT_WANTED = 16,
    METER_LEAST = 8,
    METER_MOST = 40,
    STACK_LEAST = 30,
    STACK_MOST = 120,
};

const char *table_cell_text(const TableSlot *slot, const Cell *cell, NumberText *number) {
    const Format format = cell->format ? cell->format : slot->column->format;
    if (cell->text || cell_is_text(format))
        return cell->text ? cell->text : "";
    *number = cell_format(format, cell->number, slot->decimals);
    return number->text;
}

static int title_width(const char *title) {
    const char *second = strchr(title, '\n');
    return second ? MAX_OF(text_width(title) - text_width(second), text_width(second + 1)) : text_width(title);
}

static int cell_width(const TableSlot *slot, const Cell *cell) {
    NumberText number;
    return text_width(table_cell_text(slot, cell, &number));
}

// What one pass over the rows tells of a column. Texts are measured on the way, and few numbers need formatting.
typedef struct {
    size_t lowest, highest; // rows
    double low, high;
    bool has_own_formats;
} ColumnExtent;

static int indent_of(const TableState *state, const TableSlot *slot, const TableRow *row) {
    return state->is_tree && slot->column->flags & COLUMN_LABEL ? (row->depth + state->has_folds) * TABLE_INDENT : 0;
}

// Row by row, as the cells lie in memory.
static void scan_cells(TableState *state, ColumnExtent *extents) {
    const Table *table = state->table;
    for (size_t row = 0; row < table->rows.count && !task_cancelled(); row++) {
        const TableRow *line = &table->rows.items[row];
        for (size_t i = 0; i < table->columns.count; i++) {
            const Cell *cell = &line->cells[i];
            TableSlot *slot = &state->measured[i];
            ColumnExtent *extent = &extents[i];
            if (slot->column->flags & COLUMN_EXPORT_ONLY)
                continue;
            slot->is_empty &= isnan(cell->number) && (!cell->text || !*cell->text);
            extent->has_own_formats |= cell->format != 0;
            if (cell->number < extent->low)
                extent->low = cell->number, extent->lowest = row;
            if (cell->number > extent->high)
                extent->high = cell->number, extent->highest = row;
            const int indent = indent_of(state, slot, line);
            // No text is wider than its bytes.
            if (cell->text && (int)strlen(cell->text) + indent > slot->natural)
                slot->natural = MAX_OF(slot->natural, text_width(cell->text) + indent);
        }
    }
}

static void measure_row(const TableState *state, TableSlot *slot, size_t row) {
    const TableRow *line = &state->table->rows.items[row];
    const int width = cell_width(slot, &line->cells[slot->index]) + indent_of(state, slot, line);
    slot->natural = MAX_OF(slot->natural, width);
}

static void measure_numbers(const TableState *state, TableSlot *slot, const ColumnExtent *extent) {
    const Table *table = state->table;
    const Format format = slot->column->format;
    const double size = fmax(extent->high, -extent->low);
    slot->decimals = size > 0 ? (int)CLAMP(3 - floor(log10(size)), 2, 9) : 2;
    for (size_t row = 0; row < table->rows.count && (row < MEASURED_ROWS || extent->has_own_formats); row++)
        if (row < MEASURED_ROWS || table->rows.items[row].cells[slot->index].format)
            measure_row(state, slot, row);
    if (table->rows.count <= MEASURED_ROWS)
        return;
    measure_row(state, slot, extent->lowest);
    measure_row(state, slot, extent->highest);
    const bool varies =
        format == FORMAT_COUNT || format == FORMAT_TIME || format == FORMAT_BYTES || format == FORMAT_REAL;
    slot->natural = MAX_OF(slot->natural, varies ? VARIABLE_NUMBER_WIDTH : 3);
}

void table_measure(Pane *pane) {
    TableState *state = pane->state;
    const Table *table = state->table;
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        state->measured[i] =
            (TableSlot){column, i, .natural = title_width(column->title), .is_empty = table->rows.count > 0};
    }
    ColumnExtent *extents = ARENA_NEW(&pane->arena, ColumnExtent, table->columns.count);
    scan_cells(state, extents);
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        TableSlot *slot = &state->measured[i];
        if (column->flags & COLUMN_EXPORT_ONLY)
            continue;
        pane->head_lines = MAX_OF(pane->head_lines, strchr(column->title, '\n') ? 2 : *column->title != '\0');
        measure_numbers(state, slot, &extents[i]);
        slot->least = slot->natural;
        if (table_is_bar(column)) {
            slot->least = column->format == FORMAT_STACK ? STACK_LEAST : METER_LEAST;
            slot->natural = column->format == FORMAT_STACK ? STACK_MOST : METER_MOST;
            slot->is_empty &= column->format == FORMAT_METER;
        } else if (cell_is_text(column->format)) {
            slot->least = MIN_OF(slot->natural, column->flags & COLUMN_LABEL ? LABEL_WANTED : TEXT_WANTED);
        }
    }
}

// The room that is left when every shown column has its present width.
static int spare_room(const Pane *pane) {
    const TableState *state = pane->state;
    int used = pane->left + 1 - TABLE_GAP; // one column after the last, for its bracket or sort arrow
    for (size_t i = 0; i < state->shown_count; i++)
        used += state->shown[i].width + TABLE_GAP;
    return pane->width - used;
}

static void drop_columns(Pane *pane, unsigned flags) {
    TableState *state = pane->state;
    int spare = spare_room(pane);
    for (size_t i = state->shown_count; i-- > 0 && spare < 0;) {
        if ((state->shown[i].column->flags & flags) != flags)
            continue;
        spare += state->shown[i].width + TABLE_GAP;
        memmove(&state->shown[i], &state->shown[i + 1], (state->shown_count - i - 1) * sizeof *state->shown);
        state->shown_count--;
    }
}

// The label first, then other text, then bars.
static void share_room(Pane *pane) {
    TableState *state = pane->state;
    int spare = spare_room(pane);
    for (int turn = 0; turn < 3; turn++) {
        for (TableSlot *slot = state->shown; slot < state->shown + state->shown_count; slot++) {
            const bool is_label = slot->column->flags & COLUMN_LABEL;
            if (turn != (is_label ? 0 : table_is_bar(slot->column) ? 2 : 1))
                continue;
            const int floor = is_label ? MIN_OF(slot->width, LABEL_LEAST) : slot->width;
            const int width = CLAMP(slot->width + spare, floor, slot->natural);
            spare -= width - slot->width;
            slot->width = width;
        }
    }
}

void table_layout(Pane *pane) {
    TableState *state = pane->state;
    state->shown_count = state->frozen = 0;
    for (size_t i = 0; i < state->table->columns.count; i++) {
        TableSlot slot = state->measured[i];
        slot.width = slot.least;
        if (!(slot.column->flags & COLUMN_EXPORT_ONLY) && !(slot.column->flags & COLUMN_OPTIONAL && slot.is_empty))
            state->shown[state->shown_count++] = slot;
    }
    drop_columns(pane, COLUMN_SPARE);
    drop_columns(pane, COLUMN_OPTIONAL);
    // Where the columns must scroll anyway, a squeezed label would buy nothing.
    int yield = 0;
    for (size_t i = 0; i < state->shown_count; i++)
        yield += state->shown[i].column->flags & COLUMN_LABEL ? MAX_OF(state->shown[i].width - LABEL_LEAST, 0) : 0;
    if (spare_room(pane) + yield >= 0 || pane->width < 2 * LABEL_WANTED)
        share_room(pane);
    for (size_t i = 0; i < state->shown_count && !state->frozen; i++)
        state->frozen = state->shown[i].column->flags & COLUMN_LABEL ? i + 1 : 0;
    pane->column_count = state->shown_count - state->frozen;
    pane->first_column = pane->first_column < pane->column_count && spare_room(pane) < 0 ? pane->first_column : 0;
    pane->end_column = MIN_OF(pane->first_column + 1, pane->column_count);
    int x = pane->left;
    for (size_t i = 0; i < state->shown_count; i++) {
        TableSlot *slot = &state->shown[i];
        slot->x = -1;
        if (i >= state->frozen && i < state->frozen + pane->first_column)
            continue;
        if (x + slot->width < pane->width || (cell_is_text(slot->column->format) && i <= state->frozen)) {
            slot->x = x;
            pane->end_column = i >= state->frozen ? i + 1 - state->frozen : pane->end_column;
        }
        x += slot->width + TABLE_GAP;
    }
}
