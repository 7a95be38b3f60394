#include "analysis/studies/similarity/events/event_tree.h"

#include <math.h>
#include <string.h>

#include "analysis/studies/similarity/events/event_list.h"
#include "base/files.h"
#include "base/task.h"
#include "base/text.h"

static void add_event(EventTree *tree, const char *name, const char *key, Arena *arena) {
    ARENA_PUSH(arena, &tree->events, (ListedEvent){arena_text(arena, name), key, concept_role(&tree->concepts, key)});
}

static bool read_list(const Analysis *analysis, EventTree *tree, const char *path) {
    EventNameList list;
    if (!event_list_read(path, &list, analysis->arena, analysis->error))
        return false;
    for (size_t i = 0; i < list.names.count; i++)
        add_event(tree, list.names.items[i], concept_normalise(list.names.items[i], analysis->arena).key,
                  analysis->arena);
    if (list.skipped)
        analysis_caveat(analysis, "Skipped %zu line%s without an event name, first line %zu.", list.skipped,
                        text_plural(list.skipped), list.first_skipped_line);
    return true;
}

// All spellings of an event are one, named as the first run spells it.
typedef struct {
    Names names, keys;
    LIST(size_t) events; // by name
} KnownEvents;

static ListedEvent *event_named(EventTree *tree, KnownEvents *known, const char *name, Arena *arena) {
    const size_t index = names_add(&known->names, arena, name);
    if (index == known->events.count) {
        const size_t event = names_add(&known->keys, arena, concept_normalise(name, arena).key);
        if (event == tree->events.count)
            add_event(tree, name, known->keys.items[event], arena);
        ARENA_PUSH(arena, &known->events, event);
    }
    return &tree->events.items[known->events.items[index]];
}

static bool read_runs_events(const Analysis *analysis, EventTree *tree, RunList runs) {
    KnownEvents known = {0};
    tree->run_count = runs.count;
    for (size_t run = 0; run < tree->run_count; run++) {
        Arena scratch = {0};
        const CounterPassList passes = read_counter_passes(analysis->store, &scratch, runs.items[run].id);
        for (size_t pass = 0; pass < passes.count; pass++)
            for (size_t i = 0; i < passes.items[pass].event_count; i++) {
                ListedEvent *event = event_named(tree, &known, passes.items[pass].events[i], analysis->arena);
                const bool is_counted = !isnan(passes.items[pass].counts[i]) && event->last_run != run + 1;
                event->runs += is_counted;
                event->last_run = is_counted ? run + 1 : event->last_run;
            }
        arena_free(&scratch);
        if (!task_progress("reading counters", (double)run / (double)tree->run_count))
            return task_check(analysis->error);
    }
    return tree->events.count || error_set(analysis->error, "no run in scope has counters; record with --counters, "
                                                            "import some, or list names with --from FILE");
}

static bool assign(const Analysis *analysis, EventTree *tree, const char *typed) {
    size_t repeated = 0;
    for (size_t index = 0; index < tree->events.count; index++) {
        ListedEvent *event = &tree->events.items[index];
        const size_t before = tree->members.count;
        ConceptMatch match;
        for (size_t i = 0; (match = concept_match(&tree->concepts, event->key, i)).path; i++) {
            const char *group = concept_typed_group(match.path, typed, analysis->arena);
            tree->other_count += i == 0 && concept_is_within(match.path, CONCEPT_OTHER);
            repeated += i == 1;
            if (!group)
                continue;
            tree->group = tree->group ? tree->group : group;
            ARENA_PUSH(analysis->arena, &tree->members, (EventRow){event, match});
        }
        tree->shown_count += tree->members.count > before;
    }
    if (repeated)
        analysis_caveat(analysis, "Events that stand in several groups count in each; there are %zu.", repeated);
    if (!tree->group && text_equal_nocase(typed, CONCEPT_OTHER))
        tree->group = CONCEPT_OTHER;
    return tree->group ||
           error_set(analysis->error, "no event is in the group '%s'; leave out --group to see the groups", typed);
}

// Subgroups come first, then the events that lie no deeper than the group.
static int compare_members(const void *left, const void *right, const void *group) {
    const EventRow *first = left, *second = right;
    int order = COMPARE(text_equal(first->child, group), text_equal(second->child, group));
    if (!order && !text_equal(first->child, second->child)) {
        order = concept_compare(first->child, second->child);
        order = order ? order : strcmp(first->child, second->child);
    }
    return order ? order : text_compare_natural(first->event->name, second->event->name);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as a group's path
static void add_rows(EventTree *tree, const char *group, EventRow *members, size_t count, int depth, Arena *arena) {
    for (size_t i = 0; i < count; i++)
        members[i].child = concept_child(members[i].match.path, group, arena);
    memory_sort(members, count, sizeof *members, compare_members, group);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const char *child = members[start].child;
        if (text_equal(child, group)) {
            members[start].depth = depth;
            ARENA_PUSH(arena, &tree->rows, members[start]);
            end++;
            continue;
        }
        size_t distinct = 0;
        for (; end < count && text_equal(members[end].child, child); end++) {
            distinct += members[end].event->last_row != tree->rows.count + 1;
            members[end].event->last_row = tree->rows.count + 1;
        }
        ARENA_PUSH(arena, &tree->rows, (EventRow){NULL, {child}, distinct, depth});
        add_rows(tree, child, members + start, end - start, depth + 1, arena);
    }
}

bool event_tree_of(const Analysis *analysis, RunList runs, const EventTreeRequest *request, EventTree *tree) {
    Arena *arena = analysis->arena;
    *tree = (EventTree){0};
    if (!concept_load_table(&tree->concepts, request->groups_path, arena, analysis->error) ||
        !(request->list_path ? read_list(analysis, tree, request->list_path)
                             : read_runs_events(analysis, tree, runs)) ||
        !assign(analysis, tree, request->group))
        return false;
    add_rows(tree, tree->group, arena_copy(arena, tree->members.items, tree->members.count, sizeof(EventRow)),
             tree->members.count, 0, arena);
    if (tree->concepts.table)
        analysis_caveat(analysis, "The groups are those of %s.", files_base_name(request->groups_path));
    else
        analysis_caveat(analysis, "The built-in groups are model-labelled; your own events.rules overrides them.");
    return true;
}
