// A matrix with a row for each sender and a column for each receiver, which may be labelled with their ranks.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/parse/numeral.h"
#include "collectors/import/communication/matrix_file.h"

// Fewer cells could hold 0, 0, 1 as amounts by chance.
enum { LEAST_NUMBERED_CORNER = 4 };

// The number in "7", "r7" or "rank 7"; -1 for any other text.
static long label_number(const char *cell) {
    while (isalpha((unsigned char)*cell) || *cell == ' ' || *cell == '_')
        cell++;
    char *end = NULL;
    const long number = isdigit((unsigned char)*cell) ? strtol(cell, &end, 10) : -1;
    return end && !*end && number < TRAFFIC_RANK_LIMIT ? number : -1;
}

// Whether the cells from `first` on count up from 0 or 1.
static bool counts_up(const SheetRow *row, size_t first) {
    const long base = label_number(sheet_cell(row, first));
    for (size_t i = first; i < row->count; i++)
        if (label_number(row->cells[i]) != base + (long)(i - first))
            return false;
    return row->count > first + 1 && (base == 0 || base == 1);
}

static bool has_amounts(const SheetRow *row, size_t first) {
    for (size_t i = first; i < row->count; i++)
        if (!sheet_is_missing(row->cells[i]) && !sheet_is_number(row->cells[i]) && !numeral_is_undefined(row->cells[i]))
            return false;
    return row->count > first + 1;
}

// Such as "bytes,rank 0,rank 1", which is a matrix whatever follows.
static bool is_told_header(const SheetRow *header) {
    return matrix_file_amount(header->cells[0]) != AMOUNT_UNTOLD && counts_up(header, 1) &&
           label_number(header->cells[1]) == 0;
}

static bool has_corner(const SheetRow *header, const SheetRow *next) {
    if (is_told_header(header))
        return true;
    return counts_up(header, 1) && label_number(sheet_cell(next, 0)) == label_number(header->cells[1]) &&
           (!sheet_is_number(header->cells[0]) || header->count > LEAST_NUMBERED_CORNER);
}

static bool is_first_row(const Sheet *sheet) {
    const SheetRow *header = &sheet->header, *next = &sheet->row;
    return has_corner(header, next) || ((counts_up(header, 0) || has_amounts(header, 0)) && has_amounts(next, 0));
}

static const SheetForm form = {"src and dst, and no square of numbers", .test = is_first_row, .allows_blanks = true};

// The sheet takes the first row for a header. This makes it an ordinary row again, which others may equal.
static void reread_first_row(Sheet *sheet) {
    for (size_t i = 0; i < sheet->header.count; i++)
        sheet->header.cells[i] = "a cell of the matrix";
    input_rewind(sheet->input);
    while (sheet->input->line_number + 1 < sheet->header.line && input_line(sheet->input))
        ;
}

Sniff matrix_file_sniff_dense(const Input *input) {
    Input head;
    if (!input_open_head(&head, input))
        return SNIFF_NO;
    Sheet sheet;
    size_t rows = 0;
    const bool has_numbers = sheet_open(&sheet, &head, &form);
    bool is_square = false;
    if (has_numbers) {
        const bool may_be_labels = counts_up(&sheet.header, 0), is_cut = input->size > INPUT_HEAD_BYTES;
        const bool is_told = is_told_header(&sheet.header);
        reread_first_row(&sheet);
        while (sheet_next(&sheet))
            rows++;
        is_square = is_cut ? rows <= sheet.header.count
                           : rows == sheet.header.count || (may_be_labels && rows == sheet.header.count + 1);
        is_square |= is_told;
    }
    sheet_close(&sheet, &(Error){0});
    input_close(&head);
    return is_square ? SNIFF_YES : has_numbers ? SNIFF_MAYBE : SNIFF_NO;
}

static bool read_row(Sheet *sheet, size_t first, int src, MatrixFile *file) {
    for (size_t column = first; column < sheet->header.count; column++) {
        const char *cell = sheet->row.cells[column];
        // Tools that plot a matrix blank its diagonal.
        if (!*cell || (cell[0] == '0' && !cell[1]) || (column - first == (size_t)src && sheet_is_missing(cell)))
            continue;
        const double value = sheet_term(sheet, column);
        if (!sheet_ok(sheet))
            return false;
        if (isnan(value))
            continue;
        if (file->edges.count >= SINK_ROW_LIMIT)
            return sheet_fail(sheet, "more pairs talk than the limit of %d", SINK_ROW_LIMIT);
        LIST_PUSH(&file->edges, (TrafficEdge){src, (int)(column - first), value, NAN});
    }
    return true;
}

// A first row of 0, 1, 2, ... turns out to be labels when there is one row too many.
static void drop_first_row(TrafficEdges *edges) {
    size_t kept = 0;
    for (size_t i = 0; i < edges->count; i++)
        if (edges->items[i].src-- > 0)
            edges->items[kept++] = edges->items[i];
    edges->count = kept;
}

static bool read_rows(Sheet *sheet, MatrixFile *file, Error *error) {
    const size_t first = has_corner(&sheet->header, &sheet->row);
    const long base = label_number(sheet->header.cells[first]);
    const bool is_labelled = first || !has_amounts(&sheet->header, 0);
    const bool may_be_labels = !is_labelled && counts_up(&sheet->header, 0);
    file->amount = first ? matrix_file_amount(sheet->header.cells[0]) : AMOUNT_UNTOLD;
    file->ranks = (int)(sheet->header.count - first);
    file->has_all_ranks = true;
    if (!is_labelled)
        reread_first_row(sheet);
    int rows = 0;
    for (; sheet_next(sheet); rows++) {
        if (rows >= file->ranks + may_be_labels)
            return sheet_fail(sheet, "there are more rows than the %d columns; a matrix has one for each rank",
                              file->ranks);
        if (first && label_number(sheet->row.cells[0]) != base + rows)
            return sheet_fail(sheet, "the label is '%.40s', not %ld; put the rows in the order of the columns",
                              sheet->row.cells[0], base + rows);
        if (!read_row(sheet, first, rows, file))
            return false;
    }
    if (rows > file->ranks)
        drop_first_row(&file->edges);
    return rows >= file->ranks ||
           error_set(error, "from line %zu on it has %d rows and %d columns, but a matrix is square; %s",
                     sheet->header.line, rows, file->ranks,
                     sheet->header.line > 1 ? "correct any cell above that is no number, or copy the whole file again"
                                            : "copy the whole file again");
}

bool matrix_file_read_dense(Input *input, MatrixFile *file, Error *error) {
    Sheet sheet;
    const bool ok = sheet_open(&sheet, input, &form) && read_rows(&sheet, file, error);
    return sheet_close(&sheet, error) && ok;
}
