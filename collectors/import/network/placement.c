// A table of where each rank ran, perhaps with metrics.
#include "store/datasets/placement.h"

#include <math.h>
#include <string.h>

#include "collectors/import/importer.h"

enum { METRIC_LIMIT = 256, UNIT_LIMIT = 4096 };

static const char host_names[] = "host node hostname";

typedef struct {
    LIST(RankPlace) places;
    LIST(size_t) metric_columns;
    LIST(double) values; // by row, then metric
} PlacementTable;

static bool is_header(const Sheet *sheet) {
    return sheet->header.count == 2 || sheet_has(sheet, "socket core");
}

// -1 where it is missing.
static int read_index(Sheet *sheet, const char *name, int limit) {
    return (int)sheet_index(sheet, sheet_find_column(&sheet->header, name), name, limit, false);
}

// A column whose first cell has no digit, such as one of remarks, is no metric.
static bool find_metrics(const Sheet *sheet, PlacementTable *rows, Error *error) {
    for (size_t i = 0; i < sheet->header.count; i++) {
        const char *name = sheet->header.cells[i], *first = sheet->row.cells[i];
        const bool is_words = !sheet_is_missing(first) && !strpbrk(first, "0123456789");
        if (*name && !is_words && !sheet_is_named(name, "rank host node hostname socket core cpu"))
            ARENA_PUSH(&sheet->input->arena, &rows->metric_columns, i);
    }
    return rows->metric_columns.count <= METRIC_LIMIT || error_set(error, "the limit is %d metrics", METRIC_LIMIT);
}

static void read_row(Sheet *sheet, PlacementTable *rows) {
    Arena *arena = &sheet->input->arena;
    const int rank = read_index(sheet, "rank", SINK_LOCATION_LIMIT);
    RankPlace place = {.rank = (size_t)rank, .cpu = -1, .binding = PLACEMENT_BINDING_UNKNOWN, .share = NAN};
    place.socket = read_index(sheet, "socket", UNIT_LIMIT);
    place.core = read_index(sheet, "core", UNIT_LIMIT);
    place.host = arena_text(arena, sheet_text(sheet, sheet_find_column(&sheet->header, host_names)));
    if (rank < 0 || !*place.host)
        sheet_fail(sheet, "give each row its rank and host");
    ARENA_PUSH(arena, &rows->places, place);
    for (size_t i = 0; i < rows->metric_columns.count; i++)
        ARENA_PUSH(arena, &rows->values, sheet_number(sheet, rows->metric_columns.items[i]));
}

static bool write_run(const Sheet *sheet, const PlacementTable *rows, Sink *sink, Error *error) {
    const size_t count = rows->places.count, metrics = rows->metric_columns.count;
    RankPlace *places = ARENA_NEW(&sheet->input->arena, RankPlace, count);
    double *values = ARENA_NEW(&sheet->input->arena, double, count);
    for (size_t row = 0; row < count; row++) {
        const size_t rank = rows->places.items[row].rank;
        if (rank >= count || places[rank].host)
            return error_set(error, "its %zu rows must hold ranks 0 to %zu once each; check rank %zu", count, count - 1,
                             rank);
        places[rank] = rows->places.items[row];
    }
    sink_begin_run(sink, "placement")->ranks = (int)count;
    dataset_write(sink, &placement_dataset, places, count);
    for (size_t rank = 0; rank < count && metrics; rank++)
        sink_location(sink, &(Location){(int)rank, 0, "thread", places[rank].host, -1});
    for (size_t i = 0; i < metrics; i++) {
        const char *name = sheet->header.cells[rows->metric_columns.items[i]];
        const bool is_time = sheet_is_named(name, "time time_s");
        const Metric metric = {is_time ? "time" : name, is_time ? "s" : "", AGGREGATE_SUM, ORIGIN_REPORTED};
        for (size_t row = 0; row < count; row++)
            values[rows->places.items[row].rank] = rows->values.items[row * metrics + i];
        sink_values(sink, sink_metric(sink, &metric), NODE_WHOLE_RUN, values);
    }
    sink_end_run(sink);
    return sink_check(sink, error);
}

static bool read_placement(Sheet *sheet, Sink *sink, Error *error) {
    PlacementTable rows = {0};
    while (sheet_next(sheet)) {
        if (!rows.places.count && !find_metrics(sheet, &rows, error))
            return false;
        read_row(sheet, &rows);
    }
    return sheet_ok(sheet) && write_run(sheet, &rows, sink, error);
}

const Importer placement_importer = {
    .name = "placement",
    .summary = "a table of each rank's host, socket and core",
    .manual =
        "The columns rank and host, alone or with socket, core or both; cores count from 0 in each socket. Any "
        "further column of numbers is a metric, such as time_s. With --into RUN it says where that run's ranks ran.",
    .table = {"rank, host, and socket or core", {host_names, "rank"}, is_header},
    .read_table = read_placement,
};
