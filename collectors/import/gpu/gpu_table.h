// The CSV tables of GPU tools. A file may hold several, with a job's output before, among and after them.
#pragma once

#include "base/parse/sheet.h"

typedef struct {
    // Given a line in lower case, without blanks, underscores and quotes.
    bool (*is_header)(const char *letters);
    // Reads the rows with sheet_next.
    bool (*read)(Sheet *sheet, void *context, Error *error);
    const char *missing; // the error for a file without such a table
} GpuTables;

bool gpu_table_sniff(const Input *input, const GpuTables *tables);
// No column says anything about the decimal mark until `read` clears its Sheet.is_text.
bool gpu_table_read(Input *input, const GpuTables *tables, void *context, Error *error);

// Names as unread the columns of text that are none of `known`, whatever unit follows in brackets.
// Names of metrics, such as dram__bytes.sum, are left to the caller.
void gpu_table_name_unread(Sheet *sheet, const char *known);
// Equal for tables with the same columns.
uint64_t gpu_table_report(const Sheet *sheet);
// sheet_find_column, for a column of numbers.
size_t gpu_table_numbers(Sheet *sheet, const char *names);
// A time stamp less the first that was read, which is kept in `epoch`: nanoseconds since boot exceed a double's digits.
// NaN if it is missing or impossible.
double gpu_table_moment(Sheet *sheet, size_t column, int64_t *epoch);
// The kernel's or call's name, which must be there.
const char *gpu_table_name(Sheet *sheet, size_t column);
