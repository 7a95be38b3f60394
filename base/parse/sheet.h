// A streaming reader of tables as people save them: commas, semicolons or tabs, a sep= line, quotes, padding, title
// rows, blank rows, rules, rows of units, # comments, repeated headers, decimal commas and digit grouping.
//
//   sheet_open, while (sheet_next) { sheet_text, sheet_number, sheet_fail }, sheet_close
//
// The first failure sticks and ends the rows, and sheet_close hands it over.
#pragma once

#include "base/parse/input.h"

enum { SHEET_COLUMN_LIMIT = 100000, SHEET_TITLE_LIMIT = 100 };

// Cells are unquoted and trimmed.
typedef struct {
    const char **cells;
    size_t count, capacity;
    size_t line; // where it starts
    Buffer text;
    bool *is_read; // by column, whether sheet_cell gave it out; NULL unless unread columns are named
} SheetRow;

typedef struct Sheet Sheet;
// Whether `header` is the header of the wanted table, given `row`, which follows it or else has no cells.
typedef bool SheetTest(const Sheet *sheet);

// What tells a table's header from the rows around it. Only `wanted` must be given.
typedef struct {
    const char *wanted;     // completes "found no header row with ..."
    const char *columns[3]; // that it must have, each as for sheet_has
    SheetTest *test;
    SheetTest *lax_test; // for reading only, if no row passes `test`: the user has said what the table is
    const char *mark;    // for sniffing only: text that the head must hold, in any case
    bool allows_blanks;  // as the separator of last resort, as numpy.savetxt writes it
    const void *context; // for the tests
} SheetForm;

struct Sheet {
    SheetRow header;     // without blank columns at its end; others are kept, with the name ""
    SheetRow row;        // after sheet_next: at least as many cells as the header
    SheetRow units;      // the row of units below the header, without brackets; it has no cells if there is none
    bool *is_text;       // set this for columns such as a version, which say nothing about the decimal mark
    bool may_end_empty;  // set this if the last column is mostly empty, so that the file may stop at its separator
    bool reads_comments; // set this if rows that start with # hold data
    bool keeps_bytes;    // set this if the names are a measured program's, which need not be UTF-8
    bool groups_three;   // set this if the tool never prints three decimals, so that 1.024 is whole unless others tell
                         // Set these for a table in a job's output, whose rows start with a number.
    bool is_in_log;      // other lines are passed over
    size_t end_line;     // the first that is not of this table, or 0
    size_t least_width;  // if not 0, a row may end after so many cells; read the others with sheet_cell

    Input *input;
    SheetForm form;
    char separator;
    bool has_rows;
    long body_offset;
    size_t body_line;
    unsigned char *marks; // the decimal marks seen in each column, and last in all; NULL until a number needs them
    Error error;
};

// For an importer's `sniff`: whether the input's head has such a header.
bool sheet_sniff(const Input *input, const SheetForm *form);
// Finds the separator and the header. Close it even if this fails.
bool sheet_open(Sheet *sheet, Input *input, const SheetForm *form);
// Has the columns that no row was asked for named among the input's doubts, when the rows end or at sheet_name_unread.
void sheet_watch_columns(Sheet *sheet);
void sheet_name_unread(Sheet *sheet);
void sheet_ignore_columns(Sheet *sheet);
// False at the end and after a failure, such as a row that is cut short, too long or not UTF-8.
bool sheet_next(Sheet *sheet);
// Fails at the present row, unless something has failed before. Returns false.
bool sheet_fail(Sheet *sheet, const char *format, ...) PRINTF_LIKE(2);
bool sheet_ok(const Sheet *sheet);
// Once the rows have ended: fails if there was none.
bool sheet_check_rows(Sheet *sheet);
// False if reading failed. That replaces any error that the caller drew from the rows or numbers that it lacked.
bool sheet_close(Sheet *sheet, Error *error);

// "" past the row's end.
const char *sheet_cell(const SheetRow *row, size_t column);
// The present row's cell, unguarded; "" for NO_INDEX.
const char *sheet_text(const Sheet *sheet, size_t column);
// The present row's number, where 12% is 0.12. NaN if it is missing, for NO_INDEX, and on failure. A number such as
// 1,234 is read as the rest of its column or else of the table suggests, and refused if nothing does.
double sheet_number(Sheet *sheet, size_t column);
// A count, time or size: NaN too if it is impossible, which the input's doubts then say.
double sheet_amount(Sheet *sheet, size_t column);
// The same for a term of a sum, which they also name if it is missing.
double sheet_term(Sheet *sheet, size_t column);
// A whole number below the limit, such as a rank, which is `what`. Unless it is needed, it may be missing or -1.
double sheet_index(Sheet *sheet, size_t column, const char *what, double limit, bool is_needed);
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
bool sheet_has(const Sheet *sheet, const char *names);
