// A streaming reader of tables as people save them: commas, semicolons or tabs, a sep= line, quotes, padding, title
// rows, blank rows, rules, rows of units, # comments, repeated headers, decimal commas and digit grouping.
//
//   sheet_open, while (sheet_next) { sheet.row.cells[i], sheet_number }, sheet_check, sheet_close
#pragma once

#include "base/parse/input.h"

enum { SHEET_COLUMN_LIMIT = 100000, SHEET_TITLE_LIMIT = 100 };

// Cells are unquoted and trimmed.
typedef struct {
    const char **cells;
    size_t count, capacity;
    size_t line; // where it starts
    Buffer text;
} SheetRow;

// Whether `header` is the header of the wanted table, given the row after it, which has no cells if there is none.
typedef bool SheetTest(const SheetRow *header, const SheetRow *next, const void *context);

typedef struct {
    SheetRow header;     // without blank columns at its end; others are kept, with the name ""
    SheetRow row;        // after sheet_next: at least as many cells as the header
    SheetRow units;      // the row of units below the header, without brackets; it has no cells if there is none
    bool *is_text;       // set this for columns such as a version, which say nothing about the decimal mark
    bool may_end_empty;  // set this if the last column is mostly empty, so that the file may stop at its separator
    bool reads_comments; // set this if rows that start with # hold data
    bool keeps_bytes;    // set this if the names are a measured program's, which need not be UTF-8
    // Set these for a table in a job's output, whose rows start with a number.
    bool is_in_log;     // other lines are passed over
    size_t end_line;    // the first that is not of this table, or 0
    size_t least_width; // if not 0, a row may end after so many cells; read the others with sheet_cell

    Input *input;
    char separator;
    long body_offset;
    size_t body_line;
    unsigned char *marks; // the decimal marks seen in each column, and last in all; NULL until a number needs them
    Error error;
} Sheet;

// For an importer's `sniff`: whether sheet_open would find a header in the input's head.
bool sheet_sniff(const Input *input, SheetTest *test, const void *context);
// Finds the separator and the header. `wanted` completes "found no header row with ...". Close it even if this fails.
bool sheet_open(Sheet *sheet, Input *input, SheetTest *test, const void *context, const char *wanted, Error *error);
// The same for a table of numbers, whose separator may as a last resort be blanks, as numpy.savetxt writes it.
bool sheet_open_numbers(Sheet *sheet, Input *input, SheetTest *test, const char *wanted, Error *error);
// False at the end, and at a row that is cut short, too long or not UTF-8; sheet_check tells which.
bool sheet_next(Sheet *sheet);
bool sheet_check(const Sheet *sheet, Error *error);
void sheet_close(Sheet *sheet);

// "" past the row's end.
const char *sheet_cell(const SheetRow *row, size_t column);
// The present row's number in this column; NaN if it is missing, and 12% is 0.12. A number such as 1,234 is read as the
// rest of its column or else of the table suggests, and refused if nothing does.
bool sheet_number(Sheet *sheet, size_t column, double *value, Error *error);
// Without the apostrophe that keeps a spreadsheet from running the cell as a formula.
const char *sheet_unguarded(const char *cell);
// Empty, or NA, n/a, NaN, null, -, <not counted> and the like.
bool sheet_is_missing(const char *cell);
// In any of the spellings that sheet_number reads.
bool sheet_is_number(const char *cell);
// Whether the cell is one of the blank-separated names. Case is ignored, and a blank or '-' in the cell stands for '_'.
bool sheet_is_named(const char *cell, const char *names);
// The first column that is named so, or NO_INDEX.
size_t sheet_find_column(const SheetRow *header, const char *names);

// error_set, for the present row.
#define sheet_fail(sheet, error, ...)                                                                                  \
    (error_raise(error, ERROR_FAILED, __VA_ARGS__), error_context(error, "line %zu", (sheet)->row.line))
