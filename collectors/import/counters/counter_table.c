// Tables of applications by events, such as the counter vectors of the ECP Proxy App project.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/import/counters/counter_header.h"
#include "collectors/import/importer.h"
#include "collectors/import/tables/table_header.h"

enum { TURNED_CELL_LIMIT = 16 * 1000 * 1000 };

// What a column holds; in a table with an event a row, what a row holds.
typedef struct {
    const char *event; // or else
    const char *key;   // a field or tag; both are NULL if it has no name
} CounterHeading;

typedef union {
    double count;
    const char *text;
} CounterCell;

typedef struct {
    Sheet sheet;
    Sink *sink;
    Arena *arena;
    Error *error;
    Concepts concepts;
    LIST(CounterHeading) headings;
    Names taken;
    size_t event_count;
} CounterTable;

static bool is_header(const Sheet *sheet) {
    const Concepts *concepts = sheet->form.context;
    // A GPU profiler's rows are launches of kernels, not applications.
    return table_header_fit(concepts, &sheet->header, &sheet->row) != TABLE_FIT_STRONG &&
           !sheet_has(sheet, "dispatch_id kernel_name kernelname") &&
           counter_header_shape(concepts, &sheet->header, &sheet->row, false) != COUNTER_SHAPE_NONE;
}

static bool may_be_header(const Sheet *sheet) {
    return counter_header_shape(sheet->form.context, &sheet->header, &sheet->row, true) != COUNTER_SHAPE_NONE;
}

static Sniff sniff(const Input *input) {
    return table_header_sniff(input, is_header);
}

static CounterHeading heading_named(CounterTable *reader, const char *name, const char *first_cell) {
    const CounterName kind = counter_header_classify(&reader->concepts, name);
    if (counter_header_is_total(name))
        return (CounterHeading){.key = "total"};
    if (kind == COUNTER_NAME_BLANK)
        return (CounterHeading){0};
    if (kind == COUNTER_NAME_FIELD)
        return (CounterHeading){.key = counter_header_field(name)};
    if (kind == COUNTER_NAME_UNKNOWN && !sheet_is_number(first_cell) && !sheet_is_missing(first_cell))
        return (CounterHeading){.key = counter_header_tag(name, reader->arena)};
    return (CounterHeading){.event = arena_text(reader->arena, name)};
}

static bool add_heading(CounterTable *reader, CounterHeading heading, size_t line) {
    const char *name = heading.event ? heading.event : heading.key;
    const size_t known = reader->taken.count;
    if (name && names_add(&reader->taken, reader->arena, name) < known)
        return error_set(reader->error, "line %zu: %.80s is given twice; remove or rename one", line, name);
    if (heading.key && sheet_is_named(heading.key, "event events event_name counter"))
        return error_set(reader->error,
                         "line %zu: the events are listed in a column; pivot the table, so that each "
                         "row is a run and each column an event",
                         line);
    if (heading.event && ++reader->event_count > SINK_METRIC_LIMIT)
        return error_set(reader->error, "line %zu: more than the limit of %d events", line, SINK_METRIC_LIMIT);
    ARENA_PUSH(reader->arena, &reader->headings, heading);
    return true;
}

static bool is_numeric(const CounterHeading *heading) {
    return heading->event || (heading->key && sheet_is_named(heading->key, "ranks threads wall_s"));
}

static CounterCell read_entry(Sheet *sheet, const CounterHeading *heading, size_t column, Arena *arena) {
    const double number = is_numeric(heading) ? sheet_number(sheet, column) : (double)NAN;
    if (!heading->key)
        return (CounterCell){.count = number};
    const char *cell = sheet_text(sheet, column);
    const bool is_app = text_equal(heading->key, "app");
    if (is_app && !*cell)
        sheet_fail(sheet, "the row has no name; write its application in column %zu", column + 1);
    return (CounterCell){.text = counter_header_value(sheet, heading->key, cell, number, is_app, arena)};
}

static bool is_in_pass(const char *event, bool of_simulator) {
    return event && text_starts_nocase(event, "SIM_") == of_simulator;
}

// The simulator's events are a pass of their own. A pass without any count is left out.
static void add_pass(const CounterTable *reader, const CounterCell *entries, size_t stride, CounterPass pass,
                     bool of_simulator) {
    bool has_count = false;
    for (size_t i = 0; i < reader->headings.count && !has_count; i++)
        has_count = is_in_pass(reader->headings.items[i].event, of_simulator) && !isnan(entries[i * stride].count);
    for (size_t i = 0; i < reader->headings.count && has_count; i++)
        if (is_in_pass(reader->headings.items[i].event, of_simulator))
            sink_count(reader->sink, reader->headings.items[i].event, entries[i * stride].count);
    sink_end_pass(reader->sink, of_simulator ? ORIGIN_SIMULATED : pass.origin, pass.per);
}

// The run's entry for heading i is entries[i * stride].
static void add_run(const CounterTable *reader, const CounterCell *entries, size_t stride) {
    CounterPass pass = {.origin = ORIGIN_REPORTED, .per = ""};
    sink_begin_run(reader->sink, "counter-table");
    for (size_t i = 0; i < reader->headings.count; i++) {
        const char *key = reader->headings.items[i].key, *text = key ? entries[i * stride].text : "";
        if (!key || !*text)
            continue;
        if (text_equal(key, "per"))
            pass.per = sheet_is_named(text, "cycle cycles") ? "cycle" : text;
        else if (text_equal(key, "origin") && sheet_is_named(text, "simulated sim"))
            pass.origin = ORIGIN_SIMULATED;
        else
            sink_set(reader->sink, key, text);
    }
    add_pass(reader, entries, stride, pass, false);
    add_pass(reader, entries, stride, pass, true);
    importer_note_open_end(reader->sheet.input, reader->sink, "counters");
    sink_end_run(reader->sink);
}

static void read_row(CounterTable *reader, size_t label) {
    Sheet *sheet = &reader->sheet;
    Arena scratch = {0};
    CounterCell *entries = ARENA_NEW(&scratch, CounterCell, reader->headings.count);
    for (size_t i = 0; i < reader->headings.count; i++) {
        const CounterHeading *heading = &reader->headings.items[i];
        const bool is_row_number = i < label && sheet_is_number(sheet->row.cells[i]);
        if (!heading->event && !heading->key && *sheet->row.cells[i] && !is_row_number)
            sheet_fail(sheet, "column %zu has a value but no name; name it in the header", i + 1);
        entries[i] = read_entry(sheet, heading, i, &scratch);
    }
    if (sheet_ok(sheet))
        add_run(reader, entries, 1);
    arena_free(&scratch);
}

static bool read_run_per_row(CounterTable *reader, size_t label) {
    Sheet *sheet = &reader->sheet;
    for (size_t i = 0; i < sheet->header.count; i++) {
        const CounterHeading heading = i == label ? (CounterHeading){.key = "app"}
                                                  : heading_named(reader, sheet->header.cells[i], sheet->row.cells[i]);
        sheet->is_text[i] = !is_numeric(&heading);
        if (!add_heading(reader, heading, sheet->header.line))
            return false;
    }
    do {
        if (!counter_header_is_total(sheet_cell(&sheet->row, label)))
            read_row(reader, label == NO_INDEX ? 0 : label);
    } while (sink_ok(reader->sink) && sheet_next(sheet));
    return true;
}

// No run is complete before the last row, so this shape is held in memory. The header is its first row of entries.
static bool read_event_per_row(CounterTable *reader, size_t label) {
    Sheet *sheet = &reader->sheet;
    const size_t width = sheet->header.count;
    LIST(CounterCell) entries = {0};
    for (size_t i = 0; i < width; i++)
        LIST_PUSH(&entries, (CounterCell){.text = i != label && !counter_header_is_total(sheet->header.cells[i])
                                                      ? sheet->header.cells[i]
                                                      : ""});
    bool ok = add_heading(reader, (CounterHeading){.key = "app"}, sheet->header.line);
    do {
        if (counter_header_is_total(sheet->row.cells[label]))
            continue;
        const CounterHeading heading = heading_named(reader, sheet->row.cells[label], "");
        if (!heading.event && !heading.key)
            ok = sheet_fail(sheet, "the row has no name; write its event in column %zu", label + 1);
        else if (entries.count + width > TURNED_CELL_LIMIT)
            ok = sheet_fail(sheet,
                            "more than the limit of %d cells; transpose the table, so that "
                            "each row is a run",
                            TURNED_CELL_LIMIT);
        ok = ok && add_heading(reader, heading, sheet->row.line);
        for (size_t i = 0; ok && i < width; i++)
            LIST_PUSH(&entries,
                      *entries.items[i].text ? read_entry(sheet, &heading, i, reader->arena) : (CounterCell){0});
    } while (ok && sheet_next(sheet));
    ok = ok && sheet_ok(sheet);
    for (size_t i = 0; ok && i < width && sink_ok(reader->sink); i++)
        if (*entries.items[i].text)
            add_run(reader, entries.items + i, width);
    free(entries.items);
    return ok;
}

static bool read_rows(CounterTable *reader) {
    Sheet *sheet = &reader->sheet;
    if (!sheet_next(sheet))
        return sheet_check_rows(sheet);
    const size_t label = counter_header_label(&reader->concepts, &sheet->header, &sheet->row);
    const CounterShape shape = counter_header_shape(&reader->concepts, &sheet->header, &sheet->row, true);
    const bool ok =
        shape == COUNTER_SHAPE_EVENT_PER_ROW ? read_event_per_row(reader, label) : read_run_per_row(reader, label);
    return ok && (reader->event_count || error_set(reader->error, "the table names no event; add a column for each"));
}

static bool read_table(Input *input, Sink *sink, Error *error) {
    CounterTable reader = {.sink = sink, .arena = &input->arena, .error = error};
    if (!concept_load(&reader.concepts, reader.arena, error))
        return false;
    const SheetForm form = {"event names above numbers", .test = is_header, may_be_header, .context = &reader.concepts};
    const bool ok = sheet_open(&reader.sheet, input, &form) && read_rows(&reader);
    return sheet_close(&reader.sheet, error) && ok;
}

const Importer counter_table_importer = {
    .name = "counter-table",
    .summary = "a CSV table of applications by counter events",
    .manual = "A header names the events, and each row is one run: its application, then its counts or rates. An empty "
              "cell, NA, n/a, NaN or - is missing, which is not zero. A table with an event in each row and an "
              "application in each column is read too, up to 16 million cells. A table whose names do not look like "
              "events needs --as counter-table. A row or column named Total is neither a run nor an event.\n\n"
              "Columns named app, version, problem, config, machine, ranks, threads, wall_s and status set those "
              "fields. Nodes, repeat, job, date and any column of text become tags. The column per says what the "
              "numbers were already divided by, such as cycle. Events named SIM_*, and rows whose origin is simulated, "
              "are labelled simulated.\n\n"
              "Commas, semicolons, tabs or bars separate the cells, or what a first line sep=X declares. Quotes, "
              "padding, up to 100 title rows, blank rows and columns, lines that start with #, decimal commas and "
              "digit grouping are understood. A number such as 1,234 is refused if no other shows what its mark means, "
              "and so is a row with too few or too many cells. The limit is 65,536 events.",
    .sniff = sniff,
    .read = read_table,
};
