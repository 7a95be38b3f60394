// What print.c shares with its writers: print_text.c, print_markdown.c and print_html.c.
#pragma once

#include "views/widgets/paint/pane.h"
#include "views/widgets/print/print.h"

#define PRINTER_LISTINGS_TITLE "to reproduce"

typedef struct {
    const char *format;
    const Look *look;
    FILE *out;
    int width;
    size_t row_limit;    // 0 for none
    const Page *caveats; // as in Document
    size_t section;      // of a document, from 1; 0 for a lone page
    bool is_ansi;
} Printer;

typedef struct {
    void (*begin)(const Printer *printer, const Document *document);
    // The page's title, context and finding.
    void (*heading)(const Printer *printer, const Page *page);
    void (*blocks)(const Printer *printer, Pane *panes, size_t count);
    void (*note)(const Printer *printer, const char *text);
    void (*command)(const Printer *printer, const char *command);
    void (*listing)(const Printer *printer, const Listing *listing);
    // Optional: what encloses a lone page and a document alike.
    void (*open)(const Printer *printer, const char *title);
    void (*close)(const Printer *printer);
} Writer;

extern const Writer text_writer, markdown_writer, html_writer;

// The caller frees it.
char *printer_title(const Page *page);
Shape printer_shape(const Pane *pane);
void printer_fit(const Printer *printer, Pane *pane);

// Cuts a pane, after printer_fit, to the rows that are printed, and returns how many it had.
size_t printer_cut_rows(const Printer *printer, Pane *pane);
// 0 for none.
size_t printer_column_limit(const Printer *printer, const Pane *pane);
// Moves on to the columns that did not fit, if there are any within the limit.
bool printer_next_columns(const Printer *printer, Pane *pane);
size_t printer_columns_left(const Pane *pane);
// Says what was cut; "" if nothing was. The caller frees it.
char *printer_cut_text(const Pane *pane, size_t row_count, size_t columns_cut);

// The widget's head and rows, without the block's title.
Canvas printer_paint(const Printer *printer, const Pane *pane);
Canvas printer_paint_legend(const Printer *printer, const Pane *pane);
