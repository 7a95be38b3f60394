#include "views/similarity/settings.h"

#include <inttypes.h>

#include "base/text.h"

const Option similarity_options[] = {
    {"group", OPTION_TEXT, "GROUP", "all", .help = "use only this group's events, such as cache or cache/l2"},
    {"groups", OPTION_TEXT, "FILE", .help = "take the groups from this table of events and their groups"},
    {"exclude", OPTION_LIST, "EVENT", .help = "leave out this event, or those that match a pattern"},
    {"scale", OPTION_CHOICE, "none|max", "none", .help = "with max, divide each event by its maximum in the scope",
     .key = 'S'},
    {"thresholds", OPTION_TEXT, "DEGREES", FINGERPRINT_THRESHOLDS, .help = "the upper limits of the first six bands",
     .key = 'T'},
    {"max-ratio", OPTION_TEXT, "FACTOR", FINGERPRINT_MAX_RATIO,
     .help = "by how much the magnitudes of a proxy and its parent may differ"},
    {"repeats", OPTION_CHOICE, "mean|apart", "mean", .help = "give repeats one row, or a row each", .key = 'R'},
    {0},
};

LabelList settings_list(const Build *build, const char *option) {
    LabelList items = {0};
    for (const char *item = NULL; (item = options_item(build->options, option, items.count));)
        ARENA_PUSH(build->arena, &items, item);
    return items;
}

FingerprintRequest settings_request(const Build *build) {
    const Options *options = build->options;
    return (FingerprintRequest){.group = options_text(options, "group"),
                                .thresholds = options_text(options, "thresholds"),
                                .max_ratio = options_text(options, "max-ratio"),
                                .groups_path = options_text(options, "groups"),
                                .exclude = settings_list(build, "exclude"),
                                .is_scaled = options_is(options, "scale", "max"),
                                .has_repeats_apart = options_is(options, "repeats", "apart")};
}

FingerprintSet *settings_load(const Build *build) {
    return fingerprint_load(build->analysis, build->runs.items, build->runs.count, settings_request(build));
}

double settings_degrees(const Build *build, const char *option, const FingerprintSet *set) {
    return options_given(build->options, option) ? options_number(build->options, option) : set->limits[BAND_SIMILAR];
}

void settings_step_siblings(Page *page, const FingerprintSet *set) {
    const char *parent = concept_parent(set->group.path, &page->arena);
    const LabelList groups = event_groups_below(set, parent, &page->arena);
    if (text_equal(parent, CONCEPT_ALL))
        page_add_step(page, "group", CONCEPT_ALL);
    for (size_t i = 0; i < groups.count; i++)
        if (!text_equal(groups.items[i], parent))
            page_add_step(page, "group", groups.items[i]);
}

void settings_step_tree(Page *page, const FingerprintSet *set, bool with_leaves) {
    const EventGroupList tree = event_groups_tree(set, CONCEPT_ALL, INT32_MAX, &page->arena);
    for (size_t i = 0; i < tree.count; i++)
        if (with_leaves || !tree.items[i].is_leaf || text_equal(tree.items[i].path, set->group.path))
            page_add_step(page, "group", tree.items[i].path);
}

void settings_open(Link *link, const char *view, bool keeps_scope) {
    link_open(link, view);
    for (const Option *option = similarity_options; option->name; option++)
        link_keep(link, option->name);
    if (keeps_scope)
        words_add_all(&link->route.options.operands, &link->from->options.operands);
}

void settings_link_runs(Link *link, const Fingerprint *print) {
    for (size_t i = 0; i < print->repeats.count; i++)
        link_add_run(link, print->repeats.items[i].run->id);
}

void settings_link_group(Link *link, const char *path) {
    link_set(link, "group", text_equal(path, CONCEPT_ALL) ? NULL : path);
}

void settings_link_pair(Link *link, const Comparison *pair) {
    // The maxima come from the whole scope, so that must go along.
    settings_open(link, "pair", pair->set->request.is_scaled);
    if (pair->set->request.is_scaled) {
        Buffer ids = {0};
        buffer_format(&ids, "%" PRId64 ",%" PRId64, pair->left->run->id, pair->right->run->id);
        link_set(link, "between", buffer_text(&ids));
        buffer_free(&ids);
    } else {
        settings_link_runs(link, pair->left);
        settings_link_runs(link, pair->right);
    }
    settings_link_group(link, pair->group.path);
}

void settings_link_exclusion(Link *link, const Comparison *comparison, size_t event) {
    if (event == NO_INDEX) {
        buffer_add(&link->message, "There is no event to leave out here.");
    } else if (comparison->group.columns.count == 1) {
        buffer_add(&link->message, "This is the group's only event; go back to leave it out.");
    } else {
        link_change(link);
        link_set(link, "exclude", comparison->set->events.items[event].name);
    }
}
