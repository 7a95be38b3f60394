#include "analysis/studies/similarity/concepts.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/similarity/wording.h"
#include "views/widgets/prose.h"

GETTER(title, GroupTally, cell_text(event_groups_title(item->group.path)))
GETTER(if_counted, GroupTally, item->counted ? column_size(item, column, arena) : cell_number(NAN))
GETTER(widest, GroupTally, wording_angle_cell(item->widest.set, item->widest.angle.degrees, arena))
GETTER(outliers, GroupTally, cell_text(labels_joined(&item->outliers, arena)))

static const Column columns[] = {
    {"group", .flags = COLUMN_EXPORT_ONLY, MEMBER(GroupTally, group.path)},
    {"title", "group", .flags = COLUMN_LABEL | COLUMN_SCREEN_ONLY, .get = title},
    {"events", .format = FORMAT_INTEGER, MEMBER(GroupTally, group.columns.count)},
    {"similar", .format = FORMAT_INTEGER, .get = if_counted, .at = offsetof(GroupTally, similar), .mark = '.',
     .style = ROLE_HEAT, .legend = "similar"},
    {"of_them", "of them\nunequal", FORMAT_INTEGER, COLUMN_SCREEN_ONLY, if_counted, offsetof(GroupTally, unequal)},
    {"borderline", "border-\nline", FORMAT_INTEGER, .get = if_counted, .at = offsetof(GroupTally, borderline),
     .mark = '-', .style = ROLE_HEAT + BAND_BORDERLINE, .legend = "borderline"},
    {"dissimilar", "dis-\nsimilar", FORMAT_INTEGER, .get = if_counted, .at = offsetof(GroupTally, dissimilar),
     .mark = '#', .style = ROLE_HEAT + HEAT_STEPS - 1, .legend = "dissimilar"},
    {"without_angle", .format = FORMAT_INTEGER, .flags = COLUMN_EXPORT_ONLY, MEMBER(GroupTally, without_angle)},
    {"widest", "widest\ndeg", FORMAT_DECIMAL, .get = widest},
    {"outliers", "all involve", .flags = COLUMN_OPTIONAL, .get = outliers},
    {"unequal", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, if_counted, offsetof(GroupTally, unequal)},
    {0},
};

static void open_heatmap(const void *context, Spot spot, Link *link) {
    settings_open(link, "angles", true);
    settings_link_group(link, ((const GroupTally *)context)[spot.row].group.path);
}

static void describe_group(const void *context, Spot spot, Buffer *out) {
    const GroupTally *tally = (const GroupTally *)context + spot.row;
    if (tally->counted == 0) {
        buffer_add(out, "no pair has an angle: that needs two shared events, not all zero");
        return;
    }
    buffer_format(out, "widest: %s x %s", tally->widest.left->run->label, tally->widest.right->run->label);
    for (size_t i = 0; i < tally->outliers.count; i++)
        buffer_format(out, "%s%s", i ? ", " : "; every dissimilar pair has one of ", tally->outliers.items[i]);
    if (tally->without_angle)
        buffer_format(out, "; %zu without an angle", tally->without_angle);
}

static void explain_group(const void *context, Spot spot, Buffer *out) {
    const GroupTally *tally = (const GroupTally *)context + spot.row;
    const double *limits = tally->widest.set->limits;
    buffer_format(out,
                  "The angles of %zu pairs, over the %zu events of this group (%s):\n\n%zu similar: up to %g degrees\n"
                  "%zu borderline: up to %g degrees\n%zu dissimilar: above %g degrees\n%zu without an angle\n\nIn %zu "
                  "of the similar pairs the magnitudes differ by more than a factor of %g.\n\n",
                  tally->counted + tally->without_angle, tally->group.columns.count, tally->group.path, tally->similar,
                  limits[BAND_SIMILAR], tally->borderline, limits[BAND_BORDERLINE], tally->dissimilar,
                  limits[BAND_BORDERLINE], tally->without_angle, tally->unequal, tally->widest.set->max_ratio);
    describe_group(context, spot, out);
}

static void state_finding(Page *page, const ConceptStudy *study, const char *kind) {
    const size_t leaves = study->leaves, mixed = study->mixed;
    const GroupTally *worst = &study->groups.items[study->worst];
    const char *unequal =
        study->unequal
            ? arena_format(&page->arena, " In %zu subgroup%s, pairs with a similar angle are unequal in magnitude.",
                           study->unequal, text_plural(study->unequal))
            : "";
    if (leaves == 0)
        page_finding(page, "No subgroup gives an angle, which needs two runs that share two of its events.");
    else if (mixed == 0)
        page_finding(page, "No %s are dissimilar%s in any of %zu subgroup%s.%s", kind, *unequal ? " in angle" : "",
                     leaves, text_plural(leaves), unequal);
    else
        page_finding(page, "%zu of %zu subgroup%s %s dissimilar %s; %s has the most, %zu of %zu.%s", mixed, leaves,
                     text_plural(leaves), mixed == 1 ? "has" : "have", kind, event_groups_title(worst->group.path),
                     worst->dissimilar, worst->counted, unequal);
}

static void add_table(Page *page, const ConceptStudy *study) {
    Table *table = table_new(page, columns);
    table_add_column(table,
                     &(Column){"bar", "pairs", FORMAT_STACK, COLUMN_OPTIONAL, .full = (double)study->pair_count});
    for (size_t i = 0; study->pair_count && i < study->groups.count; i++) {
        const GroupTally *tally = &study->groups.items[i];
        table_add(table, hash_of_text(tally->group.path), tally)->depth = tally->group.depth;
    }
    table->block->is_hidden = study->pair_count == 0;
    table->block->context = study->groups.items;
    table->block->link = open_heatmap;
    table->block->detail = describe_group;
    table->block->explain = explain_group;
}

static bool build_concepts(Build *build) {
    const bool is_of_proxies = options_is(build->options, "pairs", "proxies");
    FingerprintSet *set = settings_load(build);
    ConceptStudy study;
    if (!set || !concepts_study(build->analysis, set, is_of_proxies, &study))
        return false;
    wording_state_context(build->page, set, NULL);
    add_table(build->page, &study);
    if (is_of_proxies && study.pair_count == 0) {
        page_finding(build->page, "No proxy and its parent are both in scope.");
        prose_add(prose_new(build->page), "", "%s.", WORDING_HOW_TO_PAIR);
    } else {
        state_finding(build->page, &study, is_of_proxies ? "proxy and parent pairs" : "pairs");
    }
    settings_step_tree(build->page, set, false);
    return true;
}

const View concepts_view = {
    .name = "concepts",
    .summary = "in which concept groups the runs differ: dissimilar pairs, counted",
    .manual = "For each concept group and subgroup, how many pairs of runs are similar (up to 22 degrees), borderline "
              "(up to 30) and dissimilar; --thresholds moves these limits. Where every dissimilar pair involves one of "
              "up to three runs, those are named. Similar pairs whose magnitudes differ by more than --max-ratio are "
              "counted again, as unequal. It takes up to 2000 fingerprints, or any number with "
              "--pairs proxies.",
    SIMILARITY_VIEW,
    .options = (const Option[]){{"pairs", OPTION_CHOICE, "all|proxies", "all",
                                 .help = "count every two runs, or each proxy with its parent", .key = 'p'},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "heatmap", "open the heatmap of this group"}, {0}},
    .steps = "group",
    .build = build_concepts,
};
