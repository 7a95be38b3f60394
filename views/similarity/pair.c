#include <string.h>

#include "analysis/studies/similarity/pair.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/similarity/wording.h"

typedef struct {
    Comparison whole;
    GroupDifferenceList groups;
    const EventDifference *events;
} PairPage;

static Cell degrees_cell(const Comparison *pair, Style more) {
    return (Cell){pair->angle.degrees, .style = (Style)(wording_style(pair->set, pair->angle.degrees) | more)};
}

static const char *verdict_of(const Comparison *pair) {
    return isnan(pair->angle.degrees) ? wording_obstacle(pair) : wording_verdict(pair->set, pair->angle.degrees);
}

GETTER(group_title, GroupDifference, cell_text(concept_title(item->comparison.group.path)))
GETTER(group_angle, GroupDifference, degrees_cell(&item->comparison, 0))
GETTER(group_bar, GroupDifference, degrees_cell(&item->comparison, STYLE_LINE))
GETTER(group_verdict, GroupDifference, cell_text(verdict_of(&item->comparison)))
GETTER(group_ratio, GroupDifference, wording_ratio_cell(&item->comparison, arena))
GETTER(group_stands_in, GroupDifference, wording_stands_in_cell(&item->comparison))
GETTER(group_top, GroupDifference,
       (Cell){NAN, item->top == NO_INDEX ? "" : item->comparison.set->events.items[item->top].name, ROLE_DIM})
GETTER(event_concept, EventDifference, cell_styled(cell_text(item->path), ROLE_DIM))
GETTER(event_bar, EventDifference, cell_styled(cell_number(item->share), ROLE_ACCENT))

static const Column group_columns[] = {
    {"group", .flags = COLUMN_EXPORT_ONLY, MEMBER(GroupDifference, comparison.group.path)},
    {"title", "group", .flags = COLUMN_LABEL | COLUMN_SCREEN_ONLY, .get = group_title},
    {"angle", "deg", FORMAT_DECIMAL, .get = group_angle},
    {"bar", "", FORMAT_METER, COLUMN_SPARE, group_bar, .full = 90},
    {"ratio", NULL, FORMAT_REAL, COLUMN_SCREEN_ONLY, group_ratio},
    {"verdict", "stands\nin", FORMAT_TEXT, COLUMN_SCREEN_ONLY, group_stands_in},
    {"similarity", "angle is", .get = group_verdict},
    {"events", .format = FORMAT_INTEGER, MEMBER(GroupDifference, comparison.angle.shared)},
    {"share", "% of\ndiff.", FORMAT_PERCENT, MEMBER(GroupDifference, share)},
    {"top_event", "differs most in", .flags = COLUMN_OPTIONAL, .get = group_top},
    {"magnitude_ratio", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, group_ratio},
    {"stands_in", NULL, FORMAT_TEXT, COLUMN_EXPORT_ONLY, group_stands_in},
    {0},
};

// Names the two runs by id, so that the next level is about them whatever is imported meanwhile.
static void follow_group(const void *context, Spot spot, Link *link) {
    const PairPage *pair = context;
    const GroupDifference *part = &pair->groups.items[spot.row];
    if (link->key == 'x') {
        settings_link_exclusion(link, &pair->whole, part->top);
        return;
    }
    settings_link_pair(link, &part->comparison);
    link_set(link, "events", text_equal(part->comparison.group.path, pair->whole.group.path) ? "" : NULL);
}

static void describe_group(const void *context, Spot spot, Buffer *out) {
    const GroupDifference *part = &((const PairPage *)context)->groups.items[spot.row];
    buffer_format(out, "%s: ", concept_title(part->comparison.group.path));
    wording_add_detail(out, &part->comparison);
}

static void explain_group(const void *context, Spot spot, Buffer *out) {
    const GroupDifference *part = &((const PairPage *)context)->groups.items[spot.row];
    wording_add_explanation(out, &part->comparison);
    if (!isnan(part->share))
        buffer_format(out,
                      "\n\nOf the difference over all the groups shown, this one holds %.1f%%. A group of rare "
                      "events can have a wide angle and a small share.",
                      100 * part->share);
}

static void name_largest(Buffer *finding, const GroupDifference *part) {
    const Angle *angle = &part->comparison.angle;
    buffer_format(finding, "; they differ most in %s (", concept_title(part->comparison.group.path));
    if (!isnan(angle->degrees))
        buffer_format(finding, "%.1f deg", angle->degrees);
    else
        buffer_add(finding, "no angle");
    if (comparison_is_thin(angle))
        buffer_format(finding, ", on only %zu events", angle->shared);
    buffer_format(finding, "), with %.0f%% of the difference", 100 * part->share);
}

static void add_groups(Page *page, const PairPage *pair, Buffer *finding) {
    const GroupDifference *groups = pair->groups.items;
    Table *table = table_new(page, group_columns);
    table->block->context = pair;
    table->block->link = follow_group;
    table->block->detail = describe_group;
    table->block->explain = explain_group;
    for (size_t i = 0; i < pair->groups.count; i++)
        table_add(table, hash_of_text(groups[i].comparison.group.path), &groups[i]);
    const GroupDifference *largest = pair_largest_share(&pair->groups), *unequal = pair_most_unequal(&pair->groups);
    const bool has_objected = magnitude_objects(&pair->whole);
    if (pair->groups.count > 1 && largest && has_objected)
        buffer_format(finding, "; %s holds %.0f%% of the difference in angle",
                      concept_title(largest->comparison.group.path), 100 * largest->share);
    else if (pair->groups.count > 1 && largest)
        name_largest(finding, largest);
    if (unequal && !has_objected) {
        buffer_add(finding, "; ");
        wording_add_magnitude(finding, &unequal->comparison);
    }
}

static void follow_event(const void *context, Spot spot, Link *link) {
    const PairPage *pair = context;
    if (link->key == 'x')
        settings_link_exclusion(link, &pair->whole, pair->events[spot.row].index);
}

static void describe_event(const void *context, Spot spot, Buffer *out) {
    const PairPage *pair = context;
    const EventDifference *event = &pair->events[spot.row];
    const Fingerprint *left = pair->whole.left, *right = pair->whole.right;
    const double a = event->first, b = event->second;
    buffer_format(out, "%s: ", event->name);
    if (isnan(a) || isnan(b))
        buffer_format(out, "left out, since %s has no valid count", (isnan(a) ? left : right)->run->label);
    else if (a == b)
        buffer_add(out, "the same in both");
    else if (a == 0 || b == 0)
        buffer_format(out, "zero in %s", (a == 0 ? left : right)->run->label);
    else if (*left->per && text_equal(left->per, right->per))
        buffer_format(out, "%.3g times as frequent in %s", fmax(a, b) / fmin(a, b), (a > b ? left : right)->run->label);
    else
        buffer_format(out, "%s against %s", number_real(a).text, number_real(b).text);
}

static void explain_event(const void *context, Spot spot, Buffer *out) {
    const PairPage *pair = context;
    const EventDifference *event = &pair->events[spot.row];
    buffer_format(out, "share = (x/|a| - y/|b|)^2 / (2 - 2 cos(angle)) = %s\nx = %s and y = %s, the values of %s\n\n",
                  number_percent(event->share).text, number_real(event->first).text, number_real(event->second).text,
                  event->name);
    wording_add_explanation(out, &pair->whole);
}

// A long label would crowd out the events' names; the finding says which run is first.
static const char *rate_title(const Fingerprint *print, const char *place, bool is_scaled, Arena *arena) {
    enum { TITLE_WIDTH = 16 };
    const char *name = text_width(print->run->label) > TITLE_WIDTH ? place : print->run->label;
    if (is_scaled)
        return arena_format(arena, "%s\nof maximum", name);
    return arena_format(arena, "%s\n%s%s", name, *print->per ? "per " : "as given", print->per);
}

static void add_events(Page *page, PairPage *pair, Buffer *finding) {
    const Comparison *whole = &pair->whole;
    const EventDifference *events = pair->events = pair_events(whole, &page->arena);
    const bool is_scaled = whole->set->request.is_scaled;
    const Column columns[] = {
        {"event", .flags = COLUMN_LABEL, MEMBER(EventDifference, name)},
        {"concept", .flags = COLUMN_SPARE, .get = event_concept},
        {"first", rate_title(whole->left, "first run", is_scaled, &page->arena), FORMAT_REAL,
         MEMBER(EventDifference, first)},
        {"second", rate_title(whole->right, "second run", is_scaled, &page->arena), FORMAT_REAL,
         MEMBER(EventDifference, second)},
        {"share", "% of\ndiff.", FORMAT_PERCENT, MEMBER(EventDifference, share)},
        {"bar", "", FORMAT_METER, COLUMN_SPARE, event_bar, .full = fmax(events->share, 0)},
        {0},
    };
    Table *table = table_new(page, columns);
    table->block->context = pair;
    table->block->link = follow_event;
    table->block->detail = describe_event;
    table->block->explain = explain_event;
    for (size_t i = 0; i < whole->group.columns.count; i++)
        table_add(table, hash_of_text(events[i].name), &events[i]);
    if (!isnan(events->share))
        buffer_format(finding, "; %s accounts for %.0f%% of the difference", events->name, 100 * events->share);
}

static void introduce(Build *build, const Comparison *whole, Buffer *finding) {
    const char *left = whole->left->run->label, *right = whole->right->run->label;
    const bool is_top = text_equal(whole->group.path, CONCEPT_ALL);
    build->page->title = is_top ? arena_format(build->arena, "%s x %s", left, right) : concept_title(whole->group.path);
    page_context(build->page, "%s, %zu of %zu events shared", wording_basis(whole->set, build->arena),
                 whole->angle.shared, whole->group.columns.count);
    if (!is_top)
        buffer_format(finding, "In %s, ", concept_title(whole->group.path));
    if (isnan(whole->angle.degrees)) {
        buffer_format(finding, "%s and %s have no angle: %s", left, right, wording_obstacle(whole));
        return;
    }
    buffer_format(finding, "%s and %s are ", left, right);
    wording_add_verdict(finding, whole);
}

static bool read_ids(Build *build, int64_t ids[2]) {
    char *first = arena_text(build->arena, options_text(build->options, "between")), *comma = strchr(first, ',');
    if (comma)
        *comma = '\0';
    return (comma && number_parse_integer(first, &ids[0]) && number_parse_integer(comma + 1, &ids[1])) ||
           error_usage(build->error, "--between takes the ids of two runs, such as 3,7");
}

static bool build_pair(Build *build) {
    PairPage *pair = ARENA_NEW(build->arena, PairPage, 1);
    const Comparison *whole = &pair->whole;
    const bool has_ids = options_given(build->options, "between");
    int64_t ids[2] = {0};
    if ((has_ids && !read_ids(build, ids)) ||
        !pair_compare(build->analysis, build->runs, settings_request(build), has_ids ? ids : NULL, &pair->whole))
        return false;
    // The page's links must lead to the same two, also where the study took repeats apart.
    if (whole->set->request.has_repeats_apart && !options_is(build->options, "repeats", "apart") &&
        !options_set(&build->page->route.options, "repeats", "apart", build->error))
        return false;
    pair->groups = pair_groups(whole, build->arena);
    Buffer finding = {0};
    introduce(build, whole, &finding);
    if (options_given(build->options, "events") ||
        (pair->groups.count == 1 && text_equal(pair->groups.items->comparison.group.path, whole->group.path)))
        add_events(build->page, pair, &finding);
    else
        add_groups(build->page, pair, &finding);
    page_finding(build->page, "%s.", buffer_into_arena(&finding, build->arena));
    return true;
}

const View pair_view = {
    .name = "pair",
    .summary = "where two runs' counters differ: by group, subgroup and event",
    .manual = "The angle between two runs within each concept group, widest first, with the first run's magnitude over "
              "the second's, and whether one can stand in for the other. With --group it shows that group's "
              "subgroups, and for a subgroup its events, by their share of the difference. If the scope holds more "
              "than two runs, it takes the newest, and the newest of another application.\n\n"
              "CSV has the columns group, angle, similarity, events, share, top_event, magnitude_ratio and stands_in; "
              "for events it has event, "
              "concept, first, second and share, where first and second are the two runs' rates.",
    .operands = "[RUN RUN]",
    SIMILARITY_VIEW,
    .options = (const Option[]){{"between", OPTION_TEXT, "ID,ID",
                                 .help = "compare these two of the scope, which still gives the maxima for --scale"},
                                {"events", OPTION_FLAG, .help = "list the events instead of the groups", .key = 'v'},
                                {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "open the group's subgroups, then its events"},
                              {'x', "exclude",
                               "leave out this event, or the one that this group differs most in; u undoes it"},
                              {0}},
    .build = build_pair,
};
