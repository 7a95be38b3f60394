#include <math.h>
#include <stdlib.h>

#include "analysis/maths/statistics.h"
#include "base/text.h"
#include "views/domain/domain.h"

typedef LIST(size_t) RankList;

static RankList ranks_at(const Domain *domain, Spot spot) {
    const MapPanel *panel = &domain->map->panels.items[map_spot_panel(spot)];
    const MapArea area = map_spot_area(spot);
    RankList ranks = {0};
    for (const MapTile *tile = panel->tiles; tile < panel->tiles + panel->tile_count; tile++)
        if (map_overlap(&tile->area, &area) && (ranks.count == 0 || ranks.items[ranks.count - 1] != tile->number))
            LIST_PUSH(&ranks, tile->number);
    return ranks;
}

static void describe_rank(const Domain *domain, const DomainPanel *panel, const double *values, size_t rank,
                          Buffer *out) {
    const Locations *locations = &domain->source.locations;
    size_t first = 0;
    while (first < locations->count && (size_t)locations->items[first].rank != rank)
        first++;
    domain_add_rank(domain, rank, out);
    if (first < locations->count && *locations->items[first].host)
        buffer_format(out, " on %s", locations->items[first].host);
    buffer_format(out, ": %s", profile_text(&panel->values->metric, values[rank]).text);
    const RankValues *other = panel->values == &domain->values ? &domain->versus : &domain->values;
    if (other->values)
        buffer_format(out, "; %s %s", other->metric.name, profile_text(&other->metric, other->values[rank]).text);
}

static void describe_bin(const Domain *domain, Spot spot, const RankList *ranks, Buffer *out) {
    const double *values = domain->map->panels.items[map_spot_panel(spot)].values;
    const Metric *metric = &domain->panels.items[map_spot_panel(spot)].values->metric;
    const MapArea area = map_spot_area(spot);
    double *own = memory_alloc(ranks->count, sizeof *own);
    for (size_t i = 0; i < ranks->count; i++)
        own[i] = values[ranks->items[i]];
    const Statistics bin = statistics_moments(own, ranks->count);
    free(own);
    buffer_format(out, "%zu ranks", ranks->count);
    if (domain->layout.is_known) {
        buffer_add(out, " (");
        layout_add_span(&domain->layout, domain->across, area.left, area.right, out);
        if (domain->down < domain->layout.axis_count) {
            buffer_add(out, ", ");
            layout_add_span(&domain->layout, domain->down, area.top, area.bottom, out);
        }
        buffer_add(out, ")");
    }
    buffer_format(out, ": up to %s on rank %zu, mean %s", profile_text(metric, bin.high).text,
                  ranks->items[bin.highest], profile_text(metric, bin.mean).text);
}

void domain_describe(const void *context, Spot spot, Buffer *out) {
    const Domain *domain = context;
    const size_t panel = map_spot_panel(spot);
    const RankList ranks = ranks_at(domain, spot);
    if (ranks.count == 0)
        buffer_add(out, "no rank lies here");
    else if (ranks.count == 1)
        describe_rank(domain, &domain->panels.items[panel], domain->map->panels.items[panel].values, ranks.items[0],
                      out);
    else
        describe_bin(domain, spot, &ranks, out);
    free(ranks.items);
}

void domain_explain(const void *context, Spot spot, Buffer *out) {
    const Domain *domain = context;
    const RankValues *values = domain->panels.items[map_spot_panel(spot)].values;
    const double *shown = domain->map->panels.items[map_spot_panel(spot)].values;
    const HotSpot hot = hot_spot_find(&domain->layout, shown);
    buffer_format(out, "The %s of ", values->words);
    domain_describe(context, spot, out);
    buffer_format(out,
                  "\n\n%s\nThe layout is %s.\n\nThere is a hot spot if the peak, %s, is over %.0f%% above the median, "
                  "%s.\nA rank is hot above (median + peak) / 2 = %s; %zu are.",
                  domain->is_strip ? "The value in one step." : values->definition, domain->layout.source,
                  number_real(hot.height).text, 100 * HOT_SPOT_LEAST_RISE, number_real(hot.median).text,
                  number_real(hot.threshold).text, hot.count);
    if (domain->versus.values)
        buffer_add(out, "\n\nr = covariance / (deviation of the one x deviation of the other), where both are known");
}

static void select_hot(const Domain *domain, const double *values, Link *link) {
    const HotSpot hot = hot_spot_find(&domain->layout, values);
    if (hot.count == 0) {
        buffer_add(&link->message, "There is no hot spot here.");
        return;
    }
    bool *is_hot = memory_alloc(domain->source.rank_count, sizeof *is_hot);
    for (size_t i = 0; i < domain->layout.tile_count; i++)
        is_hot[domain->layout.tiles[i].rank] = values[domain->layout.tiles[i].rank] > hot.threshold;
    Buffer list = {0};
    selection_add_list(&list, is_hot, domain->source.rank_count);
    link_change(link);
    link_set(link, "select", buffer_text(&list));
    buffer_free(&list);
    free(is_hot);
}

static void change_slice(const Domain *domain, int layer, Link *link) {
    const int layers = domain->layout.sizes[domain->depth];
    if (layers == 1) {
        buffer_add(&link->message, "This domain is flat, so it has one slice.");
        return;
    }
    link_change(link);
    link_set(link, "slice", number_fixed((layer + (link->key == DOMAIN_NEXT_SLICE ? 1 : layers - 1)) % layers, 0).text);
}

static void open_cell(const Domain *domain, Spot spot, const RankList *ranks, Link *link) {
    const DomainPanel *panel = &domain->panels.items[map_spot_panel(spot)];
    const MapArea area = map_spot_area(spot);
    if (domain->is_strip) {
        link_open_here(link);
        values_link_row(&domain->source, panel->row, link);
    } else if (ranks->count > 1 && (area.right - area.left > 1 || area.bottom - area.top > 1)) {
        char *zoom = memory_format("%c%d-%d,%c%d-%d", layout_axis_name(domain->across), area.left, area.right - 1,
                                   layout_axis_name(domain->down), area.top, area.bottom - 1);
        link_open_here(link);
        link_set(link, "zoom", zoom);
        free(zoom);
    } else if (ranks->count && run_has(domain->source.run, "timeline")) {
        link_open(link, "timeline");
        link_add_run(link, domain->source.run->id);
        link_set(link, "rank", number_fixed((double)ranks->items[0], 0).text);
    } else {
        buffer_add(&link->message, ranks->count ? "This run has no timeline." : "No rank lies here.");
    }
}

void domain_link(const void *context, Spot spot, Link *link) {
    const Domain *domain = context;
    const size_t panel = map_spot_panel(spot);
    const RankList ranks = ranks_at(domain, spot);
    if (link->key == LINK_ENTER)
        open_cell(domain, spot, &ranks, link);
    else if (link->key == DOMAIN_SELECT_HOT)
        select_hot(domain, domain->map->panels.items[panel].values, link);
    else if (link->key == DOMAIN_NEXT_SLICE || link->key == DOMAIN_PREVIOUS_SLICE)
        change_slice(domain, domain->panels.items[panel].layer, link);
    else if (!values_link(&domain->source, link))
        selection_link(&domain->selection, link, ranks.items, ranks.count);
    // From a strip, another domain shows the step under the cursor.
    if (domain->is_strip && link->kind == LINK_OPEN && options_find(&link->route.options, "step"))
        values_link_row(&domain->source, domain->panels.items[panel].row, link);
    free(ranks.items);
}

enum { AT = 1, EDGES = AT + LAYOUT_AXES, STEP = EDGES + 2 * LAYOUT_AXES, METRIC, VALUE, UNIT, HOT, SELECTED };
enum { VERSUS = SELECTED + 1, VERSUS_VALUE, COLUMNS };

static void fill_row(const Domain *domain, const LayoutTile *tile, Cell *cells) {
    const RankLayout *layout = &domain->layout;
    const RankValues *values = &domain->values;
    for (size_t i = 0; i < COLUMNS; i++)
        cells[i] = (Cell){NAN};
    cells[0].number = (double)tile->rank;
    for (int axis = 0; axis < layout->axis_count && layout->is_known; axis++) {
        const double low = layout->edges[axis][tile->first[axis]], high = layout->edges[axis][tile->end[axis]];
        cells[AT + axis].number = layout->is_grid ? low : low / 2 + high / 2;
        cells[EDGES + 2 * axis].number = layout->is_grid ? (double)NAN : low;
        cells[EDGES + 2 * axis + 1].number = layout->is_grid ? (double)NAN : high;
    }
    if (values->row != NO_INDEX)
        cells[STEP].number = domain->source.steps.rows[values->row].first;
    cells[METRIC].text = values->metric.name;
    cells[VALUE].number = values->values[tile->rank];
    cells[UNIT].text = values->metric.unit;
    cells[HOT].number = values->values[tile->rank] > domain->spot.threshold;
    cells[SELECTED].number = selection_has(&domain->selection, tile->rank);
    cells[VERSUS].text = domain->versus.values ? domain->versus.metric.name : "";
    if (domain->versus.values)
        cells[VERSUS_VALUE].number = domain->versus.values[tile->rank];
}

void domain_export(const void *context, Export *export) {
    static const char *const names[COLUMNS] = {"rank",  "x",    "y",   "z",        "x0",     "x1",
                                               "y0",    "y1",   "z0",  "z1",       "step",   "metric",
                                               "value", "unit", "hot", "selected", "versus", "versus_value"};
    static const bool is_text[COLUMNS] = {[METRIC] = true, [UNIT] = true, [VERSUS] = true};
    const Domain *domain = context;
    export_header(export, names, is_text, COLUMNS);
    for (size_t i = 0; i < domain->layout.tile_count; i++) {
        Cell cells[COLUMNS];
        fill_row(domain, &domain->layout.tiles[i], cells);
        export_row(export, cells);
    }
}
