#include "views/widgets/print/print.h"

#include <stdlib.h>
#include <string.h>

#include "base/task.h"
#include "base/text.h"
#include "views/view.h"
#include "views/widgets/print/printer.h"

static void export_data(const Printer *printer, const Page *page, const Pane *panes, ExportKind kind) {
    const Pane *data = NULL;
    for (size_t i = page->blocks.count; i-- > 0;)
        if (page->data ? panes[i].block == page->data : !data || !panes[i].block->widget->is_prose)
            data = &panes[i];
    if (data && data->block->widget->export)
        data->block->widget->export(data, &(Export){.kind = kind, .out = printer->out});
}

static void print_json(const Printer *printer, const Page *page, const Pane *panes, const char *command) {
    const char *const fields[][2] = {{"view", page->route.view ? page->route.view->name : page->title},
                                     {"command", command},
                                     {"context", page->context},
                                     {"finding", page->finding}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fprintf(printer->out, "%s\n  \"%s\": ", i ? "," : "{", fields[i][0]);
        export_json_text(printer->out, fields[i][1]);
    }
    fputs(",\n  \"notes\": [", printer->out);
    for (size_t i = 0; i < page->notes.count; i++) {
        fputs(i ? ", " : "", printer->out);
        export_json_text(printer->out, page->notes.items[i]);
    }
    fputs("],\n  \"rows\": [", printer->out);
    export_data(printer, page, panes, EXPORT_JSON);
    fputs("\n  ]\n}\n", printer->out);
}

static bool check_sort(const Pane *panes, size_t count, const char *sort, Error *error) {
    for (const Pane *pane = panes; sort && pane < panes + count; pane++) {
        const char *sorted = pane->block->widget->sort_column ? pane->block->widget->sort_column(pane, 0) : NULL;
        if (sorted && text_equal(sorted, sort))
            return true;
    }
    return !sort || error_usage(error, "this page cannot be sorted by '%s'; --format csv names its columns", sort);
}

// Perhaps after the names of the runs that it holds for.
static bool has_note(const Page *page, const char *note) {
    for (size_t i = 0; i < page->notes.count; i++)
        if (text_ends(page->notes.items[i], note))
            return true;
    return false;
}

static void print_section(const Printer *printer, const Page *page, Pane *panes, const char *command) {
    const PageWriter *writer = printer->writer;
    char *title = printer_title(page);
    writer->heading(printer, title, page);
    free(title);
    writer->blocks(printer, panes, page->blocks.count);
    for (size_t i = 0; i < page->notes.count; i++)
        if (!printer->caveats || page == printer->caveats || !has_note(printer->caveats, page->notes.items[i]))
            writer->part(printer, PRINT_NOTE, page->notes.items[i]);
    if (*command)
        writer->part(printer, PRINT_COMMAND, command);
}

static bool print_routed(const Printer *printer, const Page *page, const Route *route, Error *error) {
    Buffer command = {0};
    if (route->view)
        route_add_command(&command, route);
    Pane *panes = memory_alloc(page->blocks.count, sizeof *panes);
    for (size_t i = 0; i < page->blocks.count; i++)
        pane_open(&panes[i], page->blocks.items[i], &route->options, &printer->look, 0);
    const bool ok = check_sort(panes, page->blocks.count, options_text(&route->options, "sort"), error);
    if (ok && text_equal(printer->format, "csv"))
        export_data(printer, page, panes, EXPORT_CSV);
    else if (ok && text_equal(printer->format, "json"))
        print_json(printer, page, panes, buffer_text(&command));
    else if (ok)
        print_section(printer, page, panes, buffer_text(&command));
    for (size_t i = 0; i < page->blocks.count; i++)
        pane_close(&panes[i]);
    free(panes);
    buffer_free(&command);
    return ok && task_check(error);
}

static Printer open_printer(const char *format, int width, const Look *look, FILE *out, const char *title) {
    const bool is_html = text_equal(format, "html");
    const PageWriter *writer = is_html                          ? &html_writer
                               : text_equal(format, "markdown") ? &markdown_writer
                                                                : &text_writer;
    // A browser has every colour and character, whatever the terminal has.
    const Look chosen = is_html ? (Look){256, false, look->safe_palette} : *look;
    const Printer printer = {writer, format, chosen, out, width, .is_ansi = text_equal(format, "ansi")};
    if (writer->open)
        writer->open(&printer, title);
    return printer;
}

bool print_page(const Page *page, const Route *route, const char *format, int width, const Look *look, FILE *out,
                Error *error) {
    const Printer printer = open_printer(format, width, look, out, page->title);
    const bool ok = print_routed(&printer, page, route, error);
    fputs(printer.writer->ending, out);
    return ok;
}

bool print_document(const Document *document, const char *format, int width, const Look *look, FILE *out,
                    Error *error) {
    Printer printer = open_printer(format, width, look, out, document->title);
    printer.row_limit = document->row_limit;
    printer.caveats = document->caveats;
    const PageWriter *writer = printer.writer;
    writer->part(&printer, PRINT_TITLE, document->title);
    writer->part(&printer, PRINT_BYLINE, document->byline);
    if (writer->contents)
        writer->contents(&printer, document);
    bool ok = true;
    for (size_t i = 0; ok && i < document->pages.count; i++) {
        printer.section++;
        ok = print_routed(&printer, document->pages.items[i], &document->pages.items[i]->route, error);
    }
    printer.section++;
    writer->heading(&printer, PRINTER_LISTINGS_TITLE, &(Page){.context = "", .finding = ""});
    for (size_t i = 0; i < document->listings.count; i++) {
        writer->part(&printer, PRINT_PURPOSE, document->listings.items[i].purpose);
        writer->part(&printer, PRINT_LISTING, document->listings.items[i].commands);
    }
    fputs(writer->ending, out);
    return ok;
}

const char *print_format_of(const char *path) {
    static const char *const formats[][2] = {{".ansi", "ansi"},   {".csv", "csv"},           {".json", "json"},
                                             {".md", "markdown"}, {".markdown", "markdown"}, {".html", "html"},
                                             {".htm", "html"}};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(formats); i++)
        if (text_equal_nocase(suffix, formats[i][0]))
            return formats[i][1];
    return "text";
}
