// General tables from a spreadsheet: a run a row, or a row for each region, rank or metric of a run.
#include <math.h>

#include "base/number.h"
#include "base/parse/units.h"
#include "base/text.h"
#include "collectors/import/importer.h"
#include "collectors/import/tables/table_header.h"
#include "collectors/import/tables/table_run.h"

enum { CELL_LIMIT = 16 * 1000 * 1000 };

typedef struct {
    Sheet sheet;
    Concepts concepts;
    TableHeader header;
    Arena *arena, row_arena;
    Error *error;
    Names identities;
    LIST(TableRun) runs;
    size_t cell_count;
} TableFile;

static bool is_header(const Sheet *sheet) {
    return table_header_fit(sheet->form.context, &sheet->header, &sheet->row) != TABLE_FIT_NONE;
}

static bool may_be_header(const Sheet *sheet) {
    for (size_t i = 0; i < sheet->header.count; i++)
        if (counter_header_field(sheet->header.cells[i]))
            return true;
    return sheet_has(sheet, "run name region");
}

static Sniff sniff(const Input *input) {
    return table_header_sniff(input, is_header);
}

static const char *cell_of(const TableFile *reader, TableRole role) {
    return sheet_text(&reader->sheet, reader->header.first[role]);
}

// In seconds if it is a time, whether its name or the row gives the unit.
static double read_number(TableFile *reader, const TableColumn *meaning, size_t column) {
    Sheet *sheet = &reader->sheet;
    const double value = sheet_number(sheet, column);
    if (meaning->role != TABLE_REGION_TIME && !sheet_is_named(meaning->name, "time wall_s"))
        return value;
    const char *unit = meaning->per_second == 1 ? cell_of(reader, TABLE_UNIT) : "";
    const bool is_value = reader->header.first[TABLE_VALUE] == NO_INDEX || reader->header.first[TABLE_VALUE] == column;
    const double per_second = *unit && is_value ? units_per_second(unit) : meaning->per_second;
    if (per_second == 0)
        sheet_fail(sheet, "'%.40s' is no unit of time; use s, ms, us, ns, min or h", unit);
    if (text_ends(sheet->row.cells[column], "%"))
        sheet_fail(sheet, "'%.40s' in column %zu is not a time; give it in seconds", sheet->row.cells[column],
                   column + 1);
    return !sheet_ok(sheet) ? (double)NAN : doubts_of(value) == DOUBT_NONE ? value / per_second : value;
}

// The text of a field or tag, which is checked while its line is known.
static const char *read_key(TableFile *reader, const TableColumn *meaning, size_t column) {
    const char *cell = sheet_text(&reader->sheet, column);
    double number = NAN;
    if (sheet_is_named(meaning->name, "ranks threads wall_s"))
        number = read_number(reader, meaning, column);
    // Any other cell keeps its spelling, as version 1.10 must, unless it has a decimal comma.
    else if (!run_is_field(meaning->name) && sheet_is_number(cell) && !number_parse(cell, &(double){0}))
        number = sheet_number(&reader->sheet, column);
    return counter_header_value(&reader->sheet, meaning->name, cell, number, column == reader->header.app,
                                &reader->row_arena);
}

static void add_key(TableFile *reader, TableRun *run, const char *key, const char *text) {
    if (!*text)
        return;
    size_t i = 0;
    while (i < run->keys.count && !text_equal(run->keys.items[i].key, key))
        i++;
    if (i == run->keys.count)
        ARENA_PUSH(reader->arena, &run->keys,
                   (Attribute){arena_text(reader->arena, key), arena_text(reader->arena, text)});
    else if (!text_equal(run->keys.items[i].value, text))
        sheet_fail(&reader->sheet,
                   "this run already has the %.80s %.60s; add a column such as repeat that tells the runs apart", key,
                   run->keys.items[i].value);
}

// The run that the present row belongs to. A wall time may stand in just one of a run's rows.
static TableRun *find_run(TableFile *reader) {
    const TableHeader *header = &reader->header;
    const char **texts = ARENA_NEW(&reader->row_arena, const char *, header->count);
    Buffer identity = {0};
    for (size_t i = 0; i < header->count; i++) {
        const TableColumn *column = &header->columns[i];
        texts[i] = column->role == TABLE_KEY ? read_key(reader, column, i) : "";
        if (column->role == TABLE_KEY && !sheet_is_named(column->name, "wall_s"))
            buffer_format(&identity, "%s\n", texts[i]);
    }
    const char *key = buffer_into_arena(&identity, &reader->row_arena);
    const size_t index = header->is_long ? names_add(&reader->identities, reader->arena, key) : reader->runs.count;
    if (index == reader->runs.count)
        ARENA_PUSH(reader->arena, &reader->runs, (TableRun){0});
    TableRun *run = &reader->runs.items[index];
    for (size_t i = 0; i < header->count; i++)
        add_key(reader, run, header->columns[i].name, texts[i]);
    return run;
}

static size_t add_region(TableFile *reader, TableRun *run, const char *name) {
    const size_t region = names_add(&run->regions, reader->arena, name);
    if (region == run->paradigms.count)
        ARENA_PUSH(reader->arena, &run->paradigms, counter_header_tag(cell_of(reader, TABLE_PARADIGM), reader->arena));
    return region;
}

static bool is_whole(const char *name) {
    return !*name || counter_header_is_total(name) || sheet_is_named(name, REGION_ALL);
}

static int read_index(TableFile *reader, TableRole role, int of_whole) {
    return is_whole(cell_of(reader, role))
               ? of_whole
               : (int)sheet_index(&reader->sheet, reader->header.first[role], role == TABLE_RANK ? "rank" : "thread",
                                  SINK_LOCATION_LIMIT, true);
}

// `fact` has the row's region and location.
static void read_fact(TableFile *reader, TableRun *run, const TableColumn *meaning, size_t column, TableFact fact) {
    fact.value = read_number(reader, meaning, column);
    const bool is_region_time = meaning->role == TABLE_REGION_TIME && fact.region == NODE_WHOLE_RUN;
    if (!doubts_is_given(fact.value) && fact.rank < 0 && meaning->role != TABLE_EVENT)
        return;
    if (is_region_time && counter_header_is_total(meaning->name))
        return;
    fact.region = is_region_time ? add_region(reader, run, meaning->name) : fact.region;
    fact.metric = names_add(&run->metrics, reader->arena, is_region_time ? "time" : meaning->name);
    fact.is_event = meaning->role == TABLE_EVENT;
    ARENA_PUSH(reader->arena, &run->facts, fact);
}

// The pair of a name and a value means what a column of that name would.
static void read_named_value(TableFile *reader, TableRun *run, TableFact place) {
    const size_t column = reader->header.first[TABLE_VALUE];
    const char *name = cell_of(reader, TABLE_NAME);
    const bool of_part = place.region != NODE_WHOLE_RUN || place.rank >= 0;
    TableColumn meaning = table_header_quantity(&reader->concepts, name, of_part, &reader->row_arena);
    if (meaning.role == TABLE_IGNORED)
        sheet_fail(&reader->sheet, "the value has no name; write it in column %zu",
                   reader->header.first[TABLE_NAME] + 1);
    if (meaning.per_second == 1)
        meaning.per_second = reader->header.columns[column].per_second;
    const char *heading = reader->header.columns[reader->header.first[TABLE_NAME]].name;
    if (!run_is_field(meaning.name) && meaning.role != TABLE_REGION_TIME &&
        (sheet_is_named(heading, "event event_name counter") ||
         counter_header_classify(&reader->concepts, name) == COUNTER_NAME_LIKE_EVENT))
        meaning = (TableColumn){TABLE_EVENT, name, 1};
    if (meaning.role != TABLE_KEY)
        read_fact(reader, run, &meaning, column, place);
    else
        add_key(reader, run, meaning.name, read_key(reader, &meaning, column));
}

static bool read_row(TableFile *reader) {
    const TableHeader *header = &reader->header;
    const char *app = sheet_cell(&reader->sheet.row, header->app), *region = cell_of(reader, TABLE_REGION);
    if (counter_header_is_total(app) || counter_header_is_total(region))
        return true;
    if (header->app != NO_INDEX && !*app)
        return sheet_fail(&reader->sheet, "the row has no name; write its application in column %zu", header->app + 1);
    if ((reader->cell_count += header->count) > CELL_LIMIT)
        return sheet_fail(&reader->sheet, "more than the limit of %d cells; split the table", CELL_LIMIT);
    TableRun *run = find_run(reader);
    TableFact place = {.rank = read_index(reader, TABLE_RANK, -1), .line = reader->sheet.row.line};
    place.thread = read_index(reader, TABLE_THREAD, 0);
    place.rank = header->first[TABLE_RANK] == NO_INDEX && !is_whole(cell_of(reader, TABLE_THREAD)) ? 0 : place.rank;
    place.region = is_whole(region) ? NODE_WHOLE_RUN : add_region(reader, run, region);
    for (size_t i = 0; i < header->count; i++)
        if (header->columns[i].role >= TABLE_METRIC && header->columns[i].role <= TABLE_EVENT)
            read_fact(reader, run, &header->columns[i], i, place);
    if (header->first[TABLE_VALUE] != NO_INDEX)
        read_named_value(reader, run, place);
    return true;
}

static bool read_header(TableFile *reader) {
    Sheet *sheet = &reader->sheet;
    if (!sheet_next(sheet))
        return sheet_check_rows(sheet);
    reader->header = table_header_read(&reader->concepts, &sheet->header, &sheet->row, reader->arena);
    Names taken = {0};
    for (size_t i = 0; i < reader->header.count; i++) {
        TableColumn *column = &reader->header.columns[i];
        const double per_second = units_per_second(sheet_cell(&sheet->units, i));
        if (per_second > 0 && column->per_second == 1)
            column->per_second = per_second;
        if (column->role == TABLE_IGNORED)
            doubts_unread(&sheet->input->doubts, sheet->header.cells[i]);
        if (column->role == TABLE_LABEL)
            *column = (TableColumn){TABLE_KEY, i == reader->header.app ? "app" : column->name, 1};
        sheet->is_text[i] = (column->role == TABLE_KEY && sheet_is_named(column->name, "app version problem config")) ||
                            column->role == TABLE_REGION;
        const size_t known = taken.count;
        const bool is_named =
            column->role == TABLE_KEY || (column->role >= TABLE_METRIC && column->role <= TABLE_EVENT);
        if (is_named ? names_add(&taken, reader->arena, column->name) < known
                     : column->role != TABLE_IGNORED && reader->header.first[column->role] != i)
            return error_set(reader->error,
                             "line %zu: column %zu (%.80s) means the same as an earlier one; remove or "
                             "rename one",
                             sheet->header.line, i + 1, sheet->header.cells[i]);
    }
    return true;
}

static bool read_runs(TableFile *reader, Sink *sink) {
    bool ok = true;
    do {
        ok = read_row(reader);
        arena_free(&reader->row_arena);
    } while (ok && sink_ok(sink) && sheet_next(&reader->sheet));
    ok = ok && sheet_ok(&reader->sheet);
    for (size_t i = 0; ok && i < reader->runs.count && sink_ok(sink); i++) {
        sink_begin_run(sink, "table");
        if (!table_run_write(&reader->runs.items[i], sink, reader->error))
            return false;
        importer_note_open_end(reader->sheet.input, sink, "");
        sink_end_run(sink);
    }
    return ok;
}

static bool read_table(Input *input, Sink *sink, Error *error) {
    TableFile reader = {.arena = &input->arena, .error = error};
    if (!concept_load(&reader.concepts, reader.arena, error))
        return false;
    const SheetForm form = {"a column such as app or region", .test = is_header, may_be_header,
                            .context = &reader.concepts};
    const bool ok = sheet_open(&reader.sheet, input, &form) && read_header(&reader) && read_runs(&reader, sink);
    return sheet_close(&reader.sheet, error) && ok;
}

const Importer table_importer = {
    .name = "table",
    .summary = "a CSV table of runs, regions or metrics, long or wide",
    .manual =
        "The header says what each column means, in any letter case. app (or application, benchmark, program; failing "
        "those run or name), version, problem, config, machine, ranks (np, processes), threads, wall_s (time, runtime) "
        "and status set those fields. id and source become the tags row and from. Any other column becomes a tag, and "
        "one named as a known event a counter. An empty cell, NA or - is unknown. Rows named Total are left out.\n\n"
        "Wide: each row is a run. A column named after an MPI call, or with a unit of time in brackets, as in solve "
        "(s), is the time of that region.\n\n"
        "Long: with a column region (function, routine, phase, timer), rank, or metric and value, the rows that agree "
        "in all fields and tags are one run, in any order (the case of a value matters); a column such as repeat tells "
        "repeats apart. Beside region or rank, time is the region's exclusive time, visits (calls) its calls and group "
        "its paradigm; other numbers are further metrics, which are not added up if named inclusive or total, "
        "and subgroup, share, file, line and comment are left out. "
        "Without rank, a value is the sum over all ranks. With rank and perhaps thread, one that has no row for a "
        "region spent nothing there.\n\n"
        "A name in the column metric means what a column of that name would. Names in a column event or counter are "
        "counters, averaged over ranks.\n\n"
        "Times are seconds, unless the name, as in time_ms or Time [min], a row of units or a column unit says ms, us, "
        "ns, min or h. The CSV of perfkin runs, regions and export --fields reads back, without the apostrophe that "
        "guards a formula. Separators, titles and numbers are read as for counter-table. The limit is 16 million "
        "cells; a table of over 2,000 columns needs --as table.",
    .sniff = sniff,
    .read = read_table,
};
