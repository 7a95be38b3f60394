#include "views/widgets/map.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "views/widgets/map_raster.h"
#include "views/widgets/widget.h"

enum { INTERVAL_BITS = 24, HEAD_LINES = 2, GAP_FROM_WIDTH = 5, GAP_FROM_HEIGHT = 3, LEAST_HEIGHT = 8 };

typedef struct {
    int width, room; // that it was laid out for
    int left;        // of the first frame
    MapRaster raster;
    size_t *row_of_line;
} MapState;

// The characters of a cell, or of all the cells that one tile has to itself.
typedef struct {
    int x, y, width, height;
} Patch;

// A Spot carries the cursor's intervals, which the view cannot work out, since they depend on the pane's size.
static size_t pack(size_t panel, const MapBin *bin) {
    return (panel << INTERVAL_BITS | (size_t)bin->first) << INTERVAL_BITS | (size_t)bin->end;
}

MapArea map_spot_area(Spot spot) {
    const size_t mask = ((size_t)1 << INTERVAL_BITS) - 1;
    return (MapArea){(int)(spot.column >> INTERVAL_BITS & mask), (int)(spot.column & mask),
                     (int)(spot.row >> INTERVAL_BITS & mask), (int)(spot.row & mask)};
}

size_t map_spot_panel(Spot spot) {
    return spot.column >> 2 * INTERVAL_BITS;
}

bool map_overlap(const MapArea *left, const MapArea *right) {
    return left->left < right->right && right->left < left->right && left->top < right->bottom &&
           right->top < left->bottom;
}

static NumberText tick_text(const MapAxis *axis, int interval) {
    NumberText text = {""};
    if (axis->name)
        snprintf(text.text, sizeof text.text, axis->edges ? "%.3g" : "%.0f",
                 axis->edges ? axis->edges[interval] : (double)interval);
    return text;
}

static void open_pane(Pane *pane) {
    const TileMap *map = pane->block->content;
    MapState *state = pane->state = ARENA_NEW(&pane->arena, MapState, 1);
    int label_width = 0;
    // Of numbered intervals, the last has the widest label.
    for (int i = map->down.edges ? map->down.first : map->down.end - 1; i < map->down.end; i++)
        label_width = MAX_OF(label_width, text_width(tick_text(&map->down, i).text));
    state->left = pane->left + (map->across.name ? MAX_OF(label_width, 3) + 1 : 0);
    pane->has_cell_cursor = true;
    pane->head_lines = map->across.name ? HEAD_LINES : 1;
}

static void layout(Pane *pane) {
    const TileMap *map = pane->block->content;
    MapState *state = pane->state;
    pane->first_column = 0;
    if (state->row_of_line && state->width == pane->width && state->room == pane->room)
        return;
    state->width = pane->width;
    state->room = pane->room;
    const int lines = pane->room - pane->head_lines - (pane->block->title != NULL);
    const int height = MAX_OF(lines - map->spare_lines, MIN_OF(lines, LEAST_HEIGHT));
    state->raster = map_raster(map, pane->width - state->left, height, &pane->arena);
    const MapRuler *down = &state->raster.down;
    pane->row_count = (size_t)down->extent;
    size_t *order = ARENA_NEW(&pane->arena, size_t, pane->row_count);
    state->row_of_line = ARENA_NEW(&pane->arena, size_t, pane->row_count);
    for (size_t row = 0; row < down->bins.count; row++) {
        const MapBin *bin = &down->bins.items[row];
        for (int line = bin->at; line < bin->at + bin->extent; line++) {
            order[line] = pack(0, bin);
            state->row_of_line[line] = row;
        }
    }
    pane->order = order;
    pane->column_count = pane->end_column = state->raster.frames.count * state->raster.across.bins.count;
}

static int frame_left(const MapState *state, size_t frame) {
    return state->left + (int)frame * (state->raster.across.extent + MAP_FRAME_GAP);
}

static void paint_head(const Pane *pane, Canvas *canvas, int y) {
    const TileMap *map = pane->block->content;
    const MapState *state = pane->state;
    const MapRaster *raster = &state->raster;
    const char names[] = {map->down.name, '\\', map->across.name, '\0'};
    if (map->across.name)
        canvas_text_right(canvas, state->left - 1, y + 1, map->down.name ? names : names + 2, ROLE_HEADING);
    for (size_t frame = 0; frame < raster->frames.count; frame++) {
        const int left = frame_left(state, frame), end = left + raster->across.extent;
        canvas_text(canvas, left, y, frame + 1 < raster->frames.count ? end - left + 1 : pane->width,
                    map->panels.items[raster->frames.items[frame].index].title, ROLE_HEADING);
        int free_from = left;
        for (const MapBin *bin = raster->across.bins.items; bin < raster->across.bins.items + raster->across.bins.count;
             bin++) {
            const NumberText tick = tick_text(&map->across, bin->first);
            const int width = text_width(tick.text);
            const int x = left + bin->at + (map->across.edges ? 0 : MAX_OF(bin->extent - 1 - width, 0) / 2);
            if (x >= free_from && x + width <= end && map->across.name)
                free_from = canvas_text(canvas, x, y + 1, width, tick.text, ROLE_DIM) + (bin->extent > 2 ? 1 : 2);
        }
    }
}

static bool is_same_tile(const MapCell *left, const MapCell *right) {
    return left->tile == right->tile && left->tile_count == 1 && right->tile_count == 1;
}

// The first character and the extent of the cell's tile along a ruler, whose cells are `stride` apart.
static void stretch(const MapRuler *ruler, const MapCell *cell, size_t index, size_t stride, int *at, int *extent) {
    size_t first = index, last = index;
    while (first > 0 && is_same_tile(cell, cell - (index - first + 1) * stride))
        first--;
    while (last + 1 < ruler->bins.count && is_same_tile(cell, cell + (last - index + 1) * stride))
        last++;
    *at = ruler->bins.items[first].at;
    *extent = ruler->bins.items[last].at + ruler->bins.items[last].extent - *at;
}

static const MapCell *cell_at(const MapRaster *raster, size_t frame, size_t row, size_t column) {
    return &raster->frames.items[frame].cells[row * raster->across.bins.count + column];
}

static Patch patch_of(const MapRaster *raster, size_t frame, size_t row, size_t column) {
    Patch patch;
    const MapCell *cell = cell_at(raster, frame, row, column);
    stretch(&raster->across, cell, column, 1, &patch.x, &patch.width);
    stretch(&raster->down, cell, row, raster->across.bins.count, &patch.y, &patch.height);
    return patch;
}

static size_t heat_of(const MapScale *scale, double value) {
    const double place = (value - scale->low) / (scale->high - scale->low) * HEAT_STEPS;
    return place > 0 ? (size_t)fmin(place, HEAT_STEPS - 1) : 0;
}

// A value's colour is repeated as text, by the mark that fills the patch.
static void paint_patch(const TileMap *map, const MapPanel *panel, const MapCell *cell, Patch patch, int line,
                        Canvas *canvas, int y) {
    const bool is_known = !isnan(cell->value);
    const size_t heat = heat_of(panel->scale, cell->value);
    const Style style = is_known ? look_heat(heat) : (Style)ROLE_DIM;
    const NumberText number = number_fixed((double)cell->tile->number, 0);
    const NumberText value = cell_format(panel->scale->format, cell->value, 2);
    const bool shows_number = cell->tile_count == 1 && text_width(number.text) + 4 <= patch.width;
    const bool shows_value = shows_number && patch.height > 1 && text_width(value.text) <= patch.width;
    canvas_fill(canvas, patch.x, y, patch.width, is_known ? (uint32_t)look_heat_mark(heat) : '?', style);
    const int below = line - patch.y - (patch.height - 1 - shows_value) / 2;
    const char *text = below == 0 && shows_number ? number.text : below == 1 && shows_value ? value.text : "";
    const int width = text_width(text), x = patch.x + (patch.width - width) / 2;
    if (width && width + 4 <= patch.width)
        canvas_fill(canvas, x - 1, y, width + 2, ' ', style);
    canvas_text(canvas, x, y, width, text, below ? style : style | STYLE_BOLD);
    if (cell->is_marked && below == 0)
        canvas_put(canvas, width ? x - 1 : x, y, (uint32_t)map->mark, STYLE_BOLD | ROLE_BAR);
}

static void paint_cursor(Patch patch, int line, Canvas *canvas, int y) {
    if (line < patch.y || line >= patch.y + patch.height || y < 0 || y >= canvas->height)
        return;
    if (patch.width >= 3) {
        canvas_put(canvas, patch.x, y, '[', STYLE_CURSOR);
        canvas_put(canvas, patch.x + patch.width - 1, y, ']', STYLE_CURSOR);
    }
    for (int x = patch.x; patch.width < 3 && x < MIN_OF(patch.x + patch.width, canvas->width); x++)
        canvas->cells[y * canvas->width + x].style = STYLE_CURSOR;
}

// On the screen, and without the gaps that part large tiles.
static Patch placed_patch(const MapState *state, size_t frame, size_t row, size_t column) {
    Patch patch = patch_of(&state->raster, frame, row, column);
    patch.x += frame_left(state, frame);
    const bool is_roomy = state->raster.across.extent >= GAP_FROM_WIDTH * (int)state->raster.across.bins.count;
    patch.height -= patch.height >= GAP_FROM_HEIGHT && patch.width >= GAP_FROM_WIDTH;
    patch.width -= patch.width >= (is_roomy ? 2 : GAP_FROM_WIDTH);
    return patch;
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t line) {
    const TileMap *map = pane->block->content;
    const MapState *state = pane->state;
    const MapRaster *raster = &state->raster;
    const size_t row = state->row_of_line[line], columns = raster->across.bins.count;
    const MapBin *bin = &raster->down.bins.items[row];
    const int gap = bin->extent >= GAP_FROM_HEIGHT;
    if ((int)line == bin->at + (map->is_upward ? bin->extent - 1 - gap : MAX_OF(bin->extent - 2 - gap, 0) / 2))
        canvas_text_right(canvas, state->left - 1, y, tick_text(&map->down, bin->first).text, ROLE_DIM);
    for (size_t frame = 0; frame < raster->frames.count; frame++) {
        for (size_t column = 0; column < columns; column++) {
            const MapCell *cell = cell_at(raster, frame, row, column);
            if (!cell->tile || (column > 0 && is_same_tile(cell, cell - 1)))
                continue;
            const Patch patch = placed_patch(state, frame, row, column);
            if ((int)line < patch.y + patch.height)
                paint_patch(map, &map->panels.items[raster->frames.items[frame].index], cell, patch, (int)line, canvas,
                            y);
        }
    }
    if (pane->is_focused && columns)
        paint_cursor(placed_patch(state, pane->column / columns, state->row_of_line[pane->row], pane->column % columns),
                     (int)line, canvas, y);
}

static long stride(const Pane *pane, int direction) {
    const MapState *state = pane->state;
    const size_t columns = state->raster.across.bins.count;
    const Patch patch =
        patch_of(&state->raster, pane->column / columns, state->row_of_line[pane->row], pane->column % columns);
    const long line = (long)pane->row;
    if (direction > 0 || patch.y == 0)
        return direction > 0 ? patch.y + patch.height - line : line + 1;
    return line - state->raster.down.bins.items[state->row_of_line[patch.y - 1]].at;
}

static size_t cursor_column(const Pane *pane) {
    const MapRaster *raster = &((const MapState *)pane->state)->raster;
    const size_t columns = raster->across.bins.count;
    return pack(raster->frames.items[pane->column / columns].index, &raster->across.bins.items[pane->column % columns]);
}

static size_t bin_with(const MapRuler *ruler, int interval) {
    size_t bin = 0;
    while (bin + 1 < ruler->bins.count &&
           (interval < ruler->bins.items[bin].first || interval >= ruler->bins.items[bin].end))
        bin++;
    return bin;
}

static void seek(Pane *pane, Spot spot) {
    const MapRaster *raster = &((const MapState *)pane->state)->raster;
    const MapArea area = map_spot_area(spot);
    size_t frame = 0;
    while (frame + 1 < raster->frames.count && raster->frames.items[frame].index < map_spot_panel(spot))
        frame++;
    if (raster->down.bins.count)
        pane->row = (size_t)raster->down.bins.items[bin_with(&raster->down, area.top)].at;
    pane->column = frame * raster->across.bins.count + bin_with(&raster->across, area.left);
}

static void row_text(const Pane *pane, size_t line, Buffer *out) {
    const MapState *state = pane->state;
    for (size_t frame = 0; frame < state->raster.frames.count; frame++) {
        for (size_t column = 0; column < state->raster.across.bins.count; column++) {
            const MapCell *cell = cell_at(&state->raster, frame, state->row_of_line[line], column);
            if (cell->tile_count == 1)
                buffer_format(out, " %zu", cell->tile->number);
        }
    }
}

static void export_pane(const Pane *pane, Export *export) {
    ((const TileMap *)pane->block->content)->export(pane->block->context, export);
}

static void add_legend(const Pane *pane, Legend *legend) {
    const TileMap *map = pane->block->content;
    const MapRaster *raster = &((const MapState *)pane->state)->raster;
    for (size_t i = 0; i < map->panels.count; i++) {
        const MapScale *scale = map->panels.items[i].scale;
        if (i > 0 && scale == map->panels.items[i - 1].scale)
            continue;
        LEGEND_ADD(legend, "",
                   arena_format(&legend->arena, "%s%s: %s", i ? "  " : "", scale->name,
                                cell_format(scale->format, scale->low, 2).text),
                   ROLE_DIM);
        for (size_t heat = 0; heat < HEAT_STEPS; heat++)
            LEGEND_ADD(legend, arena_format(&legend->arena, "%c", look_heat_mark(heat)), "", look_heat(heat));
        LEGEND_ADD(legend, "", arena_text(&legend->arena, cell_format(scale->format, scale->high, 2).text), ROLE_DIM);
    }
    if (raster->has_marked)
        LEGEND_ADD(legend, arena_slice(&legend->arena, &map->mark, 1), map->mark_label, STYLE_BOLD | ROLE_BAR);
    if (raster->has_unknown)
        LEGEND_ADD(legend, "?", "unknown", ROLE_DIM);
    if (raster->is_binned)
        LEGEND_ADD(legend, "", "(a cell of several shows their largest)", ROLE_DIM);
}

static const Widget map_widget = {
    .open = open_pane,
    .layout = layout,
    .paint_head = paint_head,
    .paint_row = paint_row,
    .row_text = row_text,
    .export = export_pane,
    .legend = add_legend,
    .cursor_column = cursor_column,
    .seek = seek,
    .stride = stride,
};

TileMap *map_new(Page *page) {
    TileMap *map = ARENA_NEW(&page->arena, TileMap, 1);
    map->block = page_add_block(page, &map_widget, map);
    return map;
}
