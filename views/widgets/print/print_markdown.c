#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "views/widgets/print/printer.h"
#include "views/widgets/prose.h"

// At the start of a line, blanks would open code, and "- " or "1. " a list.
static void print_inline(const Printer *printer, const char *text) {
    while (*text == ' ' || (*text > 0 && text_is_control((uint32_t)*text)))
        text++;
    const size_t digits = strspn(text, "0123456789");
    const bool is_number =
        digits && text[digits] && strchr(".)", text[digits]) && (unsigned char)text[digits + 1] <= ' ';
    if (is_number || (*text && strchr("+-=", *text))) {
        fprintf(printer->out, "%.*s\\", (int)digits, text);
        text += digits;
    }
    export_markdown_text(printer->out, text);
}

static void print_line(const Printer *printer, const char *before, const char *text, const char *after) {
    if (!text || !text[strspn(text, " ")])
        return;
    fputs(before, printer->out);
    print_inline(printer, text);
    fputs(after, printer->out);
}

// The fence is longer than any run of backticks in the text, which therefore cannot close it.
static void print_code(const Printer *printer, const char *language, const char *text) {
    size_t longest = 2;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX_OF(longest, strspn(at, "`"));
    Buffer fence = {0};
    while (fence.length <= longest)
        buffer_add_char(&fence, '`');
    fprintf(printer->out, "%s%s\n%s%s%s\n", fence.bytes, language, text, text_ends(text, "\n") ? "" : "\n",
            fence.bytes);
    buffer_free(&fence);
}

static void print_heading(const Printer *printer, const char *title, const Page *page) {
    print_line(printer, printer->section ? "\n## " : "## ", title, "\n\n");
    print_line(printer, "", page->finding, "\n\n");
    print_line(printer, "*", page->context, "*\n\n");
}

static void print_prose(const Printer *printer, const Prose *prose) {
    for (const ProseEntry *entry = prose->entries.items; entry < prose->entries.items + prose->entries.count; entry++) {
        const bool is_code = entry->is_command || strchr(entry->text, '\n');
        print_line(printer, "**", entry->label, is_code || !*entry->text ? "**\n\n" : "** ");
        if (!is_code) {
            print_line(printer, "", entry->text, "\n\n");
            continue;
        }
        Buffer text = {0};
        for (const char *at = entry->text; *at;) {
            const uint32_t codepoint = text_next(&at);
            buffer_add_codepoint(&text, text_is_control(codepoint) && codepoint != '\n' ? ' ' : codepoint);
        }
        print_code(printer, "", buffer_text(&text));
        fputc('\n', printer->out);
        buffer_free(&text);
    }
}

// Both return the columns that were cut.
static size_t print_drawing(const Printer *printer, Pane *pane) {
    Buffer text = {0};
    do {
        buffer_separate(&text, "\n");
        canvas_flush(printer_paint(printer, pane), false, &text);
    } while (printer_next_columns(printer, pane));
    canvas_flush(printer_paint_legend(printer, pane), false, &text);
    print_code(printer, "text", buffer_text(&text));
    fputc('\n', printer->out);
    buffer_free(&text);
    return printer_columns_left(pane);
}

static size_t print_table(const Printer *printer, const Pane *pane) {
    Export export = {EXPORT_MARKDOWN, printer->out, .column_limit = printer_column_limit(printer, pane)};
    pane->block->widget->export(pane, &export);
    fputc('\n', printer->out);
    return export.columns_cut;
}

static void print_blocks(const Printer *printer, Pane *panes, size_t count) {
    for (Pane *pane = panes; pane < panes + count; pane++) {
        if (pane->block->is_hidden)
            continue;
        print_line(printer, "### ", pane->block->title, "\n\n");
        if (pane->block->widget->is_prose) {
            print_prose(printer, pane->block->content);
            continue;
        }
        printer_fit(printer, pane);
        const size_t row_count = printer_cut_rows(printer, pane);
        const bool is_drawing = pane->shape == SHAPE_DRAWING;
        char *cut =
            printer_cut_text(pane, row_count, is_drawing ? print_drawing(printer, pane) : print_table(printer, pane));
        print_line(printer, "*", cut, "*\n\n");
        free(cut);
        if (is_drawing)
            continue;
        Buffer legend = {0};
        canvas_flush(printer_paint_legend(printer, pane), false, &legend);
        print_line(printer, "", legend.length ? text_trim(legend.bytes) : "", "\n\n");
        buffer_free(&legend);
    }
}

static void print_part(const Printer *printer, PrintPart part, const char *text) {
    if (part == PRINT_COMMAND || part == PRINT_LISTING)
        print_code(printer, "sh", text);
    else
        print_line(printer,
                   part == PRINT_TITLE  ? "# "
                   : part == PRINT_NOTE ? "> "
                                        : "",
                   text, part == PRINT_BYLINE ? "\n" : "\n\n");
    fputs(part == PRINT_LISTING ? "\n" : "", printer->out);
}

const PageWriter markdown_writer = {print_part, print_heading, print_blocks, ""};
