#include "views/widgets/matrix.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "views/widgets/paint/label.h"
#include "views/widgets/paint/pane.h"

enum {
    LABEL_LEAST = 10,
    LABEL_MOST = 32,
    LABEL_ROOM = 12, // that a resolution must leave
    CELL_MOST = 10,
    DENSE_CELL_MOST = 6,
    SPARSE_CELL_MOST = 4,
    NAMED_CELL_LEAST = 6
};

typedef struct {
    int index_width, label_natural, title_natural, number_width;
    int label_width, cell_width, cells_x;
} MatrixState;

static const char *label_at(const void *labels, size_t index) {
    return ((const char *const *)labels)[index];
}

static int widest_label(const char *const *labels, size_t count) {
    int widest = 0;
    for (size_t i = 0; i < count; i++) {
        const int width = text_width(labels[i]);
        widest = MAX_OF(widest, width);
    }
    return widest;
}

static NumberText value_text(const Matrix *matrix, double value) {
    return matrix->shorten ? matrix->shorten(value) : cell_format(matrix->format, value, 2);
}

static void open_pane(Pane *pane) {
    const Matrix *matrix = pane->block->content;
    MatrixState *state = pane->state = ARENA_NEW(&pane->arena, MatrixState, 1);
    pane->shape = matrix->is_dense ? SHAPE_DRAWING : SHAPE_LIST;
    state->index_width = matrix->is_square ? text_width(number_fixed((double)matrix->row_count, 0).text) + 1 : 0;
    state->label_natural = MAX_OF(widest_label(matrix->row_labels, matrix->row_count), text_width(matrix->corner));
    state->title_natural = widest_label(matrix->column_labels, matrix->column_count);
    state->number_width = text_width(value_text(matrix, matrix->widest != 0 ? matrix->widest : 99).text);
    pane->has_cell_cursor = true;
    pane->column_count = matrix->column_count;
    pane->row = matrix->start_row;
    pane->column = matrix->start_column;
}

static size_t *order_rows(const Pane *pane, size_t *count) {
    const Matrix *matrix = pane->block->content;
    size_t *order = memory_resize(NULL, matrix->row_count, sizeof *order);
    *count = 0;
    for (size_t row = 0; row < matrix->row_count; row++)
        if (!pane->filter || text_has_nocase(matrix->row_labels[row], pane->filter))
            order[(*count)++] = row;
    return order;
}

static size_t same_place(size_t column, size_t old_count, size_t new_count) {
    return (2 * column + 1) * new_count / (2 * MAX_OF(old_count, 1U));
}

static bool fits(const Pane *pane, const Matrix *size) {
    return (long)size->column_count <= pane->width - pane->left - LABEL_ROOM &&
           (size->row_count == size->sizes[0]->row_count || (long)size->row_count < pane->room);
}

static void choose_size(Pane *pane) {
    const Matrix *old = pane->block->content, *best = old;
    for (size_t i = 0; i < old->size_count; i++)
        if (i == 0 || fits(pane, old->sizes[i]))
            best = old->sizes[i];
    if (best == old)
        return;
    const bool is_at_start =
        best->row_count != old->row_count && pane->row == old->start_row && pane->column == old->start_column;
    const size_t row = same_place(pane->row, old->row_count, best->row_count);
    const size_t column = same_place(pane->column, pane->column_count, best->column_count);
    pane->block = best->block;
    open_pane(pane);
    pane_arrange(pane);
    pane->row = is_at_start ? best->start_row : row;
    pane->column = is_at_start ? best->start_column : column;
}

static void layout(Pane *pane) {
    choose_size(pane);
    const Matrix *matrix = pane->block->content;
    MatrixState *state = pane->state;
    const int room = pane->width - pane->left - state->index_width - 1;
    const int columns = (int)CLAMP(matrix->column_count, 1, (size_t)INT16_MAX);
    // A number has a blank or bracket before it, and its mark or a bracket after it.
    int least = MAX_OF(state->number_width + 2, state->index_width + 1);
    if (matrix->is_dense)
        least = 1;
    else if (!matrix->is_square)
        least = MAX_OF(least, MIN_OF(state->title_natural + 2, CELL_MOST));
    const int label_room = MAX_OF(room - least * columns, MAX_OF(room / 5, LABEL_LEAST));
    state->label_width = MIN_OF(MIN_OF(state->label_natural, LABEL_MOST), label_room);
    const int dense_most = matrix->is_sparse ? SPARSE_CELL_MOST : DENSE_CELL_MOST;
    const int most = matrix->is_dense ? dense_most : CLAMP(state->title_natural + 2, least + 1, 2 * CELL_MOST);
    state->cell_width = CLAMP((room - state->label_width) / columns, least, most);
    state->cells_x = pane->left + state->index_width + state->label_width + 1;
    const size_t fitting = (size_t)MAX_OF((pane->width - state->cells_x) / state->cell_width, 1);
    if (pane->left || fitting >= matrix->column_count) // printing goes on to the very end instead
        pane->first_column = MIN_OF(pane->first_column, matrix->column_count - MIN_OF(fitting, matrix->column_count));
    pane->end_column = MIN_OF(pane->first_column + fitting, matrix->column_count);
    pane->head_lines = matrix->is_square && state->cell_width >= NAMED_CELL_LEAST ? 2 : 1;
}

static int column_x(const Pane *pane, size_t column) {
    const MatrixState *state = pane->state;
    return state->cells_x + (int)(column - pane->first_column) * state->cell_width;
}

static void paint_head(const Pane *pane, Canvas *canvas, int y) {
    const Matrix *matrix = pane->block->content;
    const MatrixState *state = pane->state;
    const int last = y + pane->head_lines - 1;
    canvas_text(canvas, pane->left + state->index_width, last, state->label_width, matrix->corner, ROLE_HEADING);
    const size_t every = (size_t)((state->title_natural + !matrix->is_sparse + state->cell_width) / state->cell_width);
    for (size_t column = pane->first_column; column < pane->end_column; column++) {
        const char *label = matrix->column_labels[column];
        const int x = column_x(pane, column), end = x + state->cell_width - 1;
        const Style style = pane->is_focused && column == pane->column ? ROLE_STRONG : ROLE_HEADING;
        if (matrix->is_dense) {
            if ((column - pane->first_column) % every == 0 && x + text_width(label) <= pane->width)
                canvas_text(canvas, x, y, state->title_natural, label, ROLE_HEADING);
            continue;
        }
        if (matrix->is_square)
            canvas_text_right(canvas, end, y, number_fixed((double)column + 1, 0).text, style);
        if (!matrix->is_square || pane->head_lines == 2) {
            const int start = MAX_OF(end - text_width(label), x);
            label_paint(canvas, start, last, end - start,
                        &(Labels){label_at, matrix->column_labels, matrix->column_count}, column, style);
        }
    }
}

static MatrixBand band_of(const Matrix *matrix, double value) {
    if (isnan(value) || matrix->band_count == 0)
        return (MatrixBand){.style = (Style)(isnan(value) ? ROLE_DIM : ROLE_PLAIN)};
    size_t band = 0;
    while (band + 1 < matrix->band_count && value > matrix->bands[band].limit)
        band++;
    return matrix->bands[band];
}

static void paint_cell(const Pane *pane, Canvas *canvas, int y, Spot spot, double value, bool has_cursor) {
    const Matrix *matrix = pane->block->content;
    const int width = ((const MatrixState *)pane->state)->cell_width, x = column_x(pane, spot.column);
    const bool is_diagonal = matrix->is_square && spot.row == spot.column;
    const MatrixBand band = band_of(matrix, is_diagonal ? (double)NAN : value);
    const Style style = band.style | (has_cursor ? STYLE_CURSOR : 0);
    const uint32_t mark = band.mark ? (uint32_t)band.mark : ' ';
    const bool is_dot = is_diagonal || (matrix->is_sparse && isnan(value));
    canvas_fill(canvas, x, y, width, matrix->is_dense && !matrix->is_sparse ? mark : ' ', style);
    if (matrix->is_dense && matrix->is_sparse)
        canvas_put(canvas, x + (width - 1) / 2, y, is_dot ? look_glyph(canvas->look, GLYPH_DOT) : mark, style);
    if (matrix->is_dense)
        return;
    if (is_dot)
        canvas_glyph(canvas, x + width - 2, y, GLYPH_DOT, style);
    else
        canvas_text_right(canvas, x + width - 1, y, value_text(matrix, value).text, style);
    canvas_put(canvas, x + width - 1, y, has_cursor ? ']' : mark, style);
    if (has_cursor && !(isnan(value) && !is_dot && width <= 4))
        canvas_put(canvas, x, y, '[', style);
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t shown_row) {
    const Matrix *matrix = pane->block->content;
    const MatrixState *state = pane->state;
    const size_t row = pane->order[shown_row], count = pane->end_column - pane->first_column;
    const bool has_cursor = pane->is_focused && shown_row == pane->row;
    if (matrix->is_square)
        canvas_text_right(canvas, pane->left + state->index_width - 1, y, number_fixed((double)row + 1, 0).text,
                          ROLE_DIM);
    label_paint(canvas, pane->left + state->index_width, y, state->label_width,
                &(Labels){label_at, matrix->row_labels, matrix->row_count}, row, has_cursor ? ROLE_STRONG : ROLE_PLAIN);
    double *values = memory_alloc(count, sizeof *values);
    matrix->fill(pane->block->context, row, pane->first_column, count, values);
    for (size_t i = 0, column = pane->first_column; i < count; i++, column++)
        paint_cell(pane, canvas, y, (Spot){row, column}, values[i], has_cursor && column == pane->column);
    free(values);
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    buffer_add(out, ((const Matrix *)pane->block->content)->row_labels[pane->order[row]]);
}

static Cell shown_cell(const Matrix *matrix, Spot spot, double value, NumberText *text) {
    if ((matrix->is_square && spot.row == spot.column) || (matrix->is_sparse && isnan(value)))
        return (Cell){.text = ""};
    const MatrixBand band = band_of(matrix, value);
    *text = value_text(matrix, value);
    const size_t length = strlen(text->text);
    snprintf(text->text + length, sizeof text->text - length, "%.1s", &band.mark);
    return (Cell){.text = text->text, .style = band.style};
}

static void export_pane(const Pane *pane, Export *export) {
    const Matrix *matrix = pane->block->content;
    const size_t count = matrix->column_count;
    Arena scratch = {0};
    const char **names = ARENA_NEW(&scratch, const char *, count + 1);
    bool *is_text = ARENA_NEW(&scratch, bool, count + 1);
    Cell *cells = ARENA_NEW(&scratch, Cell, count + 1);
    double *values = ARENA_NEW(&scratch, double, count);
    NumberText *texts = ARENA_NEW(&scratch, NumberText, count);
    names[0] = matrix->corner;
    is_text[0] = true;
    for (size_t i = 0; i < count; i++)
        names[i + 1] = matrix->column_labels[i];
    export_header(export, names, is_text, count + 1);
    for (size_t row = 0; row < pane->row_count; row++) {
        cells[0].text = matrix->row_labels[pane->order[row]];
        matrix->fill(pane->block->context, pane->order[row], 0, count, values);
        for (size_t i = 0; i < count; i++) {
            cells[i + 1].number = values[i];
            if (export_is_shown(export))
                cells[i + 1] = shown_cell(matrix, (Spot){pane->order[row], i}, values[i], &texts[i]);
        }
        export_row(export, cells);
    }
    arena_free(&scratch);
}

static void add_legend(const Pane *pane, Legend *legend) {
    const Matrix *matrix = pane->block->content;
    if (matrix->legend)
        LEGEND_ADD(legend, "", matrix->legend, ROLE_PLAIN);
    for (const MatrixBand *band = matrix->bands; band && band < matrix->bands + matrix->band_count; band++) {
        const char mark = (char)(band->mark ? band->mark : ' ');
        if (band->label && matrix->is_dense)
            LEGEND_ADD(legend, arena_format(&legend->arena, "%c", mark), band->label, band->style);
        else if (band->label)
            LEGEND_ADD(legend, arena_format(&legend->arena, " %s%c", band->label, mark), "", band->style);
    }
}

static uint64_t row_key(const Pane *pane, size_t row) {
    const Matrix *matrix = pane->block->content;
    return matrix->row_keys ? matrix->row_keys[pane->order[row]] : hash_of_text(matrix->row_labels[pane->order[row]]);
}

static int64_t row_run(const Pane *pane, size_t row) {
    const Matrix *matrix = pane->block->content;
    return matrix->row_runs ? matrix->row_runs[pane->order[row]] : 0;
}

static void inherit(Pane *pane, const Pane *old) {
    const Matrix *matrix = pane->block->content, *old_matrix = old->block->content;
    // The new pane takes the old one's size, and so its resolution, before the cursor is put back.
    if (matrix->sizes) {
        pane->width = old->width;
        pane->room = old->room;
        layout(pane);
        pane->row = old->row;
        pane->column = same_place(old->column, old->column_count, pane->column_count);
        return;
    }
    // The cursor stays with its column's label, wherever the new page puts it.
    for (size_t i = 0; i < matrix->column_count && old->column < old_matrix->column_count && !matrix->is_dense; i++)
        if (text_equal(matrix->column_labels[i], old_matrix->column_labels[old->column]))
            pane->column = i;
}

static const Widget matrix_widget = {
    .open = open_pane,
    .order_rows = order_rows,
    .layout = layout,
    .paint_head = paint_head,
    .paint_row = paint_row,
    .row_text = row_text,
    .export = export_pane,
    .legend = add_legend,
    .row_key = row_key,
    .row_run = row_run,
    .inherit = inherit,
};

Matrix *matrix_new(Page *page) {
    Matrix *matrix = ARENA_NEW(&page->arena, Matrix, 1);
    matrix->block = page_add_block(page, &matrix_widget, matrix);
    matrix->corner = "";
    matrix->format = FORMAT_INTEGER;
    return matrix;
}

void matrix_sizes_join(Page *page, Matrix *const *sizes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        sizes[i]->sizes = sizes;
        sizes[i]->size_count = count;
    }
    page->blocks.count -= count - 1;
}
