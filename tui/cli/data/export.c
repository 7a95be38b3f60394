#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "analysis/studies/figures/figures.h"
#include "base/files.h"
#include "base/names.h"
#include "base/number.h"
#include "base/task.h"
#include "base/text.h"
#include "store/edit.h"
#include "store/read.h"
#include "tui/cli/command.h"
#include "tui/cli/output.h"
#include "views/widgets/print/export.h"

static const Option export_options[] = {
    {"output", OPTION_TEXT, "FILE", .help = "the file to write; - is standard output"},
    {"fields", OPTION_TEXT, "NAME,...", .help = "write only these fields, tags and derived figures, a run a row"},
    {"format", OPTION_CHOICE, "csv|json", .help = "for --fields; csv unless the file's name ends in .json"},
    {"force", OPTION_FLAG, .help = "replace the file if it exists"},
    {0},
};

static bool check_request(Invocation *invocation, const char *path, Error *error) {
    const bool is_whole = !options_given(invocation->options, "fields");
    if (is_whole && options_given(invocation->options, "format"))
        return error_usage(error, "--format needs --fields, as in --fields app,ranks,wall_s");
    if (is_whole && !options_given(invocation->options, "output"))
        return error_usage(error, "export needs a file, as in: perfkin export lulesh --output lulesh.perfkin");
    if (is_whole && (text_ends(path, ".csv") || text_ends(path, ".json")))
        return error_usage(error, "whole runs are not CSV or JSON; add --fields, or name the file NAME.perfkin");
    if (!text_equal(path, "-"))
        return output_check(invocation, path, error);
    if (invocation->in_tui)
        return error_usage(error, "the TUI has no standard output; name a file with --output");
    return !is_whole || !isatty(fileno(invocation->out)) ||
           error_usage(error, "whole runs are not text for a terminal; redirect the output, or name a file");
}

static bool split_names(const char *fields, Names *names, Arena *arena, Error *error) {
    char *rest = arena_text(arena, fields);
    for (char *name = NULL; (name = strsep(&rest, ","));)
        if (*(name = text_trim(name)))
            names_add(names, arena, name);
    return names->count || error_usage(error, "--fields needs names, as in --fields app,ranks,wall_s");
}

static bool read_cell(Store *store, const Run *run, const char *name, Arena *arena, Cell *cell, Error *error) {
    const bool is_field = run_is_field(name);
    const char *text = is_field ? run_field(run, name, arena) : read_attribute(store, arena, run->id, name);
    *cell = (Cell){.number = NAN};
    if (!text)
        return figures_value(store, run, name, &cell->number, error);
    const bool is_count = text_equal(name, "id") || text_equal(name, "ranks") || text_equal(name, "threads");
    // A tag is a number only where that keeps its spelling: 1.10 and 007 stay text.
    const bool is_number =
        number_parse(text, &cell->number) &&
        (is_field ? is_count || text_equal(name, "wall_s") : text_equal(number_exact(cell->number).text, text));
    if (!is_number)
        *cell = (Cell){.number = NAN, .text = *text ? text : NULL};
    return true;
}

static bool read_cells(Store *store, const RunList *runs, const Names *names, Arena *arena, Cell *cells, Error *error) {
    for (size_t column = 0; column < names->count; column++) {
        const char *name = names->items[column];
        bool is_known = run_is_field(name);
        for (size_t row = 0; row < runs->count; row++) {
            Cell *cell = &cells[row * names->count + column];
            task_progress("exporting", (double)(column * runs->count + row) / (double)(names->count * runs->count));
            if (!task_check(error) || !read_cell(store, &runs->items[row], name, arena, cell, error))
                return false;
            is_known |= cell->text || !isnan(cell->number);
        }
        if (!is_known)
            return store_check(store, error) &&
                   error_set(error, "no run in scope has a field or figure '%s'; `perfkin summary RUN` lists a run's",
                             name);
    }
    return store_check(store, error);
}

// A run a row. Nothing is written if a name is unknown to every run.
static bool write_fields(Invocation *invocation, Store *store, const RunList *runs, FILE *out, Error *error) {
    const Options *options = invocation->options;
    const bool is_json = options_given(options, "format")
                             ? options_is(options, "format", "json")
                             : options_given(options, "output") && text_ends(options_text(options, "output"), ".json");
    Arena *arena = &invocation->arena;
    Names names = {0};
    if (!split_names(options_text(options, "fields"), &names, arena, error))
        return false;
    Cell *cells = ARENA_NEW(arena, Cell, runs->count * names.count);
    if (!read_cells(store, runs, &names, arena, cells, error))
        return false;
    Export export = {.kind = is_json ? EXPORT_JSON : EXPORT_CSV, .out = out};
    fputs(is_json ? "{\n  \"rows\": [" : "", out);
    export_header(&export, names.items, NULL, names.count);
    for (size_t row = 0; row < runs->count; row++)
        export_row(&export, cells + row * names.count);
    fputs(is_json ? "\n  ]\n}\n" : "", out);
    return true;
}

static bool copy_out(const char *draft, FILE *out, Error *error) {
    FILE *file = fopen(draft, "rb");
    if (!file)
        return error_errno(error, "cannot read %s", draft);
    unlink(draft); // a closed pipe may end the process
    char block[65536];
    bool ok = true;
    while (ok && !feof(file) && !task_cancelled()) {
        const size_t length = fread(block, 1, sizeof block, file);
        ok = !ferror(file) && fwrite(block, 1, length, out) == length;
    }
    ok = (ok && fflush(out) == 0) || error_errno(error, "cannot write to standard output");
    fclose(file);
    return ok && task_check(error);
}

static bool write_whole(Invocation *invocation, Store *store, const RunList *runs, const char *path, Error *error) {
    const bool is_piped = text_equal(path, "-");
    const char *directory = arena_format(&invocation->arena, "%s/", files_temporary_directory());
    const char *draft = output_draft_name(is_piped ? directory : path, &invocation->arena);
    const int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_piped ? 0600 : 0666);
    if (descriptor < 0)
        return error_errno(error, "cannot write %s", is_piped ? directory : path);
    close(descriptor);
    const bool ok = ((edit_export(store, runs, draft, error) && task_check(error)) ||
                     error_context(error, "%s", is_piped ? "standard output" : path)) &&
                    (is_piped ? copy_out(draft, invocation->out, error)
                              : output_publish(draft, path, options_given(invocation->options, "force"), error));
    unlink(draft);
    return ok;
}

static bool write_runs(Invocation *invocation, Store *store, const RunList *runs, const char *path, Error *error) {
    if (!options_given(invocation->options, "fields"))
        return write_whole(invocation, store, runs, path, error);
    if (text_equal(path, "-"))
        return write_fields(invocation, store, runs, invocation->out, error);
    OutputStream stream;
    return output_begin(invocation, path, &stream, error) &&
           output_finish(invocation, &stream,
                         write_fields(invocation, store, runs, stream.file, error) || error_context(error, "%s", path),
                         error);
}

static bool run_export(Invocation *invocation, Error *error) {
    const char *path = options_given(invocation->options, "output") ? options_text(invocation->options, "output") : "-";
    Store *store = NULL;
    RunList runs = {0};
    const bool ok = check_request(invocation, path, error) && (store = command_open_store(invocation, error)) &&
                    command_select_runs(invocation, store, &invocation->options->operands, &runs, error) &&
                    write_runs(invocation, store, &runs, path, error);
    if (ok && !text_equal(path, "-"))
        command_say(invocation, "wrote %zu run%s to %s", runs.count, text_plural(runs.count), path);
    store_close(store);
    return ok;
}

const Command export_command = {
    .name = "export",
    .operands = "[SCOPE...]",
    .summary = "write runs to a file, whole or as chosen fields",
    .manual = "Writes the runs in scope whole, to a file that perfkin import reads back without loss. The file appears "
              "only once it is complete, and replaces another only with --force. It holds all that the runs do, "
              "including their commands, hosts and job scripts.\n\n"
              "With --fields it writes a row for each run as CSV or JSON, by default to standard output. A name is a "
              "field, a tag or a derived figure, as in --fields app,ranks,wall_s,compiler,mpi_share,parallel. What is "
              "unknown is empty, or null. In CSV, text that a spreadsheet would run as a formula starts with an "
              "apostrophe.",
    .options = export_options,
    .run = run_export,
};
