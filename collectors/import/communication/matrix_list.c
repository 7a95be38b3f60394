// A matrix as a list of edges, such as the comm view's own CSV.
#include <math.h>

#include "collectors/import/communication/matrix_file.h"

#define SRC_NAMES "src source sender from src_rank source_rank from_rank"
#define DST_NAMES "dst dest destination receiver target to dst_rank dest_rank destination_rank to_rank"
#define BYTES_NAMES "bytes byte size sizes volume bytes_sent total_bytes"
#define MESSAGES_NAMES "messages message msgs msg count counts message_count msg_count"
#define UNTOLD_NAMES "value weight amount"

Amount matrix_file_amount(const char *word) {
    return sheet_is_named(word, BYTES_NAMES)      ? AMOUNT_BYTES
           : sheet_is_named(word, MESSAGES_NAMES) ? AMOUNT_MESSAGES
                                                  : AMOUNT_UNTOLD;
}

// The first row must name ranks: a table of links between switches has the same header.
static bool names_ranks(const Sheet *sheet) {
    const size_t src = sheet_find_column(&sheet->header, SRC_NAMES), dst = sheet_find_column(&sheet->header, DST_NAMES);
    return sheet->row.count == 0 || sheet_is_number(sheet_cell(&sheet->row, src)) ||
           sheet_is_number(sheet_cell(&sheet->row, dst));
}

static SheetForm form_of(SheetTest *test) {
    return (SheetForm){"src, dst, and bytes or messages",
                       {SRC_NAMES, DST_NAMES, BYTES_NAMES " " MESSAGES_NAMES " " UNTOLD_NAMES},
                       test};
}

Sniff matrix_file_sniff_list(const Input *input) {
    const SheetForm form = form_of(names_ranks);
    return sheet_sniff(input, &form) ? SNIFF_YES : SNIFF_NO;
}

static int read_rank(Sheet *sheet, size_t column) {
    const double value = sheet_number(sheet, column);
    if (!(value >= 0 && value < TRAFFIC_RANK_LIMIT) || value != floor(value))
        sheet_fail(sheet, "'%.40s' in column %zu is no rank; write a whole number from 0 to %d",
                   sheet->row.cells[column], column + 1, TRAFFIC_RANK_LIMIT - 1);
    return sheet_ok(sheet) ? (int)value : 0;
}

// The amounts of one column, which are known in every row or in none.
typedef struct {
    size_t column, known;
} Amounts;

static double read_amount(Sheet *sheet, Amounts *amounts, size_t row) {
    const double value = sheet_number(sheet, amounts->column);
    if (value < 0)
        sheet_fail(sheet, "the amount in column %zu is negative; correct it", amounts->column + 1);
    amounts->known += isnan(value) ? 0U : 1U;
    if (amounts->known != 0 && amounts->known != row + 1)
        sheet_fail(sheet, "column %zu is empty in some rows only; fill it in all of them or in none",
                   amounts->column + 1);
    return value;
}

static bool read_rows(Sheet *sheet, MatrixFile *file, Error *error) {
    const SheetRow *header = &sheet->header;
    const size_t src = sheet_find_column(header, SRC_NAMES), dst = sheet_find_column(header, DST_NAMES);
    Amounts bytes = {sheet_find_column(header, BYTES_NAMES)}, messages = {sheet_find_column(header, MESSAGES_NAMES)};
    const bool is_told = bytes.column != NO_INDEX || messages.column != NO_INDEX;
    bytes.column = is_told ? bytes.column : sheet_find_column(header, UNTOLD_NAMES);
    for (size_t row = 0; sheet_next(sheet); row++) {
        TrafficEdge edge;
        edge.src = read_rank(sheet, src);
        edge.dst = read_rank(sheet, dst);
        edge.bytes = read_amount(sheet, &bytes, row);
        edge.messages = read_amount(sheet, &messages, row);
        if (row >= SINK_ROW_LIMIT)
            return sheet_fail(sheet, "there are more pairs than the limit of %d", SINK_ROW_LIMIT);
        file->ranks = MAX_OF(file->ranks, MAX_OF(edge.src, edge.dst) + 1);
        LIST_PUSH(&file->edges, edge);
    }
    if (is_told)
        file->amount = !bytes.known ? AMOUNT_MESSAGES : messages.known ? AMOUNT_BOTH : AMOUNT_BYTES;
    return bytes.known || messages.known || error_set(error, "it has no amounts; add a row for each pair of ranks");
}

bool matrix_file_read_list(Input *input, MatrixFile *file, Error *error) {
    const SheetForm form = form_of(NULL);
    Sheet sheet;
    const bool ok = sheet_open(&sheet, input, &form) && read_rows(&sheet, file, error);
    return sheet_close(&sheet, error) && ok;
}
