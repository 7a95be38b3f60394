#include "views/widgets/fitted.h"

#include "views/widgets/paint/pane.h"

// Room for the row labels.
enum { LABEL_ROOM = 12 };

typedef struct {
    Matrix matrix; // first, so that the matrix's widget can read a block's content
    const Widget *inner;
    Matrix *const *sizes;
    size_t count;
} Fitted;

static size_t same_place(size_t column, size_t old_count, size_t new_count) {
    return (2 * column + 1) * new_count / (2 * MAX_OF(old_count, 1U));
}

static bool fits(const Pane *pane, const Fitted *fitted, const Matrix *size) {
    return (long)size->column_count <= pane->width - pane->left - LABEL_ROOM &&
           (size->row_count == fitted->sizes[0]->row_count || (long)size->row_count < pane->room);
}

static void layout(Pane *pane) {
    const Fitted *fitted = pane->block->content;
    const Matrix *best = fitted->sizes[0];
    for (size_t i = 1; i < fitted->count; i++)
        if (fits(pane, fitted, fitted->sizes[i]))
            best = fitted->sizes[i];
    if (pane->block != best->block) {
        const Matrix *old = &fitted->matrix;
        const bool is_at_start =
            best->row_count != old->row_count && pane->row == old->start_row && pane->column == old->start_column;
        const size_t row = same_place(pane->row, old->row_count, best->row_count);
        const size_t column = same_place(pane->column, pane->column_count, best->column_count);
        pane->block = best->block;
        fitted->inner->open(pane);
        pane_arrange(pane);
        pane->row = is_at_start ? best->start_row : row;
        pane->column = is_at_start ? best->start_column : column;
    }
    fitted->inner->layout(pane);
}

// The new pane takes the old one's size, and so its resolution, before the cursor is put back.
static void inherit(Pane *pane, const Pane *old) {
    pane->width = old->width;
    pane->room = old->room;
    layout(pane);
    pane->row = old->row;
    pane->column = same_place(old->column, old->column_count, pane->column_count);
}

void fitted_join(Page *page, Matrix *const *sizes, size_t count) {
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
            arena_copy(&page->arena, &(Fitted){*sizes[i], inner, sizes, count}, 1, sizeof(Fitted));
    }
    page->blocks.count -= count - 1;
}
