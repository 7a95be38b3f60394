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

// The amounts of one column.
typedef struct {
    size_t column, known;
    size_t first_gap; // its line, or 0
} Amounts;

static double read_amount(Sheet *sheet, Amounts *amounts) {
    const double value = sheet_amount(sheet, amounts->column);
    amounts->known += isnan(value) ? 0U : 1U;
    if (!amounts->first_gap && sheet_is_missing(sheet_cell(&sheet->row, amounts->column)))
        amounts->first_gap = sheet->row.line;
    if (amounts->known && amounts->first_gap)
        doubts_add(&sheet->input->doubts, DOUBT_NO_NUMBER, sheet->header.cells[amounts->column], amounts->first_gap);
    return value;
}

// A pair whose amount is unknown adds nothing to a column that others fill, as the note says.
static void fill_gaps(TrafficEdges *edges, bool has_bytes, bool has_messages) {
    for (size_t i = 0; i < edges->count; i++) {
        TrafficEdge *edge = &edges->items[i];
        edge->bytes = has_bytes ? fmax(edge->bytes, 0) : edge->bytes;
        edge->messages = has_messages ? fmax(edge->messages, 0) : edge->messages;
    }
}

static bool read_rows(Sheet *sheet, MatrixFile *file, Error *error) {
    const SheetRow *header = &sheet->header;
    const size_t src = sheet_find_column(header, SRC_NAMES), dst = sheet_find_column(header, DST_NAMES);
    Amounts bytes = {sheet_find_column(header, BYTES_NAMES)}, messages = {sheet_find_column(header, MESSAGES_NAMES)};
    sheet_watch_columns(sheet);
    const bool is_told = bytes.column != NO_INDEX || messages.column != NO_INDEX;
    bytes.column = is_told ? bytes.column : sheet_find_column(header, UNTOLD_NAMES);
    for (size_t row = 0; sheet_next(sheet); row++) {
        TrafficEdge edge;
        edge.src = (int)sheet_index(sheet, src, "rank", TRAFFIC_RANK_LIMIT, true);
        edge.dst = (int)sheet_index(sheet, dst, "rank", TRAFFIC_RANK_LIMIT, true);
        edge.bytes = read_amount(sheet, &bytes);
        edge.messages = read_amount(sheet, &messages);
        if (row >= SINK_ROW_LIMIT)
            return sheet_fail(sheet, "there are more pairs than the limit of %d", SINK_ROW_LIMIT);
        file->ranks = MAX_OF(file->ranks, MAX_OF(edge.src, edge.dst) + 1);
        LIST_PUSH(&file->edges, edge);
    }
    fill_gaps(&file->edges, bytes.known, messages.known);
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
