#include <math.h>

#include "base/text.h"
#include "views/widgets/print/html.h"

// Text wraps from this width on.
enum { LONG_TEXT = 36 };

void html_table_head(const Export *export) {
    fputs("<thead><tr>", export->out);
    for (size_t i = 0; i < export->column_count; i++) {
        fputs(export->is_text[i] ? "<th class=\"text\">" : "<th>", export->out);
        export_html_text(export->out, export->names[i]);
        fputs("</th>", export->out);
    }
    fputs("</tr></thead>\n", export->out);
}

static void write_bar(FILE *out, const Cell *segments, size_t count, bool is_stack) {
    fprintf(out, "<div class=\"bar%s\">", is_stack ? " stack" : "");
    double room = 1;
    for (const Cell *segment = segments; segment < segments + count; segment++) {
        if (!(segment->number > 0))
            continue;
        const double share = fmin(segment->number, room);
        room -= share;
        const Style role = segment->style & STYLE_ROLE;
        fputs("<span", out);
        html_class(out, role ? role : (Style)ROLE_BLUE, "");
        fprintf(out, " style=\"width:%.1f%%%s\">", share * 100,
                role && role < ROLE_BAR ? ";background:var(--ink)" : "");
        export_html_text(out, segment->text && share > 0.03 ? segment->text : "");
        fputs("</span>", out);
    }
    fputs("</div>", out);
}

void html_table_row(Export *export, const Cell *cells) {
    FILE *out = export->out;
    fputs("<tr>", out);
    for (size_t i = 0; i < export->column_count; i++) {
        const Cell *cell = &cells[i];
        fputs("<td", out);
        if (cell->text)
            html_class(out, cell->style,
                       !export->is_text[i]                  ? ""
                       : text_width(cell->text) > LONG_TEXT ? "text long"
                                                            : "text");
        fputc('>', out);
        if (cell->text)
            export_html_text(out, cell->text);
        else if (cell->format == FORMAT_STACK)
            write_bar(out, export->segments, export->segment_count, true);
        else
            write_bar(out, cell, 1, false);
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
    export->row_count++;
}
