// A grid of characters with styles. Whatever falls outside it is dropped, and control characters are made
// harmless here, so painters need care for neither.
#pragma once

#include "views/widgets/paint/look.h"

typedef struct {
    uint32_t codepoint; // 0 for the right half of a wide character
    Style style;
} CanvasCell;

typedef struct {
    CanvasCell *cells;
    int width, height;
    const Look *look;
} Canvas;

Canvas canvas_new(int width, int height, const Look *look);
void canvas_free(Canvas *canvas);
// Some of a canvas's lines, sharing its cells.
Canvas canvas_lines(const Canvas *canvas, int y, int height);

// Returns the columns that the character takes.
int canvas_put(Canvas *canvas, int x, int y, uint32_t codepoint, Style style);
void canvas_glyph(Canvas *canvas, int x, int y, Glyph glyph, Style style);
void canvas_fill(Canvas *canvas, int x, int y, int width, uint32_t codepoint, Style style);
// Text of at most `width` columns, ending in an ellipsis if it is cut. Returns the x after it.
int canvas_text(Canvas *canvas, int x, int y, int width, const char *text, Style style);
// Text that ends just before column `end`.
void canvas_text_right(Canvas *canvas, int end, int y, const char *text, Style style);
// Wraps text over at most `line_limit` lines from x to the right edge. Returns the lines used.
int canvas_paragraph(Canvas *canvas, int x, int y, int line_limit, const char *text, Style style);
int canvas_paragraph_height(const char *text, int width);
// Gives a line the look of the cursor's row, leaving its filled cells as they are.
void canvas_select_line(Canvas *canvas, int y);

// Adds the canvas as lines of text, without trailing blanks; with escape sequences if `ansi`.
void canvas_write(const Canvas *canvas, bool ansi, Buffer *out);
// The same, and then it frees the canvas.
void canvas_flush(Canvas canvas, bool ansi, Buffer *out);
