#include "views/widgets/table_pane.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/widgets/paint/label.h"

static const TableRow *row_at(const Pane *pane, size_t row) {
    const Table *table = pane->block->content;
    return &table->rows.items[pane->order[row]];
}

static size_t *find_parents(const Table *table, Arena *arena) {
    const size_t count = table->rows.count;
    size_t *parents = ARENA_NEW(arena, size_t, count);
    for (size_t row = 0; row < count; row++) {
        size_t parent = row ? row - 1 : count;
        while (parent < count && table->rows.items[parent].depth >= table->rows.items[row].depth)
            parent = parents[parent];
        parents[row] = parent;
    }
    return parents;
}

static void open_pane(Pane *pane) {
    const Table *table = pane->block->content;
    TableState *state = pane->state = ARENA_NEW(&pane->arena, TableState, 1);
    pane->shape = table->is_fixed ? SHAPE_GRID : SHAPE_LIST;
    state->table = table;
    state->folded = ARENA_NEW(&pane->arena, bool, table->rows.count);
    state->sorted = ARENA_NEW(&pane->arena, size_t, table->rows.count);
    state->measured = ARENA_NEW(&pane->arena, TableSlot, table->columns.count);
    state->shown = ARENA_NEW(&pane->arena, TableSlot, table->columns.count);
    const bool is_interactive = pane->left > 0;
    for (size_t row = 0; row < table->rows.count; row++) {
        state->is_tree |= table->rows.items[row].depth > 0;
        state->folded[row] = is_interactive && table->rows.items[row].is_folded;
    }
    state->parents = state->is_tree ? find_parents(table, &pane->arena) : NULL;
    state->has_folds = state->is_tree && is_interactive;
    pane->has_cell_cursor = table->has_cell_cursor;
    if (!pane->block->is_hidden)
        table_measure(pane);
}

static void paint_title(const Pane *pane, Canvas *canvas, int y, const TableSlot *slot) {
    Arena scratch = {0};
    const char *title = slot->column->title, *second = strchr(title, '\n');
    const char *const lines[] = {second ? arena_slice(&scratch, title, (size_t)(second - title)) : "",
                                 second ? second + 1 : title};
    const bool leads = cell_is_text(slot->column->format) || table_is_bar(slot->column);
    int end = slot->x + slot->width;
    for (int i = 2 - pane->head_lines; i < 2; i++, y++) {
        if (leads)
            end = canvas_text(canvas, slot->x, y, slot->width, lines[i], ROLE_HEADING);
        else
            canvas_text_right(canvas, end, y, lines[i], ROLE_HEADING);
    }
    if (slot->column->format == FORMAT_STACK && slot->column->full == 1 && !*title) {
        canvas_text(canvas, slot->x, y - 1, slot->width, "0%", ROLE_DIM);
        canvas_text_right(canvas, slot->x + slot->width / 2 + 2, y - 1, "50%", ROLE_DIM);
        canvas_text_right(canvas, slot->x + slot->width, y - 1, "100%", ROLE_DIM);
    }
    if (slot->index == table_sorted_column(pane) && pane->left)
        canvas_glyph(canvas, end, y - 1, table_is_descending(pane) ? GLYPH_DESCENDING : GLYPH_ASCENDING, ROLE_ACCENT);
    arena_free(&scratch);
}

static void paint_head(const Pane *pane, Canvas *canvas, int y) {
    const TableState *state = pane->state;
    for (size_t i = 0; i < state->shown_count && pane->head_lines; i++)
        if (state->shown[i].x >= 0)
            paint_title(pane, canvas, y, &state->shown[i]);
}

static int bar_length(const TableSlot *slot, double value) {
    return isnan(value) ? 0 : (int)lround(CLAMP(value / slot->column->full, 0, 1) * slot->width);
}

// Rounds the edges rather than the lengths, so that the whole bar has its true length.
static void paint_stack(const Table *table, const TableSlot *slot, const TableRow *row, Canvas *canvas, int y) {
    double edge = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (!column->mark || !(row->cells[i].number > 0))
            continue;
        const int start = bar_length(slot, edge);
        edge += row->cells[i].number;
        canvas_fill(canvas, slot->x + start, y, bar_length(slot, edge) - start, (uint32_t)column->mark, column->style);
    }
}

// Indents a tree's label, and returns where its text starts.
static int paint_branch(const Pane *pane, const TableSlot *slot, size_t row, Canvas *canvas, int y) {
    const TableState *state = pane->state;
    const size_t index = pane->order[row];
    const int x = slot->x + MIN_OF(row_at(pane, row)->depth * TABLE_INDENT, slot->width / 2);
    if (state->has_folds && table_has_children(state->table, index))
        canvas_glyph(canvas, x, y, state->folded[index] && !pane->filter ? GLYPH_FOLDED : GLYPH_OPEN, ROLE_DIM);
    return x + (state->has_folds ? TABLE_INDENT : 0);
}

typedef struct {
    const Pane *pane;
    const TableSlot *slot;
} PaneColumn;

static const char *text_in_column(const void *context, size_t row) {
    const PaneColumn *column = context;
    return row_at(column->pane, row)->cells[column->slot->index].text;
}

static void paint_cell(const Pane *pane, const TableSlot *slot, size_t row, Style extra, Canvas *canvas, int y) {
    const TableState *state = pane->state;
    const Cell *cell = &row_at(pane, row)->cells[slot->index];
    const Format format = slot->column->format;
    const int end = slot->x + slot->width;
    NumberText number;
    const char *text = table_cell_text(slot, cell, &number);
    const Style style = cell->style | extra;
    if (format == FORMAT_STACK) {
        paint_stack(state->table, slot, row_at(pane, row), canvas, y);
    } else if (format == FORMAT_METER) {
        canvas_fill(canvas, slot->x, y, bar_length(slot, cell->number), look_glyph(pane->look, GLYPH_BLOCK),
                    (cell->style ? cell->style : ROLE_BLUE) | STYLE_LINE);
    } else if (cell_is_text(format)) {
        const int x = slot->column->flags & COLUMN_LABEL ? paint_branch(pane, slot, row, canvas, y) : slot->x;
        const Labels labels = {text_in_column, &(PaneColumn){pane, slot}, pane->row_count, format == FORMAT_NAME};
        if (slot->column->flags & COLUMN_TILED)
            canvas_fill(canvas, slot->x - 1, y, slot->width + TABLE_GAP, ' ', style);
        if (cell->text)
            label_paint(canvas, x, y, end - x, &labels, row, style);
        else
            canvas_text(canvas, x, y, end - x, text, style);
    } else {
        if ((style & STYLE_ROLE) >= ROLE_HEAT || extra)
            canvas_fill(canvas, slot->x - 1, y, slot->width + 2, ' ', style);
        canvas_text_right(canvas, end, y, text, style || cell->text || !isnan(cell->number) ? style : ROLE_DIM);
    }
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t row) {
    const TableState *state = pane->state;
    const bool has_cursor = pane->is_focused && row == pane->row;
    const TableSlot *selected = NULL;
    for (size_t i = 0; i < state->shown_count; i++) {
        const TableSlot *slot = &state->shown[i];
        const bool is_selected = has_cursor && pane->has_cell_cursor && i == state->frozen + pane->column;
        if (slot->x >= 0)
            paint_cell(pane, slot, row, is_selected ? STYLE_CURSOR : 0, canvas, y);
        selected = is_selected && slot->x >= 0 ? slot : selected;
    }
    if (selected) {
        const Style style = row_at(pane, row)->cells[selected->index].style | STYLE_CURSOR;
        canvas_put(canvas, selected->x - 1, y, '[', style);
        canvas_put(canvas, selected->x + selected->width, y, ']', style);
    } else if (has_cursor) {
        canvas_select_line(canvas, y);
    }
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    const Table *table = pane->block->content;
    for (size_t i = 0; i < table->columns.count; i++) {
        const char *text = row_at(pane, row)->cells[i].text;
        if (text && *text && !(table->columns.items[i].flags & COLUMN_EXPORT_ONLY)) {
            buffer_separate(out, "  ");
            buffer_add(out, text);
        }
    }
}

static bool row_has(const Pane *pane, size_t row, const char *part) {
    return table_row_has(pane->block->content, pane->order[row], part);
}

static bool is_exported(const TableState *state, size_t index, const Export *export) {
    const Column *column = &state->table->columns.items[index];
    if (!export_is_shown(export))
        return !(column->flags & COLUMN_SCREEN_ONLY);
    return !(column->flags & COLUMN_EXPORT_ONLY) && (!table_is_bar(column) || export->kind == EXPORT_HTML) &&
           !(column->flags & COLUMN_OPTIONAL && state->measured[index].is_empty);
}

static Cell exported_cell(const TableState *state, const TableRow *row, size_t index, const Export *export,
                          Arena *arena) {
    const Column *column = &state->table->columns.items[index];
    Cell cell = row->cells[index];
    if (!export_is_shown(export)) {
        cell.text = cell_is_text(column->format) && cell.text && *cell.text ? cell.text : NULL;
        return cell;
    }
    if (table_is_bar(column))
        return (Cell){cell.number / column->full, NULL, cell.style, (uint8_t)column->format};
    Buffer text = {0};
    NumberText number;
    const char *shown = table_cell_text(&state->measured[index], &cell, &number);
    // Markdown drops leading blanks, by which a label may be indented too.
    const int steps = column->flags & COLUMN_LABEL ? (int)strspn(shown, " ") / TABLE_INDENT : 0;
    for (int depth = 0; column->flags & COLUMN_LABEL && depth < MIN_OF(row->depth + steps, 40); depth++)
        buffer_add(&text, export->kind == EXPORT_HTML ? "    " : ". ");
    buffer_add(&text, shown + (ptrdiff_t)steps * TABLE_INDENT);
    return (Cell){.text = buffer_into_arena(&text, arena), .style = cell.style};
}

static void set_segments(const Table *table, const TableRow *row, double full, Export *export, Arena *arena) {
    Cell *segments = ARENA_NEW(arena, Cell, table->columns.count);
    export->segments = segments;
    export->segment_count = 0;
    for (size_t i = 0; i < table->columns.count; i++) {
        const Column *column = &table->columns.items[i];
        if (column->mark && row->cells[i].number > 0)
            segments[export->segment_count++] =
                (Cell){row->cells[i].number / full, arena_slice(arena, &column->mark, 1), column->style};
    }
}

static void export_pane(const Pane *pane, Export *export) {
    const TableState *state = pane->state;
    const size_t column_count = state->table->columns.count;
    const bool as_shown = export_is_shown(export);
    Arena scratch = {0};
    const char **names = ARENA_NEW(&scratch, const char *, column_count);
    bool *is_text = ARENA_NEW(&scratch, bool, column_count);
    size_t *indices = ARENA_NEW(&scratch, size_t, column_count), count = 0;
    Cell *cells = ARENA_NEW(&scratch, Cell, column_count);
    for (size_t i = 0; i < column_count; i++) {
        const Column *column = &state->table->columns.items[i];
        names[count] = as_shown ? column->title : column->name;
        is_text[count] = cell_is_text(column->format) || table_is_bar(column);
        indices[count] = i;
        count += is_exported(state, i, export);
    }
    export_header(export, names, is_text, count);
    for (size_t row = 0; row < pane->row_count; row++) {
        for (size_t i = 0; i < count; i++) {
            const Column *column = &state->table->columns.items[indices[i]];
            cells[i] = exported_cell(state, row_at(pane, row), indices[i], export, &scratch);
            if (as_shown && column->format == FORMAT_STACK)
                set_segments(state->table, row_at(pane, row), column->full, export, &scratch);
        }
        export_row(export, cells);
    }
    arena_free(&scratch);
}

static void add_legend(const Pane *pane, Legend *legend) {
    const TableState *state = pane->state;
    const Table *table = state->table;
    bool shows_stack = false;
    for (size_t i = 0; i < state->shown_count; i++)
        shows_stack |= state->shown[i].column->format == FORMAT_STACK;
    for (size_t i = 0; i < table->columns.count && shows_stack; i++) {
        const Column *column = &table->columns.items[i];
        if (column->mark && !state->measured[i].is_empty)
            LEGEND_ADD(legend, arena_format(&legend->arena, "%c", column->mark),
                       column->legend ? column->legend : column->name, column->style);
    }
    for (size_t i = 0; i < table->legend.count; i++)
        ARENA_PUSH(&legend->arena, &legend->items, table->legend.items[i]);
}

static uint64_t row_key(const Pane *pane, size_t row) {
    return row_at(pane, row)->key;
}

static int64_t row_run(const Pane *pane, size_t row) {
    return row_at(pane, row)->run;
}

static size_t cursor_column(const Pane *pane) {
    const TableState *state = pane->state;
    return pane->has_cell_cursor && pane->column < pane->column_count ? state->shown[state->frozen + pane->column].index
                                                                      : 0;
}

static void seek(Pane *pane, Spot spot) {
    for (pane->column = 0; pane->column + 1 < pane->column_count && cursor_column(pane) < spot.column;)
        pane->column++;
}

const Widget table_widget = {
    .open = open_pane,
    .order_rows = table_order_rows,
    .layout = table_layout,
    .paint_head = paint_head,
    .paint_row = paint_row,
    .row_text = row_text,
    .export = export_pane,
    .legend = add_legend,
    .row_has = row_has,
    .row_key = row_key,
    .row_run = row_run,
    .cursor_column = cursor_column,
    .seek = seek,
    .sort_column = table_sort_column,
    .fold = table_fold,
    .inherit = table_inherit,
};
