#include "views/widgets/paint/canvas.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static CanvasCell *line_at(const Canvas *canvas, int y) {
    return canvas->cells + (size_t)y * (size_t)canvas->width;
}

Canvas canvas_new(int width, int height, const Look *look) {
    Canvas canvas = {NULL, MAX_OF(width, 0), MAX_OF(height, 0), look};
    const size_t count = (size_t)canvas.width * (size_t)canvas.height;
    canvas.cells = memory_alloc(count, sizeof *canvas.cells);
    for (size_t i = 0; i < count; i++)
        canvas.cells[i].codepoint = ' ';
    return canvas;
}

void canvas_free(Canvas *canvas) {
    free(canvas->cells);
    *canvas = (Canvas){0};
}

Canvas canvas_lines(const Canvas *canvas, int y, int height) {
    y = CLAMP(y, 0, canvas->height);
    return (Canvas){line_at(canvas, y), canvas->width, CLAMP(height, 0, canvas->height - y), canvas->look};
}

int canvas_put(Canvas *canvas, int x, int y, uint32_t codepoint, Style style) {
    const int width = text_codepoint_width(codepoint);
    if (width == 0 || x < 0 || x + width > canvas->width || y < 0 || y >= canvas->height)
        return width;
    CanvasCell *line = line_at(canvas, y);
    // Overwriting half of a wide character blanks its other half.
    if (x > 0 && !line[x].codepoint)
        line[x - 1].codepoint = ' ';
    if (x + width < canvas->width && !line[x + width].codepoint)
        line[x + width].codepoint = ' ';
    const bool replaced = text_is_control(codepoint) || (canvas->look->ascii && codepoint > 0x7e);
    line[x] = (CanvasCell){codepoint == '\t' ? ' ' : replaced ? '?' : codepoint, style};
    if (width == 2)
        line[x + 1] = (CanvasCell){replaced ? '?' : 0, style};
    return width;
}

void canvas_glyph(Canvas *canvas, int x, int y, Glyph glyph, Style style) {
    canvas_put(canvas, x, y, look_glyph(canvas->look, glyph), style);
}

void canvas_fill(Canvas *canvas, int x, int y, int width, uint32_t codepoint, Style style) {
    for (int at = MAX_OF(x, 0); at < MIN_OF(x + width, canvas->width); at++)
        canvas_put(canvas, at, y, codepoint, style);
}

int canvas_text(Canvas *canvas, int x, int y, int width, const char *text, Style style) {
    const int end = MIN_OF(x + width, canvas->width);
    while (*text && x < end) {
        const uint32_t codepoint = text_next(&text);
        const int after = x + text_codepoint_width(codepoint);
        if (after > end || (after == end && *text && text_width(text) > 0)) {
            canvas_glyph(canvas, x, y, GLYPH_ELLIPSIS, style);
            return x + 1;
        }
        x += canvas_put(canvas, x, y, codepoint, style);
    }
    return x;
}

void canvas_text_right(Canvas *canvas, int end, int y, const char *text, Style style) {
    const int width = text_width(text);
    canvas_text(canvas, end - width, y, width, text, style);
}

int canvas_paragraph(Canvas *canvas, int x, int y, int line_limit, const char *text, Style style) {
    int lines = 0;
    for (const char *next = NULL; *text && lines < line_limit; text = next, lines++) {
        const size_t length = text_wrap(text, canvas->width - x, &next);
        char *line = lines + 1 < line_limit ? memory_format("%.*s", (int)length, text) : memory_text(text);
        for (char *line_break = line; (line_break = strchr(line_break, '\n'));)
            *line_break = ' ';
        canvas_text(canvas, x, y + lines, canvas->width - x, line, style);
        free(line);
    }
    return lines;
}

int canvas_paragraph_height(const char *text, int width) {
    int lines = 0;
    for (; *text; lines++)
        text_wrap(text, width, &text);
    return lines;
}

void canvas_select_line(Canvas *canvas, int y) {
    for (int x = 0; y >= 0 && y < canvas->height && x < canvas->width; x++) {
        CanvasCell *cell = &line_at(canvas, y)[x];
        if (!look_is_filled(cell->style) || !canvas->look->colours)
            cell->style = ROLE_SELECTED;
    }
}

static void add_colour(Buffer *out, const Look *look, int base, short colour) {
    if (colour >= 0 && look->colours == 256)
        buffer_format(out, ";%d;5;%d", base + 8, colour);
    else if (colour >= 0)
        buffer_format(out, ";%d", base + colour);
}

static void add_escape(Buffer *out, const Look *look, Style style) {
    const Ink ink = look_ink(look, style);
    buffer_format(out, "\033[0%s%s%s", ink.bold ? ";1" : "", ink.dim ? ";2" : "", ink.reverse ? ";7" : "");
    add_colour(out, look, 30, ink.foreground);
    add_colour(out, look, 40, ink.background);
    buffer_add_char(out, 'm');
}

void canvas_write(const Canvas *canvas, bool ansi, Buffer *out) {
    for (int y = 0; y < canvas->height; y++) {
        const CanvasCell *line = line_at(canvas, y);
        int end = canvas->width;
        while (end > 0 && line[end - 1].codepoint == ' ' && !(ansi && look_is_filled(line[end - 1].style)))
            end--;
        Style style = ROLE_PLAIN;
        for (int x = 0; x < end; x++) {
            if (ansi && line[x].style != style)
                add_escape(out, canvas->look, style = line[x].style);
            if (line[x].codepoint)
                buffer_add_codepoint(out, line[x].codepoint);
        }
        buffer_add(out, style == ROLE_PLAIN ? "\n" : "\033[0m\n");
    }
}

void canvas_flush(Canvas canvas, bool ansi, Buffer *out) {
    canvas_write(&canvas, ansi, out);
    canvas_free(&canvas);
}
