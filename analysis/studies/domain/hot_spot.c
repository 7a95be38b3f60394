#include "analysis/studies/domain/hot_spot.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/statistics.h"
#include "base/task.h"

enum { FEWEST_SCATTERED = 3, SCATTER_SAMPLE = 200, FEWEST_TO_JUMP = 5 };

// In widths of an average tile.
static const double least_move = 0.75, same_distance = 0.25;

static double middle_of(const RankLayout *layout, const LayoutTile *tile, int axis) {
    const double *edges = layout->edges[axis];
    return layout->is_grid ? tile->first[axis] : edges[tile->first[axis]] / 2 + edges[tile->end[axis]] / 2;
}

static bool is_first_of_rank(const RankLayout *layout, size_t tile) {
    return tile == 0 || layout->tiles[tile].rank != layout->tiles[tile - 1].rank;
}

HotSpot hot_spot_find(const RankLayout *layout, const double *values) {
    double *placed = memory_alloc(layout->tile_count, sizeof *placed);
    for (size_t i = 0; i < layout->tile_count; i++)
        placed[i] = is_first_of_rank(layout, i) ? values[layout->tiles[i].rank] : (double)NAN;
    const Statistics all = statistics_of(placed, layout->tile_count);
    free(placed);
    if (all.known == 0)
        return (HotSpot){NO_INDEX, NAN, NAN, NAN, 0, {NAN, NAN, NAN}};
    HotSpot spot = {layout->tiles[all.highest].rank, all.high, all.median, NAN, 0, {NAN, NAN, NAN}};
    const double rise = all.high - all.median;
    if (!(rise > HOT_SPOT_LEAST_RISE * fabs(all.median)))
        return spot;
    spot.threshold = all.median + rise / 2;
    double weight = 0, sums[LAYOUT_AXES] = {0};
    for (size_t i = 0; i < layout->tile_count; i++) {
        const double excess = values[layout->tiles[i].rank] - spot.threshold;
        if (!(excess > 0))
            continue;
        spot.count += is_first_of_rank(layout, i);
        weight += excess;
        for (int axis = 0; axis < LAYOUT_AXES; axis++)
            sums[axis] += excess * middle_of(layout, &layout->tiles[i], axis);
    }
    for (int axis = 0; axis < layout->axis_count; axis++)
        spot.centre[axis] = sums[axis] / weight;
    return spot;
}

static bool is_on_boundary(const RankLayout *layout, const LayoutTile *tile) {
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        if (layout->sizes[axis] > 2 && (tile->first[axis] == 0 || tile->end[axis] == layout->sizes[axis]))
            return true;
    return false;
}

static bool touch(const LayoutTile *left, const LayoutTile *right) {
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        if (left->first[axis] > right->end[axis] || right->first[axis] > left->end[axis])
            return false;
    return left != right;
}

static bool are_mostly_alone(const LayoutTile *const *tiles, size_t count) {
    size_t tried = 0, alone = 0;
    for (size_t i = 0; i < count; i += 1 + count / SCATTER_SAMPLE, tried++) {
        size_t other = 0;
        while (other < count && !touch(tiles[i], tiles[other]))
            other++;
        alone += other == count;
    }
    return 2 * alone > tried;
}

HotShape hot_spot_shape(const RankLayout *layout, const double *values, const HotSpot *spot) {
    if (spot->count < FEWEST_SCATTERED)
        return HOT_SHAPE_COMPACT;
    LIST(const LayoutTile *) hot = {0};
    size_t boundary = 0, hot_boundary = 0;
    for (const LayoutTile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++) {
        const bool is_hot = values[tile->rank] > spot->threshold, is_outer = is_on_boundary(layout, tile);
        if (is_hot)
            LIST_PUSH(&hot, tile);
        boundary += is_outer;
        hot_boundary += is_hot && is_outer;
    }
    const HotShape shape = hot_boundary == hot.count && 2 * hot_boundary > boundary ? HOT_SHAPE_BOUNDARY
                           : are_mostly_alone(hot.items, hot.count)                 ? HOT_SHAPE_SCATTERED
                                                                                    : HOT_SHAPE_COMPACT;
    free((void *)hot.items);
    return shape;
}

static void measure_tiles(const RankLayout *layout, double *widths) {
    for (int axis = 0; axis < LAYOUT_AXES; axis++) {
        const double *edges = layout->edges[axis];
        for (const LayoutTile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++)
            widths[axis] += (edges[tile->end[axis]] - edges[tile->first[axis]]) / (double)layout->tile_count;
    }
}

static double distance(const RankLayout *layout, const double *widths, const double *from, const double *to) {
    double length = 0;
    for (int axis = 0; axis < layout->axis_count; axis++)
        length = hypot(length, (to[axis] - from[axis]) / widths[axis]);
    return length;
}

// The middle of three neighbouring hot spots, so that one disturbed step is no journey.
static void steady_centre(const HotPath *path, const size_t *rows, size_t index, double *centre) {
    const bool is_short = path->hot_rows < FEWEST_TO_JUMP;
    index = is_short ? index : CLAMP(index, 1, path->hot_rows - 2);
    for (int axis = 0; axis < LAYOUT_AXES; axis++) {
        const double before = path->spots[rows[index - !is_short]].centre[axis];
        const double after = path->spots[rows[index + !is_short]].centre[axis];
        centre[axis] = fmax(fmin(before, after), fmin(fmax(before, after), path->spots[rows[index]].centre[axis]));
    }
}

HotPath hot_spot_follow(const RankLayout *layout, const double *series, size_t row_count, size_t rank_count,
                        Arena *arena) {
    HotSpot *spots = ARENA_NEW(arena, HotSpot, row_count);
    size_t *rows = ARENA_NEW(arena, size_t, row_count);
    HotPath path = {HOT_MOTION_UNKNOWN, spots};
    for (size_t row = 0; row < row_count && task_progress("following the hot spot", (double)row / (double)row_count);
         row++) {
        spots[row] = hot_spot_find(layout, series + row * rank_count);
        if (spots[row].count)
            rows[path.hot_rows++] = row;
    }
    if (path.hot_rows < 2 || 4 * path.hot_rows < row_count)
        return path;
    double widths[LAYOUT_AXES] = {0}, start[LAYOUT_AXES], centre[LAYOUT_AXES], reach = 0, travelled = 0;
    measure_tiles(layout, widths);
    steady_centre(&path, rows, 0, start);
    path.from = rows[0];
    for (size_t i = 1; i < path.hot_rows; i++) {
        steady_centre(&path, rows, i, centre);
        const double away = distance(layout, widths, start, centre);
        reach = fmax(reach, away);
        path.to = away >= reach - same_distance ? rows[i] : path.to;
        travelled += distance(layout, widths, spots[rows[i - 1]].centre, spots[rows[i]].centre);
    }
    const bool is_erratic =
        path.hot_rows >= FEWEST_TO_JUMP && travelled / (double)(path.hot_rows - 1) > fmax(reach, least_move) / 3;
    path.motion = is_erratic ? HOT_MOTION_JUMPS : reach < least_move ? HOT_MOTION_STAYS : HOT_MOTION_MOVES;
    return path;
}
