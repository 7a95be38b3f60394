#include "views/widgets/print/export.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/widgets/print/html.h"

typedef void Escape(Buffer *out, uint32_t codepoint);

static void write_escaped(FILE *out, const char *text, Escape *escape) {
    Buffer escaped = {0};
    while (*text)
        escape(&escaped, text_next(&text));
    fputs(buffer_text(&escaped), out);
    buffer_free(&escaped);
}

static void escape_json(Buffer *out, uint32_t codepoint) {
    if (text_is_control(codepoint))
        buffer_format(out, "\\u%04x", codepoint);
    else if (codepoint == '"' || codepoint == '\\')
        buffer_format(out, "\\%c", (char)codepoint);
    else
        buffer_add_codepoint(out, codepoint);
}

static void escape_markdown(Buffer *out, uint32_t codepoint) {
    if (codepoint < 0x80 && strchr("\\`*_[]<>|#&~$", (int)codepoint))
        buffer_add_char(out, '\\');
    buffer_add_codepoint(out, text_is_control(codepoint) ? ' ' : codepoint);
}

static void escape_html(Buffer *out, uint32_t codepoint) {
    if (text_is_control(codepoint))
        buffer_add_char(out, codepoint == '\n' ? '\n' : codepoint == '\t' ? ' ' : '?');
    else if (codepoint < 0x80 && strchr("<>&\"'", (int)codepoint))
        buffer_format(out, "&#%u;", codepoint);
    else
        buffer_add_codepoint(out, codepoint);
}

static void escape_csv(Buffer *out, uint32_t codepoint) {
    if (codepoint == '"')
        buffer_add_char(out, '"');
    buffer_add_codepoint(out, text_is_control(codepoint) && codepoint != '\n' && codepoint != '\t' ? '?' : codepoint);
}

void export_json_text(FILE *out, const char *text) {
    fputc('"', out);
    write_escaped(out, text, escape_json);
    fputc('"', out);
}

void export_markdown_text(FILE *out, const char *text) {
    write_escaped(out, text, escape_markdown);
}

void export_html_text(FILE *out, const char *text) {
    write_escaped(out, text, escape_html);
}

static void write_csv_text(FILE *out, const char *text) {
    double number = 0;
    const char first = text[strspn(text, " \t\n")];
    // A spreadsheet would run these as formulas; the apostrophe keeps them text.
    const bool is_formula = first && strchr("=+-@", first) && !number_parse(text, &number);
    const char *quote = strpbrk(text, ",;\"\n\t") ? "\"" : "";
    fprintf(out, "%s%s", quote, is_formula ? "'" : "");
    write_escaped(out, text, escape_csv);
    fputs(quote, out);
}

static void write_cell(const Export *export, size_t column, const Cell *cell) {
    FILE *out = export->out;
    if (export->kind == EXPORT_MARKDOWN) {
        fputs("| ", out);
        export_markdown_text(out, cell->text ? cell->text : "");
        fputc(' ', out);
        return;
    }
    const bool is_json = export->kind == EXPORT_JSON;
    if (column)
        fputs(is_json ? ", " : ",", out);
    if (is_json) {
        export_json_text(out, export->names[column]);
        fputs(": ", out);
    }
    if (cell->text)
        (is_json ? export_json_text : write_csv_text)(out, cell->text);
    else
        fputs(isfinite(cell->number) ? number_exact(cell->number).text : is_json ? "null" : "", out);
}

void export_row(Export *export, const Cell *cells) {
    static const char *const endings[] = {[EXPORT_CSV] = "\n", [EXPORT_JSON] = "}", [EXPORT_MARKDOWN] = "|\n"};
    if (export->kind == EXPORT_HTML) {
        html_table_row(export, cells);
        return;
    }
    if (export->kind == EXPORT_JSON)
        fputs(export->row_count ? ",\n    {" : "\n    {", export->out);
    for (size_t i = 0; i < export->column_count; i++)
        write_cell(export, i, &cells[i]);
    fputs(endings[export->kind], export->out);
    export->row_count++;
}

void export_header(Export *export, const char *const *names, const bool *is_text, size_t count) {
    export->names = names;
    export->is_text = is_text;
    export->columns_cut = export->column_limit && count > export->column_limit ? count - export->column_limit : 0;
    export->column_count = count -= export->columns_cut;
    if (export->kind == EXPORT_HTML)
        html_table_head(export);
    if (export->kind == EXPORT_JSON || export->kind == EXPORT_HTML)
        return;
    for (size_t i = 0; i < count; i++)
        write_cell(export, i, &(Cell){.text = names[i]});
    for (size_t i = 0; i < count && export->kind == EXPORT_MARKDOWN; i++)
        fprintf(export->out, "%s%s|", i ? "" : "|\n|", is_text[i] ? "---" : "---:");
    fputc('\n', export->out);
}
