// A table of where each node sits in a torus or mesh.
#include "base/names.h"
#include "collectors/import/importer.h"
#include "store/datasets/network.h"

static const char host_names[] = "host node hostname";
static const char *const axes[] = {"x a", "y b", "z c", "d", "e", "f", "g", "h"};

static bool lacks_ranks(const Sheet *sheet) {
    return !sheet_has(sheet, "rank");
}

static const char *read_place(Sheet *sheet) {
    Buffer place = {0};
    for (size_t d = 0; d < COUNT_OF(axes); d++) {
        const size_t column = sheet_find_column(&sheet->header, axes[d]);
        if (column != NO_INDEX)
            buffer_format(&place, "%s%.0f", d ? ":" : "", sheet_index(sheet, column, "coordinate", 1e9, true));
    }
    return buffer_into_arena(&place, &sheet->input->arena);
}

static bool read_coordinates(Sheet *sheet, Sink *sink, Error *error) {
    Arena *arena = &sheet->input->arena;
    Names hosts = {0};
    LIST(HostCoordinates) places = {0};
    while (sheet_next(sheet)) {
        const char *host = sheet_text(sheet, sheet_find_column(&sheet->header, host_names)), *place = read_place(sheet);
        if (!*host || names_add(&hosts, arena, host) < places.count)
            return sheet_fail(sheet, "host '%.40s' is empty or given twice; give each one row", host);
        ARENA_PUSH(arena, &places, (HostCoordinates){arena_text(arena, host), place});
    }

    sink_begin_run(sink, "coordinates");
    dataset_write(sink, &node_coordinates_dataset, places.items, places.count);
    sink_end_run(sink);
    return sink_check(sink, error);
}

const Importer coordinates_importer = {
    .name = "coordinates",
    .summary = "a table of nodes' coordinates in a torus or mesh",
    .manual = "The column host, and x, y and z or a to h, counted from 0. Import it with --into RUN.",
    .table = {"host and x", {host_names, "x a"}, lacks_ranks},
    .read_table = read_coordinates,
};
