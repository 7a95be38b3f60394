// Where each rank lies in the application's domain, and the application's own values there.
#include <math.h>

#include "base/names.h"
#include "base/number.h"
#include "collectors/import/importer.h"
#include "store/datasets/decomposition.h"

#define RANK_NAMES "rank mpi_rank"
#define SOURCE "an imported table"

enum { AXES = DECOMPOSITION_BOX_AXES, FIELD_LIMIT = 256 };

static const char *const point_names[AXES] = {"x ix i", "y iy j", "z iz k"};
static const char *const low_names[AXES] = {"x0 xlo x_lo xmin x_min", "y0 ylo y_lo ymin y_min",
                                            "z0 zlo z_lo zmin z_min"};
static const char *const high_names[AXES] = {"x1 xhi x_hi xmax x_max", "y1 yhi y_hi ymax y_max",
                                             "z1 zhi z_hi zmax z_max"};

typedef struct {
    size_t column;
    const char *name;
    LIST(double) values;
    bool has_number;
    size_t first_text_line; // 0 if it has no text
} FieldColumn;

typedef struct {
    Sheet *sheet;
    Arena *arena;
    size_t rank_column, points[AXES], lows[AXES], highs[AXES];
    int point_axes, box_axes;
    LIST(FieldColumn) fields;
    LIST(double) ranks;
    LIST(DecompositionPoint) grid;
    LIST(DecompositionBox) boxes;
    Names seen_ranks, seen_points;
    int rank_count;
} DomainTable;

static bool has_fields(const Sheet *sheet) {
    return sheet->header.count > 1;
}

// Beside a host, coordinates are more likely the network's.
static bool has_places(const Sheet *sheet) {
    return sheet_has(sheet, low_names[0]) ||
           (sheet_has(sheet, point_names[0]) && !sheet_has(sheet, "host hostname node"));
}

// The axes are those that the first row fills in.
static int find_axes(const Sheet *sheet, const char *const *names, size_t *columns) {
    int count = 0;
    for (int axis = 0; axis < AXES; axis++) {
        columns[axis] = sheet_find_column(&sheet->header, names[axis]);
        count = sheet_is_missing(sheet_cell(&sheet->row, columns[axis])) ? count : axis + 1;
    }
    return count;
}

static bool find_columns(DomainTable *table, Error *error) {
    Sheet *sheet = table->sheet;
    table->rank_column = sheet_find_column(&sheet->header, RANK_NAMES);
    const int low_axes = find_axes(sheet, low_names, table->lows);
    const int high_axes = find_axes(sheet, high_names, table->highs);
    table->box_axes = MAX_OF(low_axes, high_axes);
    table->point_axes = find_axes(sheet, point_names, table->points);
    Names names = {0};
    for (size_t column = 0; column < sheet->header.count; column++) {
        const char *name = sheet_unguarded(sheet->header.cells[column]);
        bool is_field = *name && !sheet_is_named(name, RANK_NAMES);
        for (int axis = 0; axis < AXES; axis++)
            is_field &= column != table->points[axis] && column != table->lows[axis] && column != table->highs[axis];
        if (!is_field)
            continue;
        if (names_add(&names, table->arena, name) < table->fields.count)
            return error_set(error, "two columns are named '%.100s'; rename one", name);
        if (names.count > FIELD_LIMIT)
            return error_set(error, "it has over %d fields; leave some out", FIELD_LIMIT);
        ARENA_PUSH(table->arena, &table->fields, (FieldColumn){column, names.items[names.count - 1]});
    }
    return true;
}

static double read_needed(Sheet *sheet, size_t column, const char *name) {
    const double value = sheet_number(sheet, column);
    if (isnan(value))
        sheet_fail(sheet, "%s is missing; every row needs it", name);
    return value;
}

static void read_box(DomainTable *table, int rank) {
    Sheet *sheet = table->sheet;
    DecompositionBox box = {rank};
    for (int axis = 0; axis < table->box_axes; axis++) {
        const char low[] = {(char)('x' + axis), '0', '\0'}, high[] = {low[0], '1', '\0'};
        box.low[axis] = read_needed(sheet, table->lows[axis], low);
        box.high[axis] = read_needed(sheet, table->highs[axis], high);
        if (box.high[axis] <= box.low[axis])
            sheet_fail(sheet, "the box has no size along %c; %s must be above %s", low[0], high, low);
    }
    ARENA_PUSH(table->arena, &table->boxes, box);
}

static void read_point(DomainTable *table, int rank) {
    Sheet *sheet = table->sheet;
    DecompositionPoint point = {rank};
    for (int axis = 0; axis < table->point_axes; axis++)
        point.at[axis] = (int)sheet_index(sheet, table->points[axis], "whole coordinate", SINK_LOCATION_LIMIT, true);
    char place[64];
    snprintf(place, sizeof place, "%d %d %d", point.at[0], point.at[1], point.at[2]);
    const size_t index = names_add(&table->seen_points, table->arena, place);
    if (index < table->grid.count)
        sheet_fail(sheet, "ranks %d and %d have the same coordinates; give each its own", table->grid.items[index].rank,
                   rank);
    ARENA_PUSH(table->arena, &table->grid, point);
}

// A column of words is no field, but a word among numbers is a mistake.
static bool read_fields(DomainTable *table, size_t index, Error *error) {
    Sheet *sheet = table->sheet;
    for (FieldColumn *field = table->fields.items; field < table->fields.items + table->fields.count; field++) {
        const char *cell = sheet_cell(&sheet->row, field->column);
        const double value = sheet_is_number(cell) ? sheet_number(sheet, field->column) : (double)NAN;
        field->has_number |= !isnan(value);
        if (isnan(value) && !sheet_is_missing(cell) && !field->first_text_line)
            field->first_text_line = sheet->row.line;
        if (field->has_number && field->first_text_line)
            return error_set(error, "line %zu: %.100s has text among its numbers; mend or empty that cell",
                             field->first_text_line, field->name);
        if (index == field->values.count)
            ARENA_PUSH(table->arena, &field->values, value);
        else if (isnan(field->values.items[index]))
            field->values.items[index] = value;
        else if (fabs(value - field->values.items[index]) > 0)
            return sheet_fail(sheet, "%.100s differs between one rank's boxes; a field has one value a rank",
                              field->name);
    }
    return true;
}

static bool read_row(DomainTable *table, Error *error) {
    Sheet *sheet = table->sheet;
    const int rank = (int)sheet_index(sheet, table->rank_column, "rank", SINK_LOCATION_LIMIT, true);
    if (table->boxes.count == SINK_LOCATION_LIMIT)
        return sheet_fail(sheet, "it has over %d boxes; merge some", SINK_LOCATION_LIMIT);
    const size_t index = names_add(&table->seen_ranks, table->arena, number_fixed(rank, 0).text);
    if (index == table->ranks.count)
        ARENA_PUSH(table->arena, &table->ranks, rank);
    else if (!table->box_axes)
        return sheet_fail(sheet, "rank %d is given twice; keep one row for each rank", rank);
    table->rank_count = MAX_OF(table->rank_count, rank + 1);
    if (table->box_axes)
        read_box(table, rank);
    else if (table->point_axes)
        read_point(table, rank);
    return read_fields(table, index, error);
}

static bool write_run(const DomainTable *table, Sink *sink, Error *error) {
    DataColumn columns[FIELD_LIMIT];
    Dataset fields = {columns, 0, table->ranks.count};
    for (size_t i = 0; i < table->fields.count; i++)
        if (table->fields.items[i].has_number)
            columns[fields.column_count++] =
                (DataColumn){table->fields.items[i].name, table->fields.items[i].values.items};
        else
            doubts_unread(&table->sheet->input->doubts, table->fields.items[i].name);
    if (!fields.column_count && !table->grid.count && !table->boxes.count)
        return error_set(error, "it has no coordinates, boxes or fields; add rows with x and y, or x0, x1, y0 and y1");
    DecompositionGrid grid = {table->point_axes, table->grid.items, table->grid.count};
    for (size_t i = 0; i < grid.count; i++)
        for (int axis = 0; axis < grid.axis_count; axis++)
            grid.axes[axis] =
                (DecompositionAxis){MAX_OF(grid.axes[axis].size, grid.points[i].at[axis] + 1), false, SOURCE};
    sink_begin_run(sink, "domain")->ranks = table->rank_count;
    decomposition_write_grid(sink, &grid);
    decomposition_write_boxes(sink,
                              &(DecompositionBoxes){SOURCE, table->box_axes, table->boxes.items, table->boxes.count});
    decomposition_write_fields(sink, table->ranks.items, &fields);
    sink_end_run(sink);
    return sink_check(sink, error);
}

static bool read_table(Sheet *sheet, Sink *sink, Error *error) {
    DomainTable table = {sheet, &sheet->input->arena};
    while (sheet_next(sheet))
        if ((!table.ranks.count && !find_columns(&table, error)) || !read_row(&table, error))
            return false;
    return sheet_ok(sheet) && write_run(&table, sink, error);
}

const Importer domain_table_importer = {
    .name = "domain",
    .summary = "a table of ranks with their coordinates or boxes, and fields",
    .manual =
        "The column rank, and either whole coordinates from 0 in x, y and z (or i, j, k), or a box's edges in x0, "
        "x1, y0, y1, z0 and z1 (or xlo, xhi; xmin, xmax), on one to three axes. A rank may have several boxes. "
        "Every further column of numbers, up to 256, is a field that domain and hardware show as a metric. "
        "Attach it to a run with --into; a later table replaces an earlier one's fields. A table of ranks and "
        "fields alone, or one with a column of hosts, needs --as domain.",
    .table = {"rank, and coordinates, a box or fields", {RANK_NAMES}, has_places, has_fields},
    .read_table = read_table,
};
