#include "store/datasets/decomposition.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void decomposition_write_grid(Sink *sink, const DecompositionGrid *grid) {
    if (grid->count == 0 || grid->axis_count < 1 || grid->axis_count > DECOMPOSITION_GRID_AXES)
        return;
    dataset_write_first(sink, &grid_dataset, 1 + (size_t)grid->axis_count, grid->points, grid->count);
    dataset_write(sink, &grid_axes_dataset, grid->axes, (size_t)grid->axis_count);
}

void decomposition_write_boxes(Sink *sink, const DecompositionBoxes *boxes) {
    if (boxes->count == 0 || boxes->axis_count < 1 || boxes->axis_count > DECOMPOSITION_BOX_AXES)
        return;
    dataset_write_first(sink, &boxes_dataset, 1 + 2 * (size_t)boxes->axis_count, boxes->items, boxes->count);
    dataset_write(sink, &boxes_source_dataset, boxes, 1);
}

void decomposition_write_fields(Sink *sink, const double *ranks, const Dataset *fields) {
    LIST(DataColumn) columns = {0};
    LIST_PUSH(&columns, (DataColumn){"rank", ranks});
    for (size_t i = 0; i < fields->column_count; i++)
        LIST_PUSH(&columns, fields->columns[i]);
    if (fields->column_count)
        sink_dataset(sink, DECOMPOSITION_FIELDS, &(Dataset){columns.items, columns.count, fields->row_count});
    free(columns.items);
}

static bool is_below(int index, int count) {
    return index >= 0 && index < count;
}

DecompositionGrid decomposition_read_grid(Store *store, Arena *arena, int64_t run) {
    LIST(DecompositionAxis) axes;
    LIST(DecompositionPoint) points;
    DATASET_READ(store, arena, run, &grid_axes_dataset, &axes);
    DATASET_READ(store, arena, run, &grid_dataset, &points);
    if (axes.count == 0 || axes.count > DECOMPOSITION_GRID_AXES)
        return (DecompositionGrid){0};
    DecompositionGrid grid = {(int)axes.count, points.items};
    memcpy(grid.axes, axes.items, axes.count * sizeof *axes.items);
    for (const DecompositionPoint *point = points.items; point < points.items + points.count; point++) {
        bool is_sound = is_below(point->rank, SINK_LOCATION_LIMIT);
        for (int axis = 0; axis < grid.axis_count; axis++)
            is_sound &= is_below(point->at[axis], grid.axes[axis].size) && grid.axes[axis].size <= SINK_LOCATION_LIMIT;
        if (is_sound)
            points.items[grid.count++] = *point;
    }
    return grid;
}

DecompositionBoxes decomposition_read_boxes(Store *store, Arena *arena, int64_t run) {
    LIST(DecompositionBoxes) heads;
    LIST(DecompositionBox) all;
    DATASET_READ(store, arena, run, &boxes_source_dataset, &heads);
    DATASET_READ(store, arena, run, &boxes_dataset, &all);
    DecompositionBoxes boxes = {heads.count ? heads.items->source : "the run", .items = all.items};
    for (size_t i = 0; i < all.count; i++)
        while (boxes.axis_count < DECOMPOSITION_BOX_AXES && !isnan(all.items[i].low[boxes.axis_count]))
            boxes.axis_count++;
    for (const DecompositionBox *box = all.items; boxes.axis_count && box < all.items + all.count; box++) {
        bool is_sound = is_below(box->rank, SINK_LOCATION_LIMIT);
        for (int axis = 0; axis < boxes.axis_count; axis++)
            is_sound &= box->low[axis] < box->high[axis] && isfinite(box->high[axis] - box->low[axis]);
        if (is_sound)
            all.items[boxes.count++] = *box;
    }
    return boxes;
}

Dataset decomposition_read_fields(Store *store, Arena *arena, int64_t run, const double **ranks) {
    const Dataset all = read_dataset(store, arena, run, DECOMPOSITION_FIELDS);
    *ranks = all.column_count ? all.columns->numbers : NULL;
    return *ranks ? (Dataset){all.columns + 1, all.column_count - 1, all.row_count} : (Dataset){0};
}
