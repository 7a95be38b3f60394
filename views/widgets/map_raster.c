#include "views/widgets/map_raster.h"

#include <math.h>

enum { CELL_WIDEST = 24, CELL_TALLEST = 8, CELL_WIDE_ENOUGH = 12, LINE_TALLEST = 5, TALLEST = 48 };
enum { STRIP_FEWEST = 3, STRIP_MOST = 9, STRIP_FRAME_LEAST = 12, STRIP_FRAME_ENOUGH = 24 };

static int size_of(const MapAxis *axis) {
    return axis->end - axis->first;
}

static double length_of(const MapAxis *axis) {
    return axis->edges[axis->end] - axis->edges[axis->first];
}

static int divide_up(int dividend, int divisor) {
    return (dividend + divisor - 1) / divisor;
}

static int even_bin_count(const MapAxis *axis, int room) {
    return divide_up(size_of(axis), divide_up(size_of(axis), room));
}

static MapRuler rule_evenly(const MapAxis *axis, int room, int extent, Arena *arena) {
    MapRuler ruler = {0};
    const int each = divide_up(size_of(axis), room);
    for (int first = axis->first; first < axis->end; first += each, ruler.extent += extent)
        ARENA_PUSH(arena, &ruler.bins, (MapBin){first, MIN_OF(first + each, axis->end), ruler.extent, extent});
    return ruler;
}

static MapRuler rule_to_scale(const MapAxis *axis, int extent, Arena *arena) {
    MapRuler ruler = {0};
    int first = axis->first;
    for (int end = first + 1; end <= axis->end; end++) {
        const double place = (axis->edges[end] - axis->edges[axis->first]) / length_of(axis);
        const int at = end == axis->end || !(place <= 1) ? extent : (int)lround(place * extent);
        if (at == ruler.extent)
            continue;
        ARENA_PUSH(arena, &ruler.bins,
                   (MapBin){first, at == extent ? axis->end : end, ruler.extent, at - ruler.extent});
        ruler.extent = at;
        first = end;
    }
    return ruler;
}

static void rule(const TileMap *map, int width, int height, MapRaster *raster, Arena *arena) {
    const MapAxis *across = &map->across, *down = &map->down;
    if (!across->edges || !down->edges) {
        if (size_of(down) > height) // keep the shape, roughly
            width = (int)fmin(width, fmax(3.0 * height * size_of(across) / size_of(down), 2 * STRIP_FRAME_ENOUGH));
        int wide = MIN_OF(width / even_bin_count(across, width), CELL_WIDEST);
        const int tall = MIN_OF(MIN_OF(height / even_bin_count(down, height), CELL_TALLEST), (wide + 1) / 2);
        if (size_of(down) > 1)
            wide = MIN_OF(wide, MAX_OF(4 * tall, size_of(down) > height ? 2 : CELL_WIDE_ENOUGH));
        raster->across = rule_evenly(across, width, wide, arena);
        raster->down = rule_evenly(down, height, tall, arena);
        return;
    }
    // A character is about twice as high as wide. A slender domain is stretched, to stay readable.
    const double shape = 2 * fmin(fmax(length_of(across) / length_of(down), 0.5), 4);
    int wide = (int)fmin(width, height * shape), tall = (int)fmin(height, ceil(wide / shape));
    wide = MAX_OF(wide, (int)fmin(width, (double)CELL_WIDE_ENOUGH * size_of(across)));
    tall = MAX_OF(tall, MIN_OF(height, size_of(down)));
    raster->across = rule_to_scale(across, down->name ? wide : width, arena);
    raster->down = rule_to_scale(down, down->name ? tall : MIN_OF(height, LINE_TALLEST), arena);
}

// The bin that holds the interval, or the nearest.
static size_t find_bin(const MapRuler *ruler, int interval) {
    size_t low = 0;
    for (size_t high = ruler->bins.count; high - low > 1;) {
        const size_t middle = low + (high - low) / 2;
        *(ruler->bins.items[middle].first <= interval ? &low : &high) = middle;
    }
    return low;
}

static MapCell *fill_cells(const TileMap *map, const MapPanel *panel, MapRaster *raster, Arena *arena) {
    const size_t rows = raster->down.bins.count, columns = raster->across.bins.count;
    const MapArea window = {map->across.first, map->across.end, map->down.first, map->down.end};
    MapCell *cells = ARENA_NEW(arena, MapCell, rows * columns);
    for (const MapTile *tile = panel->tiles; tile < panel->tiles + panel->tile_count; tile++) {
        if (!map_overlap(&tile->area, &window))
            continue;
        const double value = panel->values[tile->number];
        const size_t left = find_bin(&raster->across, tile->area.left);
        const size_t right = find_bin(&raster->across, tile->area.right - 1);
        const size_t bottom = find_bin(&raster->down, tile->area.bottom - 1);
        raster->has_unknown |= isnan(value) != 0;
        raster->has_marked |= tile->is_marked;
        for (size_t row = find_bin(&raster->down, tile->area.top); row <= bottom; row++) {
            MapCell *line = cells + (map->is_upward ? rows - 1 - row : row) * columns;
            for (MapCell *cell = line + left; cell <= line + right; cell++) {
                raster->is_binned |= cell->tile != NULL;
                *cell = (MapCell){tile, cell->tile_count + 1, cell->tile ? fmax(cell->value, value) : value,
                                  cell->is_marked || tile->is_marked};
            }
        }
    }
    return cells;
}

static void turn_over(MapRuler *ruler) {
    MapBin *bins = ruler->bins.items;
    for (size_t i = 0; i < ruler->bins.count; i++)
        bins[i].at = ruler->extent - bins[i].at - bins[i].extent;
    for (size_t i = 0, j = ruler->bins.count - 1; i < j; i++, j--) {
        const MapBin bin = bins[i];
        bins[i] = bins[j];
        bins[j] = bin;
    }
}

MapRaster map_raster(const TileMap *map, int width, int height, Arena *arena) {
    MapRaster raster = {0};
    int count = (int)map->panels.count;
    if (map->is_strip) {
        const int wanted = (int)fmin(fmax(3.0 * size_of(&map->across), STRIP_FRAME_LEAST), STRIP_FRAME_ENOUGH);
        const int fitting = (width + MAP_FRAME_GAP) / (wanted + MAP_FRAME_GAP);
        count = MIN_OF(count, CLAMP(fitting, STRIP_FEWEST, STRIP_MOST));
    }
    rule(map, MAX_OF((width + MAP_FRAME_GAP) / count - MAP_FRAME_GAP, 1), CLAMP(height, 1, TALLEST), &raster, arena);
    for (size_t i = 0; i < (size_t)count; i++) {
        const size_t index = i * (map->panels.count - 1) / (size_t)MAX_OF(count - 1, 1);
        MapCell *cells = fill_cells(map, &map->panels.items[index], &raster, arena);
        ARENA_PUSH(arena, &raster.frames, (MapFrame){index, cells});
    }
    if (map->is_upward)
        turn_over(&raster.down);
    return raster;
}
