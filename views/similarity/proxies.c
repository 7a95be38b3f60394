#include <string.h>

#include "analysis/studies/similarity/proxies.h"
#include "base/text.h"
#include "views/similarity/wording.h"
#include "views/widgets/prose.h"

enum { FIRST_GROUP_COLUMN = 1 };

GETTER(pair_name, Comparison,
       cell_text(arena_format(arena, "%s / %s", item->left->run->label, item->right->run->label)))
GETTER(ratio, Comparison, wording_ratio_cell(item, arena))
GETTER(stands_in, Comparison, wording_stands_in_cell(item))
GETTER(proxy_name, Comparison, cell_text(item->left->run->label))
GETTER(parent_name, Comparison, cell_text(item->right->run->label))
GETTER(similarity, Comparison,
       cell_text(isnan(item->angle.degrees) ? "n/a" : wording_verdict(item->set, item->angle.degrees)))
GETTER(noise, Comparison, cell_number(comparison_noise(item)))

// The angle, and the ratio beside it.
static Cell group_cell(const void *item, const Column *column, Arena *arena) {
    const Comparison *pair = (const Comparison *)item + column->at;
    Cell cell = wording_angle_cell(pair->set, pair->angle.degrees, arena);
    const Cell factor = wording_ratio_cell(pair, arena);
    cell.text = arena_format(arena, "%s%6s", cell.text, isnan(factor.number) ? "" : factor.text);
    cell.style = magnitude_objects(pair) ? factor.style : cell.style;
    return cell;
}

// One row for each cell, so that the columns are the same whatever the groups.
static const Column data_columns[] = {
    {"proxy", .get = proxy_name},
    {"parent", .get = parent_name},
    {"group", MEMBER(Comparison, group.path)},
    {"angle", .format = FORMAT_DECIMAL, MEMBER(Comparison, angle.degrees)},
    {"similarity", .get = similarity},
    {"events", .format = FORMAT_INTEGER, MEMBER(Comparison, angle.shared)},
    {"noise", .format = FORMAT_DECIMAL, .get = noise},
    {"magnitude_ratio", .format = FORMAT_REAL, .get = ratio},
    {"stands_in", .get = stands_in},
    {0},
};

// Which groups a proxy can stand in for.
static const char *sentence_of(const ProxyVerdict *verdict, Arena *arena) {
    const LabelList *good = &verdict->good, *bad = &verdict->bad;
    const char *proxy = verdict->cells->left->run->label, *parent = verdict->cells->right->run->label;
    if (good->count + bad->count == 0)
        return arena_format(arena, "%s and %s lack an angle or a ratio in each single group.", proxy, parent);
    Buffer text = {0};
    buffer_format(&text, "%s %s stand in for %s in studies of %s", proxy, good->count ? "can" : "cannot", parent,
                  labels_phrase(good->count ? good : bad, SIZE_MAX, arena));
    if (good->count && bad->count)
        buffer_format(&text, ", but not of %s", labels_phrase(bad, SIZE_MAX, arena));
    if (verdict->unknown.count)
        buffer_format(&text, "; unknown for %s", labels_phrase(&verdict->unknown, SIZE_MAX, arena));
    buffer_add(&text, ".");
    return buffer_into_arena(&text, arena);
}

static const Comparison *cell_at(const ProxyVerdict *pairs, Spot spot) {
    return &pairs[spot.row].cells[spot.column < FIRST_GROUP_COLUMN ? 0 : spot.column - FIRST_GROUP_COLUMN];
}

static void open_pair(const void *context, Spot spot, Link *link) {
    const Comparison *cell = cell_at(context, spot);
    if (cell->angle.shared == 0)
        buffer_format(&link->message, "There is nothing to compare: %s.", wording_obstacle(cell));
    else
        settings_link_pair(link, cell);
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    buffer_format(out, "%s: ", event_groups_title(cell_at(context, spot)->group.path));
    if (magnitude_differs(cell_at(context, spot)->set, magnitude_of(cell_at(context, spot)))) {
        wording_add_magnitude(out, cell_at(context, spot));
        buffer_add(out, "; ");
    }
    wording_add_detail(out, cell_at(context, spot));
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    const Comparison *cell = cell_at(context, spot);
    Arena scratch = {0};
    buffer_format(out,
                  "%s\nA proxy can stand in where the angle is at most %g degrees, and the magnitudes agree within a "
                  "factor of %g.\n\n",
                  sentence_of((const ProxyVerdict *)context + spot.row, &scratch), cell->set->limits[BAND_SIMILAR],
                  cell->set->max_ratio);
    wording_add_explanation(out, cell);
    arena_free(&scratch);
}

static void state_finding(Page *page, const FingerprintSet *set, const ProxyStudy *study) {
    const ProxyTotals totals = proxies_total(set);
    const Comparison *farthest = &totals.farthest;
    if (totals.compared == 0 && !(study->pairs.count == 1 && study->pairs.items->bad.count))
        page_finding(page, "No proxy has an angle to its parent here (%s: %s).", farthest->left->run->label,
                     wording_obstacle(farthest));
    else if (study->pairs.count == 1)
        page_finding(page, "%s", sentence_of(study->pairs.items, &page->arena));
    else
        page_finding(
            page,
            "%zu of %zu proxies can stand in for their parent in %s (within %g deg and %gx)%s; %s is farthest from %s "
            "(%.1f "
            "deg).",
            totals.standing, totals.compared, event_groups_title(set->group.path), set->limits[BAND_SIMILAR],
            set->max_ratio,
            study->groups.count > 1
                ? arena_format(&page->arena, ", and %zu in each compared group too", study->faithful)
                : "",
            farthest->left->run->label, farthest->right->run->label, farthest->angle.degrees);
}

static void add_table(Page *page, const FingerprintSet *set, const ProxyStudy *study, Table *data) {
    Table *table =
        table_new(page, (const Column[]){{"pair", "proxy / parent", .flags = COLUMN_LABEL, .get = pair_name}, {0}});
    for (size_t i = 0; i < study->groups.count; i++) {
        const char *path = study->groups.items[i].path, *slash = strrchr(path, '/');
        table_add_column(table,
                         &(Column){path, i && slash ? slash + 1 : path, FORMAT_DECIMAL, .get = group_cell, .at = i});
    }
    for (size_t pair = 0; pair < study->pairs.count; pair++) {
        const Comparison *cells = study->pairs.items[pair].cells;
        table_add(table, (uint64_t)cells->left->run->id, cells)->run = cells->left->run->id;
        for (size_t i = 0; i < study->groups.count; i++)
            table_add(data, data->rows.count, &cells[i]);
    }
    wording_add_legend(table, set);
    table_add_legend(table, "!", arena_format(&page->arena, "magnitude off by >%gx", set->max_ratio), ROLE_BAD);
    table->has_cell_cursor = true;
    table->block->context = study->pairs.items;
    table->block->link = open_pair;
    table->block->detail = describe_cell;
    table->block->explain = explain_cell;
}

static bool build_proxies(Build *build) {
    Page *page = build->page;
    FingerprintSet *set = settings_load(build);
    if (!set)
        return false;
    wording_state_context(page, set, NULL);
    const ProxyStudy study = proxies_study(build->analysis, set);
    Table *data = table_new_data(page, data_columns);
    if (study.pairs.count == 0) {
        page_finding(page, study.orphans ? "No proxy has its parent in scope; record the parent, or widen the scope."
                                         : "No run in scope names its parent, so there are no pairs yet.");
        prose_add(prose_new(page), "", "%s.", WORDING_HOW_TO_PAIR);
        return true;
    }
    state_finding(page, set, &study);
    settings_step_tree(page, set, false);
    add_table(page, set, &study, data);
    Prose *prose = study.pairs.count > 1 ? prose_new(page) : NULL;
    for (size_t i = 0; prose && i < study.pairs.count; i++)
        prose_add(prose, "", "%s", sentence_of(&study.pairs.items[i], build->arena));
    return true;
}

const View proxies_view = {
    .name = "proxies",
    .summary = "for which studies each proxy can stand in for its parent",
    .manual =
        "The angle between each proxy and its parent, over all events and in each concept group; with --group, in "
        "that group and its subgroups. A proxy can stand in for its parent in studies of a group where the two "
        "are similar, at 22 degrees or less (the third of --thresholds), and their magnitudes agree within a factor of "
        "2 (--max-ratio).\n\n" WORDING_HOW_TO_PAIR
        ". CSV and JSON have one row for each pair and group; noise is the widest angle among the repeats of "
        "either run, magnitude_ratio is the proxy's over the parent's, and stands_in is yes, no or empty.",
    SIMILARITY_VIEW,
    .keys = (const ViewKey[]){{LINK_ENTER, "pair", "open the pair inside this group"}, {0}},
    .steps = "group",
    .build = build_proxies,
};
