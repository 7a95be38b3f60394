#include "analysis/studies/similarity/suite.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/similarity/wording.h"
#include "views/widgets/prose.h"

enum { FINDING_NAME_LIMIT = 4 };

static const Cell roles[] = {
    [SUITE_CHOSEN] = {NAN, "chosen", ROLE_GOOD},
    [SUITE_COVERED] = {NAN, "covered", ROLE_PLAIN},
    [SUITE_GAP] = {NAN, "gap", ROLE_BAD},
    [SUITE_UNKNOWN_PARENT] = {NAN, "unknown", ROLE_WARNING},
    [SUITE_REDUNDANT] = {NAN, "redundant", ROLE_DIM},
    [SUITE_UNKNOWN_PROXY] = {NAN, "unknown", ROLE_DIM},
};

GETTER(run_label, SuiteRun, cell_text(item->run->label))
GETTER(run_role, SuiteRun, roles[item->role])
GETTER(run_nearest, SuiteRun, cell_text(item->nearest ? item->nearest->label : ""))
GETTER(run_angle, SuiteRun, wording_angle_cell(item->pair.set, item->pair.angle.degrees, arena))
GETTER(run_ratio, SuiteRun, wording_ratio_cell(&item->pair, arena))
GETTER(run_reach, SuiteRun, item->is_proxy && item->nearest ? cell_number((double)item->reach) : cell_text(""))

static const Column run_columns[] = {
    {"run", .flags = COLUMN_LABEL, .get = run_label},
    {"role", .get = run_role},
    {"nearest", .get = run_nearest},
    {"angle", "deg", FORMAT_DECIMAL, .get = run_angle},
    {"ratio", NULL, FORMAT_REAL, COLUMN_SCREEN_ONLY, run_ratio},
    {"covers", "parents\nin reach", FORMAT_INTEGER, .get = run_reach},
    {"magnitude_ratio", NULL, FORMAT_REAL, COLUMN_EXPORT_ONLY, run_ratio},
    {0},
};

GETTER(group_title, GroupSuite, cell_text(event_groups_title(item->group.path)))
GETTER(if_any_angle, GroupSuite, item->covered + item->gaps.count ? column_size(item, column, arena) : cell_number(NAN))
GETTER(group_members, GroupSuite, cell_text(labels_joined(&item->members, arena)))
GETTER(group_gaps, GroupSuite, cell_text(labels_joined(&item->gaps, arena)))

static const Column group_columns[] = {
    {"group", .flags = COLUMN_EXPORT_ONLY, MEMBER(GroupSuite, group.path)},
    {"title", "group", .flags = COLUMN_LABEL | COLUMN_SCREEN_ONLY, .get = group_title},
    {"events", .format = FORMAT_INTEGER, MEMBER(GroupSuite, group.columns.count)},
    {"size", "suite\nsize", FORMAT_INTEGER, .get = if_any_angle, .at = offsetof(GroupSuite, cover.count)},
    {"lower_bound", NULL, FORMAT_INTEGER, COLUMN_EXPORT_ONLY, if_any_angle, offsetof(GroupSuite, cover.lower_bound)},
    {"covered", "parents\ncovered", FORMAT_INTEGER, .get = if_any_angle, .at = offsetof(GroupSuite, covered)},
    {"gaps", .format = FORMAT_INTEGER, .get = if_any_angle, .at = offsetof(GroupSuite, gaps.count)},
    {"unknown", "no\nangle", FORMAT_INTEGER, MEMBER(GroupSuite, unknown.count)},
    {"suite", .flags = COLUMN_OPTIONAL, .get = group_members},
    {"uncovered", "gaps are", .flags = COLUMN_SPARE, .get = group_gaps},
    {0},
};

static void describe_group(const void *context, Spot spot, Buffer *out) {
    const SuiteStudy *study = context;
    const GroupSuite *suite = &study->groups.items[spot.row];
    const size_t proxies = study->proxies.count, parents = study->parents.count, size = suite->members.count;
    Arena scratch = {0};
    if (suite->unknown.count == parents)
        buffer_add(out, "No proxy has both an angle and a ratio to a parent here");
    else if (suite->covered == 0)
        buffer_format(out, "No proxy comes within %g deg and %gx of a parent", study->within, study->max_ratio);
    else
        buffer_format(out, "%s (%s%zu of %zu prox%s) cover%s %zu of %zu parent%s within %g deg and %gx",
                      labels_phrase(&suite->members, FINDING_NAME_LIMIT, &scratch),
                      suite->cover.lower_bound == size ? "" : "an upper bound: ", size, proxies,
                      proxies == 1 ? "y" : "ies", size == 1 ? "s" : "", suite->covered, parents, text_plural(parents),
                      study->within, study->max_ratio);
    if (suite->covered && suite->gaps.count)
        buffer_format(out, "; the %s %s", suite->gaps.count == 1 ? "gap is" : "gaps are",
                      labels_phrase(&suite->gaps, FINDING_NAME_LIMIT, &scratch));
    buffer_add(out, ".");
    arena_free(&scratch);
}

// NULL for a run without an angle to the other side.
static const Comparison *pair_at(const SuiteStudy *study, Spot spot) {
    return study->runs.items[spot.row].nearest ? &study->runs.items[spot.row].pair : NULL;
}

static void open_pair(const void *context, Spot spot, Link *link) {
    const Comparison *pair = pair_at(context, spot);
    if (pair && pair->left != pair->right)
        settings_link_pair(link, pair);
    else
        buffer_add(&link->message, "This row has no second run to compare with.");
}

static void describe_run(const void *context, Spot spot, Buffer *out) {
    const Comparison *pair = pair_at(context, spot);
    if (!pair) {
        buffer_add(out, "no angle: that needs two shared events of one kind, not all zero");
        return;
    }
    buffer_format(out, "%s x %s: ", pair->left->run->label, pair->right->run->label);
    wording_add_detail(out, pair);
}

static void add_rule(Buffer *out, const SuiteStudy *study) {
    buffer_format(out,
                  "A proxy covers each parent within %g degrees and a factor of %g in magnitude, its own or another's. "
                  "The suite is a smallest set of "
                  "proxies that covers every parent that any proxy covers. The other proxies are redundant, and the "
                  "other parents are gaps.\n\n",
                  study->within, study->max_ratio);
}

static void explain_run(const void *context, Spot spot, Buffer *out) {
    const Comparison *pair = pair_at(context, spot);
    add_rule(out, context);
    if (pair)
        wording_add_explanation(out, pair);
}

static void add_run_table(Page *page, const SuiteStudy *study) {
    Table *table = table_new(page, run_columns);
    for (const SuiteRun *run = study->runs.items; run < study->runs.items + study->runs.count; run++) {
        TableRow *row = table_add(table, 2 * (uint64_t)run->run->id + run->is_proxy, run);
        row->run = run->run->id;
        row->depth = run->role == SUITE_COVERED;
    }
    table->block->context = study;
    table->block->link = open_pair;
    table->block->detail = describe_run;
    table->block->explain = explain_run;
}

static void open_group(const void *context, Spot spot, Link *link) {
    const SuiteStudy *study = context;
    link_open_here(link);
    link_set(link, "by-group", NULL);
    link_set(link, "sort", NULL);
    link_set(link, "filter", NULL);
    settings_link_group(link, study->groups.items[spot.row].group.path);
}

static void explain_group(const void *context, Spot spot, Buffer *out) {
    add_rule(out, context);
    describe_group(context, spot, out);
}

static void add_group_table(Page *page, const SuiteStudy *study) {
    Table *table = table_new(page, group_columns);
    for (const GroupSuite *suite = study->groups.items; suite < study->groups.items + study->groups.count; suite++)
        table_add(table, hash_of_text(suite->group.path), suite)->depth = suite->group.depth;
    table->block->context = study;
    table->block->link = open_group;
    table->block->detail = describe_group;
    table->block->explain = explain_group;
}

static void say_how_to_begin(Build *build, const SuiteStudy *study, bool is_by_group) {
    page_finding(build->page, "A suite needs proxies and parents, and no run in scope is %s.",
                 study->proxies.count ? "a parent" : "a proxy");
    table_new_data(build->page, is_by_group ? group_columns : run_columns);
    Prose *prose = prose_new(build->page);
    prose_add(prose, "for good", "%s.", WORDING_HOW_TO_PAIR);
    prose_add(prose, "for now",
              "--proxies and --parents name them by glob, as in --proxies '*lite' --proxies 'mini*'.");
}

static bool build_suite(Build *build) {
    FingerprintSet *set = settings_load(build);
    if (!set)
        return false;
    const SuiteRequest request = {settings_list(build, "proxies"), settings_list(build, "parents"),
                                  settings_degrees(build, "within", set), options_given(build->options, "by-group")};
    SuiteStudy *study = ARENA_NEW(build->arena, SuiteStudy, 1);
    if (!suite_study(build->analysis, set, &request, study))
        return false;
    wording_state_context(build->page, set, NULL);
    if (study->groups.count == 0) {
        say_how_to_begin(build, study, request.is_by_group);
        return true;
    }
    Buffer finding = {0};
    describe_group(study, (Spot){0}, &finding);
    page_finding(build->page, "%s", buffer_into_arena(&finding, build->arena));
    settings_step_tree(build->page, set, !request.is_by_group);
    (request.is_by_group ? add_group_table : add_run_table)(build->page, study);
    return true;
}

const View suite_view = {
    .name = "suite",
    .summary = "the fewest proxies that cover all parents, the redundant ones, and the gaps",
    .manual = "A proxy covers each parent that is within both the threshold and --max-ratio, its own or another's. The "
              "suite is a smallest set of "
              "proxies that covers every parent that can be covered; each is listed with the parents nearest to it. "
              "The other proxies are redundant. A gap is a parent that no proxy covers, and is listed with the nearest "
              "one. A run without any angle is unknown.\n\n"
              "The proxies are the runs that name a parent, and the parents are the runs of those "
              "applications: " WORDING_HOW_TO_PAIR
              ". --proxies and --parents name either side instead. If only one is given and the other "
              "side is not stored, that is all other runs. A run that both name covers itself, so '*' for both picks "
              "representatives of all runs.\n\n"
              "The search is exact, by branch and bound. After 200 million steps for a group "
              "it stops, says that its answer is an upper bound, and gives a lower bound too. It takes up to "
              "2000 fingerprints.",
    SIMILARITY_VIEW,
    .options = (const Option[]){{"within", OPTION_REAL, "DEGREES",
                                 .help = "the widest angle that covers; else the limit of similar, 22", .key = 'w',
                                 .maximum = 90},
                                {"proxies", OPTION_LIST, "GLOB", .help = "the applications to choose from"},
                                {"parents", OPTION_LIST, "GLOB", .help = "the applications to cover"},
                                {"by-group", OPTION_FLAG, .help = "list the suite of each concept group", .key = 'v'},
                                {0}},
    .keys =
        (const ViewKey[]){{LINK_ENTER, "open", "open the run and its nearest as a pair, or the group's suite"}, {0}},
    .steps = "group",
    .build = build_suite,
};
