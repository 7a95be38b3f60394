// The links of a torus or mesh as a colour map.
#include "base/text.h"
#include "views/domain/links.h"

static double shown_of(const Links *links, size_t link) {
    if (text_equal(links->shown, "estimated"))
        return links->loads[link];
    return text_equal(links->shown, "ratio") ? links_ratio(links, link) : links_measured(links, link);
}

static void follow_cell(const void *context, Spot spot, Link *link) {
    links_follow(context, ((const Links *)context)->cells[spot.row * MAP_COLUMNS + spot.column], link);
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    links_describe(context, ((const Links *)context)->cells[spot.row * MAP_COLUMNS + spot.column], out);
}

static void fill_map(const void *context, size_t row, size_t first, size_t count, double *values) {
    const Links *links = context;
    for (size_t i = 0; i < count; i++) {
        const size_t link = links->cells[row * MAP_COLUMNS + first + i];
        const bool is_selected = links->holds_selection[row * MAP_COLUMNS + first + i];
        values[i] = is_selected ? (double)INFINITY : link == NO_INDEX ? (double)NAN : shown_of(links, link);
    }
}

static size_t cell_of(const Matrix *map, size_t vertex, size_t across, size_t down) {
    return vertex / across * map->row_count / down * MAP_COLUMNS + vertex % across * map->column_count / across;
}

// The first axis runs down and the others across. A cell shows the hottest link that leaves its nodes.
void links_add_map(Build *build, Links *links) {
    const Network *network = &links->run.network;
    const size_t across = network->dimension_count > 1 ? network->strides[0] : network->vertex_count;
    const size_t down = network->vertex_count / across;
    Matrix *map = matrix_new(build->page);
    map->row_count = MIN_OF(down, (size_t)MAP_ROWS);
    map->column_count = MIN_OF(across, (size_t)MAP_COLUMNS);
    const char **labels = ARENA_NEW(build->arena, const char *, MAP_ROWS + MAP_COLUMNS);
    for (size_t row = 0; row < map->row_count; row++)
        labels[row] = arena_format(build->arena, "%zu", (row * down + map->row_count - 1) / map->row_count);
    for (size_t column = 0; column < map->column_count; column++) {
        const size_t vertex = (column * across + map->column_count - 1) / map->column_count;
        Buffer label = {0};
        for (size_t d = network->dimension_count > 1; d < network->dimension_count; d++)
            buffer_format(&label, "%s%zu", network->dimension_count > 1 ? ":" : "",
                          network_coordinate(network, vertex, d));
        labels[MAP_ROWS + column] = buffer_into_arena(&label, build->arena);
    }
    for (size_t i = 0; i < COUNT_OF(links->cells); i++)
        links->cells[i] = NO_INDEX;
    double high = 0;
    for (size_t link = 0, from = 0, to = 0; link < network_link_limit(network); link++) {
        const double value = shown_of(links, link);
        if (!network_link_ends(network, link, &from, &to) || isnan(value))
            continue;
        const size_t index = cell_of(map, from, across, down), row = index / MAP_COLUMNS, column = index % MAP_COLUMNS;
        size_t *cell = &links->cells[index];
        *cell = *cell == NO_INDEX || value > shown_of(links, *cell) ? link : *cell;
        map->start_row = value > high ? row : map->start_row;
        map->start_column = value > high ? column : map->start_column;
        high = fmax(high, value);
    }
    for (size_t rank = 0; rank < links->run.rank_count; rank++)
        links->holds_selection[cell_of(map, links->run.vertex_of[rank], across, down)] |=
            selection_has(&links->selection, rank);
    double low = high;
    for (size_t i = 0; i < COUNT_OF(links->cells); i++)
        low = links->cells[i] == NO_INDEX ? low : fmin(low, shown_of(links, links->cells[i]));
    map->row_labels = labels;
    map->column_labels = labels + MAP_ROWS;
    map->corner = "node";
    map->fill = fill_map;
    map->legend = arena_format(build->arena, "hottest link out, %s:", links->shown);
    hardware_bands_set(map, low, high, text_equal(links->shown, "ratio") ? FORMAT_REAL : FORMAT_BYTES, build->arena);
    *map->block = (Block){map->block->widget,      map, .context = links, .link = follow_cell, .detail = describe_cell,
                          .explain = describe_cell};
}
