#include "collectors/import/gpu/gpu_table.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"
#include "collectors/import/portability/heading.h"

enum { HEADER_LETTERS = 2048, TABLE_LIMIT = 10000 };

typedef struct {
    long offset;
    size_t line;
} GpuTableStart;

static bool is_header(const char *line, const void *context) {
    const GpuTables *tables = context;
    if (isdigit((unsigned char)line[*line == '"']))
        return false;
    char letters[HEADER_LETTERS];
    size_t count = 0, separators = 0;
    for (size_t i = 0; line[i] && count + 1 < sizeof letters; i++) {
        separators += strchr(",;\t|", line[i]) != NULL;
        if (!strchr(" _-\"", line[i]))
            letters[count++] = text_lower(line[i]);
    }
    letters[count] = '\0';
    return separators >= 2 && tables->is_header(letters);
}

bool gpu_table_sniff(const Input *input, const GpuTables *tables) {
    return input_has_line(input, is_header, tables);
}

// The line is known to be the header, so only its separator is in question.
static bool is_first_line(const Sheet *sheet) {
    return sheet->header.line == sheet->input->start_line + 1;
}

static bool read_table(Input *input, GpuTableStart place, size_t end_line, const GpuTables *tables, void *context,
                       Error *error) {
    input->start = place.offset;
    input->start_line = place.line - 1;
    Sheet sheet;
    bool ok = sheet_open(&sheet, input, &(SheetForm){"the tool's columns", .test = is_first_line});
    if (ok) {
        sheet.end_line = end_line;
        sheet.keeps_bytes = true;
        for (size_t i = 0; i < sheet.header.count; i++)
            sheet.is_text[i] = true;
        ok = tables->read(&sheet, context, error);
    }
    return sheet_close(&sheet, error) && ok;
}

bool gpu_table_read(Input *input, const GpuTables *tables, void *context, Error *error) {
    LIST(GpuTableStart) places = {0};
    input_rewind(input);
    long offset = ftell(input->file);
    for (const char *line = NULL; places.count <= TABLE_LIMIT && (line = input_line(input));) {
        if (is_header(line, tables))
            LIST_PUSH(&places, (GpuTableStart){offset, input->line_number});
        offset = ftell(input->file);
    }
    bool ok = input_check(input, error) && (places.count || error_set(error, "%s", tables->missing)) &&
              (places.count <= TABLE_LIMIT ||
               error_set(error, "it has more than the limit of %d tables; import its parts", TABLE_LIMIT));
    for (size_t i = 0; ok && i < places.count; i++)
        ok = read_table(input, places.items[i], i + 1 < places.count ? places.items[i + 1].line : 0, tables, context,
                        error);
    free(places.items);
    return ok;
}

void gpu_table_name_unread(Sheet *sheet, const char *known) {
    for (size_t i = 0; i < sheet->header.count; i++) {
        const Heading heading = heading_split(sheet->header.cells[i]);
        if (sheet->is_text[i] && !strstr(heading.stem, "__") && !strchr(heading.stem, '.') &&
            !sheet_is_named(heading.stem, known))
            doubts_unread(&sheet->input->doubts, sheet->header.cells[i]);
    }
}

uint64_t gpu_table_report(const Sheet *sheet) {
    uint64_t report = 1;
    for (size_t i = 0; i < sheet->header.count; i++)
        report = 31 * report + hash_of_text(sheet->header.cells[i]);
    return report;
}

size_t gpu_table_numbers(Sheet *sheet, const char *names) {
    const size_t column = sheet_find_column(&sheet->header, names);
    if (column != NO_INDEX)
        sheet->is_text[column] = false;
    return column;
}

// The whole number that a cell's digits begin with, whatever groups them, to the precision that `rounded` lacks.
static int64_t exact_whole(const char *cell, double rounded) {
    int64_t whole = 0;
    for (; *cell && (double)whole < rounded / 2; cell++)
        if (isdigit((unsigned char)*cell))
            whole = 10 * whole + (*cell - '0');
    return whole;
}

double gpu_table_moment(Sheet *sheet, size_t column, int64_t *epoch) {
    static const double latest = 4e18;
    const char *cell = sheet->row.cells[column];
    const double rounded = sheet_term(sheet, column);
    if (!isnan(rounded) && strpbrk(cell, "eE"))
        sheet_fail(sheet, "a spreadsheet has rounded the time stamp %.60s; import the tool's own file", cell);
    if (rounded > latest)
        doubts_add(&sheet->input->doubts, DOUBT_RANGE, sheet->header.cells[column], sheet->row.line);
    if (!sheet_ok(sheet) || !(rounded <= latest))
        return NAN;
    const int64_t whole = exact_whole(cell, floor(rounded));
    *epoch = *epoch < 0 ? whole : *epoch;
    return (double)(whole - *epoch);
}

const char *gpu_table_name(Sheet *sheet, size_t column) {
    const char *name = sheet_text(sheet, column);
    if (!*name)
        sheet_fail(sheet, "the row names no kernel or call; complete it, or remove it");
    return name;
}
