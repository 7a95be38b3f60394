// A table of where each node sits in a torus or mesh.
#include <math.h>

#include "base/names.h"
#include "base/parse/sheet.h"
#include "collectors/import/importer.h"
#include "store/datasets/network.h"

static const char host_names[] = "host node hostname";
static const char *const axes[] = {"x a", "y b", "z c", "d", "e", "f", "g", "h"};

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next;
    (void)context;
    return sheet_find_column(header, host_names) != NO_INDEX && sheet_find_column(header, axes[0]) != NO_INDEX &&
           sheet_find_column(header, "rank") == NO_INDEX;
}

static Sniff sniff_coordinates(const Input *input) {
    return sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

static bool read_place(Sheet *sheet, Buffer *place, Error *error) {
    for (size_t d = 0; d < COUNT_OF(axes); d++) {
        const size_t column = sheet_find_column(&sheet->header, axes[d]);
        double value = NAN;
        if (column == NO_INDEX)
            continue;
        if (!sheet_number(sheet, column, &value, error))
            return false;
        if (!(value >= 0 && value < 1e9 && value == floor(value)))
            return sheet_fail(sheet, error, "a coordinate must be a whole number from 0");
        buffer_format(place, "%s%.0f", d ? ":" : "", fabs(value));
    }
    return true;
}

static bool read_coordinates(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    Sheet sheet;
    Names hosts = {0};
    LIST(HostCoordinates) places = {0};
    bool ok = sheet_open(&sheet, input, is_header, NULL, "host and x", error);
    while (ok && sheet_next(&sheet)) {
        const char *host = sheet_unguarded(sheet_cell(&sheet.row, sheet_find_column(&sheet.header, host_names)));
        Buffer place = {0};
        ok = read_place(&sheet, &place, error) &&
             ((*host && names_add(&hosts, &input->arena, host) == places.count) ||
              sheet_fail(&sheet, error, "host '%.40s' is empty or given twice; give each one row", host));
        ARENA_PUSH(&input->arena, &places,
                   (HostCoordinates){arena_text(&input->arena, host), buffer_into_arena(&place, &input->arena)});
    }
    ok = ok && sheet_check(&sheet, error) && (places.count || error_set(error, "it has no rows; add one a node"));
    sheet_close(&sheet);
    if (!ok)
        return false;
    sink_begin_run(sink, "coordinates");
    dataset_write(sink, &node_coordinates_dataset, places.items, places.count);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer coordinates_importer = {
    .name = "coordinates",
    .summary = "a table of nodes' coordinates in a torus or mesh",
    .manual = "The column host, and x, y and z or a to h, counted from 0. Import it with --into RUN.",
    .sniff = sniff_coordinates,
    .read = read_coordinates,
};
