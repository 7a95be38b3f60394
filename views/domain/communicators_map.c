#include "views/domain/communicators.h"
#include "views/widgets/table.h"

enum { PLACE_LIMIT = 256 * 1024, STRIPE_LIMIT = 20 };

typedef struct {
    const LayoutTile *tile;         // NULL where no rank lies
    const CommunicatorGroup *group; // NULL if the rank is in none of the family
    const CommunicatorMember *member;
} MemberPlace;

// The slices of a solid grid lie one below the other.
typedef struct {
    const FamiliesPage *shown;
    const CommFamily *family;
    size_t width, height;
    MemberPlace *places;
    Style manner;
} FamilyMap;

static void add_tile(FamilyMap *map, MemberPlace place) {
    const RankLayout *layout = &map->shown->families.layout;
    const int across = layout->order[0], down = layout->order[1], deep = layout->order[2];
    const LayoutTile *tile = place.tile;
    for (int k = tile->first[deep]; k < tile->end[deep]; k++)
        for (int j = tile->first[down]; j < tile->end[down]; j++)
            for (int i = tile->first[across]; i < tile->end[across]; i++)
                map->places[(size_t)(k * layout->sizes[down] + j) * map->width + (size_t)i] = place;
}

static void place_ranks(FamilyMap *map, Arena *arena) {
    const RankLayout *layout = &map->shown->families.layout;
    Arena scratch = {0};
    MemberPlace *by_rank = ARENA_NEW(&scratch, MemberPlace, layout->rank_count);
    for (const CommunicatorGroup *group = map->family->groups; group < map->family->groups + map->family->count;
         group++)
        for (size_t i = 0; i < group->members.count; i++)
            by_rank[group->members.items[i].rank] = (MemberPlace){NULL, group, &group->members.items[i]};
    map->places = ARENA_NEW(arena, MemberPlace, map->width * map->height);
    for (const LayoutTile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++)
        add_tile(map, (MemberPlace){tile, by_rank[tile->rank].group, by_rank[tile->rank].member});
    arena_free(&scratch);
}

// The first column holds the labels, and stands for the row's first place.
static const MemberPlace *place_at(const FamilyMap *map, Spot spot) {
    return &map->places[spot.row * map->width + CLAMP(spot.column, 1, map->width) - 1];
}

static void link_place(const void *context, Spot spot, Link *link) {
    const FamilyMap *map = context;
    communicators_link(map->shown, map->family, place_at(map, spot)->group, link);
}

static void describe_place(const void *context, Spot spot, Buffer *out) {
    const FamilyMap *map = context;
    const MemberPlace *place = place_at(map, spot);
    if (!place->tile) {
        buffer_add(out, "no rank lies here");
        return;
    }
    buffer_format(out, "rank %zu", place->tile->rank);
    if (map->shown->families.layout.is_known) {
        buffer_add(out, " at ");
        layout_add_place(&map->shown->families.layout, place->tile, out);
    }
    if (place->group)
        buffer_format(out, ": member %td of the %zu in group %s; %s in its calls",
                      place->member - place->group->members.items, place->group->members.count,
                      families_group_label((size_t)(place->group - map->family->groups)).text,
                      number_seconds(place->member->time_s).text);
    else
        buffer_add(out, ": in no group of this family");
}

static const char *row_label(const FamilyMap *map, const MemberPlace *first, Arena *arena) {
    const size_t row = (size_t)(first - map->places) / map->width;
    const RankLayout *layout = &map->shown->families.layout;
    if (!layout->is_known)
        return arena_format(arena, "rank %zu", row * map->width);
    const int down = layout->order[1], deep = layout->order[2];
    const int j = (int)row % layout->sizes[down], k = (int)row / layout->sizes[down];
    Buffer label = {0};
    if (layout->sizes[deep] > 1)
        layout_add_span(layout, deep, k, k + 1, &label);
    if (layout->sizes[down] > 1) {
        buffer_separate(&label, ", ");
        layout_add_span(layout, down, j, j + 1, &label);
    }
    return buffer_into_arena(&label, arena);
}

// Whether a row on a wide screen has so many groups that scrolling, were each filled, would send more than 1 kB.
static bool is_finely_striped(const FamilyMap *map) {
    for (const MemberPlace *row = map->places; row < map->places + map->width * map->height; row += map->width) {
        size_t changes = 0;
        for (size_t i = 1; i < map->width; i++)
            changes += row[i].group != row[i - 1].group;
        if (changes > MAX_OF((size_t)STRIPE_LIMIT, map->width / 2))
            return true;
    }
    return false;
}

// The item is the row's first place. The first of the series' colours would hide the letter.
static Cell place_cell(const void *item, const Column *column, Arena *arena) {
    const FamilyMap *map = column->context;
    const MemberPlace *place = (const MemberPlace *)item + column->at;
    const bool is_selected = place->tile && selection_has(&map->shown->selection, place->tile->rank);
    const char *mark = is_selected ? SELECTION_MARK_TEXT : " ";
    if (!place->group)
        return (Cell){NAN, place->tile ? arena_format(arena, " .%s", mark) : "", ROLE_DIM};
    const size_t group = (size_t)(place->group - map->family->groups);
    return (Cell){
        NAN, arena_format(arena, " %s%s", families_group_label(group).text, mark),
        (Style)(look_series(1 + group % (SERIES_COLOURS - 1)) | map->manner | (is_selected ? STYLE_BOLD : 0))};
}

GETTER(label_cell, MemberPlace, cell_text(row_label(column->context, item, arena)))

void communicators_add_map(Build *build, const FamiliesPage *shown, const CommFamily *family) {
    const RankLayout *layout = &shown->families.layout;
    if ((double)layout->sizes[0] * layout->sizes[1] * layout->sizes[2] > PLACE_LIMIT) {
        page_note(build->page, "A grid of more than %d places is not drawn.", PLACE_LIMIT);
        return;
    }
    FamilyMap *map = ARENA_NEW(build->arena, FamilyMap, 1);
    *map = (FamilyMap){shown, family, (size_t)layout->sizes[layout->order[0]],
                       (size_t)layout->sizes[layout->order[1]] * (size_t)layout->sizes[layout->order[2]]};
    place_ranks(map, build->arena);
    const char *corner =
        layout->is_known ? arena_format(build->arena, "%c:", layout_axis_name(layout->order[0])) : "plus";
    Table *table = table_new(
        build->page, (const Column[]){{"place", corner, FORMAT_TEXT, COLUMN_LABEL, label_cell, .context = map}, {0}});
    table->is_fixed = table->has_cell_cursor = true;
    table->block->title = arena_format(build->arena, "Family %zu: %s", family->number, family->name);
    table->block->context = map;
    table->block->link = link_place;
    table->block->detail = describe_place;
    for (size_t i = 0; i < map->width; i++)
        table_add_column(table, &(Column){arena_format(build->arena, "%zu", i), arena_format(build->arena, " %zu", i),
                                          FORMAT_TEXT, COLUMN_TILED, place_cell, i, map});
    map->manner = is_finely_striped(map) ? STYLE_LINE : 0;
    for (size_t row = 0; row < map->height; row++)
        table_add(table, row, &map->places[row * map->width]);
}
