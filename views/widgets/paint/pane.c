#include "views/widgets/paint/pane.h"

#include <stdlib.h>

#include "base/text.h"

static void take_options(Pane *pane, const Options *options) {
    pane->sort = options_text(options, "sort");
    pane->filter = options_text(options, "filter");
    pane->is_reversed = options_given(options, "reverse");
    pane->anchor.width = 0;
}

void pane_open(Pane *pane, const Block *block, const Options *options, const Look *look, int gutter) {
    *pane = (Pane){.block = block, .look = look, .left = gutter};
    block->widget->open(pane);
    take_options(pane, options);
    pane_arrange(pane);
}

void pane_arrange(Pane *pane) {
    const Widget *widget = pane->block->widget;
    free(pane->ordered);
    if (widget->order_rows)
        pane->order = pane->ordered = widget->order_rows(pane, &pane->row_count);
    else if (widget->arrange)
        widget->arrange(pane);
}

Pane pane_arranged(const Pane *pane, const Options *options) {
    Pane copy = *pane;
    take_options(&copy, options);
    if (!pane->ordered)
        return copy;
    copy.ordered = NULL;
    pane_arrange(&copy);
    copy.row = 0;
    for (size_t row = 0; row < copy.row_count && pane->row < pane->row_count; row++)
        copy.row = copy.order[row] == pane->order[pane->row] ? row : copy.row;
    return copy;
}

void pane_resize(Pane *pane, int width, int room) {
    const Widget *widget = pane->block->widget;
    PaneAnchor *anchor = &pane->anchor;
    const bool has_cell =
        pane->has_cell_cursor && pane->width && pane->row < pane->row_count && pane->column < pane->column_count;
    if (pane->row != anchor->moved_to.row || pane->column != anchor->moved_to.column)
        anchor->width = 0;
    if (has_cell && !anchor->width)
        *anchor = (PaneAnchor){pane->width, pane->room, {pane->row, pane->column}, pane_spot(pane)};
    pane->width = MAX_OF(width, 1);
    pane->room = room;
    widget->layout(pane);
    if (anchor->width == pane->width && anchor->room == room) {
        pane->row = anchor->shown.row;
        pane->column = anchor->shown.column;
    } else if (anchor->width && widget->seek) {
        widget->seek(pane, anchor->in_view);
    }
    pane->row = MIN_OF(pane->row, MAX_OF(pane->row_count, 1) - 1);
    pane->column = MIN_OF(pane->column, MAX_OF(pane->column_count, 1) - 1);
    anchor->moved_to = (Spot){pane->row, pane->column};
}

void pane_close(Pane *pane) {
    free(pane->ordered);
    arena_free(&pane->arena);
}

uint64_t pane_row_key(const Pane *pane, size_t row) {
    const Widget *widget = pane->block->widget;
    return widget->row_key ? widget->row_key(pane, row) : widget_view_row(pane, row);
}

Spot pane_spot(const Pane *pane) {
    const Widget *widget = pane->block->widget;
    return (Spot){widget_view_row(pane, pane->row), widget->cursor_column ? widget->cursor_column(pane) : pane->column};
}

int pane_heading_height(const Pane *pane) {
    return (pane->block->title != NULL) + pane->head_lines;
}

void pane_paint_heading(const Pane *pane, Canvas *canvas, int y) {
    if (pane->block->title)
        canvas_text(canvas, pane->left, y++, pane->width, pane->block->title, ROLE_STRONG);
    if (pane->block->widget->paint_head)
        pane->block->widget->paint_head(pane, canvas, y);
}

int pane_paint_legend(const Pane *pane, Canvas *canvas, int y) {
    Legend legend = {0};
    if (pane->block->widget->legend)
        pane->block->widget->legend(pane, &legend);
    int lines = legend.items.count > 0, x = 0;
    for (size_t i = 0; i < legend.items.count; i++) {
        const LegendItem *item = &legend.items.items[i];
        const int sample = text_width(item->sample), gap = sample && *item->label;
        const int width = sample + gap + text_width(item->label);
        if (x > 0 && x + width > canvas->width) {
            lines++;
            x = 0;
        }
        canvas_text(canvas, x, y + lines - 1, sample, item->sample, item->style);
        canvas_text(canvas, x + sample + gap, y + lines - 1, width, item->label, ROLE_DIM);
        x += width + 1 + gap;
    }
    arena_free(&legend.arena);
    return lines;
}
