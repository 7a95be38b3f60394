// What print.c shares with its writers: print_text.c, print_markdown.c and print_html.c.
#pragma once

#include "views/widgets/paint/pane.h"
#include "views/widgets/print/print.h"

#define PRINTER_LISTINGS_TITLE "to reproduce"

typedef enum {
    PRINT_TITLE, // of a document
    PRINT_BYLINE,
    PRINT_NOTE,
    PRINT_COMMAND, // that prints the page
    PRINT_PURPOSE, // of a listing
    PRINT_LISTING,
} PrintPart;

typedef struct PageWriter PageWriter;

typedef struct {
    const PageWriter *writer;
    const char *format;
    Look look;
    FILE *out;
    int width;
    bool is_ansi;
    size_t row_limit;    // 0 for none
    const Page *caveats; // as in Document
    size_t section;      // of a document, from 1; 0 for a lone page
} Printer;

struct PageWriter {
    void (*part)(const Printer *printer, PrintPart part, const char *text);
    // With the page's context and finding.
    void (*heading)(const Printer *printer, const char *title, const Page *page);
    void (*blocks)(const Printer *printer, Pane *panes, size_t count);
    const char *ending; // of the file
    // Optional: a document's table of contents, and the start of the file.
    void (*contents)(const Printer *printer, const Document *document);
    void (*open)(const Printer *printer, const char *title);
};

extern const PageWriter text_writer, markdown_writer, html_writer;

// The caller frees it.
char *printer_title(const Page *page);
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
