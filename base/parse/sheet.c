#include "base/parse/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse/numeral.h"
#include "base/parse/units.h"
#include "base/text.h"

enum { MARK_POINT = 1, MARK_COMMA = 2 };

static void free_row(SheetRow *row) {
    free(row->cells);
    free(row->is_read);
    buffer_free(&row->text);
    *row = (SheetRow){0};
}

static size_t filled_width(const SheetRow *row) {
    size_t width = row->count;
    while (width && !*row->cells[width - 1])
        width--;
    return width;
}

// Adds what is between the quotes, which may span lines, and returns what follows them; NULL if they never close.
static const char *add_quoted(Sheet *sheet, SheetRow *row, const char *text) {
    while (text && row->text.length <= INPUT_LINE_LIMIT) {
        const size_t length = strcspn(text, "\"");
        buffer_add_bytes(&row->text, text, length);
        text += length;
        if (*text && text[1] != '"')
            return text + 1;
        buffer_add_char(&row->text, *text ? '"' : ' ');
        text = *text ? text + 2 : input_line(sheet->input);
    }
    error_raise(&sheet->error, ERROR_FAILED,
                "line %zu: a quote is never closed; close it, or copy the whole file again", row->line);
    return NULL;
}

static bool split(Sheet *sheet, SheetRow *row, const char *text) {
    const char separator[] = {sheet->separator, '\0'};
    size_t count = 0;
    buffer_truncate(&row->text, 0);
    do {
        text += strspn(text, sheet->separator == '\t' ? " " : " \t");
        text += text_starts(text, "=\""); // how a spreadsheet is told to keep a cell as text
        if (*text == '"' && !(text = add_quoted(sheet, row, text + 1)))
            return false;
        const size_t length = strcspn(text, separator);
        buffer_add_bytes(&row->text, text, length);
        buffer_add_bytes(&row->text, "", 1);
        text += length;
        if (++count > SHEET_COLUMN_LIMIT)
            return error_set(&sheet->error, "line %zu has more than the limit of %d columns", row->line,
                             SHEET_COLUMN_LIMIT);
    } while (*text++);
    if (count > row->capacity)
        row->cells = memory_resize(row->cells, row->capacity = count, sizeof *row->cells);
    for (char *cell = row->text.bytes, *next = NULL; row->count < count; cell = next) {
        next = cell + strlen(cell) + 1;
        row->cells[row->count++] = text_trim(cell);
    }
    return true;
}

// A rule or a code fence, or a row of units such as [s] or (count); a blank row too.
static bool is_ornament(const SheetRow *row) {
    for (size_t i = 0; i < row->count; i++) {
        const char *cell = row->cells[i];
        const bool is_bracketed = (*cell == '[' && text_ends(cell, "]")) || (*cell == '(' && text_ends(cell, ")"));
        const bool is_unit = is_bracketed ? cell[strspn(cell, "()0123456789.,")] != '\0'
                                          : i > 0 && !row->cells[0][strspn(row->cells[0], "-")] &&
                                                (sheet_is_named(cell, "count %") || units_per_second(cell) > 0 ||
                                                 units_scale(cell, UNIT_BYTES) > 0);
        if (cell[strspn(cell, "-=:+ ")] && !text_starts(cell, "```") && !is_unit)
            return false;
    }
    return true;
}

// A spreadsheet's error in the first cell looks like a comment, but its row holds data.
static bool starts_with_error(const char *line) {
    static const char *const errors[] = {"#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (text_starts(line, errors[i]))
            return true;
    return false;
}

// The next row that says something. With `uncomment`, a comment counts too: NumPy writes its header as one.
static bool read_row(Sheet *sheet, SheetRow *row, bool uncomment) {
    const char *line = NULL;
    row->count = 0;
    while (!sheet->error.kind && (line = input_line(sheet->input))) {
        line += text_starts(line, "\ufeff") ? strlen("\ufeff") : 0; // where files were joined
        const char *start = line + strspn(line, " ");
        const bool is_comment =
            *start == '#' && (start[1] == ' ' || start[1] != sheet->separator) && !starts_with_error(start);
        if (is_comment && !uncomment && !sheet->reads_comments)
            continue;
        row->line = sheet->input->line_number;
        if (split(sheet, row, is_comment ? start + 1 : line) && !is_ornament(row))
            return true;
        row->count = 0;
    }
    return false;
}

static void go_to(Input *input, long offset, size_t line) {
    fseek(input->file, offset, SEEK_SET);
    input->line_number = line;
}

static bool is_header(const Sheet *sheet, SheetTest *test) {
    for (size_t i = 0; i < COUNT_OF(sheet->form.columns) && sheet->form.columns[i]; i++)
        if (!sheet_has(sheet, sheet->form.columns[i]))
            return false;
    return !test || test(sheet);
}

// Leaves the input just after the header.
static bool find_header(Sheet *sheet, bool uncomment, SheetTest *test) {
    Input *input = sheet->input;
    input_rewind(input);
    sheet->error.kind = ERROR_NONE;
    for (int tried = 0; tried <= SHEET_TITLE_LIMIT && read_row(sheet, &sheet->header, uncomment); tried++) {
        const size_t named = filled_width(&sheet->header);
        if (named < 2)
            continue;
        sheet->body_offset = ftell(input->file);
        sheet->body_line = input->line_number;
        read_row(sheet, &sheet->row, false);
        go_to(input, sheet->body_offset, sheet->body_line);
        sheet->error.kind = ERROR_NONE; // sheet_next meets it again
        sheet->header.count = CLAMP(filled_width(&sheet->row), named, sheet->header.count);
        if (is_header(sheet, test))
            return true;
    }
    return false;
}

static void read_units(Sheet *sheet) {
    SheetRow *units = &sheet->units;
    const bool line_ended = sheet->input->line_ended;
    const char *line = input_line(sheet->input);
    units->line = sheet->input->line_number;
    if (!line || !split(sheet, units, line) || !is_ornament(units))
        units->count = 0;
    for (size_t i = 0; i < units->count; i++) {
        char *cell = units->text.bytes + (units->cells[i] - units->text.bytes);
        cell += strspn(cell, "[(");
        cell[strcspn(cell, "])")] = '\0';
        units->cells[i] = cell;
    }
    sheet->error.kind = ERROR_NONE; // sheet_next meets it again
    go_to(sheet->input, sheet->body_offset, sheet->body_line);
    sheet->input->line_ended = line_ended;
}

// Read as any one encoding, names and units in another would be silently wrong.
static bool check_encoding(Sheet *sheet, const SheetRow *row) {
    for (size_t i = 0; i < row->count && !sheet->keeps_bytes; i++)
        if (!text_is_utf8(row->cells[i]))
            return error_set(&sheet->error, "line %zu: column %zu is not UTF-8; " INPUT_ENCODING_REMEDY, row->line,
                             i + 1);
    return true;
}

// The separator that a first line such as sep=; declares, or 0.
static char declared_separator(Input *input) {
    input_rewind(input);
    const char *line = input_line(input);
    line = line ? line + (*line == '"') : "";
    return (char)(text_starts_nocase(line, "sep=") ? line[strlen("sep=")] : '\0');
}

static bool open_among(Sheet *sheet, const char *separators, SheetTest *test) {
    const char declared[] = {declared_separator(sheet->input), '\0'};
    Error cause = {0};
    for (int uncomment = 0; uncomment <= 1; uncomment++) {
        char best = 0;
        size_t widest = 0;
        for (const char *separator = *declared ? declared : separators; *separator; separator++) {
            sheet->separator = *separator;
            if (find_header(sheet, uncomment, test) && sheet->header.count > widest) {
                best = *separator;
                widest = sheet->header.count;
            }
            if (sheet->error.kind && !uncomment)
                cause = sheet->error;
        }
        sheet->separator = best;
        if (best && find_header(sheet, uncomment, test)) {
            sheet->is_text = memory_alloc(sheet->header.count, sizeof *sheet->is_text);
            read_units(sheet);
            if (check_encoding(sheet, &sheet->header)) // sheet_close tells
                check_encoding(sheet, &sheet->units);
            return true;
        }
    }
    if (cause.kind)
        return error_set(&sheet->error, "%s", cause.message);
    return error_set(&sheet->error, "found no header row with %s; separate the columns by commas, semicolons or tabs",
                     sheet->form.wanted);
}

bool sheet_open(Sheet *sheet, Input *input, const SheetForm *form) {
    static const char separators[] = "\t;,|";
    *sheet = (Sheet){.input = input, .form = *form};
    if (!input_is_text(input))
        return error_set(&sheet->error, "this is not a text file; save the table as CSV in UTF-8");
    if (open_among(sheet, separators, form->test) || (form->lax_test && open_among(sheet, separators, form->lax_test)))
        return true;
    const Error cause = sheet->error;
    return (form->allows_blanks && open_among(sheet, " ", form->test)) || error_set(&sheet->error, "%s", cause.message);
}

bool sheet_sniff(const Input *input, const SheetForm *form) {
    Input head;
    if ((form->mark && !strcasestr(input->head, form->mark)) || !input_open_head(&head, input))
        return false;
    SheetForm strict = *form;
    strict.lax_test = NULL;
    Sheet sheet;
    const bool found = sheet_open(&sheet, &head, &strict);
    sheet_close(&sheet, &(Error){0});
    input_close(&head);
    return found;
}

static bool repeats_header(const Sheet *sheet) {
    for (size_t i = 0; i < sheet->header.count; i++)
        if (!text_equal(sheet->header.cells[i], sheet_cell(&sheet->row, i)))
            return false;
    return true;
}

static bool check_width(Sheet *sheet) {
    const SheetRow *row = &sheet->row;
    const size_t width = sheet->header.count;
    if (filled_width(row) > width)
        return sheet_fail(sheet,
                          "%zu cells, but the header has %zu; name every column, and quote cells that contain '%c'",
                          filled_width(row), width, sheet->separator);
    const bool is_whole = sheet->least_width && row->count > sheet->least_width;
    if (!sheet->input->line_ended && !is_whole &&
        (row->count < width || (row->count == width && !*row->cells[width - 1] && !sheet->may_end_empty)))
        return sheet_fail(sheet,
                          "the file is truncated after %zu of this row's %zu cells; copy it again, or complete the "
                          "row and end it with a line break",
                          filled_width(row), width);
    if (row->count < (sheet->least_width ? sheet->least_width : width))
        return sheet_fail(sheet,
                          "only %zu of the header's %zu cells; complete the row with empty cells, or start it with #",
                          row->count, width);
    return true;
}

// A lone sentence, as in a footnote. A lone word may be all that is left of a row.
static bool is_remark(const Sheet *sheet) {
    return filled_width(&sheet->row) == 1 && sheet->input->line_ended && strchr(sheet->row.cells[0], ' ');
}

static bool is_job_output(const Sheet *sheet) {
    const SheetRow *row = &sheet->row;
    if (!sheet->is_in_log)
        return false;
    if (!*row->cells[0] || sheet_is_number(row->cells[0]))
        return filled_width(row) == 1 && *row->cells[0] && sheet->input->line_ended;
    return row->count != sheet->header.count || !*row->cells[1];
}

void sheet_watch_columns(Sheet *sheet) {
    sheet->row.is_read = memory_alloc(SHEET_COLUMN_LIMIT, sizeof *sheet->row.is_read);
}

void sheet_ignore_columns(Sheet *sheet) {
    free(sheet->row.is_read);
    sheet->row.is_read = NULL;
}

void sheet_name_unread(Sheet *sheet) {
    for (size_t i = 0; sheet->row.is_read && i < sheet->header.count; i++)
        if (!sheet->row.is_read[i])
            doubts_unread(&sheet->input->doubts, sheet->header.cells[i]);
}

bool sheet_next(Sheet *sheet) {
    while (read_row(sheet, &sheet->row, false) && (!sheet->end_line || sheet->row.line < sheet->end_line))
        if (!repeats_header(sheet) && !is_remark(sheet) && !is_job_output(sheet))
            return sheet->has_rows = check_width(sheet) && check_encoding(sheet, &sheet->row);
    sheet_name_unread(sheet);
    return false;
}

bool sheet_fail(Sheet *sheet, const char *format, ...) {
    if (!sheet_ok(sheet))
        return false;
    va_list arguments;
    va_start(arguments, format);
    const char *problem = arena_vformat(&sheet->input->arena, format, arguments);
    va_end(arguments);
    return error_set(&sheet->error, "line %zu: %s", sheet->row.line, problem);
}

bool sheet_ok(const Sheet *sheet) {
    return !sheet->error.kind;
}

bool sheet_check_rows(Sheet *sheet) {
    return sheet_ok(sheet) &&
           (sheet->has_rows ||
            error_set(&sheet->error, "no row follows the header in line %zu; check that the file is complete",
                      sheet->header.line));
}

bool sheet_close(Sheet *sheet, Error *error) {
    const bool ok =
        input_check(sheet->input, error) && (sheet_ok(sheet) || error_set(error, "%s", sheet->error.message));
    free_row(&sheet->header);
    free_row(&sheet->row);
    free_row(&sheet->units);
    free(sheet->is_text);
    free(sheet->marks);
    return ok;
}

const char *sheet_cell(const SheetRow *row, size_t column) {
    if (row->is_read && column < row->count)
        row->is_read[column] = true;
    return column < row->count ? row->cells[column] : "";
}

const char *sheet_text(const Sheet *sheet, size_t column) {
    return sheet_unguarded(sheet_cell(&sheet->row, column));
}

// Reads the whole table once more, for the numbers that can be read in only one way.
static void survey_marks(Sheet *sheet) {
    Input *input = sheet->input;
    const long offset = ftell(input->file);
    const size_t line = input->line_number, width = sheet->header.count;
    const bool line_ended = input->line_ended;
    Sheet scout = {.input = input, .separator = sheet->separator, .reads_comments = sheet->reads_comments};
    sheet->marks = memory_alloc(width + 1, 1);
    go_to(input, sheet->body_offset, sheet->body_line);
    while (read_row(&scout, &scout.row, false)) {
        for (size_t i = 0; i < MIN_OF(width, scout.row.count); i++) {
            const Numeral numeral = numeral_read(scout.row.cells[i]);
            if (sheet->is_text[i] || !isnan(numeral.with_point) == !isnan(numeral.with_comma))
                continue;
            sheet->marks[i] |= isnan(numeral.with_point) ? MARK_COMMA : MARK_POINT;
            sheet->marks[width] |= sheet->marks[i];
        }
    }
    free_row(&scout.row);
    go_to(input, offset, line);
    input->line_ended = line_ended;
}

static int decimal_mark(Sheet *sheet, size_t column) {
    if (!sheet->marks)
        survey_marks(sheet);
    const int mark = sheet->marks[column] ? sheet->marks[column] : sheet->marks[sheet->header.count];
    // Where 1.234 is over a thousand, spreadsheets do not separate cells by commas.
    const bool is_plain = sheet->separator == ',' && !sheet->groups_three && !strchr(sheet->row.cells[column], ',');
    return !mark && is_plain ? MARK_POINT : mark;
}

// A few digits and nothing else can be read in only one way, and are most of any large table.
static bool read_plain_integer(const char *cell, double *value) {
    enum { EXACT_DIGITS = 15 };
    size_t length = 0;
    for (*value = 0; length < EXACT_DIGITS && cell[length] >= '0' && cell[length] <= '9'; length++)
        *value = 10 * *value + (cell[length] - '0');
    return length > 0 && !cell[length];
}

double sheet_number(Sheet *sheet, size_t column) {
    const char *cell = sheet_cell(&sheet->row, column), *name = sheet_cell(&sheet->header, column);
    double value = NAN;
    if (!*cell || read_plain_integer(cell, &value))
        return value;
    const Numeral numeral = numeral_read(cell);
    value = isnan(numeral.with_point) ? numeral.with_comma : numeral.with_point;
    if (isnan(value) && !sheet_is_missing(cell) && numeral_is_undefined(cell))
        return doubts_amount(&sheet->input->doubts, name, sheet->row.line, INFINITY);
    if (isnan(value) && !sheet_is_missing(cell))
        sheet_fail(sheet, "'%.60s' in column %zu (%.80s) is not a number; correct it, or leave it empty", cell,
                   column + 1, name);
    if (isnan(numeral.with_comma) || value == numeral.with_comma)
        return value;
    const int mark = decimal_mark(sheet, column);
    if (mark == MARK_POINT || mark == MARK_COMMA)
        return mark == MARK_COMMA ? numeral.with_comma : numeral.with_point;
    if (sheet->groups_three && sheet->separator == ',') {
        if (strchr(cell, '.'))
            doubts_add(&sheet->input->doubts, DOUBT_GROUPED, cell, sheet->row.line);
        return numeral_take_grouped(&cell);
    }
    sheet_fail(sheet,
               "'%s' in column %zu (%.80s) is ambiguous: its mark may be decimal or group thousands; save the "
               "table with commas between cells, decimal points and no digit grouping",
               cell, column + 1, name);
    return NAN;
}

double sheet_amount(Sheet *sheet, size_t column) {
    return doubts_amount(&sheet->input->doubts, sheet_cell(&sheet->header, column), sheet->row.line,
                         sheet_number(sheet, column));
}

double sheet_index(Sheet *sheet, size_t column, const char *what, double limit, bool is_needed) {
    const char *cell = sheet_cell(&sheet->row, column);
    const double value = sheet_is_number(cell) ? sheet_number(sheet, column) : (double)NAN;
    if (value >= 0 && value < limit && value == floor(value))
        return fabs(value);
    if (!is_needed && (sheet_is_missing(cell) || value == -1))
        return -1;
    if (isnan(value) && *cell)
        sheet_fail(sheet, "'%.40s' in column %zu is no %s; correct it", cell, column + 1, what);
    sheet_fail(sheet, "%.40s is %.40s, which is no %s from 0 to %.0f; correct it", sheet_cell(&sheet->header, column),
               *cell ? cell : "missing", what, limit - 1);
    return 0;
}

double sheet_term(Sheet *sheet, size_t column) {
    if (column != NO_INDEX && sheet_is_missing(sheet_cell(&sheet->row, column)))
        doubts_add(&sheet->input->doubts, DOUBT_NO_NUMBER, sheet_cell(&sheet->header, column), sheet->row.line);
    return sheet_amount(sheet, column);
}

const char *sheet_unguarded(const char *cell) {
    if (*cell != '\'')
        return cell;
    const char first = cell[1 + strspn(cell + 1, " \t")];
    return first && strchr("=+-@", first) ? cell + 1 : cell;
}

bool sheet_is_missing(const char *cell) {
    return !*cell || sheet_is_named(cell, "na n/a n.a. #n/a <na> nan _nan null none nil missing _ __ ? . \\n \u2013 "
                                          "\u2014 <not_counted> <not_supported>");
}

bool sheet_is_number(const char *cell) {
    const Numeral numeral = numeral_read(cell);
    return !isnan(numeral.with_point) || !isnan(numeral.with_comma);
}

bool sheet_is_named(const char *cell, const char *names) {
    for (const char *name = names; *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");
        size_t same = 0;
        while (same < length && name[same] == (cell[same] == ' ' || cell[same] == '-' ? '_' : text_lower(cell[same])))
            same++;
        if (same == length && !cell[same])
            return true;
        name += length;
    }
    return false;
}

size_t sheet_find_column(const SheetRow *header, const char *names) {
    for (size_t i = 0; i < header->count; i++)
        if (sheet_is_named(header->cells[i], names))
            return i;
    return NO_INDEX;
}

bool sheet_has(const Sheet *sheet, const char *names) {
    return sheet_find_column(&sheet->header, names) != NO_INDEX;
}
