#include "store/datasets/decomposition.h"

#include <math.h>

#define GRID_AXES_DATASET "grid_axes"
#define BOXES_SOURCE_DATASET "boxes_source"

static const char *const point_columns[DECOMPOSITION_GRID_AXES] = {"c0", "c1", "c2", "c3", "c4", "c5", "c6", "c7"};
static const char *const low_columns[DECOMPOSITION_BOX_AXES] = {"x0", "y0", "z0"};
static const char *const high_columns[DECOMPOSITION_BOX_AXES] = {"x1", "y1", "z1"};

static double *add_column(DataColumn *columns, Dataset *dataset, const char *name, Arena *arena) {
    double *numbers = ARENA_NEW(arena, double, dataset->row_count);
    columns[dataset->column_count++] = (DataColumn){name, numbers};
    return numbers;
}

void decomposition_write_grid(Sink *sink, const DecompositionGrid *grid) {
    if (grid->count == 0 || grid->axis_count < 1 || grid->axis_count > DECOMPOSITION_GRID_AXES)
        return;
    Arena arena = {0};
    DataColumn columns[1 + DECOMPOSITION_GRID_AXES];
    Dataset points = {columns, 0, grid->count};
    double *ranks = add_column(columns, &points, "rank", &arena);
    for (size_t i = 0; i < grid->count; i++)
        ranks[i] = grid->points[i].rank;
    double sizes[DECOMPOSITION_GRID_AXES], periodic[DECOMPOSITION_GRID_AXES];
    const char *sources[DECOMPOSITION_GRID_AXES];
    for (int axis = 0; axis < grid->axis_count; axis++) {
        double *at = add_column(columns, &points, point_columns[axis], &arena);
        for (size_t i = 0; i < grid->count; i++)
            at[i] = grid->points[i].at[axis];
        sizes[axis] = grid->sizes[axis];
        periodic[axis] = grid->is_periodic[axis];
        sources[axis] = grid->source;
    }
    sink_dataset(sink, DECOMPOSITION_GRID, &points);
    const DataColumn axes[] = {{"size", sizes}, {"periodic", periodic}, {"source", .texts = sources}};
    sink_dataset(sink, GRID_AXES_DATASET, &(Dataset){axes, COUNT_OF(axes), (size_t)grid->axis_count});
    arena_free(&arena);
}

void decomposition_write_boxes(Sink *sink, const DecompositionBoxes *boxes) {
    if (boxes->count == 0 || boxes->axis_count < 1 || boxes->axis_count > DECOMPOSITION_BOX_AXES)
        return;
    Arena arena = {0};
    DataColumn columns[1 + 2 * DECOMPOSITION_BOX_AXES];
    Dataset dataset = {columns, 0, boxes->count};
    double *ranks = add_column(columns, &dataset, "rank", &arena);
    for (size_t i = 0; i < boxes->count; i++)
        ranks[i] = boxes->items[i].rank;
    for (int axis = 0; axis < boxes->axis_count; axis++) {
        double *low = add_column(columns, &dataset, low_columns[axis], &arena);
        double *high = add_column(columns, &dataset, high_columns[axis], &arena);
        for (size_t i = 0; i < boxes->count; i++) {
            low[i] = boxes->items[i].low[axis];
            high[i] = boxes->items[i].high[axis];
        }
    }
    sink_dataset(sink, DECOMPOSITION_BOXES, &dataset);
    sink_dataset(sink, BOXES_SOURCE_DATASET, &(Dataset){&(DataColumn){"source", .texts = &boxes->source}, 1, 1});
    arena_free(&arena);
}

static bool is_index(double number, double count) {
    return number >= 0 && number < count;
}

static const char *source_of(const Dataset *dataset) {
    const char *const *sources = run_dataset_texts(dataset, "source");
    return sources && dataset->row_count && *sources[0] ? sources[0] : "the run";
}

DecompositionGrid decomposition_read_grid(Store *store, Arena *arena, int64_t run) {
    const Dataset axes = read_dataset(store, arena, run, GRID_AXES_DATASET);
    const Dataset dataset = read_dataset(store, arena, run, DECOMPOSITION_GRID);
    const double *sizes = run_dataset_numbers(&axes, "size"), *periodic = run_dataset_numbers(&axes, "periodic");
    const double *ranks = run_dataset_numbers(&dataset, "rank"), *at[DECOMPOSITION_GRID_AXES];
    if (!sizes || !periodic || !ranks || axes.row_count == 0 || axes.row_count > DECOMPOSITION_GRID_AXES)
        return (DecompositionGrid){0};
    DecompositionPoint *points = ARENA_NEW(arena, DecompositionPoint, dataset.row_count);
    DecompositionGrid grid = {source_of(&axes), (int)axes.row_count, .points = points};
    for (int axis = 0; axis < grid.axis_count; axis++) {
        at[axis] = run_dataset_numbers(&dataset, point_columns[axis]);
        if (!at[axis] || !is_index(sizes[axis] - 1, SINK_LOCATION_LIMIT))
            return (DecompositionGrid){0};
        grid.sizes[axis] = (int)sizes[axis];
        grid.is_periodic[axis] = periodic[axis] > 0;
    }
    for (size_t i = 0; i < dataset.row_count; i++) {
        int axis = 0;
        for (; axis < grid.axis_count && is_index(at[axis][i], grid.sizes[axis]); axis++)
            points[grid.count].at[axis] = (int)at[axis][i];
        if (axis == grid.axis_count && is_index(ranks[i], SINK_LOCATION_LIMIT))
            points[grid.count++].rank = (int)ranks[i];
    }
    return grid;
}

DecompositionBoxes decomposition_read_boxes(Store *store, Arena *arena, int64_t run) {
    const Dataset about = read_dataset(store, arena, run, BOXES_SOURCE_DATASET);
    const Dataset dataset = read_dataset(store, arena, run, DECOMPOSITION_BOXES);
    const double *ranks = run_dataset_numbers(&dataset, "rank");
    const double *low[DECOMPOSITION_BOX_AXES], *high[DECOMPOSITION_BOX_AXES];
    DecompositionBox *items = ARENA_NEW(arena, DecompositionBox, dataset.row_count);
    DecompositionBoxes boxes = {source_of(&about), .items = items};
    for (; boxes.axis_count < DECOMPOSITION_BOX_AXES; boxes.axis_count++) {
        low[boxes.axis_count] = run_dataset_numbers(&dataset, low_columns[boxes.axis_count]);
        high[boxes.axis_count] = run_dataset_numbers(&dataset, high_columns[boxes.axis_count]);
        if (!low[boxes.axis_count] || !high[boxes.axis_count])
            break;
    }
    for (size_t i = 0; ranks && boxes.axis_count && i < dataset.row_count; i++) {
        bool is_sound = is_index(ranks[i], SINK_LOCATION_LIMIT);
        for (int axis = 0; axis < boxes.axis_count; axis++) {
            is_sound &= low[axis][i] < high[axis][i] && isfinite(high[axis][i] - low[axis][i]);
            items[boxes.count].low[axis] = low[axis][i];
            items[boxes.count].high[axis] = high[axis][i];
        }
        if (is_sound)
            items[boxes.count++].rank = (int)ranks[i];
    }
    return boxes;
}
