// A table of the bytes that were measured on each link of a network.
#include "collectors/import/importer.h"
#include "store/datasets/network.h"

static bool read_links(Sheet *sheet, Sink *sink, Error *error) {
    Arena *arena = &sheet->input->arena;
    LIST(MeasuredLink) links = {0};
    while (sheet_next(sheet)) {
        const char *from = sheet_text(sheet, sheet_find_column(&sheet->header, "from"));
        const char *to = sheet_text(sheet, sheet_find_column(&sheet->header, "to"));
        const double bytes = sheet_amount(sheet, sheet_find_column(&sheet->header, "measured_bytes"));
        if (!*from || !*to)
            return sheet_fail(sheet, "name both ends of the link, in from and to");
        ARENA_PUSH(arena, &links, (MeasuredLink){arena_text(arena, from), arena_text(arena, to), bytes});
    }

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
    .table = {"from, to and measured_bytes", {"from", "to", "measured_bytes"}},
    .read_table = read_links,
};
