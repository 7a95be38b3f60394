#include <stdlib.h>

#include "analysis/maths/statistics.h"
#include "analysis/studies/domain/placement_effects.h"
#include "views/domain/heat_grid.h"
#include "views/domain/selection.h"
#include "views/domain/values.h"
#include "views/widgets/prose.h"
#include "views/widgets/table.h"

typedef struct {
    PlacementEffects study;
    Selection selection;
    Statistics all;
    size_t first_host, host_count, hosts_per_row;
    size_t *cell_of; // by rank; NO_INDEX outside the map
} HardwarePage;

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    const HeatGrid *grid = context;
    const HardwarePage *hardware = grid->owner;
    const PlacementEffects *study = &hardware->study;
    const size_t rank = grid->cells[heat_grid_index(spot)].item;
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
    const HardwarePage *hardware = ((const HeatGrid *)context)->owner;
    if (selection_link_owned(&hardware->selection, link, hardware->cell_of, hardware->study.rank_count,
                             heat_grid_index(spot)) ||
        values_link(&hardware->study.source, link))
        return;
    if (hardware->hosts_per_row == 1) {
        selection_hop(&hardware->selection, link, "domain");
    } else {
        const size_t before = spot.row * hardware->hosts_per_row;
        link_open_here(link);
        link_set(link, "first-node", number_fixed((double)(hardware->first_host + before), 0).text);
        link_set(link, "nodes",
                 number_fixed((double)MIN_OF(hardware->hosts_per_row, hardware->host_count - before), 0).text);
    }
}

// Space on the evidence takes the ranks that stand out.
static void follow_effect(const void *context, Spot spot, Link *link) {
    const HardwarePage *hardware = context;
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

// Names the cores in order, and gives each rank its own. A rank without one goes by its turn on its host.
static Names name_columns(const PlacementEffects *study, size_t *column_of, Arena *arena) {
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

static void add_map(Build *build, HardwarePage *hardware) {
    const PlacementEffects *study = &hardware->study;
    const double *values = study->values.values, median = hardware->all.median;
    hardware->cell_of = ARENA_NEW(build->arena, size_t, study->rank_count);
    const Names cores = name_columns(study, hardware->cell_of, build->arena);
    const size_t across = MAX_OF((cores.count + HEAT_COLUMNS - 1) / HEAT_COLUMNS, 1U);
    const size_t down = MAX_OF(hardware->hosts_per_row, 1U);
    HeatGrid *grid = heat_grid_new(build->page, hardware, follow_cell, describe_cell);
    Matrix *map = grid->matrix;
    map->row_count = (hardware->host_count + down - 1) / down;
    map->column_count = (cores.count + across - 1) / across;
    for (size_t row = 0; row < map->row_count; row++) {
        const size_t more = MIN_OF(down, hardware->host_count - row * down) - 1;
        grid->row_labels[row] = arena_format(build->arena, more ? "%s+%zu" : "%s",
                                             study->placement.hosts[hardware->first_host + row * down], more);
    }
    for (size_t column = 0; column < map->column_count; column++)
        grid->column_labels[column] = cores.items[column * across];
    for (size_t rank = 0; rank < study->rank_count; rank++) {
        const size_t host = study->placement.ranks[rank].host_index - hardware->first_host;
        const size_t cell = hardware->cell_of[rank] =
            host < hardware->host_count ? host / down * HEAT_COLUMNS + hardware->cell_of[rank] / across : NO_INDEX;
        if (cell == NO_INDEX)
            continue;
        HeatCell *shown = &grid->cells[cell];
        shown->is_selected |= selection_has(&hardware->selection, rank);
        if (!isnan(values[rank]) && !(fabs(values[rank] - median) <= fabs(shown->value - median)))
            *shown = (HeatCell){rank, values[rank], shown->is_selected};
    }
    const size_t start = hardware->cell_of[hardware->all.highest];
    heat_grid_finish(grid, hardware->all.low, hardware->all.high, profile_format(&study->values.metric),
                     start == NO_INDEX ? 0 : start, build->arena);
    if (down > 1 || across > 1)
        page_note(build->page, "A cell shows its rank that is furthest from the median; Enter zooms in on nodes.");
}

GETTER(metric_name, RankPlace, cell_text(((const RankValues *)column->context)->metric.name))
GETTER(rank_value, RankPlace, cell_number(((const RankValues *)column->context)->values[item->rank]))
GETTER(rank_selected, RankPlace, cell_number(selection_has(column->context, item->rank)))

static void add_data(Page *page, const HardwarePage *hardware) {
    const PlacementEffects *study = &hardware->study;
    const Column columns[] = {{"rank", NULL, FORMAT_INTEGER, MEMBER(RankPlace, rank)},
                              {"host", MEMBER(RankPlace, host)},
                              {"socket", NULL, FORMAT_INTEGER, MEMBER(RankPlace, socket)},
                              {"core", NULL, FORMAT_INTEGER, MEMBER(RankPlace, core)},
                              {"metric", .get = metric_name, .context = &study->values},
                              {"value", NULL, FORMAT_REAL, .get = rank_value, .context = &study->values},
                              {"selected", NULL, FORMAT_INTEGER, .get = rank_selected, .context = &hardware->selection},
                              {0}};
    Table *table = table_new_data(page, columns);
    for (size_t rank = 0; rank < study->rank_count; rank++)
        table_add(table, rank, &study->placement.ranks[rank]);
}

static const char *const verdicts[] = {"too few ranks", "nothing", "the problem", "cannot tell", "the hardware"};

GETTER(verdict, HardwareGrouping,
       (Cell){NAN, verdicts[item->effect.verdict], item->effect.verdict >= EFFECT_UNCLEAR ? ROLE_WARNING : ROLE_DIM})
GETTER(chance, HardwareGrouping, (Cell){item->effect.chance, item->effect.chance < 1e-4 ? "<0.0001" : NULL})
GETTER(of_culprits, HardwareGrouping, *item->culprits ? column_double(item, column, arena) : cell_number(NAN))

static Block *add_evidence(Page *page, const HardwarePage *hardware) {
    static const Column columns[] = {
        {"by", .flags = COLUMN_LABEL, MEMBER(HardwareGrouping, title)},
        {"follows", .get = verdict},
        {"explained", "% variance", FORMAT_PERCENT, COLUMN_OPTIONAL, MEMBER(HardwareGrouping, effect.grouping_share)},
        {"by_chance", "by chance", FORMAT_PERCENT, COLUMN_OPTIONAL, MEMBER(HardwareGrouping, effect.chance_share)},
        {"p", NULL, FORMAT_REAL, COLUMN_OPTIONAL, chance},
        {"stands_out", "stands out", FORMAT_TEXT, COLUMN_OPTIONAL, MEMBER(HardwareGrouping, culprits)},
        {"edge", NULL, FORMAT_REAL, COLUMN_SPARE, of_culprits, offsetof(HardwareGrouping, effect.edge)},
        {"unevenness", NULL, FORMAT_REAL, COLUMN_SPARE, of_culprits, offsetof(HardwareGrouping, effect.unevenness)},
        {0}};
    Table *table = table_new(page, columns);
    table->sort = "explained";
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        if (!isnan(hardware->study.groupings[kind].effect.chance_share))
            table_add(table, kind, &hardware->study.groupings[kind]);
    table->block->is_hidden = table->rows.count == 0;
    table->block->context = hardware;
    table->block->link = follow_effect;
    return table->block;
}

static void state_finding(Page *page, const PlacementEffects *study) {
    const char *words = study->values.words;
    EffectVerdict most = EFFECT_UNTESTED;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        most = MAX_OF(most, study->groupings[kind].effect.verdict);
    if (!study->first) {
        page_finding(page,
                     most == EFFECT_UNTESTED ? "In %s, there are too few ranks or nodes to tell hardware from chance."
                     : most == EFFECT_NONE   ? "In %s, no node, socket or core differs by more than chance and 2%%."
                                             : "In %s, the differences follow the problem: they ignore the edges of "
                                               "nodes, sockets and cores.",
                     words);
        return;
    }
    const Effect *effect = &study->first->effect;
    page_finding(page, "In %s, %s%s stand%s out, at %s against %s (%s of the variance); %s.", words,
                 study->first->culprits, study->first->spans_hosts ? " across the nodes" : "",
                 effect->unit_count == 1 ? "s" : "", profile_text(&study->values.metric, effect->mean).text,
                 profile_text(&study->values.metric, effect->other_mean).text, number_percent(effect->share).text,
                 effect->verdict == EFFECT_HARDWARE ? "this follows the hardware"
                                                    : "this run cannot tell hardware from problem");
}

static void add_apology(Build *build, const HardwarePage *hardware) {
    page_finding(build->page, "The run holds no %s by rank.", hardware->study.values.words);
    Prose *prose = prose_new(build->page);
    prose_add(prose, "", "Choose another metric, step or region.");
    prose->block->context = &hardware->selection;
    prose->block->link = selection_follow;
}

static bool build_hardware(Build *build) {
    HardwarePage *hardware = ARENA_NEW(build->arena, HardwarePage, 1);
    PlacementEffects *study = &hardware->study;
    if (!placement_effects_find(build->analysis, build->runs.items, values_part(build->options),
                                options_text(build->options, "metric"), options_text(build->options, "grid"), study) ||
        !selection_read(build, study->source.rank_count, &hardware->selection))
        return false;
    const size_t hosts = study->placement.host_count;
    hardware->first_host = (size_t)options_number(build->options, "first-node");
    if (hardware->first_host >= hosts)
        return error_set(build->error, "--first-node must be below %zu, the run's count of nodes", hosts);
    hardware->host_count =
        (size_t)fmin(options_number(build->options, "nodes"), (double)(hosts - hardware->first_host));
    hardware->hosts_per_row = (hardware->host_count + HEAT_ROWS - 1) / HEAT_ROWS;
    hardware->all = statistics_of(study->values.values, study->rank_count);
    values_describe(build->page, &study->source, &study->values);
    state_finding(build->page, study);
    for (size_t rank = 0; rank < study->rank_count; rank++)
        if (study->placement.ranks[rank].binding == PLACEMENT_UNBOUND)
            page_note(build->page, "Ranks were not bound to cores; each is shown where it ran most.");
    if (hardware->all.known)
        add_map(build, hardware);
    else
        add_apology(build, hardware);
    const Block *evidence = add_evidence(build->page, hardware);
    if (options_given(build->options, "effects"))
        build->page->data = evidence;
    else
        add_data(build->page, hardware);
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
    .needs = PLACEMENT_NEEDS,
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
