#include <stdlib.h>

#include "base/text.h"
#include "views/widgets/print/html.h"
#include "views/widgets/print/printer.h"
#include "views/widgets/prose.h"

// Wide enough that no table drops its bars, and with them their legend.
enum { TABLE_WIDTH = 2000 };

static void print_element(const Printer *printer, const char *before, const char *text, const char *after) {
    if (!text || !*text)
        return;
    fputs(before, printer->out);
    export_html_text(printer->out, text);
    fputs(after, printer->out);
}

static void open_file(const Printer *printer, const char *title) {
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
          printer->out);
    print_element(printer, "<title>", title, "</title>\n");
    html_style(printer->out, &printer->look);
    fputs("</head>\n<body>\n", printer->out);
}

static void print_contents(const Printer *printer, const Document *document) {
    fputs("<nav>\n", printer->out);
    for (size_t i = 0; i <= document->pages.count; i++) {
        char *title =
            i < document->pages.count ? printer_title(document->pages.items[i]) : memory_text(PRINTER_LISTINGS_TITLE);
        fprintf(printer->out, "<a href=\"#s%zu\">", i + 1);
        print_element(printer, "", title, "");
        fputs("</a>\n", printer->out);
        free(title);
    }
    fputs("</nav>\n", printer->out);
}

static void print_heading(const Printer *printer, const char *title, const Page *page) {
    fprintf(printer->out, "<h2 id=\"s%zu\">", printer->section);
    print_element(printer, "", title, "");
    print_element(printer, " <small>", page->context, "</small>");
    fputs("</h2>\n", printer->out);
    print_element(printer, "<p class=\"finding\">", page->finding, "</p>\n");
}

static void print_prose(const Printer *printer, const Prose *prose) {
    fputs("<dl>\n", printer->out);
    for (const ProseEntry *entry = prose->entries.items; entry < prose->entries.items + prose->entries.count; entry++) {
        print_element(printer, "<dt>", entry->label, "</dt>");
        fputs("<dd", printer->out);
        html_class(printer->out, entry->style, !*entry->label ? "whole" : entry->is_command ? "code" : "");
        fputc('>', printer->out);
        export_html_text(printer->out, entry->text);
        fputs("</dd>\n", printer->out);
    }
    fputs("</dl>\n", printer->out);
}

// Both return the columns that were cut.
static size_t print_drawing(const Printer *printer, Pane *pane) {
    do {
        Canvas canvas = printer_paint(printer, pane);
        html_drawing(&canvas, pane->block->title ? pane->block->title : "drawing", printer->out);
        canvas_free(&canvas);
    } while (printer_next_columns(printer, pane));
    return printer_columns_left(pane);
}

static size_t print_table(const Printer *printer, const Pane *pane) {
    Export export = {EXPORT_HTML, printer->out, .column_limit = printer_column_limit(printer, pane)};
    fputs("<div class=\"scroll\"><table>\n", printer->out);
    pane->block->widget->export(pane, &export);
    fputs("</table></div>\n", printer->out);
    return export.columns_cut;
}

static void print_legend(const Printer *printer, const Pane *pane) {
    Legend legend = {0};
    if (pane->block->widget->legend)
        pane->block->widget->legend(pane, &legend);
    for (size_t i = 0; i < legend.items.count; i++) {
        const LegendItem *item = &legend.items.items[i];
        fputs(i ? "<span>" : "<p class=\"aside\"><span>", printer->out);
        if (*item->sample) {
            fputs("<b", printer->out);
            html_class(printer->out, item->style, "");
            print_element(printer, ">", item->sample, "</b> ");
        }
        print_element(printer, "", item->label, "");
        fputs(i + 1 < legend.items.count ? "</span>\n" : "</span></p>\n", printer->out);
    }
    arena_free(&legend.arena);
}

static void print_blocks(const Printer *printer, Pane *panes, size_t count) {
    for (Pane *pane = panes; pane < panes + count; pane++) {
        if (pane->block->is_hidden)
            continue;
        print_element(printer, "<h3>", pane->block->title, "</h3>\n");
        if (pane->block->widget->is_prose) {
            print_prose(printer, pane->block->content);
            continue;
        }
        const bool is_drawing = pane->shape == SHAPE_DRAWING;
        Printer sized = *printer;
        sized.width = is_drawing ? printer->width : TABLE_WIDTH;
        printer_fit(&sized, pane);
        const size_t row_count = printer_cut_rows(printer, pane);
        char *cut =
            printer_cut_text(pane, row_count, is_drawing ? print_drawing(printer, pane) : print_table(printer, pane));
        print_element(printer, "<p class=\"aside\">", cut, "</p>\n");
        free(cut);
        print_legend(printer, pane);
    }
}

static void print_part(const Printer *printer, PrintPart part, const char *text) {
    static const char *const tags[][2] = {
        [PRINT_TITLE] = {"<h1>", "</h1>\n"},
        [PRINT_BYLINE] = {"<p class=\"aside\">", "</p>\n"},
        [PRINT_NOTE] = {"<p class=\"note\">", "</p>\n"},
        [PRINT_COMMAND] = {"<pre>", "</pre>\n"},
        [PRINT_PURPOSE] = {"<p>", "</p>\n"},
        [PRINT_LISTING] = {"<pre>", "</pre>\n"},
    };
    print_element(printer, tags[part][0], text, tags[part][1]);
}

const PageWriter html_writer = {print_part,           print_heading,  print_blocks,
                                "</body>\n</html>\n", print_contents, open_file};
