// The links of a torus or mesh as a colour map.
#include "base/text.h"
#include "views/domain/heat_grid.h"
#include "views/domain/links.h"

static void follow_cell(const void *context, Spot spot, Link *link) {
    const HeatGrid *grid = context;
    links_follow(grid->owner, grid->cells[heat_grid_index(spot)].item, link);
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const HeatGrid *grid = context;
    links_describe(grid->owner, grid->cells[heat_grid_index(spot)].item, out);
}

static size_t cell_of(const Matrix *map, size_t vertex, size_t across, size_t down) {
    return vertex / across * map->row_count / down * HEAT_COLUMNS + vertex % across * map->column_count / across;
}

// The first axis runs down and the others across. A cell shows the hottest link that leaves its nodes.
void links_add_map(Page *page, const Links *links, const char *shown) {
    const Network *network = &links->net.network;
    const size_t across = network->dimension_count > 1 ? network->strides[0] : network->vertex_count;
    const size_t down = MAX_OF(network->vertex_count / across, 1);
    HeatGrid *grid = heat_grid_new(page, links, follow_cell, describe_cell);
    Matrix *map = grid->matrix;
    map->row_count = MIN_OF(down, (size_t)HEAT_ROWS);
    map->column_count = MIN_OF(across, (size_t)HEAT_COLUMNS);
    for (size_t row = 0; row < map->row_count; row++)
        grid->row_labels[row] = arena_format(&page->arena, "%zu", (row * down + map->row_count - 1) / map->row_count);
    for (size_t column = 0; column < map->column_count; column++) {
        const size_t vertex = (column * across + map->column_count - 1) / map->column_count;
        Buffer label = {0};
        for (size_t d = network->dimension_count > 1; d < network->dimension_count; d++)
            buffer_format(&label, "%s%zu", network->dimension_count > 1 ? ":" : "",
                          network_coordinate(network, vertex, d));
        grid->column_labels[column] = buffer_into_arena(&label, &page->arena);
    }
    LinkLoad load;
    const bool is_ratio = text_equal(shown, "ratio");
    const double *value = is_ratio ? &load.ratio : text_equal(shown, "measured") ? &load.measured : &load.estimated;
    double high = 0;
    size_t start = 0;
    for (size_t link = 0; link < network_link_limit(network); link++) {
        if (!link_loads_at(&links->loads, link, &load) || isnan(*value))
            continue;
        const size_t index = cell_of(map, load.ends[0], across, down);
        if (!(grid->cells[index].value >= *value))
            grid->cells[index] = (HeatCell){link, *value};
        start = *value > high ? index : start;
        high = fmax(high, *value);
    }
    for (size_t rank = 0; rank < links->net.rank_count; rank++)
        grid->cells[cell_of(map, links->net.vertex_of[rank], across, down)].is_selected |=
            selection_has(&links->selection, rank);
    double low = high;
    for (size_t i = 0; i < COUNT_OF(grid->cells); i++)
        low = fmin(low, grid->cells[i].value);
    map->legend = arena_format(&page->arena, "hottest link out, %s:", shown);
    heat_grid_finish(grid, low, high, is_ratio ? FORMAT_REAL : FORMAT_BYTES, start, &page->arena);
}
