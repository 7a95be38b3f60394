#include "views/domain/domain.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "views/widgets/table.h"

enum { LAYERS_SIDE_BY_SIDE = 4, STRIP_PANELS = 9, FLAT_STRIP_PANELS = 121 };

static const double *row_values(const Domain *domain, const RankValues *values, size_t row) {
    return row == NO_INDEX ? values->values : values->series + row * domain->source.rank_count;
}

// The steps share one scale. It spans a tenth of the values at least, or noise would fill it with colours.
static const MapScale *scale_of(const Domain *domain, const RankValues *values, bool is_of_steps, Arena *arena) {
    MapScale *scale = ARENA_NEW(arena, MapScale, 1);
    *scale = (MapScale){values->metric.name, NAN, NAN, profile_format(&values->metric)};
    const double *numbers = is_of_steps ? values->series : values->values;
    const size_t count = domain->source.rank_count * (is_of_steps ? domain->source.steps.row_count : 1);
    bool are_whole = true;
    for (size_t i = 0; i < count; i++) {
        scale->low = fmin(scale->low, numbers[i]);
        scale->high = fmax(scale->high, numbers[i]);
        are_whole &= !(numbers[i] > floor(numbers[i]));
    }
    scale->high = fmax(scale->high, scale->low + HOT_SPOT_LEAST_RISE * fabs(scale->low));
    if (scale->format == FORMAT_COUNT)
        scale->format = are_whole ? FORMAT_COUNT : FORMAT_REAL;
    return scale;
}

// A panel with the layer's tiles, which it shares with the panel before if that has the same layer.
static MapPanel slice(const Domain *domain, int layer, Arena *arena) {
    const size_t count = domain->panels.count;
    if (count && domain->panels.items[count - 1].layer == layer)
        return domain->map->panels.items[count - 1];
    const RankLayout *layout = &domain->layout;
    LIST(MapTile) tiles = {0};
    for (const LayoutTile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++) {
        const MapArea area = {tile->first[domain->across], tile->end[domain->across], tile->first[domain->down],
                              tile->end[domain->down]};
        if (tile->first[domain->depth] <= layer && layer < tile->end[domain->depth])
            ARENA_PUSH(arena, &tiles, (MapTile){tile->rank, area, selection_has(&domain->selection, tile->rank)});
    }
    return (MapPanel){.tiles = tiles.items, .tile_count = tiles.count};
}

static void add_panel(Build *build, Domain *domain, DomainPanel panel, const MapScale *scale) {
    const RankLayout *layout = &domain->layout;
    const MapPanel layer = slice(domain, panel.layer, build->arena);
    Buffer title = {0};
    if (domain->versus.values || (!domain->is_strip && domain->panels.count == 0))
        buffer_add(&title, panel.values->metric.name);
    if (panel.row != NO_INDEX && (domain->is_strip || domain->panels.count == 0)) {
        buffer_separate(&title, ", ");
        buffer_add(&title, steps_label(&domain->source.steps, panel.row, build->arena));
    }
    if (layout->sizes[domain->depth] > 1) {
        buffer_separate(&title, ", ");
        layout_add_span(layout, domain->depth, panel.layer, panel.layer + 1, &title);
    }
    const MapPanel shown = {buffer_into_arena(&title, build->arena), layer.tiles, layer.tile_count,
                            row_values(domain, panel.values, panel.row), scale};
    ARENA_PUSH(build->arena, &domain->map->panels, shown);
    ARENA_PUSH(build->arena, &domain->panels, panel);
}

// The one that --slice names, else that of the peak.
static int layer_of(const Build *build, const Domain *domain, const HotSpot *spot) {
    if (options_given(build->options, "slice"))
        return (int)options_number(build->options, "slice");
    const LayoutTile *tile = layout_tile(&domain->layout, spot->peak);
    return tile ? tile->first[domain->depth] : 0;
}

static void add_panels(Build *build, Domain *domain) {
    const RankValues *values = &domain->values, *versus = &domain->versus;
    const MapScale *scale = scale_of(domain, values, domain->is_strip || values->row != NO_INDEX, build->arena);
    const int layers = domain->layout.sizes[domain->depth], layer = layer_of(build, domain, &domain->spot);
    if (domain->is_strip) {
        const size_t rows = domain->source.steps.row_count,
                     count = MIN_OF(rows, (size_t)(layers > 1 ? STRIP_PANELS : FLAT_STRIP_PANELS));
        for (size_t i = 0; i < count; i++) {
            const size_t row = i * (rows - 1) / MAX_OF(count - 1, 1U);
            add_panel(build, domain, (DomainPanel){values, row, layer_of(build, domain, &domain->path.spots[row])},
                      scale);
        }
    } else if (versus->values) {
        add_panel(build, domain, (DomainPanel){values, values->row, layer}, scale);
        add_panel(build, domain, (DomainPanel){versus, versus->row, layer},
                  scale_of(domain, versus, versus->row != NO_INDEX, build->arena));
    } else if (layers <= LAYERS_SIDE_BY_SIDE && !options_given(build->options, "slice")) {
        for (int i = 0; i < layers; i++)
            add_panel(build, domain, (DomainPanel){values, values->row, i}, scale);
    } else {
        add_panel(build, domain, (DomainPanel){values, values->row, layer}, scale);
    }
    if (layers > 1 && (domain->is_strip || (size_t)layers > domain->panels.count || versus->values))
        page_note(build->page, "This is %s of the %d slices along %c; --slice and --axis choose another.",
                  options_given(build->options, "slice") ? "one" : "the peak's, one", layers,
                  layout_axis_name(domain->depth));
}

static bool choose_axes(Build *build, Domain *domain) {
    const RankLayout *layout = &domain->layout;
    const bool is_named = !options_is(build->options, "axis", "auto");
    domain->depth = is_named ? options_text(build->options, "axis")[0] - 'x' : layout->order[2];
    domain->across = layout->order[layout->order[0] == domain->depth];
    domain->down = 0 + 1 + 2 - domain->across - domain->depth;
    const int layers = layout->sizes[domain->depth];
    if (options_number(build->options, "slice") >= layers)
        return error_set(build->error, "there is no slice %s along %c; they go from 0 to %d",
                         options_text(build->options, "slice"), layout_axis_name(domain->depth), layers - 1);
    return true;
}

// "x4-7,y0-3"
static bool read_zoom(Build *build, const RankLayout *layout, int *first, int *end) {
    const char *option = options_text(build->options, "zoom");
    char *rest = NULL;
    for (char *part = strtok_r(arena_text(build->arena, option ? option : ""), ",", &rest); part;
         part = strtok_r(NULL, ",", &rest)) {
        const int axis = part[0] - 'x';
        char *dash = strchr(part, '-');
        int64_t from = 0, to = 0;
        if (dash)
            *dash = '\0';
        if (axis < 0 || axis >= LAYOUT_AXES || !dash || !number_parse_integer(part + 1, &from) ||
            !number_parse_integer(dash + 1, &to) || from < 0 || to < from)
            return error_usage(build->error, "--zoom takes ranges such as x4-7,y0-3, not '%.200s'", option);
        if (to >= layout->sizes[axis])
            return error_set(build->error, "--zoom %.200s leaves the domain, where %c goes from 0 to %d", option,
                             part[0], layout->sizes[axis] - 1);
        first[axis] = (int)from;
        end[axis] = (int)to + 1;
    }
    return true;
}

static bool add_map(Build *build, Domain *domain) {
    const RankLayout *layout = &domain->layout;
    int first[LAYOUT_AXES] = {0}, end[LAYOUT_AXES];
    memcpy(end, layout->sizes, sizeof end);
    if (!choose_axes(build, domain) || !read_zoom(build, layout, first, end))
        return false;
    MapAxis axes[LAYOUT_AXES];
    for (int axis = 0; axis < LAYOUT_AXES; axis++)
        axes[axis] = (MapAxis){(char)(layout->is_known && axis < layout->axis_count ? layout_axis_name(axis) : 0),
                               first[axis], end[axis], layout->is_grid ? NULL : layout->edges[axis]};
    TileMap *map = domain->map = map_new(build->page);
    *map = (TileMap){map->block,
                     axes[domain->across],
                     axes[domain->down],
                     !layout->is_grid,
                     .is_strip = domain->is_strip,
                     .mark = SELECTION_MARK,
                     .mark_label = "selected",
                     .export = domain_export};
    *map->block =
        (Block){map->block->widget,       map, .context = domain, .link = domain_link, .detail = domain_describe,
                .explain = domain_explain};
    add_panels(build, domain);
    // The selection's line is always kept free, or selecting would change the bins.
    map->spare_lines = domain_add_facts(build, domain) + 1 + (domain->selection.count == 0);
    return true;
}

static void open_step(const void *context, Spot spot, Link *link) {
    const Domain *domain = context;
    const size_t peak = domain->path.spots[spot.row].peak;
    if (selection_link(&domain->selection, link, &peak, peak != NO_INDEX))
        return;
    link_open_here(link);
    link_set(link, "path", NULL);
    values_link_row(&domain->source, spot.row, link);
}

typedef struct {
    double step;
    HotSpot spot;
} HotStep;

static bool add_path(Build *build, const Domain *domain) {
    if (!domain->values.series)
        return error_set(build->error, "the run has no %s by step, so its hot spot has no path", domain->values.words);
    const Format format = scale_of(domain, &domain->values, true, build->arena)->format;
    ColumnGetter *const centre = domain->layout.is_known ? column_double : NULL;
    const Column columns[] = {
        {"step", NULL, FORMAT_INTEGER, COLUMN_LABEL | COLUMN_ASCENDING, MEMBER(HotStep, step)},
        {"peak_rank", "peak rank", FORMAT_INTEGER, MEMBER(HotStep, spot.peak)},
        {"peak", NULL, format, MEMBER(HotStep, spot.height)},
        {"median", NULL, format, MEMBER(HotStep, spot.median)},
        {"hot_ranks", "hot ranks", FORMAT_INTEGER, MEMBER(HotStep, spot.count)},
        {"x", NULL, FORMAT_REAL, COLUMN_OPTIONAL, centre, offsetof(HotStep, spot.centre[0])},
        {"y", NULL, FORMAT_REAL, COLUMN_OPTIONAL, centre, offsetof(HotStep, spot.centre[1])},
        {"z", NULL, FORMAT_REAL, COLUMN_OPTIONAL, centre, offsetof(HotStep, spot.centre[2])},
        {0},
    };
    Table *table = table_new(build->page, columns);
    table->block->context = domain;
    table->block->link = open_step;
    for (size_t row = 0; row < domain->source.steps.row_count; row++) {
        HotStep item = {domain->source.steps.rows[row].first, domain->path.spots[row]};
        item.spot.count = item.spot.peak == NO_INDEX ? NO_INDEX : item.spot.count;
        table_add(table, row, &item);
    }
    return true;
}

static bool read_domain(Build *build, Domain *domain) {
    ValueSource *source = &domain->source;
    const Run *run = build->runs.items;
    const RunPart part = values_part(build->options);
    if (!rank_values_open(build->analysis, run, part, 1, source) ||
        !layout_read(build->analysis, run, options_text(build->options, "grid"), source->rank_count, &domain->layout))
        return false;
    if (domain->layout.rank_count > source->rank_count) {
        page_note(build->page, "The layout names ranks up to %zu, but the run has %zu; is it another run's?",
                  domain->layout.rank_count - 1, source->rank_count);
        if (!rank_values_open(build->analysis, run, part, domain->layout.rank_count, source))
            return false;
    }
    const char *versus = options_text(build->options, "versus");
    return selection_read(build, source->rank_count, &domain->selection) &&
           rank_values_read(build->analysis, source, options_text(build->options, "metric"), &domain->values) &&
           (!versus || rank_values_read(build->analysis, source, versus, &domain->versus));
}

static bool build_domain(Build *build) {
    Domain *domain = ARENA_NEW(build->arena, Domain, 1);
    if (!read_domain(build, domain))
        return false;
    const ValueSource *source = &domain->source;
    const RankValues *values = &domain->values;
    domain->spot = hot_spot_find(&domain->layout, values->values);
    if (values->series)
        domain->path =
            hot_spot_follow(&domain->layout, values->series, source->steps.row_count, source->rank_count, build->arena);
    domain->is_strip =
        domain->path.motion == HOT_MOTION_MOVES && !domain->versus.values && !options_given(build->options, "step");
    values_describe(build->page, source, values);
    layout_note_gaps(build->analysis, &domain->layout);
    domain_state_finding(build, domain);
    if (!(options_given(build->options, "path") ? add_path(build, domain) : add_map(build, domain)))
        return false;
    if (names_find(&source->names, values->metric.name) < source->profile_name_count && !domain->is_strip &&
        values->row == NO_INDEX && values->metric.origin != ORIGIN_REPORTED)
        analysis_note_runs(build->analysis, source->run, 1,
                           text_equal(values->metric.name, "useful") ? "pop" : "profile");
    analysis_note_runs(build->analysis, source->run, 1, "domain");
    if (values->series)
        analysis_note_runs(build->analysis, source->run, 1, "steps");
    return true;
}

const View domain_view = {
    .name = "domain",
    .summary = "show any metric on the application's decomposition, step by step",
    .manual =
        "A colour map of a metric over the ranks, as they lie in the simulated domain. The layout is the first of: "
        "--grid; boxes, declared through perfkin.h or imported, which are drawn to scale; a Cartesian grid, from "
        "MPI_Cart_create or imported; and the grid of a stencil that the messages show. The page says which. Where "
        "ranks outnumber the characters, a cell shows the largest of its values, and Enter zooms in.\n\n"
        "The metrics are those of ranks, those by step, the application's fields, and bytes_sent, bytes_received, "
        "messages_sent and messages_received. A hot spot that moves is shown in several steps side by side; --step "
        "shows one, on the colour scale of them all, and --step all the whole run. --versus sets a second metric "
        "beside the first, with their correlation. Of a 3-D domain, up to four slices are shown, and else the one "
        "with the peak. See perfkin-metrics(7) for the hot spot.\n\n"
        "CSV has a row for each rank, or box: rank, x, y, z (a box's centre), x0, x1, y0, y1, z0, z1, step, metric, "
        "value, unit, hot, selected, versus and versus_value. It covers all slices, and without --step the whole "
        "run. With --path it has step, peak_rank, peak, median, hot_ranks, x, y and z.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = VALUES_NEEDS,
    .lack = "values by rank; record a run, or import a .cubex file or a table of ranks with fields",
    .options =
        (const Option[]){
            {"versus", OPTION_TEXT, "NAME", .help = "set this metric or field beside the first", .key = 'v'},
            {"region", OPTION_TEXT, "NAME", .help = "only in this region and all that it calls", .key = 'R'},
            {"paradigm", OPTION_TEXT, "NAME", .help = "with --region: choose among regions of one name, such as mpi"},
            {"axis", OPTION_CHOICE, "auto|x|y|z", "auto", .help = "slice a 3-D domain along this axis", .key = 'a'},
            {"slice", OPTION_INTEGER, "N", .help = "show this slice, from 0", .maximum = 2 * SINK_LOCATION_LIMIT},
            {"zoom", OPTION_TEXT, "RANGES", .help = "show only this part, such as x4-7,y0-3"},
            {"path", OPTION_FLAG, .help = "list the hot spot of each step", .key = 'p'},
            {0},
        },
    .shared_options = selection_options,
    .keys =
        (const ViewKey[]){
            {LINK_ENTER, "open", "zoom into a cell of several ranks; open a step; or show this rank's timeline"},
            VALUES_KEYS,
            SELECTION_KEYS,
            {DOMAIN_NEXT_SLICE, NULL, "the next slice"},
            {DOMAIN_PREVIOUS_SLICE, NULL, "the previous slice"},
            {DOMAIN_SELECT_HOT, NULL, "select the ranks of the hot spot"},
            {0},
        },
    .steps = "metric",
    .build = build_domain,
};
