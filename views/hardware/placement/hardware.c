#include <stdlib.h>

#include "analysis/maths/dispersion.h"
#include "base/text.h"
#include "views/domain/selection.h"
#include "views/hardware/placement/hardware_bands.h"
#include "views/hardware/placement/hardware_effects.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

typedef struct {
    HardwareStudy study;
    Selection selection;
    Dispersion all;
    size_t first_node, node_count, nodes_per_row;
    size_t *cell_of;                      // by rank; NO_INDEX outside the map
    size_t shown[MAP_ROWS * MAP_COLUMNS]; // each cell's rank that is furthest from the median
    bool is_selected[MAP_ROWS * MAP_COLUMNS];
} Hardware;

static void fill_map(const void *context, size_t row, size_t first, size_t count, double *values) {
    const Hardware *hardware = context;
    for (size_t i = 0, cell = row * MAP_COLUMNS + first; i < count; i++, cell++) {
        const size_t rank = hardware->shown[cell];
        values[i] = rank == NO_INDEX ? (double)NAN : hardware->study.values.values[rank];
        values[i] = hardware->is_selected[cell] ? (double)INFINITY : values[i];
    }
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const Hardware *hardware = context;
    const HardwareStudy *study = &hardware->study;
    const size_t rank = hardware->shown[spot.row * MAP_COLUMNS + spot.column];
    if (rank == NO_INDEX) {
        buffer_add(out, "No rank with a value ran here.");
        return;
    }
    const HardwareGrouping *cores = &study->groupings[HARDWARE_CORE];
    buffer_format(out, "rank %zu on %s", rank, study->placement.ranks[rank].host);
    if (cores->unit_of[rank] != NO_INDEX)
        buffer_format(out, ", %s", cores->names.items[cores->unit_of[rank]]);
    buffer_format(out, ": %s; the median is %s", profile_text(&study->values.metric, study->values.values[rank]).text,
                  profile_text(&study->values.metric, hardware->all.median).text);
}

static void follow_cell(const void *context, Spot spot, Link *link) {
    const Hardware *hardware = context;
    LIST(size_t) ranks = {0};
    for (size_t rank = 0; rank < hardware->study.rank_count; rank++)
        if (hardware->cell_of[rank] == spot.row * MAP_COLUMNS + spot.column)
            LIST_PUSH(&ranks, rank);
    const bool is_answered = selection_link(&hardware->selection, link, ranks.items, ranks.count) ||
                             values_link(&hardware->study.source, link);
    free(ranks.items);
    if (!is_answered && hardware->nodes_per_row == 1) {
        selection_hop(&hardware->selection, link, "domain");
    } else if (!is_answered) {
        const size_t before = spot.row * hardware->nodes_per_row;
        link_open_here(link);
        link_set(link, "first-node", number_fixed((double)(hardware->first_node + before), 0).text);
        link_set(link, "nodes",
                 number_fixed((double)MIN_OF(hardware->nodes_per_row, hardware->node_count - before), 0).text);
    }
}

// Space on the evidence takes the ranks that stand out.
static void follow_effect(const void *context, Spot spot, Link *link) {
    const Hardware *hardware = context;
    const HardwareGrouping *grouping = hardware->study.groupings;
    for (size_t row = 0; isnan(grouping->effect.chance_share) || row++ < spot.row;)
        grouping++;
    LIST(size_t) ranks = {0};
    for (size_t rank = 0; rank < hardware->study.rank_count && grouping->effect.verdict >= EFFECT_PROBLEM; rank++)
        if (grouping->unit_of[rank] != NO_INDEX && grouping->effect.stands_out[grouping->unit_of[rank]])
            LIST_PUSH(&ranks, rank);
    if (!selection_link(&hardware->selection, link, ranks.items, ranks.count) &&
        !values_link(&hardware->study.source, link))
        selection_hop(&hardware->selection, link, "domain");
    free(ranks.items);
}

static int compare_cores(const void *left, const void *right, const void *context) {
    const RankPlace *places = context, *a = &places[*(const size_t *)left], *b = &places[*(const size_t *)right];
    if (a->socket != b->socket)
        return COMPARE(a->socket, b->socket);
    return a->core != b->core || a->core >= 0 ? COMPARE(a->core, b->core) : COMPARE(a->cpu, b->cpu);
}

// Names the cores in order, and gives each rank its own. A rank without one goes by its turn on its node.
static Names name_columns(const HardwareStudy *study, size_t *column_of, Arena *arena) {
    size_t *order = ARENA_NEW(arena, size_t, study->rank_count);
    size_t *turns = ARENA_NEW(arena, size_t, study->placement.host_count + 1);
    for (size_t rank = 0; rank < study->rank_count; rank++)
        order[rank] = rank;
    memory_sort(order, study->rank_count, sizeof *order, compare_cores, study->placement.ranks);
    Names names = {0};
    Buffer name = {0};
    for (size_t i = 0; i < study->rank_count; i++) {
        const RankPlace *place = &study->placement.ranks[order[i]];
        buffer_truncate(&name, 0);
        if (place->socket >= 0)
            buffer_format(&name, "s%d", place->socket);
        if (place->core >= 0 || place->cpu >= 0)
            buffer_format(&name, place->core >= 0 ? "c%d" : "cpu%d", place->core >= 0 ? place->core : place->cpu);
        else
            buffer_format(&name, "#%zu", turns[MIN_OF(place->host_index, study->placement.host_count)]++);
        column_of[order[i]] = names_add(&names, arena, buffer_text(&name));
    }
    buffer_free(&name);
    return names;
}

static void add_map(Build *build, Hardware *hardware) {
    const HardwareStudy *study = &hardware->study;
    const double *values = study->values.values, median = hardware->all.median;
    hardware->cell_of = ARENA_NEW(build->arena, size_t, study->rank_count);
    const Names cores = name_columns(study, hardware->cell_of, build->arena);
    const size_t across = MAX_OF((cores.count + MAP_COLUMNS - 1) / MAP_COLUMNS, 1U);
    const size_t down = MAX_OF(hardware->nodes_per_row, 1U);
    Matrix *map = matrix_new(build->page);
    map->row_count = (hardware->node_count + down - 1) / down;
    map->column_count = (cores.count + across - 1) / across;
    const char **labels = ARENA_NEW(build->arena, const char *, MAP_ROWS + MAP_COLUMNS);
    for (size_t row = 0; row < map->row_count; row++) {
        const size_t more = MIN_OF(down, hardware->node_count - row * down) - 1;
        labels[row] = arena_format(build->arena, more ? "%s+%zu" : "%s",
                                   study->placement.hosts[hardware->first_node + row * down], more);
    }
    for (size_t column = 0; column < map->column_count; column++)
        labels[MAP_ROWS + column] = cores.items[column * across];
    for (size_t cell = 0; cell < COUNT_OF(hardware->shown); cell++)
        hardware->shown[cell] = NO_INDEX;
    for (size_t rank = 0; rank < study->rank_count; rank++) {
        const size_t node = study->placement.ranks[rank].host_index - hardware->first_node;
        const size_t cell = hardware->cell_of[rank] =
            node < hardware->node_count ? node / down * MAP_COLUMNS + hardware->cell_of[rank] / across : NO_INDEX;
        if (cell == NO_INDEX)
            continue;
        hardware->is_selected[cell] |= selection_has(&hardware->selection, rank);
        size_t *shown = &hardware->shown[cell];
        if (!isnan(values[rank]) && (*shown == NO_INDEX || fabs(values[rank] - median) > fabs(values[*shown] - median)))
            *shown = rank;
    }
    const size_t start = hardware->cell_of[hardware->all.highest];
    map->start_row = start == NO_INDEX ? 0 : start / MAP_COLUMNS;
    map->start_column = start == NO_INDEX ? 0 : start % MAP_COLUMNS;
    map->row_labels = labels;
    map->column_labels = labels + MAP_ROWS;
    map->corner = "node";
    map->fill = fill_map;
    hardware_bands_set(map, values[hardware->all.lowest], values[hardware->all.highest],
                       profile_format(&study->values.metric), build->arena);
    *map->block =
        (Block){map->block->widget,      map, .context = hardware, .link = follow_cell, .detail = describe_cell,
                .explain = describe_cell};
    if (down > 1 || across > 1)
        page_note(build->page, "A cell shows its rank that is furthest from the median; Enter zooms in on nodes.");
}

static void add_data(Build *build, const Hardware *hardware) {
    const HardwareStudy *study = &hardware->study;
    Table *table = table_new_data(build->page, (const Column[]){{"rank", .format = FORMAT_INTEGER},
                                                                {"host"},
                                                                {"socket", .format = FORMAT_INTEGER},
                                                                {"core", .format = FORMAT_INTEGER},
                                                                {"metric"},
                                                                {"value", .format = FORMAT_REAL},
                                                                {"selected", .format = FORMAT_INTEGER},
                                                                {0}});
    for (size_t rank = 0; rank < study->rank_count; rank++) {
        const RankPlace *place = &study->placement.ranks[rank];
        table_row(table, rank);
        table_number(table, (double)rank);
        table_text(table, place->host);
        table_number(table, place->socket < 0 ? (double)NAN : place->socket);
        table_number(table, place->core < 0 ? (double)NAN : place->core);
        table_text(table, study->values.metric.name);
        table_number(table, study->values.values[rank]);
        table_number(table, selection_has(&hardware->selection, rank));
    }
}

static void hop(const void *context, Spot spot, Link *link) {
    (void)spot;
    selection_link(&((const Hardware *)context)->selection, link, NULL, 0);
}

static void add_apology(Build *build, const Hardware *hardware) {
    page_finding(build->page, "The run holds no %s by rank.", hardware->study.values.words);
    Prose *prose = prose_new(build->page);
    prose_add(prose, "", "Choose another metric, step or region.");
    prose->block->context = hardware;
    prose->block->link = hop;
}

static bool build_hardware(Build *build) {
    Hardware *hardware = ARENA_NEW(build->arena, Hardware, 1);
    HardwareStudy *study = &hardware->study;
    study->placement = placement_read(build->store, build->arena, build->runs.items[0].id);
    const size_t hosts = study->placement.host_count;
    if (!hosts)
        return error_set(build->error,
                         "the run does not say where its ranks ran; import a placement table with --into");
    if (!values_open(build, study->placement.rank_count, &study->source) ||
        !values_read(build, &study->source, options_text(build->options, "metric"), &study->values) ||
        !selection_read(build, study->source.rank_count, &hardware->selection))
        return false;
    study->rank_count = MIN_OF(study->source.rank_count, study->placement.rank_count);
    hardware->first_node = (size_t)options_number(build->options, "first-node");
    if (hardware->first_node >= hosts)
        return error_set(build->error, "--first-node must be below %zu, the run's count of nodes", hosts);
    hardware->node_count =
        (size_t)fmin(options_number(build->options, "nodes"), (double)(hosts - hardware->first_node));
    hardware->nodes_per_row = (hardware->node_count + MAP_ROWS - 1) / MAP_ROWS;
    hardware->all = dispersion_of(study->values.values, study->rank_count);
    values_add_steps(build, &study->source);
    page_context(build->page, "%s; %s%s%s", build->page->context, study->values.metric.name,
                 *study->values.when ? ", " : "", study->values.when);
    if (!hardware_effects_find(build, study))
        return false;
    for (size_t rank = 0; rank < study->rank_count; rank++)
        if (study->placement.ranks[rank].binding == PLACEMENT_UNBOUND)
            page_note(build->page, "Ranks were not bound to cores; each is shown where it ran most.");
    if (hardware->all.known)
        add_map(build, hardware);
    else
        add_apology(build, hardware);
    Block *evidence = hardware_effects_add_table(build, study);
    evidence->context = hardware;
    evidence->link = follow_effect;
    if (options_given(build->options, "effects"))
        build->page->data = evidence;
    else
        add_data(build, hardware);
    analysis_note_runs(build->analysis, build->runs.items, 1, "placement");
    return true;
}

const View hardware_view = {
    .name = "hardware",
    .summary = "show a metric by node, socket and core, and find what follows the hardware",
    .manual =
        "A colour map with a row for each node and a column for each core: s1c3 is core 3 of socket 1. Below it is "
        "the evidence that a node, a socket, or the same socket or core of every node stands out; Space there "
        "selects its ranks. perfkin-metrics(7) has the tests.\n\n"
        "CSV has rank, host, socket, core, metric, value and selected. With --effects it has by, follows, "
        "explained, by_chance, p, stands_out, edge and unevenness.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "locations " PLACEMENT_DATASET,
    .lack = "its ranks' hosts; record a run, or import a placement table",
    .options =
        (const Option[]){
            {"region", OPTION_TEXT, "NAME", .help = "only in this region; a unique part of its name will do",
             .key = 'R'},
            {"paradigm", OPTION_TEXT, "NAME", .help = "with --region: choose among regions of one name, such as mpi"},
            {"first-node", OPTION_INTEGER, "N", "0", "start the map at this node", .maximum = 1e9},
            {"nodes", OPTION_INTEGER, "N", .help = "map only so many nodes", .minimum = 1, .maximum = 1e9},
            {"effects", OPTION_FLAG, .help = "make the evidence the CSV"},
            {0},
        },
    .shared_options = selection_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "zoom", "zoom in on these nodes, or see the application's domain"},
                              VALUES_KEYS,
                              SELECTION_KEYS,
                              {0}},
    .steps = "metric",
    .build = build_hardware,
};
