// A table of the bytes that were measured on each link of a network.
#include <math.h>

#include "base/parse/sheet.h"
#include "collectors/import/importer.h"
#include "store/datasets/network.h"

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next;
    (void)context;
    return sheet_find_column(header, "from") != NO_INDEX && sheet_find_column(header, "to") != NO_INDEX &&
           sheet_find_column(header, "measured_bytes") != NO_INDEX;
}

static Sniff sniff_links(const Input *input) {
    return sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static bool read_links(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    Sheet sheet;
    Arena *arena = &input->arena;
    LIST(MeasuredLink) links = {0};
    bool ok = sheet_open(&sheet, input, is_header, NULL, "from, to and measured_bytes", error);
    while (ok && sheet_next(&sheet)) {
        const char *from = sheet_unguarded(sheet_cell(&sheet.row, sheet_find_column(&sheet.header, "from")));
        const char *to = sheet_unguarded(sheet_cell(&sheet.row, sheet_find_column(&sheet.header, "to")));
        double bytes = NAN;
        ok = sheet_number(&sheet, sheet_find_column(&sheet.header, "measured_bytes"), &bytes, error) &&
             ((*from && *to) || sheet_fail(&sheet, error, "name both ends of the link, in from and to")) &&
             (!(bytes < 0) || sheet_fail(&sheet, error, "measured_bytes is negative; did a counter wrap?"));
        ARENA_PUSH(arena, &links, (MeasuredLink){arena_text(arena, from), arena_text(arena, to), bytes});
    }
    ok = ok && sheet_check(&sheet, error) && (links.count || error_set(error, "it has no rows; add one a link"));
    sheet_close(&sheet);
    if (!ok)
        return false;
    sink_begin_run(sink, "link-traffic");
    dataset_write(sink, &link_traffic_dataset, links.items, links.count);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer link_traffic_importer = {
    .name = "link-traffic",
    .summary = "a table of the bytes measured on a network's links",
    .manual = "The columns from, to and measured_bytes, with a row for each link and direction. An end is a host, a "
              "switch, or coordinates such as 0:2:1. Rows of one link add up. Import it with --into RUN.",
    .sniff = sniff_links,
    .read = read_links,
};
