#include "analysis/studies/domain/layout.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/maths/network.h"
#include "analysis/maths/statistics.h"
#include "analysis/studies/communication/pattern.h"
#include "base/text.h"
#include "store/datasets/decomposition.h"

// Neighbours work out a shared edge apart, so their results may differ by this share of the axis.
static const double same_edge = 1e-9;

static void cut_evenly(RankLayout *layout, Arena *arena) {
    layout->is_grid = true;
    for (int axis = 0; axis < LAYOUT_AXES; axis++) {
        layout->sizes[axis] = MAX_OF(layout->sizes[axis], 1);
        double *edges = ARENA_NEW(arena, double, (size_t)layout->sizes[axis] + 1);
        for (int i = 0; i <= layout->sizes[axis]; i++)
            edges[i] = i;
        layout->edges[axis] = edges;
    }
}

static void fill_in_order(RankLayout *layout, bool is_last_fastest, Arena *arena) {
    cut_evenly(layout, arena);
    LayoutTile *tiles = ARENA_NEW(arena, LayoutTile, layout->rank_count);
    for (size_t rank = 0; rank < layout->rank_count; rank++) {
        size_t rest = tiles[rank].rank = rank;
        for (int i = 0; i < LAYOUT_AXES; i++) {
            const int axis = is_last_fastest ? LAYOUT_AXES - 1 - i : i;
            tiles[rank].first[axis] = (int)(rest % (size_t)layout->sizes[axis]);
            tiles[rank].end[axis] = tiles[rank].first[axis] + 1;
            rest /= (size_t)layout->sizes[axis];
        }
    }
    layout->tiles = tiles;
    layout->tile_count = layout->rank_count;
}

static const char *describe_grid(const int *sizes, int axis_count, const char *origin, Arena *arena) {
    Buffer shape = {0};
    for (int axis = 0; axis < axis_count; axis++)
        buffer_format(&shape, axis ? "x%d" : "%d", sizes[axis]);
    const char *phrase =
        arena_format(arena, "the %s%s grid from %s", buffer_text(&shape), axis_count == 1 ? "-rank" : "", origin);
    buffer_free(&shape);
    return phrase;
}

static bool take_given(const Analysis *analysis, const Run *run, const char *grid, RankLayout *layout) {
    size_t sizes[NETWORK_DIMENSION_LIMIT];
    layout->axis_count = (int)network_parse_numbers(grid, "xX,", sizes);
    double product = layout->axis_count >= 1 && layout->axis_count <= LAYOUT_AXES;
    for (int axis = 0; axis < layout->axis_count && product > 0; axis++)
        product *= layout->sizes[axis] = sizes[axis] <= SINK_LOCATION_LIMIT ? (int)sizes[axis] : 0;
    if (product == 0)
        return error_usage(analysis->error, "--grid takes one to three sizes, such as 8x32, not '%.200s'", grid);
    if (product != (double)layout->rank_count)
        return error_set(analysis->error, "--grid %.200s has %.0f places, but run %" PRId64 " has %zu rank%s", grid,
                         product, run->id, layout->rank_count, text_plural(layout->rank_count));
    fill_in_order(layout, true, analysis->arena);
    layout->source = describe_grid(layout->sizes, layout->axis_count, "--grid", analysis->arena);
    return true;
}

static int compare_tiles(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const LayoutTile *)left)->rank, ((const LayoutTile *)right)->rank);
}

static void keep_tiles(RankLayout *layout, LayoutTile *tiles, size_t count) {
    memory_sort(tiles, count, sizeof *tiles, compare_tiles, NULL);
    layout->tiles = tiles;
    layout->tile_count = count;
    layout->rank_count = MAX_OF(layout->rank_count, tiles[count - 1].rank + 1);
}

// Of more than three axes, those of one rank are dropped, and the third takes in the rest.
static bool take_grid(const Analysis *analysis, const Run *run, RankLayout *layout) {
    const DecompositionGrid grid = decomposition_read_grid(analysis->store, analysis->arena, run->id);
    int axis_of[DECOMPOSITION_GRID_AXES] = {0}, shape[DECOMPOSITION_GRID_AXES], kept = 0;
    double sizes[LAYOUT_AXES] = {1, 1, 1};
    for (int axis = 0; axis < grid.axis_count; axis++) {
        axis_of[axis] = MIN_OF(kept, LAYOUT_AXES - 1);
        sizes[axis_of[axis]] *= shape[axis] = grid.axes[axis].size;
        kept += grid.axis_count <= LAYOUT_AXES || grid.axes[axis].size > 1;
    }
    if (grid.count == 0 || sizes[LAYOUT_AXES - 1] > SINK_LOCATION_LIMIT)
        return false;
    if (kept > LAYOUT_AXES)
        analysis_caveat(analysis, "The grid has %d axes; z runs through all but the first two.", kept);
    LayoutTile *tiles = ARENA_NEW(analysis->arena, LayoutTile, grid.count);
    for (size_t i = 0; i < grid.count; i++) {
        tiles[i].rank = (size_t)grid.points[i].rank;
        for (int axis = 0; axis < grid.axis_count; axis++)
            tiles[i].first[axis_of[axis]] =
                tiles[i].first[axis_of[axis]] * grid.axes[axis].size + grid.points[i].at[axis];
        for (int axis = 0; axis < LAYOUT_AXES; axis++)
            tiles[i].end[axis] = tiles[i].first[axis] + 1;
    }
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        layout->sizes[axis] = (int)sizes[axis];
    layout->axis_count = CLAMP(kept, 1, LAYOUT_AXES);
    cut_evenly(layout, analysis->arena);
    keep_tiles(layout, tiles, grid.count);
    layout->source = describe_grid(shape, grid.axis_count, grid.axes->source, analysis->arena);
    return true;
}

// The last edge that is not beyond the position.
static int edge_before(const double *edges, int count, double position) {
    int low = 0;
    for (int high = count; high - low > 1;) {
        const int middle = low + (high - low) / 2;
        *(edges[middle] <= position ? &low : &high) = middle;
    }
    return low;
}

static void cut_at_boxes(RankLayout *layout, const DecompositionBoxes *boxes, int axis, LayoutTile *tiles,
                         Arena *arena) {
    double *edges = ARENA_NEW(arena, double, 2 * boxes->count);
    for (size_t i = 0; i < boxes->count; i++) {
        edges[2 * i] = axis < boxes->axis_count ? boxes->items[i].low[axis] : 0;
        edges[2 * i + 1] = axis < boxes->axis_count ? boxes->items[i].high[axis] : 1;
    }
    statistics_sort(edges, 2 * boxes->count);
    const double tolerance = same_edge * edges[2 * boxes->count - 1] - same_edge * edges[0];
    int count = 1;
    for (size_t i = 1; i < 2 * boxes->count; i++)
        if (edges[i] - edges[count - 1] > tolerance)
            edges[count++] = edges[i];
    layout->edges[axis] = edges;
    layout->sizes[axis] = count - 1;
    for (size_t i = 0; i < boxes->count; i++) {
        tiles[i].first[axis] = edge_before(edges, count - 1, boxes->items[i].low[axis]);
        tiles[i].end[axis] = MAX_OF(edge_before(edges, count, boxes->items[i].high[axis]), tiles[i].first[axis] + 1);
    }
}

static bool take_boxes(const Analysis *analysis, const Run *run, RankLayout *layout) {
    const DecompositionBoxes boxes = decomposition_read_boxes(analysis->store, analysis->arena, run->id);
    if (boxes.count == 0 || boxes.count > SINK_LOCATION_LIMIT)
        return false;
    LayoutTile *tiles = ARENA_NEW(analysis->arena, LayoutTile, boxes.count);
    for (size_t i = 0; i < boxes.count; i++)
        tiles[i].rank = (size_t)boxes.items[i].rank;
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        cut_at_boxes(layout, &boxes, axis, tiles, analysis->arena);
    layout->axis_count = boxes.axis_count;
    keep_tiles(layout, tiles, boxes.count);
    layout->source =
        arena_format(analysis->arena, "%zu box%s from %s", boxes.count, boxes.count == 1 ? "" : "es", boxes.source);
    return true;
}

static bool take_pattern(const Analysis *analysis, const Run *run, RankLayout *layout) {
    Arena scratch = {0};
    const Traffic traffic = traffic_read(analysis->store, &scratch, run->id, NULL);
    const Pattern pattern = traffic.ranks ? pattern_find(&traffic.edges, traffic.ranks) : (Pattern){PATTERN_NONE};
    arena_free(&scratch);
    if (pattern.axis_count == 0 || (size_t)traffic.ranks < layout->rank_count)
        return false;
    layout->rank_count = (size_t)traffic.ranks;
    layout->axis_count = pattern.axis_count;
    memcpy(layout->sizes, pattern.size, sizeof layout->sizes);
    fill_in_order(layout, false, analysis->arena);
    layout->source = describe_grid(layout->sizes, layout->axis_count, "the pattern of the messages", analysis->arena);
    return true;
}

static void take_rows(const Analysis *analysis, RankLayout *layout) {
    size_t width = 1;
    while (width * width < layout->rank_count)
        width *= 2;
    layout->is_known = false;
    layout->axis_count = 2;
    layout->sizes[0] = (int)width;
    layout->sizes[1] = (int)((layout->rank_count + width - 1) / width);
    fill_in_order(layout, false, analysis->arena);
    layout->source = arena_format(analysis->arena, "rows of %zu rank%s, in their order", width, text_plural(width));
}

// A grid reads like text, with consecutive ranks side by side. Axes of one interval go last.
static void order_axes(RankLayout *layout) {
    size_t keys[LAYOUT_AXES];
    for (int axis = 0; axis < LAYOUT_AXES; axis++) {
        size_t tile = 0;
        while (layout->is_grid && tile < layout->tile_count &&
               layout->tiles[tile].first[axis] == layout->tiles[0].first[axis])
            tile++;
        keys[axis] = layout->sizes[axis] > 1 ? tile : NO_INDEX;
        int at = axis;
        for (; at > 0 && keys[layout->order[at - 1]] > keys[axis]; at--)
            layout->order[at] = layout->order[at - 1];
        layout->order[at] = axis;
    }
}

bool layout_read(const Analysis *analysis, const Run *run, const char *grid, size_t least_ranks, RankLayout *layout) {
    const size_t ranks = (size_t)CLAMP(run->ranks, 1, SINK_LOCATION_LIMIT);
    *layout = (RankLayout){.is_known = true, .rank_count = MAX_OF(least_ranks, ranks)};
    if (grid && !take_given(analysis, run, grid, layout))
        return false;
    if (!grid && !take_boxes(analysis, run, layout) && !take_grid(analysis, run, layout) &&
        !take_pattern(analysis, run, layout))
        take_rows(analysis, layout);
    order_axes(layout);
    return true;
}

RankLayout layout_of_matrix(size_t rows, size_t columns, const char *source, Arena *arena) {
    RankLayout layout = {source, true, .axis_count = 2, .sizes = {(int)rows, (int)columns},
                         .rank_count = rows * columns};
    fill_in_order(&layout, true, arena);
    order_axes(&layout);
    return layout;
}

void layout_note_gaps(const Analysis *analysis, const RankLayout *layout) {
    size_t placed = 0;
    for (size_t i = 0; i < layout->tile_count; i++)
        placed += i == 0 || layout->tiles[i].rank != layout->tiles[i - 1].rank;
    if (!layout->is_known)
        analysis_caveat(analysis,
                        "The decomposition is unknown, so neighbours here need not be neighbours. Give it with "
                        "--grid, through perfkin.h, or in a CSV.");
    if (placed < layout->rank_count)
        analysis_caveat(analysis, "%zu of the %zu ranks have no place in the domain, and are left out.",
                        layout->rank_count - placed, layout->rank_count);
}

const LayoutTile *layout_tile(const RankLayout *layout, size_t rank) {
    size_t low = 0;
    for (size_t high = layout->tile_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (layout->tiles[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low < layout->tile_count && layout->tiles[low].rank == rank ? &layout->tiles[low] : NULL;
}

char layout_axis_name(int axis) {
    return (char)('x' + axis);
}

void layout_add_span(const RankLayout *layout, int axis, int first, int end, Buffer *out) {
    if (!layout->is_grid)
        buffer_format(out, "%c %.3g to %.3g", layout_axis_name(axis), layout->edges[axis][first],
                      layout->edges[axis][end]);
    else if (end - first > 1)
        buffer_format(out, "%c %d-%d", layout_axis_name(axis), first, end - 1);
    else
        buffer_format(out, "%c %d", layout_axis_name(axis), first);
}

void layout_add_place(const RankLayout *layout, const LayoutTile *tile, Buffer *out) {
    for (int axis = 0; axis < layout->axis_count; axis++) {
        buffer_add(out, axis ? ", " : "");
        layout_add_span(layout, axis, tile->first[axis], tile->end[axis], out);
    }
}
