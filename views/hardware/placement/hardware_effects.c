#include "views/hardware/placement/hardware_effects.h"

#include <math.h>
#include <stdlib.h>

#include "base/task.h"
#include "base/text.h"
#include "views/domain/layout.h"
#include "views/widgets/table.h"

static const char *const titles[HARDWARE_GROUPINGS] = {"node", "same socket", "socket", "same core"};
static const char *const plurals[HARDWARE_GROUPINGS] = {"nodes", "sockets", "sockets", "cores"};
static const char *const verdicts[] = {"too few ranks", "nothing", "the problem", "cannot tell", "the hardware"};

static void group(HardwareStudy *study, Arena *arena) {
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        HardwareGrouping *grouping = &study->groupings[kind];
        grouping->unit_of = ARENA_NEW(arena, size_t, study->rank_count);
        Buffer name = {0};
        for (size_t rank = 0; rank < study->rank_count && !task_cancelled(); rank++) {
            const RankPlace *place = &study->placement.ranks[rank];
            buffer_truncate(&name, 0);
            if (kind == HARDWARE_NODE && *place->host)
                buffer_format(&name, "node %s", place->host);
            else if (kind == HARDWARE_SIDE && place->socket >= 0 && study->placement.host_count > 1)
                buffer_format(&name, "socket %d", place->socket);
            else if (kind == HARDWARE_SOCKET && place->socket >= 0 && *place->host)
                buffer_format(&name, "socket %d of %s", place->socket, place->host);
            else if (kind == HARDWARE_CORE && place->core >= 0)
                buffer_format(&name, place->socket < 0 ? "core %d" : "core %d of socket %d", place->core,
                              place->socket);
            else if (kind == HARDWARE_CORE && place->cpu >= 0)
                buffer_format(&name, "CPU %d", place->cpu);
            grouping->unit_of[rank] = name.length ? names_add(&grouping->names, arena, buffer_text(&name)) : NO_INDEX;
        }
        buffer_free(&name);
    }
}

static int compare_places(const void *left, const void *right) {
    const LayoutTile *a = left, *b = right;
    int axis = LAYOUT_AXES - 1;
    while (axis > 0 && a->first[axis] == b->first[axis])
        axis--;
    return COMPARE(a->first[axis], b->first[axis]);
}

// On the application's grid where it is known, and else in the order of the ranks.
static NetworkFlows neighbours_in(const Layout *layout, size_t rank_count, Arena *arena) {
    NetworkFlows pairs = {0};
    if (!layout->is_known || !layout->is_grid) {
        for (uint32_t rank = 1; rank < rank_count; rank++)
            ARENA_PUSH(arena, &pairs, (NetworkFlow){rank - 1, rank});
        return pairs;
    }
    // A grid may be almost empty, so its tiles are searched rather than laid out.
    LayoutTile *tiles = arena_copy(arena, layout->tiles, layout->tile_count, sizeof *tiles);
    qsort(tiles, layout->tile_count, sizeof *tiles, compare_places);
    for (const LayoutTile *tile = tiles; tile < tiles + layout->tile_count; tile++) {
        for (size_t axis = 0; axis < LAYOUT_AXES; axis++) {
            LayoutTile place = *tile;
            const LayoutTile *before =
                place.first[axis]-- ? bsearch(&place, tiles, layout->tile_count, sizeof *tiles, compare_places) : NULL;
            if (before && MAX_OF(tile->rank, before->rank) < rank_count)
                ARENA_PUSH(arena, &pairs, (NetworkFlow){(uint32_t)tile->rank, (uint32_t)before->rank});
        }
    }
    return pairs;
}

// A finer grouping must explain clearly more than a coarser one.
static size_t leader(const HardwareStudy *study, const bool *is_taken) {
    size_t best = NO_INDEX;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        const Effect *effect = &study->groupings[kind].effect;
        if (!is_taken[kind] && effect->verdict >= EFFECT_UNCLEAR &&
            (best == NO_INDEX || effect->share > 1.1 * study->groupings[best].effect.share))
            best = kind;
    }
    return best;
}

// Each effect that is found is taken out before the others are tested again. Returns the first.
static size_t test_all(HardwareStudy *study, const NetworkFlows *neighbours, Arena *arena) {
    double *values = arena_copy(arena, study->values.values, study->rank_count, sizeof(double));
    EffectData data = {values, study->rank_count, neighbours};
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        data.test_count += study->groupings[kind].names.count > 1;
    bool is_taken[HARDWARE_GROUPINGS] = {0};
    for (size_t first = NO_INDEX;;) {
        for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
            HardwareGrouping *grouping = &study->groupings[kind];
            if (!is_taken[kind])
                grouping->effect = effect_test(&data, grouping->unit_of, grouping->names.count, arena);
        }
        const size_t best = leader(study, is_taken);
        if (best == NO_INDEX)
            return first;
        first = first == NO_INDEX ? best : first;
        is_taken[best] = true;
        const HardwareGrouping *found = &study->groupings[best];
        for (size_t rank = 0; rank < study->rank_count; rank++)
            if (found->unit_of[rank] != NO_INDEX && found->effect.stands_out[found->unit_of[rank]])
                values[rank] -= found->effect.mean - found->effect.other_mean;
    }
}

const char *hardware_effects_culprits(const HardwareStudy *study, size_t kind, Arena *arena) {
    const HardwareGrouping *grouping = &study->groupings[kind];
    if (grouping->effect.verdict < EFFECT_PROBLEM)
        return "";
    size_t unit = 0;
    while (!grouping->effect.stands_out[unit])
        unit++;
    const char *name = grouping->names.items[unit];
    return grouping->effect.unit_count == 1
               ? name
               : arena_format(arena, "%zu %s (%s, ...)", grouping->effect.unit_count, plurals[kind], name);
}

static void state_finding(Build *build, const HardwareStudy *study, size_t first) {
    const char *words = study->values.words;
    EffectVerdict most = EFFECT_UNTESTED;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        most = MAX_OF(most, study->groupings[kind].effect.verdict);
    if (first == NO_INDEX) {
        page_finding(build->page,
                     most == EFFECT_UNTESTED ? "In %s, there are too few ranks or nodes to tell hardware from chance."
                     : most == EFFECT_NONE   ? "In %s, no node, socket or core differs by more than chance and 2%%."
                                             : "In %s, the differences follow the problem: they ignore the edges of "
                                               "nodes, sockets and cores.",
                     words);
        return;
    }
    const Effect *effect = &study->groupings[first].effect;
    const bool is_clear = effect->verdict == EFFECT_HARDWARE;
    page_finding(build->page, "In %s, %s%s stand%s out, at %s against %s (%s of the variance); %s.", words,
                 hardware_effects_culprits(study, first, build->arena),
                 first == HARDWARE_SIDE || first == HARDWARE_CORE ? " across the nodes" : "",
                 effect->unit_count == 1 ? "s" : "", profile_text(&study->values.metric, effect->mean).text,
                 profile_text(&study->values.metric, effect->other_mean).text, number_percent(effect->share).text,
                 is_clear ? "this follows the hardware" : "this run cannot tell hardware from problem");
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        if (kind != first && study->groupings[kind].effect.verdict == EFFECT_HARDWARE)
            page_note(build->page, "The hardware also shows in %s.",
                      hardware_effects_culprits(study, kind, build->arena));
    if (effect->is_one_piece)
        page_note(build->page, "Those ranks are also one piece of the problem; another placement would settle it.");
}

bool hardware_effects_find(Build *build, HardwareStudy *study) {
    Layout layout;
    if (!layout_read(build, study->source.rank_count, &layout))
        return false;
    group(study, build->arena);
    if (!task_check(build->error))
        return false;
    const NetworkFlows neighbours = neighbours_in(&layout, study->rank_count, build->arena);
    const size_t first = test_all(study, &neighbours, build->arena);
    state_finding(build, study, first);
    if (first != NO_INDEX && !(layout.is_known && layout.is_grid))
        page_note(build->page, "Without --grid, consecutive ranks count as neighbours.");
    return task_check(build->error);
}

Block *hardware_effects_add_table(Build *build, const HardwareStudy *study) {
    Table *table = table_new(
        build->page, (const Column[]){{"by", .flags = COLUMN_LABEL},
                                      {"follows"},
                                      {"explained", "% variance", .format = FORMAT_PERCENT, .flags = COLUMN_OPTIONAL},
                                      {"by_chance", "by chance", .format = FORMAT_PERCENT, .flags = COLUMN_OPTIONAL},
                                      {"p", .format = FORMAT_REAL, .flags = COLUMN_OPTIONAL},
                                      {"stands_out", "stands out", .flags = COLUMN_OPTIONAL},
                                      {"edge", .format = FORMAT_REAL, .flags = COLUMN_SPARE},
                                      {"unevenness", .format = FORMAT_REAL, .flags = COLUMN_SPARE},
                                      {0}});
    table->sort = "explained";
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        const Effect *effect = &study->groupings[kind].effect;
        if (isnan(effect->chance_share))
            continue;
        table_row(table, kind);
        table_text(table, titles[kind]);
        table_text(table, verdicts[effect->verdict])->style =
            effect->verdict >= EFFECT_UNCLEAR ? ROLE_WARNING : ROLE_DIM;
        table_number(table, effect->grouping_share);
        table_number(table, effect->chance_share);
        table_number(table, effect->chance)->text = effect->chance < 1e-4 ? "<0.0001" : NULL;
        table_text(table, hardware_effects_culprits(study, kind, build->arena));
        table_number(table, effect->verdict >= EFFECT_PROBLEM ? effect->edge : (double)NAN);
        table_number(table, effect->verdict >= EFFECT_PROBLEM ? effect->unevenness : (double)NAN);
    }
    table->block->is_hidden = table->rows.count == 0;
    return table->block;
}
