#include "views/widgets/print/printer.h"

#include "base/task.h"
#include "base/text.h"
#include "views/view.h"

// A drawing, or a table whose order is its meaning, is cut only when it is far beyond a page.
enum { PLOT_ROOM = 20, WHOLE_ROWS = 66, TABLE_COLUMNS = 24, DRAWING_COLUMNS = 256 };

char *printer_title(const Page *page) {
    const char *name = page->route.view ? page->route.view->name : page->title;
    return text_equal(name, page->title) ? memory_text(name) : memory_format("%s > %s", name, page->title);
}

void printer_fit(const Printer *printer, Pane *pane) {
    pane_resize(pane, printer->width, PLOT_ROOM);
}

size_t printer_cut_rows(const Printer *printer, Pane *pane) {
    const size_t count = pane->row_count;
    const size_t limit = MAX_OF(printer->row_limit, pane->shape == SHAPE_LIST ? 0 : (size_t)WHOLE_ROWS);
    if (printer->row_limit && pane->shape != SHAPE_TEXT)
        pane->row_count = MIN_OF(count, limit);
    return count;
}

size_t printer_column_limit(const Printer *printer, const Pane *pane) {
    const size_t least = pane->shape == SHAPE_DRAWING ? DRAWING_COLUMNS : TABLE_COLUMNS;
    return printer->row_limit ? MAX_OF(printer->row_limit + 1, least) : 0;
}

bool printer_next_columns(const Printer *printer, Pane *pane) {
    const size_t limit = printer_column_limit(printer, pane);
    if (!printer_columns_left(pane) || (limit && pane->end_column >= limit))
        return false;
    pane->first_column = pane->end_column;
    printer_fit(printer, pane);
    return true;
}

size_t printer_columns_left(const Pane *pane) {
    return pane->column_count - MIN_OF(pane->end_column, pane->column_count);
}

char *printer_cut_text(const Pane *pane, size_t row_count, size_t columns_cut) {
    Buffer text = {0};
    if (pane->row_count < row_count)
        buffer_format(&text, "The first %zu of %zu rows. ", pane->row_count, row_count);
    if (columns_cut)
        buffer_format(&text, "%zu more column%s. ", columns_cut, text_plural(columns_cut));
    buffer_add(&text, text.length ? "The command below shows all." : "");
    return buffer_take(&text);
}

Canvas printer_paint(const Printer *printer, const Pane *pane) {
    const Widget *widget = pane->block->widget;
    Canvas canvas = canvas_new(printer->width, pane->head_lines + (int)pane->row_count, &printer->look);
    if (widget->paint_head)
        widget->paint_head(pane, &canvas, 0);
    for (size_t row = 0; row < pane->row_count && !task_cancelled(); row++)
        widget->paint_row(pane, &canvas, pane->head_lines + (int)row, row);
    return canvas;
}

Canvas printer_paint_legend(const Printer *printer, const Pane *pane) {
    const int height = pane_paint_legend(pane, &(Canvas){.width = printer->width, .look = &printer->look}, 0);
    Canvas canvas = canvas_new(printer->width, height, &printer->look);
    pane_paint_legend(pane, &canvas, 0);
    return canvas;
}
