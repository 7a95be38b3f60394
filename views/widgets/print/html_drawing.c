#include <ctype.h>

#include "views/widgets/print/html.h"

// In pixels.
enum { CELL_WIDTH = 8, CELL_HEIGHT = 18, BASELINE = 13 };

// The fonts' own box characters would leave gaps between the lines.
static int arms_of(uint32_t codepoint) {
    int arms = codepoint < 0x80 ? 0 : SIDE_LEFT | SIDE_RIGHT | SIDE_UP | SIDE_DOWN;
    while (arms && look_junction(&(Look){0}, (unsigned)arms) != codepoint)
        arms--;
    return arms;
}

static void add_arms(Buffer *path, int arms, int left, int top) {
    const int half_width = CELL_WIDTH / 2, half_height = CELL_HEIGHT / 2;
    if (arms & (SIDE_LEFT | SIDE_RIGHT))
        buffer_format(path, "M%d %dh%d", left + (arms & SIDE_LEFT ? 0 : half_width), top + half_height,
                      arms & SIDE_LEFT && arms & SIDE_RIGHT ? CELL_WIDTH : half_width);
    if (arms & (SIDE_UP | SIDE_DOWN))
        buffer_format(path, "M%d %dv%d", left + half_width, top + (arms & SIDE_UP ? 0 : half_height),
                      arms & SIDE_UP && arms & SIDE_DOWN ? CELL_HEIGHT : half_height);
}

static bool is_alphanumeric(uint32_t codepoint) {
    return codepoint < 0x80 && isalnum((int)codepoint);
}

// A plot's curves are dots at three heights, which fonts make too faint. 0 if the cell is no such dot.
static int dot_height(const CanvasCell *line, int first, int x) {
    const uint32_t codepoint = line[x].codepoint;
    if (look_is_filled(line[x].style) || (x > first && is_alphanumeric(line[x - 1].codepoint)))
        return 0;
    const int sixths = codepoint == 0x02d9 ? 1 : codepoint == 0x00b7 ? 3 : codepoint == '.' ? 5 : 0;
    return sixths * CELL_HEIGHT / 6;
}

// The cells from `first` to `end` of line y, which have one style.
static void write_stretch(const CanvasCell *line, int first, int end, int y, FILE *out) {
    const int top = y * CELL_HEIGHT;
    Buffer text = {0}, places = {0}, path = {0}, dots = {0};
    size_t text_end = 0, places_end = 0;
    for (int x = first; x < end; x++) {
        const int arms = arms_of(line[x].codepoint);
        add_arms(&path, arms, x * CELL_WIDTH, top);
        const int dot = dot_height(line, first, x);
        if (dot)
            buffer_format(&dots, "M%d %dh0", x * CELL_WIDTH + CELL_WIDTH / 2, top + dot);
        if (arms || dot || !line[x].codepoint || (line[x].codepoint == ' ' && !text.length))
            continue;
        buffer_add_codepoint(&text, line[x].codepoint);
        buffer_separate(&places, " ");
        buffer_format(&places, "%d", x * CELL_WIDTH);
        if (line[x].codepoint != ' ') {
            text_end = text.length;
            places_end = places.length;
        }
    }
    buffer_truncate(&text, text_end);
    buffer_truncate(&places, places_end);
    const bool is_filled = look_is_filled(line[first].style);
    if (is_filled || text.length || path.length || dots.length) {
        fputs("<g", out);
        html_class(out, line[first].style, "");
        fputc('>', out);
        if (is_filled)
            fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", first * CELL_WIDTH, top,
                    (end - first) * CELL_WIDTH, CELL_HEIGHT);
        if (path.length)
            fprintf(out, "<path d=\"%s\"/>", path.bytes);
        if (dots.length)
            fprintf(out, "<path class=\"dots\" d=\"%s\"/>", dots.bytes);
        if (text.length) {
            fprintf(out, "<text x=\"%s\" y=\"%d\">", places.bytes, top + BASELINE);
            export_html_text(out, text.bytes);
            fputs("</text>", out);
        }
        fputs("</g>", out);
    }
    buffer_free(&text);
    buffer_free(&places);
    buffer_free(&path);
    buffer_free(&dots);
}

void html_drawing(const Canvas *canvas, const char *description, FILE *out) {
    const int width = canvas->width * CELL_WIDTH, height = canvas->height * CELL_HEIGHT;
    fprintf(out, "<svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", width, height,
            width, height);
    export_html_text(out, description);
    fputs("\">\n", out);
    for (int y = 0; y < canvas->height; y++) {
        const CanvasCell *line = canvas_lines(canvas, y, 1).cells;
        for (int first = 0, end = 0; first < canvas->width; first = end) {
            while (end < canvas->width && line[end].style == line[first].style)
                end++;
            write_stretch(line, first, end, y, out);
        }
        fputc('\n', out);
    }
    fputs("</svg>\n", out);
}
