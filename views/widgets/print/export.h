// Records as CSV, JSON, Markdown or HTML, written as they come.
#pragma once

#include <stdio.h>

#include "views/widgets/cell.h"

typedef enum { EXPORT_CSV, EXPORT_JSON, EXPORT_MARKDOWN, EXPORT_HTML } ExportKind;

// CSV and JSON take a block's data; Markdown and HTML take it as it is shown, in text cells.
// HTML also takes bars: cells with a bar's format and no text, whose number is the share that is filled.
typedef struct {
    ExportKind kind;
    FILE *out;
    const char *const *names;
    const bool *is_text;
    size_t column_count, row_count;
    size_t column_limit;  // 0 for none
    size_t columns_cut;   // by the limit
    const Cell *segments; // of the next row's FORMAT_STACK bar, each with its share and its mark
    size_t segment_count;
} Export;

static inline bool export_is_shown(const Export *export) {
    return export->kind == EXPORT_MARKDOWN || export->kind == EXPORT_HTML;
}

// `names`, and `is_text`, which is for alignment, must outlive the rows.
void export_header(Export *export, const char *const *names, const bool *is_text, size_t count);
// A cell with text is text; otherwise its number counts, and NaN is unknown.
void export_row(Export *export, const Cell *cells);

void export_json_text(FILE *out, const char *text);
void export_markdown_text(FILE *out, const char *text);
void export_html_text(FILE *out, const char *text);
