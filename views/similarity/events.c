#include <string.h>

#include "analysis/studies/similarity/events/event_tree.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "views/view.h"
#include "views/widgets/table.h"

// A tree with more events than this opens folded.
enum { UNFOLDED_LIMIT = 8 };

static Cell label_of(const EventRow *row) {
    const char *path = row->match.path, *slash = strrchr(path, '/');
    if (row->event)
        return cell_text(row->event->name);
    return cell_styled(cell_text(slash ? slash + 1 : path),
                       text_equal(path, CONCEPT_OTHER) ? ROLE_WARNING : ROLE_PLAIN);
}

GETTER(label, EventRow, label_of(item))
// What does not apply to a kind of row is blank, not unknown. `at` is the count of all events, or of all runs.
GETTER(events, EventRow, item->event ? cell_text("") : cell_count((int)item->count))
GETTER(share, EventRow, item->event ? cell_text("") : cell_number((double)item->count / (double)column->at))
GETTER(runs, EventRow, item->event && column->at ? cell_number((double)item->event->runs) : cell_text(""))

static void describe(const void *context, Spot spot, Buffer *out) {
    static const char *const roles[] = {[EVENT_HARDWARE] = "",
                                        [EVENT_CYCLES] = "; it divides the measured events of its pass",
                                        [EVENT_INSTRUCTIONS] = "; it divides simulated events",
                                        [EVENT_SOFTWARE] = "; a software event, never part of a fingerprint"};
    const EventTree *tree = context;
    const EventRow *row = &tree->rows.items[spot.row];
    if (!row->event) {
        buffer_format(out, "%s: %zu of %zu events", concept_title(row->match.path), row->count, tree->events.count);
        return;
    }
    buffer_format(out, "%s: %s%s", row->event->name, row->match.path, roles[row->event->role]);
    if (row->event->runs < tree->run_count)
        buffer_format(out, "; counted in %zu of %zu runs", row->event->runs, tree->run_count);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const EventTree *tree = context;
    const EventRow *row = &tree->rows.items[spot.row];
    const DictionaryRule *rule = &row->match.rule;
    if (!row->event) {
        buffer_format(out, "share = events in %s and its subgroups / all events = %zu / %zu\n\n", row->match.path,
                      row->count, tree->events.count);
        buffer_add(out, "Unfold the group and press i on an event for the rule that put it there.");
        return;
    }
    buffer_format(out, "%s is matched as %s.\n\n", row->event->name, row->event->key);
    if (rule->pattern)
        buffer_format(out, "It is in %s by the rule %s, on line %zu of %s%s.\n\n", row->match.path, rule->pattern,
                      rule->line, rule->file, rule->is_built_in ? " (built in, model-labelled)" : "");
    else
        buffer_add(out, tree->concepts.table ? "The table gives it no group.\n\n" : "No rule matches it.\n\n");
    if (tree->concepts.table)
        buffer_add(out, "To change that, edit the table.");
    else
        buffer_format(out, "To change that, add this line to ~/.config/perfkin/events.rules:\nGROUP/SUBGROUP  %s",
                      row->event->key);
}

static void open_group(const void *context, Spot spot, Link *link) {
    const EventTree *tree = context;
    const EventRow *row = &tree->rows.items[spot.row];
    if (row->event || options_is(&link->from->options, "from", "-"))
        return;
    link_open_here(link);
    link_set(link, "group", row->match.path);
}

static void state_finding(Page *page, const EventTree *tree) {
    const size_t count = tree->events.count, other = tree->other_count;
    if (!text_equal(tree->group, CONCEPT_ALL)) {
        page->title = concept_title(tree->group);
        page_finding(page, "%zu of %zu events (%.1f%%) %s in %s.", tree->shown_count, count,
                     100.0 * (double)tree->shown_count / (double)count, tree->shown_count == 1 ? "is" : "are",
                     page->title);
    } else if (other) {
        page_finding(page, "%zu of %zu events %s a concept group; %zu (%.1f%%) fall%s in other.", count - other, count,
                     count - other == 1 ? "has" : "have", other, 100.0 * (double)other / (double)count,
                     other == 1 ? "s" : "");
    } else {
        page_finding(page, "Every event has a concept group: 0 of %zu fall in other.", count);
    }
}

static void add_tables(Page *page, const EventTree *tree) {
    Table *data =
        table_new_data(page, (const Column[]){{"event", .get = label}, {"concept", MEMBER(EventRow, match.path)}, {0}});
    for (size_t i = 0; i < tree->members.count; i++)
        table_add(data, i, &tree->members.items[i]);
    const Column columns[] = {
        {"event", "group or event", FORMAT_TEXT, COLUMN_LABEL, label},
        {"events", .format = FORMAT_INTEGER, .get = events},
        {"share", "% of all", FORMAT_PERCENT, COLUMN_OPTIONAL, share, tree->events.count},
        {"runs", "in runs", FORMAT_INTEGER, COLUMN_OPTIONAL, runs, tree->run_count},
        {0},
    };
    Table *table = table_new(page, columns);
    for (size_t i = 0; i < tree->rows.count; i++) {
        const EventRow *row = &tree->rows.items[i];
        TableRow *added = table_add(
            table, hash_of_text(row->match.path) + (row->event ? hash_of_text(row->event->name) * 3 : 0), row);
        added->depth = row->depth;
        added->is_folded = !row->event && tree->shown_count > UNFOLDED_LIMIT;
    }
    table->block->context = tree;
    table->block->link = open_group;
    table->block->detail = describe;
    table->block->explain = explain;
    table->block->is_hidden = tree->members.count == 0;
}

static bool build_events(Build *build) {
    const char *from = options_text(build->options, "from");
    const EventTreeRequest request = {from && *from ? from : NULL, options_text(build->options, "groups"),
                                      options_text(build->options, "group")};
    if (request.list_path && build->options->operands.count)
        return error_usage(build->error, "--from reads names in place of runs; give either it or a scope");
    EventTree *tree = ARENA_NEW(build->arena, EventTree, 1);
    if (!event_tree_of(build->analysis, build->runs, &request, tree))
        return false;
    if (request.list_path)
        page_context(build->page, "%s", text_equal(from, "-") ? "standard input" : files_base_name(from));
    else
        page_context(build->page, "%zu run%s", tree->run_count, text_plural(tree->run_count));
    add_tables(build->page, tree);
    state_finding(build->page, tree);
    return true;
}

const View events_view = {
    .name = "events",
    .summary = "show the concept group of each counter event",
    .manual = "The events of the runs in scope, as a tree of concept groups such as cache/l2. An event that no rule "
              "knows is in other. The key i shows the rule that matched. CSV and JSON have a row of event and concept "
              "for each event in each of its groups.\n\n"
              "With --from it shows a list of names instead: one on each line, a table with the column event, or the "
              "output of papi_avail, papi_native_avail or perf list. The file - is standard input.\n\n"
              "The built-in groups are model-labelled. Add your own in $XDG_CONFIG_HOME/perfkin/events.rules, or "
              "replace them all for one command with --groups; perfkin-metrics(7) describes both.",
    .subject = VIEW_OF_ANY_RUNS,
    .needs = "counters",
    .options =
        (const Option[]){
            {"from", OPTION_TEXT, "FILE", .help = "show the events that this file names, in place of the runs'"},
            {"group", OPTION_TEXT, "GROUP", CONCEPT_ALL,
             .help = "show only this concept group, such as cache or other"},
            {"groups", OPTION_TEXT, "FILE", .help = "take the groups from this table of events and their groups"},
            {0}},
    .keys = (const ViewKey[]){{LINK_ENTER, "open", "show only the group under the cursor"}, {0}},
    .build = build_events,
};
