#include "analysis/studies/domain/placement_effects.h"

#include <stdlib.h>

#include "analysis/studies/domain/layout.h"
#include "base/task.h"

// Finding the layout may take reading all the traffic, so it waits until it is needed.
typedef struct {
    const Analysis *analysis;
    const PlacementEffects *effects;
    RankLayout layout; // without a source until then
    NetworkFlows pairs;
} Neighbourhood;

static void group(PlacementEffects *effects, Arena *arena) {
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        HardwareGrouping *grouping = &effects->groupings[kind];
        grouping->unit_of = ARENA_NEW(arena, size_t, effects->rank_count);
        Buffer name = {0};
        for (size_t rank = 0; rank < effects->rank_count && !task_cancelled(); rank++) {
            const RankPlace *place = &effects->placement.ranks[rank];
            buffer_truncate(&name, 0);
            if (kind == HARDWARE_HOST && *place->host)
                buffer_format(&name, "node %s", place->host);
            else if (kind == HARDWARE_SIDE && place->socket >= 0 && effects->placement.host_count > 1)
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
static NetworkFlows neighbours_in(const RankLayout *layout, size_t rank_count, Arena *arena) {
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

static const NetworkFlows *find_neighbours(void *context) {
    Neighbourhood *near = context;
    const ValueSource *source = &near->effects->source;
    if (!near->layout.source)
        layout_read(near->analysis, source->run, NULL, source->rank_count, &near->layout);
    if (!near->pairs.count)
        near->pairs = neighbours_in(&near->layout, near->effects->rank_count, near->analysis->arena);
    return &near->pairs;
}

// A finer grouping must explain clearly more than a coarser one.
static const HardwareGrouping *leader(const PlacementEffects *effects, const bool *is_taken) {
    const HardwareGrouping *best = NULL;
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
        const Effect *effect = &effects->groupings[kind].effect;
        if (!is_taken[kind] && effect->verdict >= EFFECT_UNCLEAR && (!best || effect->share > 1.1 * best->effect.share))
            best = &effects->groupings[kind];
    }
    return best;
}

// Each effect that is found is taken out before the others are tested again.
static void test_all(PlacementEffects *effects, Neighbourhood *near, Arena *arena) {
    double *values = arena_copy(arena, effects->values.values, effects->rank_count, sizeof(double));
    EffectData data = {values, effects->rank_count, find_neighbours, near};
    for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++)
        data.test_count += effects->groupings[kind].names.count > 1;
    for (bool is_taken[HARDWARE_GROUPINGS] = {0};;) {
        for (size_t kind = 0; kind < HARDWARE_GROUPINGS; kind++) {
            HardwareGrouping *grouping = &effects->groupings[kind];
            if (!is_taken[kind])
                grouping->effect = effect_test(&data, grouping->unit_of, grouping->names.count, arena);
        }
        const HardwareGrouping *found = leader(effects, is_taken);
        if (!found)
            return;
        effects->first = effects->first ? effects->first : found;
        is_taken[found - effects->groupings] = true;
        for (size_t rank = 0; rank < effects->rank_count; rank++)
            if (found->unit_of[rank] != NO_INDEX && found->effect.stands_out[found->unit_of[rank]])
                values[rank] -= found->effect.mean - found->effect.other_mean;
    }
}

static const char *name_culprits(const HardwareGrouping *grouping, Arena *arena) {
    if (grouping->effect.verdict < EFFECT_PROBLEM)
        return "";
    size_t unit = 0;
    while (!grouping->effect.stands_out[unit])
        unit++;
    const char *name = grouping->names.items[unit];
    return grouping->effect.unit_count == 1
               ? name
               : arena_format(arena, "%zu %s (%s, ...)", grouping->effect.unit_count, grouping->plural, name);
}

bool placement_effects_find(const Analysis *analysis, const Run *run, RunPart part, const char *metric,
                            const char *grid, PlacementEffects *effects) {
    *effects = (PlacementEffects){
        placement_read(analysis->store, analysis->arena, run->id),
        .groupings = {
            {"node", "nodes"}, {"same socket", "sockets", true}, {"socket", "sockets"}, {"same core", "cores", true}}};
    if (!effects->placement.host_count)
        return error_set(analysis->error,
                         "the run does not say where its ranks ran; import a placement table with --into");
    Neighbourhood near = {analysis, effects};
    if (!rank_values_open(analysis, run, part, effects->placement.rank_count, &effects->source) ||
        !rank_values_read(analysis, &effects->source, metric, &effects->values) ||
        (grid && !layout_read(analysis, run, grid, effects->source.rank_count, &near.layout)))
        return false;
    effects->rank_count = MIN_OF(effects->source.rank_count, effects->placement.rank_count);
    group(effects, analysis->arena);
    if (!task_check(analysis->error))
        return false;
    test_all(effects, &near, analysis->arena);
    for (HardwareGrouping *grouping = effects->groupings; grouping < effects->groupings + HARDWARE_GROUPINGS;
         grouping++) {
        grouping->culprits = name_culprits(grouping, analysis->arena);
        if (grouping != effects->first && grouping->effect.verdict == EFFECT_HARDWARE)
            analysis_caveat(analysis, "The hardware also shows in %s.", grouping->culprits);
    }
    if (effects->first && effects->first->effect.is_one_piece)
        analysis_caveat(analysis, "Those ranks are also one piece of the problem; another placement would settle it.");
    if (effects->first && !(near.layout.is_known && near.layout.is_grid))
        analysis_caveat(analysis, "Without --grid, consecutive ranks count as neighbours.");
    return task_check(analysis->error);
}
