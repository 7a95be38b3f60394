#include "views/widgets/matrix_sizes.h"

#include "views/widgets/paint/pane.h"

// Room for the row labels.
enum { LABEL_ROOM = 12 };

typedef struct {
    Matrix matrix; // first, so that the matrix's widget can read a block's content
    const Widget *inner;
    Matrix *const *sizes;
    size_t count;
} SizedMatrix;

static size_t same_place(size_t column, size_t old_count, size_t new_count) {
    return (2 * column + 1) * new_count / (2 * MAX_OF(old_count, 1U));
}

static bool fits(const Pane *pane, const SizedMatrix *sized, const Matrix *size) {
    return (long)size->column_count <= pane->width - pane->left - LABEL_ROOM &&
           (size->row_count == sized->sizes[0]->row_count || (long)size->row_count < pane->room);
}

static void layout(Pane *pane) {
    const SizedMatrix *sized = pane->block->content;
    const Matrix *best = sized->sizes[0];
    for (size_t i = 1; i < sized->count; i++)
        if (fits(pane, sized, sized->sizes[i]))
            best = sized->sizes[i];
    if (pane->block != best->block) {
        const Matrix *old = &sized->matrix;
        const bool is_at_start =
            best->row_count != old->row_count && pane->row == old->start_row && pane->column == old->start_column;
        const size_t row = same_place(pane->row, old->row_count, best->row_count);
        const size_t column = same_place(pane->column, pane->column_count, best->column_count);
        pane->block = best->block;
        sized->inner->open(pane);
        pane_arrange(pane);
        pane->row = is_at_start ? best->start_row : row;
        pane->column = is_at_start ? best->start_column : column;
    }
    sized->inner->layout(pane);
}

// The new pane takes the old one's size, and so its resolution, before the cursor is put back.
static void inherit(Pane *pane, const Pane *old) {
    pane->width = old->width;
    pane->room = old->room;
    layout(pane);
    pane->row = old->row;
    pane->column = same_place(old->column, old->column_count, pane->column_count);
}

void matrix_sizes_join(Page *page, Matrix *const *sizes, size_t count) {
    // One for all pages, since a pane inherits only from one of the same widget.
    static Widget widget;
    const Widget *inner = sizes[0]->block->widget;
    if (!widget.layout) {
        widget = *inner;
        widget.layout = layout;
        widget.inherit = inherit;
    }
    for (size_t i = 0; i < count; i++) {
        sizes[i]->block->widget = &widget;
        sizes[i]->block->content =
            arena_copy(&page->arena, &(SizedMatrix){*sizes[i], inner, sizes, count}, 1, sizeof(SizedMatrix));
    }
    page->blocks.count -= count - 1;
}
