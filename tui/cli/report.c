#include "tui/report/report.h"

#include "base/text.h"
#include "tui/cli/output.h"
#include "tui/cli/progress.h"

enum { TEXT_WIDTH = 80, HTML_WIDTH = 110 };

static const Option report_options[] = {
    {"format", OPTION_CHOICE, PRINT_DOCUMENT_FORMATS, .help = "the output; text unless the file ends in .md or .html"},
    {"output", OPTION_TEXT, "FILE", .help = "the file to write, instead of standard output"},
    {"view", OPTION_LIST, "VIEW",
     .help = "show these views in place of the relevant ones: names such as pop,comm, or one view with its options, "
             "in quotes"},
    {"rows", OPTION_INTEGER, "N", "15", .help = "cut long tables to their first N rows; 0 cuts nothing",
     .maximum = 1e9},
    {"width", OPTION_INTEGER, "N", .help = "columns of text and of drawings; 80, or 110 in HTML, unless given",
     .minimum = 40, .maximum = 1000},
    {"force", OPTION_FLAG, .help = "replace the file if it exists"},
    {0},
};

// NULL for standard output.
static const char *path_of(const Options *options) {
    return options_is(options, "output", "-") ? NULL : options_text(options, "output");
}

static const char *format_of(const Options *options) {
    const char *path = path_of(options);
    return options_given(options, "format") ? options_text(options, "format") : path ? print_format_of(path) : "text";
}

static bool check_request(Invocation *invocation, Error *error) {
    const char *path = path_of(invocation->options), *format = format_of(invocation->options);
    if (!text_equal(format, "text") && !text_equal(format, "markdown") && !text_equal(format, "html"))
        return error_usage(error, "a report cannot be %s; name the file .txt, .md or .html, or add --format", format);
    if (!path && invocation->in_tui && text_equal(format, "html"))
        return error_usage(error, "the TUI cannot show HTML; name a file, as in --output report.html");
    return !path || output_check(invocation, path, error);
}

static bool print_report(const Options *options, const Document *document, FILE *out, Error *error) {
    const char *format = format_of(options);
    const Look look = look_choose(options, 0);
    const int width = options_given(options, "width") ? (int)options_number(options, "width")
                      : text_equal(format, "html")    ? HTML_WIDTH
                                                      : TEXT_WIDTH;
    return print_document(document, format, width, &look, out, error);
}

static bool write_file(Invocation *invocation, const Document *document, const char *path, Error *error) {
    OutputStream stream;
    const bool ok =
        output_begin(invocation, path, &stream, error) &&
        output_finish(invocation, &stream, print_report(invocation->options, document, stream.file, error), error);
    if (ok)
        command_say(invocation, "wrote the report to %s", path);
    return ok;
}

// With ids, since a scope means other runs as the store grows.
static void add_listings(const Invocation *invocation, Report *report) {
    Options again;
    options_copy(&again, invocation->options);
    static const char *const dropped[] = {"output", "force", "store"};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        options_set(&again, dropped[i], NULL, report->error);
    const char *format = format_of(invocation->options);
    options_set(&again, "format", text_equal(format, "text") ? NULL : format, report->error);
    Words words = {0};
    words_add(&words, "perfkin");
    words_add(&words, "report");
    report_add_ids(&words, report->runs.items, report->runs.count);
    options_to_words(&again, &words);
    report_add_listings(report, invocation->store_directory, &words);
    words_free(&words);
    options_free(&again);
}

static bool write_report(Invocation *invocation, Report *report, Error *error) {
    const Options *options = invocation->options;
    run_label_all(report->runs.items, report->runs.count, report->arena);
    report->document.row_limit = (size_t)options_number(options, "rows");
    bool ok = report_gather(report, options);
    if (ok)
        add_listings(invocation, report);
    if (!invocation->in_tui)
        progress_clear();
    ok = ok && store_check(report->store, error) &&
         (path_of(options) ? write_file(invocation, &report->document, path_of(options), error)
                           : print_report(options, &report->document, invocation->out, error));
    report_free(report);
    return ok;
}

static bool run_report(Invocation *invocation, Error *error) {
    const Words *scope = &invocation->options->operands;
    Report report = {.arena = &invocation->arena, .error = error};
    const bool ok = check_request(invocation, error) && (report.store = command_open_store(invocation, error)) &&
                    command_select_runs(invocation, report.store, scope, &report.runs, error) &&
                    write_report(invocation, &report, error);
    store_close(report.store);
    return ok;
}

const Command report_command = {
    .name = "report",
    .operands = "[SCOPE...]",
    .summary = "write the findings and their views as text, Markdown or HTML",
    .manual =
        "Writes a report for a ticket: the findings, the runs, their caveats, the relevant views, and the commands "
        "that print each view and that record the runs again. It names the store, the commands and their "
        "directories, so read it before you publish it.\n\n"
        "The relevant views are those that the first 8 findings lead to. Then, where the runs have the data, come "
        "summary for a lone run without a profile; pop, losses and scaling for up to 3 series, those with the largest "
        "losses first; "
        "regions, waits, comm and domain for the largest run of each; and angles, proxies, roofline, portability and "
        "energy for the whole scope. --view replaces them all, as in --view pop,comm --view 'diff 3 7'. A view "
        "without a scope of its own takes the report's. A table that is cut says so.\n\n"
        "HTML is one file that loads nothing and has no script. It follows the reader's light or dark theme, and "
        "prints on white. The file appears only once it is complete, and replaces another only with --force.",
    .options = report_options,
    .shared_options = look_options,
    .run = run_report,
};
