#include <stdlib.h>

#include "base/task.h"
#include "base/text.h"
#include "views/widgets/print/printer.h"

static void flush(const Printer *printer, Canvas *canvas) {
    Buffer text = {0};
    canvas_flush(*canvas, printer->is_ansi, &text);
    fputs(buffer_text(&text), printer->out);
    buffer_free(&text);
}

static void print_paragraph(const Printer *printer, const char *lead, const char *text, Style style) {
    const int indent = text_width(lead), height = canvas_paragraph_height(text, printer->width - indent);
    Canvas canvas = canvas_new(printer->width, height, &printer->look);
    canvas_text(&canvas, 0, 0, indent, lead, style);
    canvas_paragraph(&canvas, indent, 0, height, text, style);
    flush(printer, &canvas);
}

static void print_heading(const Printer *printer, const char *title, const Page *page) {
    if (printer->section) {
        Canvas rule = canvas_new(printer->width, 2, &printer->look);
        canvas_fill(&rule, 0, 1, printer->width, look_glyph(&printer->look, GLYPH_RULE), ROLE_DIM);
        flush(printer, &rule);
    }
    const bool fits = text_width(title) + 2 + text_width(page->context) <= printer->width;
    Canvas canvas = canvas_new(printer->width, 1, &printer->look);
    canvas_text(&canvas, 0, 0, printer->width, title, ROLE_HEADING);
    canvas_text_right(&canvas, printer->width, 0, fits ? page->context : "", ROLE_DIM);
    flush(printer, &canvas);
    print_paragraph(printer, "", fits ? "" : page->context, ROLE_DIM);
    print_paragraph(printer, "", page->finding, ROLE_STRONG);
}

static void print_rows(const Printer *printer, Pane *pane) {
    const size_t row_count = printer_cut_rows(printer, pane);
    do {
        Canvas canvas = canvas_new(printer->width, 1 + pane_heading_height(pane), &printer->look);
        pane_paint_heading(pane, &canvas, 1);
        flush(printer, &canvas);
        for (size_t row = 0; row < pane->row_count && !task_cancelled(); row++) {
            canvas = canvas_new(printer->width, 1, &printer->look);
            pane->block->widget->paint_row(pane, &canvas, 0, row);
            flush(printer, &canvas);
        }
    } while (printer_next_columns(printer, pane));
    char *cut = printer_cut_text(pane, row_count, printer_columns_left(pane));
    print_paragraph(printer, "", cut, ROLE_DIM);
    free(cut);
}

static char *legend_text(const Printer *printer, const Pane *pane) {
    Buffer text = {0};
    canvas_flush(printer_paint_legend(printer, pane), printer->is_ansi, &text);
    return buffer_take(&text);
}

static void print_blocks(const Printer *printer, Pane *panes, size_t count) {
    char *pending = memory_text(""); // blocks that share a legend print it once, after the last
    for (Pane *pane = panes; pane < panes + count; pane++) {
        if (pane->block->is_hidden)
            continue;
        printer_fit(printer, pane);
        char *legend = legend_text(printer, pane);
        fputs(text_equal(legend, pending) ? "" : pending, printer->out);
        free(pending);
        pending = legend;
        print_rows(printer, pane);
    }
    fprintf(printer->out, "%s\n", pending);
    free(pending);
}

// A command is on one line whatever the width, so that it can be pasted.
static void print_part(const Printer *printer, PrintPart part, const char *text) {
    static const Style styles[] = {[PRINT_TITLE] = ROLE_HEADING,
                                   [PRINT_BYLINE] = ROLE_DIM,
                                   [PRINT_NOTE] = ROLE_WARNING,
                                   [PRINT_PURPOSE] = ROLE_PLAIN};
    if (part == PRINT_COMMAND || part == PRINT_LISTING)
        fprintf(printer->out, "%s%s\n", part == PRINT_COMMAND ? "$ " : "\n", text);
    else
        print_paragraph(printer, part == PRINT_NOTE ? "! " : "", text, styles[part]);
}

const PageWriter text_writer = {print_part, print_heading, print_blocks, ""};
