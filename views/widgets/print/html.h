// The pieces of a web page that needs no other file and no script.
#pragma once

#include "views/widgets/paint/canvas.h"
#include "views/widgets/print/export.h"

// The style sheet, with a class for each role.
void html_style(FILE *out, const Look *look);
// Writes the attribute ` class="..."` with those of the style and `more`, unless there are none.
void html_class(FILE *out, Style style, const char *more);

// The caller opens and closes the table.
void html_table_head(const Export *export);
void html_table_row(Export *export, const Cell *cells);

// A canvas as SVG, in which each character keeps its place whatever the font.
void html_drawing(const Canvas *canvas, const char *description, FILE *out);
