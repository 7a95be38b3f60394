#include "views/domain/communicators_map.h"

#include "views/widgets/table.h"

enum { PLACE_LIMIT = 256 * 1024, STRIPE_LIMIT = 20 };

typedef struct {
    const LayoutTile *tile;         // NULL where no rank lies
    const CommunicatorGroup *group; // NULL if the rank is in none of the family
    const CommunicatorMember *member;
} Place;

// The slices of a solid grid lie one below the other.
typedef struct {
    const Families *families;
    const Family *family;
    size_t width, height;
    Place *places;
} FamilyMap;

static void add_tile(FamilyMap *map, Place place) {
    const Layout *layout = &map->families->layout;
    const int across = layout->order[0], down = layout->order[1], deep = layout->order[2];
    const LayoutTile *tile = place.tile;
    for (int k = tile->first[deep]; k < tile->end[deep]; k++)
        for (int j = tile->first[down]; j < tile->end[down]; j++)
            for (int i = tile->first[across]; i < tile->end[across]; i++)
                map->places[(size_t)(k * layout->sizes[down] + j) * map->width + (size_t)i] = place;
}

static void place_ranks(FamilyMap *map, Arena *arena) {
    const Layout *layout = &map->families->layout;
    Arena scratch = {0};
    Place *by_rank = ARENA_NEW(&scratch, Place, layout->rank_count);
    for (const CommunicatorGroup *group = map->family->groups; group < map->family->groups + map->family->count;
         group++)
        for (size_t i = 0; i < group->members.count; i++)
            by_rank[group->members.items[i].rank] = (Place){NULL, group, &group->members.items[i]};
    map->places = ARENA_NEW(arena, Place, map->width * map->height);
    for (const LayoutTile *tile = layout->tiles; tile < layout->tiles + layout->tile_count; tile++)
        add_tile(map, (Place){tile, by_rank[tile->rank].group, by_rank[tile->rank].member});
    arena_free(&scratch);
}

// The first column holds the labels, and stands for the row's first place.
static const Place *place_at(const FamilyMap *map, Spot spot) {
    return &map->places[spot.row * map->width + CLAMP(spot.column, 1, map->width) - 1];
}

static void link_place(const void *context, Spot spot, Link *link) {
    const FamilyMap *map = context;
    if (families_link(map->families, place_at(map, spot)->group, link) || link->key != LINK_ENTER ||
        options_given(&link->from->options, "family"))
        return;
    link_open_here(link);
    link_set(link, "family", number_exact((double)map->family->number).text);
}

static void describe_place(const void *context, Spot spot, Buffer *out) {
    const FamilyMap *map = context;
    const Place *place = place_at(map, spot);
    if (!place->tile) {
        buffer_add(out, "no rank lies here");
        return;
    }
    buffer_format(out, "rank %zu", place->tile->rank);
    if (map->families->layout.is_known) {
        buffer_add(out, " at ");
        layout_add_place(&map->families->layout, place->tile, out);
    }
    if (place->group)
        buffer_format(out, ": member %td of the %zu in group %s; %s in its calls",
                      place->member - place->group->members.items, place->group->members.count,
                      families_group_label((size_t)(place->group - map->family->groups)).text,
                      number_seconds(place->member->time_s).text);
    else
        buffer_add(out, ": in no group of this family");
}

static const char *row_label(const FamilyMap *map, size_t row, Arena *arena) {
    const Layout *layout = &map->families->layout;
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
    for (const Place *row = map->places; row < map->places + map->width * map->height; row += map->width) {
        size_t changes = 0;
        for (size_t i = 1; i < map->width; i++)
            changes += row[i].group != row[i - 1].group;
        if (changes > MAX_OF((size_t)STRIPE_LIMIT, map->width / 2))
            return true;
    }
    return false;
}

// The first of the series' colours would hide the letter.
static void add_cell(const FamilyMap *map, const Place *place, Style manner, Table *table) {
    const bool is_selected = place->tile && selection_has(&map->families->selection, place->tile->rank);
    const char *mark = is_selected ? SELECTION_MARK_TEXT : " ";
    if (!place->group) {
        table_text(table, place->tile ? arena_format(table->arena, " .%s", mark) : "")->style = ROLE_DIM;
        return;
    }
    const size_t group = (size_t)(place->group - map->family->groups);
    table_text(table, arena_format(table->arena, " %s%s", families_group_label(group).text, mark))->style =
        (Style)(look_series(1 + group % (SERIES_COLOURS - 1)) | manner | (is_selected ? STYLE_BOLD : 0));
}

void communicators_map_add(Build *build, const Families *families, const Family *family) {
    const Layout *layout = &families->layout;
    if ((double)layout->sizes[0] * layout->sizes[1] * layout->sizes[2] > PLACE_LIMIT) {
        page_note(build->page, "A grid of more than %d places is not drawn.", PLACE_LIMIT);
        return;
    }
    FamilyMap *map = ARENA_NEW(build->arena, FamilyMap, 1);
    *map = (FamilyMap){families, family, (size_t)layout->sizes[layout->order[0]],
                       (size_t)layout->sizes[layout->order[1]] * (size_t)layout->sizes[layout->order[2]]};
    place_ranks(map, build->arena);
    const char *corner =
        layout->is_known ? arena_format(build->arena, "%c:", layout_axis_name(layout->order[0])) : "plus";
    Table *table = table_new(build->page, (const Column[]){{"place", corner, FORMAT_TEXT, COLUMN_LABEL}, {0}});
    table->is_fixed = table->has_cell_cursor = true;
    table->block->title = arena_format(build->arena, "Family %zu: %s", family->number, family->name);
    table->block->context = map;
    table->block->link = link_place;
    table->block->detail = describe_place;
    for (size_t i = 0; i < map->width; i++)
        table_add_column(table, &(Column){arena_format(build->arena, "%zu", i), arena_format(build->arena, " %zu", i),
                                          FORMAT_TEXT, COLUMN_TILED});
    const Style manner = is_finely_striped(map) ? STYLE_LINE : 0;
    for (size_t row = 0; row < map->height; row++) {
        table_row(table, row);
        table_text(table, row_label(map, row, build->arena));
        for (size_t i = 0; i < map->width; i++)
            add_cell(map, &map->places[row * map->width + i], manner, table);
    }
}
