#include "views/widgets/plot.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "views/widgets/paint/label.h"
#include "views/widgets/plot_scale.h"
#include "views/widgets/widget.h"

enum { AREA_LEAST = 4, AREA_FOR_MINOR = 12, AREA_MOST = 32, AREA_WIDEST = 160, MARGIN = 3 };

// The head is the y axis's title, the area and the x axis; the one row is the x axis's labels.
typedef struct {
    LIST(size_t) stops; // the points that the cursor visits
    PlotScale x, y;
    int left, width, height; // of the area
} PlotState;

typedef struct {
    int x, y; // in dots, two across and four down a character; x is -1 for a point that cannot be shown
} Dot;

static void open_pane(Pane *pane) {
    const Plot *plot = pane->block->content;
    PlotState *state = pane->state = ARENA_NEW(&pane->arena, PlotState, 1);
    for (size_t i = 0; i < plot->points.count; i++) {
        const PlotPoint *point = &plot->points.items[i];
        if (!plot->series.items[point->series].mark || isnan(point->x) || isnan(point->y))
            continue;
        pane->column = i == plot->start ? state->stops.count : pane->column;
        ARENA_PUSH(&pane->arena, &state->stops, i);
    }
    pane->row_count = state->stops.count > 0;
    pane->column_count = pane->end_column = state->stops.count;
    pane->has_cell_cursor = true;
}

static void layout(Pane *pane) {
    const Plot *plot = pane->block->content;
    PlotState *state = pane->state;
    const int lines = (int)(plot->share * pane->room) - 3 - (pane->block->title != NULL);
    const int height = CLAMP(lines, AREA_LEAST, AREA_MOST);
    pane->first_column = 0;
    pane->head_lines = pane->row_count ? height + 2 : 0;
    if (height != state->height)
        state->y = plot_scale_of(plot, &plot->y, height / 2, &pane->arena);
    state->height = height;
    int tick_width = 0;
    for (size_t i = 0; i < state->y.ticks.count; i++)
        tick_width = MAX_OF(tick_width, text_width(state->y.ticks.items[i].label));
    state->left = pane->left + tick_width + 2;
    const int width = CLAMP(pane->width - state->left - MARGIN, AREA_LEAST, AREA_WIDEST);
    if (width != state->width)
        state->x = plot_scale_of(plot, &plot->x, width / (plot->x.is_log ? 8 : 10), &pane->arena);
    state->width = width;
}

static int dot_along(const PlotScale *scale, double value, int cells, int dots_per_cell, bool is_reversed) {
    const double place = plot_scale_place(scale, value);
    if (!(place > -1e-6 && place < 1 + 1e-6))
        return -1;
    return (int)lround((is_reversed ? 1 - place : place) * (cells - 1) * dots_per_cell) + dots_per_cell / 2;
}

static Dot dot_of(const Plot *plot, const PlotState *state, const PlotPoint *point) {
    if (plot->series.items[point->series].is_minor && state->height < AREA_FOR_MINOR)
        return (Dot){-1, -1};
    const int y = dot_along(&state->y, point->y, state->height, 4, true);
    return (Dot){y < 0 ? -1 : dot_along(&state->x, point->x, state->width, 2, false), y};
}

static CanvasCell *cell_at(const Canvas *area, int x, int y) {
    return &area->cells[y * area->width + x];
}

static void draw_line(Canvas *area, Dot from, Dot to, Style style) {
    // Dots at three heights, rather than braille, which many terminals' fonts lack.
    static const uint32_t unicode[] = {0x02d9, 0x00b7, 0x00b7, '.'}, ascii[] = {'\'', '-', '-', '.'};
    const int steps = MAX_OF(MAX_OF((abs(to.x - from.x) + 1) / 2, (abs(to.y - from.y) + 3) / 4), 1);
    for (int step = 0; step <= steps; step++) {
        const int x = from.x + (int)lround((double)(to.x - from.x) * step / steps);
        const int y = from.y + (int)lround((double)(to.y - from.y) * step / steps);
        *cell_at(area, x / 2, y / 4) = (CanvasCell){(area->look->ascii ? ascii : unicode)[y % 4], style | STYLE_BOLD};
    }
}

static void draw_lines(const Plot *plot, const PlotState *state, Canvas *area) {
    for (size_t index = 0; index < plot->series.count; index++) {
        const PlotSeries *series = &plot->series.items[index];
        Dot previous = {-1, -1};
        for (size_t i = 0; i < plot->points.count && (series->is_line || !series->mark); i++) {
            if (plot->points.items[i].series != index)
                continue;
            const Dot dot = dot_of(plot, state, &plot->points.items[i]);
            if (dot.x >= 0 && previous.x >= 0)
                draw_line(area, previous, dot, series->style | STYLE_LINE);
            previous = dot;
        }
    }
}

// A label may cover lines, but no mark and no other label.
static bool is_free(const Canvas *area, const bool *taken, int x, int y, int width, bool over_lines) {
    if (x < 0 || x + width > area->width || y < 0 || y >= area->height)
        return false;
    for (int at = MAX_OF(x - 1, 0); at < MIN_OF(x + width + 1, area->width); at++)
        if (taken[y * area->width + at] ||
            (!over_lines && at >= x && at < x + width && cell_at(area, at, y)->codepoint != ' '))
            return false;
    return true;
}

static const char *label_at(const void *plot, size_t index) {
    return ((const Plot *)plot)->points.items[index].label;
}

static void draw_label(Canvas *area, bool *taken, int x, int y, const Labels *labels, size_t index, Style style) {
    const int width = label_columns(labels, index, area->width / 3);
    const int places[][2] = {{x + 2, y}, {x - width - 1, y},    {x, y - 1}, {x - width + 1, y - 1},
                             {x, y + 1}, {x - width + 1, y + 1}};
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        const int *place = places[i % COUNT_OF(places)];
        if (!is_free(area, taken, place[0], place[1], width, i >= COUNT_OF(places)))
            continue;
        label_paint(area, place[0], place[1], width, labels, index, style);
        for (int at = 0; at < width; at++)
            taken[place[1] * area->width + place[0] + at] = true;
        return;
    }
}

static void draw_points(const Plot *plot, const PlotState *state, Canvas *area) {
    bool *taken = memory_alloc((size_t)area->width * (size_t)area->height, sizeof *taken);
    for (int labels = 0; labels <= 1; labels++) {
        for (size_t i = 0; i < plot->points.count; i++) {
            const PlotPoint *point = &plot->points.items[i];
            const PlotSeries *series = &plot->series.items[point->series];
            const Dot dot = dot_of(plot, state, point);
            if (dot.x >= 0 && labels && point->label) {
                draw_label(area, taken, dot.x / 2, dot.y / 4, &(Labels){label_at, plot, plot->points.count, true}, i,
                           series->has_dim_labels ? ROLE_DIM : series->style | STYLE_LINE);
            } else if (dot.x >= 0 && !labels && series->mark) {
                canvas_put(area, dot.x / 2, dot.y / 4, (uint32_t)series->mark, series->style | STYLE_LINE | STYLE_BOLD);
                taken[dot.y / 4 * area->width + dot.x / 2] = true;
            }
        }
    }
    free(taken);
}

static void paint_axes(const Pane *pane, Canvas *canvas, int top) {
    const Plot *plot = pane->block->content;
    const PlotState *state = pane->state;
    const int bottom = top + state->height, end = state->left + state->width + MARGIN;
    for (int y = top; y < bottom; y++)
        canvas_glyph(canvas, state->left - 1, y, GLYPH_UPRIGHT, ROLE_DIM);
    canvas_fill(canvas, state->left - 1, bottom, end - state->left + 1, look_glyph(pane->look, GLYPH_RULE), ROLE_DIM);
    canvas_glyph(canvas, state->left - 1, bottom, GLYPH_CORNER, ROLE_DIM);
    canvas_text(canvas, pane->left, top - 1, pane->width, plot->y.title, ROLE_HEADING);
    const int title_width = MIN_OF(text_width(plot->x.title), end - state->left - 1);
    canvas_put(canvas, end - title_width - 1, bottom, ' ', ROLE_PLAIN);
    canvas_text(canvas, end - title_width, bottom, title_width, plot->x.title, ROLE_HEADING);
    for (size_t i = 0; i < state->y.ticks.count; i++) {
        const int dot = dot_along(&state->y, state->y.ticks.items[i].value, state->height, 4, true);
        if (dot < 0)
            continue;
        canvas_fill(canvas, pane->left, top + dot / 4, state->left - 2 - pane->left, ' ', ROLE_PLAIN);
        canvas_text_right(canvas, state->left - 2, top + dot / 4, state->y.ticks.items[i].label, ROLE_DIM);
    }
}

static size_t cursor_column(const Pane *pane) {
    return ((const PlotState *)pane->state)->stops.items[pane->column];
}

static void paint_head(const Pane *pane, Canvas *canvas, int y) {
    const Plot *plot = pane->block->content;
    const PlotState *state = pane->state;
    if (pane->row_count == 0)
        return;
    paint_axes(pane, canvas, ++y);
    Canvas area = canvas_new(state->width + MARGIN, state->height, pane->look);
    draw_lines(plot, state, &area);
    draw_points(plot, state, &area);
    for (int row = 0; row < area.height; row++)
        for (int column = 0; column < area.width; column++)
            if (cell_at(&area, column, row)->codepoint)
                canvas_put(canvas, state->left + column, y + row, cell_at(&area, column, row)->codepoint,
                           cell_at(&area, column, row)->style);
    canvas_free(&area);
    const PlotPoint *selected = &plot->points.items[cursor_column(pane)];
    const Dot dot = dot_of(plot, state, selected);
    if (pane->is_focused && dot.x >= 0)
        canvas_text(canvas, state->left + dot.x / 2 - 1, y + dot.y / 4, 3,
                    (char[]){'[', plot->series.items[selected->series].mark, ']', '\0'}, STYLE_CURSOR);
}

static void paint_row(const Pane *pane, Canvas *canvas, int y, size_t row) {
    (void)row;
    const PlotState *state = pane->state;
    int free_from = pane->left;
    for (size_t i = 0; i < state->x.ticks.count; i++) {
        const PlotTick *tick = &state->x.ticks.items[i];
        const int dot = dot_along(&state->x, tick->value, state->width, 2, false), width = text_width(tick->label);
        const int x = MIN_OF(MAX_OF(state->left + dot / 2 - width / 2, pane->left), pane->width - width);
        if (dot >= 0 && x >= free_from)
            free_from = canvas_text(canvas, x, y, width, tick->label, ROLE_DIM) + 1;
    }
}

static void row_text(const Pane *pane, size_t row, Buffer *out) {
    (void)row;
    const Plot *plot = pane->block->content;
    const PlotPoint *point = &plot->points.items[cursor_column(pane)];
    const char *name = point->label ? point->label : plot->series.items[point->series].name;
    buffer_format(out, "%s: %s %s, %s %s", name ? name : "", plot->x.title,
                  cell_format(plot->x.format, point->x, 2).text, plot->y.title,
                  cell_format(plot->y.format, point->y, 2).text);
}

static void add_legend(const Pane *pane, Legend *legend) {
    const Plot *plot = pane->block->content;
    for (size_t i = 0; i < plot->series.count; i++) {
        const PlotSeries *series = &plot->series.items[i];
        if (series->name)
            LEGEND_ADD(legend, series->mark ? arena_format(&legend->arena, "%c", series->mark) : "...", series->name,
                       series->style | STYLE_LINE | STYLE_BOLD);
    }
}

static const Widget plot_widget = {
    .open = open_pane,
    .layout = layout,
    .paint_head = paint_head,
    .paint_row = paint_row,
    .row_text = row_text,
    .legend = add_legend,
    .cursor_column = cursor_column,
};

Plot *plot_new(Page *page) {
    Plot *plot = ARENA_NEW(&page->arena, Plot, 1);
    plot->arena = &page->arena;
    plot->block = page_add_block(page, &plot_widget, plot);
    plot->x = plot->y = (PlotAxis){"", FORMAT_REAL, .low = NAN, .high = NAN};
    plot->share = 1;
    return plot;
}

size_t plot_add_series(Plot *plot, const PlotSeries *series) {
    ARENA_PUSH(plot->arena, &plot->series, *series);
    return plot->series.count - 1;
}

size_t plot_add_point(Plot *plot, size_t series, double x, double y, const char *label) {
    ARENA_PUSH(plot->arena, &plot->points, (PlotPoint){series, x, y, label});
    return plot->points.count - 1;
}

void plot_add_tick(Plot *plot, PlotAxis *axis, double value, const char *label) {
    ARENA_PUSH(plot->arena, &axis->ticks, (PlotTick){value, label});
}
