#include "analysis/studies/similarity/event_groups.h"

#include "base/text.h"

static int compare_groups(const void *left, const void *right, const void *context) {
    (void)context;
    return concept_compare(*(const char *const *)left, *(const char *const *)right);
}

LabelList event_groups_below(const FingerprintSet *set, const char *path, Arena *arena) {
    Names found = {0};
    for (const FingerprintEvent *event = set->events.items; event < set->events.items + set->events.count; event++)
        for (size_t i = 0; i < event->paths.count; i++)
            if (concept_is_within(event->paths.items[i], path))
                names_add(&found, arena, concept_child(event->paths.items[i], path, arena));
    memory_sort(found.items, found.count, sizeof *found.items, compare_groups, NULL);
    return (LabelList){found.items, found.count, found.count};
}

EventGroup event_groups_named(const FingerprintSet *set, const char *path, bool with_subgroups, Arena *arena) {
    size_t *columns = ARENA_NEW(arena, size_t, set->events.count), count = 0;
    for (size_t i = 0; i < set->events.count; i++) {
        const LabelList *paths = &set->events.items[i].paths;
        bool belongs = false;
        for (size_t place = 0; place < paths->count; place++)
            belongs |= (with_subgroups ? concept_is_within : text_equal)(paths->items[place], path);
        if (belongs)
            columns[count++] = i;
    }
    return (EventGroup){path, {columns, count}};
}

bool event_groups_choose(const Analysis *analysis, FingerprintSet *set) {
    Arena *arena = analysis->arena;
    const char *typed = set->request.group ? set->request.group : CONCEPT_ALL, *path = NULL;
    for (size_t i = 0; i < set->events.count; i++)
        for (size_t place = 0; !path && place < set->events.items[i].paths.count; place++)
            path = concept_typed_group(set->events.items[i].paths.items[place], typed, arena);
    if (path) {
        set->group = event_groups_named(set, path, true, arena);
        return true;
    }
    LabelList groups = event_groups_below(set, concept_parent(typed, arena), arena);
    if (groups.count == 0)
        groups = event_groups_below(set, CONCEPT_ALL, arena);
    return error_set(analysis->error, "these runs have no event in the group '%s'; choose from all, %s", typed,
                     labels_joined(&groups, arena));
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the groups' paths
static void add_tree(const FingerprintSet *set, const char *path, int depth, int limit, EventGroupList *tree,
                     Arena *arena) {
    const size_t index = tree->count;
    ARENA_PUSH(arena, tree, event_groups_named(set, path, true, arena));
    const LabelList below = event_groups_below(set, path, arena);
    for (size_t i = 0; depth < limit && i < below.count; i++)
        if (!text_equal(below.items[i], path))
            add_tree(set, below.items[i], depth + 1, limit, tree, arena);
    tree->items[index].depth = depth;
    tree->items[index].is_leaf = tree->count == index + 1;
}

EventGroupList event_groups_tree(const FingerprintSet *set, const char *path, int depth, Arena *arena) {
    EventGroupList tree = {0};
    add_tree(set, path, 0, depth, &tree, arena);
    return tree;
}

const char *event_groups_title(const char *path) {
    return text_equal(path, CONCEPT_ALL) ? "all events" : concept_title(path);
}
