// A table of where each rank ran, perhaps with metrics.
#include "store/datasets/placement.h"

#include <math.h>
#include <string.h>

#include "base/parse/sheet.h"
#include "collectors/import/importer.h"

enum { METRIC_LIMIT = 256, UNIT_LIMIT = 4096 };

static const char host_names[] = "host node hostname";

typedef struct {
    LIST(RankPlace) places;
    LIST(size_t) metric_columns;
    LIST(double) values; // by row, then metric
} PlacementTable;

static bool is_header(const SheetRow *header, const SheetRow *next, const void *context) {
    (void)next;
    (void)context;
    return sheet_find_column(header, host_names) != NO_INDEX && sheet_find_column(header, "rank") != NO_INDEX &&
           (header->count == 2 || sheet_find_column(header, "socket core") != NO_INDEX);
}

static Sniff sniff_placement(const Input *input) {
    return sheet_sniff(input, is_header, NULL) ? SNIFF_YES : SNIFF_NO;
}

// -1 where it is missing.
static bool read_index(Sheet *sheet, const char *name, int limit, int *index, Error *error) {
    const size_t column = sheet_find_column(&sheet->header, name);
    double value = NAN;
    if (column != NO_INDEX && !sheet_number(sheet, column, &value, error))
        return false;
    if (!isnan(value) && (value < 0 || value >= limit || value != floor(value)))
        return sheet_fail(sheet, error, "%s must be a whole number from 0 to %d", name, limit - 1);
    *index = isnan(value) ? -1 : (int)value;
    return true;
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

static bool read_row(Sheet *sheet, PlacementTable *rows, Error *error) {
    Arena *arena = &sheet->input->arena;
    RankPlace place = {.cpu = -1, .binding = PLACEMENT_BINDING_UNKNOWN, .share = NAN};
    int rank = -1;
    if (!read_index(sheet, "rank", SINK_LOCATION_LIMIT, &rank, error) ||
        !read_index(sheet, "socket", UNIT_LIMIT, &place.socket, error) ||
        !read_index(sheet, "core", UNIT_LIMIT, &place.core, error))
        return false;
    place.host =
        arena_text(arena, sheet_unguarded(sheet_cell(&sheet->row, sheet_find_column(&sheet->header, host_names))));
    if (rank < 0 || !*place.host)
        return sheet_fail(sheet, error, "give each row its rank and host");
    place.rank = (size_t)rank;
    ARENA_PUSH(arena, &rows->places, place);
    for (size_t i = 0; i < rows->metric_columns.count; i++) {
        ARENA_PUSH(arena, &rows->values, NAN);
        if (!sheet_number(sheet, rows->metric_columns.items[i], &rows->values.items[rows->values.count - 1], error))
            return false;
    }
    return true;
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

static bool read_placement(Input *input, Sink *sink, const Options *options, Error *error) {
    (void)options;
    Sheet sheet;
    PlacementTable rows = {0};
    bool ok = sheet_open(&sheet, input, is_header, NULL, "rank, host, and socket or core", error);
    while (ok && sheet_next(&sheet))
        ok = (rows.places.count || find_metrics(&sheet, &rows, error)) && read_row(&sheet, &rows, error);
    ok = ok && sheet_check(&sheet, error) &&
         (rows.places.count || error_set(error, "it has no rows; add one a rank")) &&
         write_run(&sheet, &rows, sink, error);
    sheet_close(&sheet);
    return ok;
}

const Importer placement_importer = {
    .name = "placement",
    .summary = "a table of each rank's host, socket and core",
    .manual =
        "The columns rank and host, alone or with socket, core or both; cores count from 0 in each socket. Any "
        "further column of numbers is a metric, such as time_s. With --into RUN it says where that run's ranks ran.",
    .sniff = sniff_placement,
    .read = read_placement,
};
