#include "analysis/studies/profile/profile_rows.h"

#include <math.h>

#include "base/text.h"

ProfileRows profile_rows_flat(const Profile *profile, const ProfileValues *values, Arena *arena) {
    const bool is_time = text_equal(values->metric.name, "time");
    const size_t top = profile_top(profile, values);
    ProfileRows rows = {ARENA_NEW(arena, ProfileRow, profile->entries.count),
                        .largest = top == NO_INDEX ? 1 : values->by_entry[top]};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const ProfileEntry *entry = &profile->entries.items[i];
        if (i == top)
            rows.top = &rows.items[rows.count];
        if (!isnan(values->by_entry[i]) || (is_time && entry->path_count))
            rows.items[rows.count++] = (ProfileRow){entry, i, NO_INDEX, NO_INDEX, values->by_entry[i]};
    }
    return rows;
}

// By node: its value with all below it.
static double *add_up_subtrees(const Profile *profile, const ProfileValues *values, Arena *arena) {
    double *inclusive = arena_copy(arena, values->by_node, profile->tree.nodes.count, sizeof *inclusive);
    for (size_t node = profile->tree.nodes.count; node-- > 0;) {
        const size_t parent = profile->tree.nodes.items[node].parent;
        if (parent != NO_INDEX)
            inclusive[parent] = run_join(values->metric.aggregation, inclusive[parent], inclusive[node]);
    }
    return inclusive;
}

// One for each node, and a last one for the roots' parent.
typedef struct {
    size_t size;          // in rows, with those below it
    size_t row, next_row; // its own, and that of its next child
    size_t heaviest;      // child, plus 1
} Subtree;

ProfileRows profile_rows_tree(const Profile *profile, const ProfileValues *values, Arena *arena) {
    const Node *nodes = profile->tree.nodes.items;
    const size_t count = profile->tree.nodes.count;
    const bool is_time = text_equal(values->metric.name, "time");
    Arena scratch = {0};
    const double *inclusive = add_up_subtrees(profile, values, &scratch);
    Subtree *trees = ARENA_NEW(&scratch, Subtree, count + 1);
    for (size_t node = count; node-- > 0;) {
        Subtree *above = &trees[MIN_OF(nodes[node].parent, count)];
        trees[node].size += is_time || !isnan(inclusive[node]);
        above->size += trees[node].size;
        if (!isnan(inclusive[node]) && (!above->heaviest || inclusive[node] >= inclusive[above->heaviest - 1]))
            above->heaviest = node + 1;
    }
    ProfileRows rows = {ARENA_NEW(arena, ProfileRow, trees[count].size), trees[count].size,
                        .largest = trees[count].heaviest ? inclusive[trees[count].heaviest - 1] : 1};
    for (size_t node = 0; node < count; node++) {
        const size_t parent = nodes[node].parent;
        Subtree *tree = &trees[node], *above = &trees[MIN_OF(parent, count)];
        if (!tree->size)
            continue;
        tree->row = above->next_row;
        tree->next_row = tree->row + 1;
        above->next_row += tree->size;
        ProfileRow *row = &rows.items[tree->row];
        const bool is_root = parent == NO_INDEX;
        const ProfileRow *caller = &rows.items[above->row];
        *row =
            (ProfileRow){profile_entry_at(profile, node), profile->entry_of_node[node], node, parent, inclusive[node],
                         is_root ? 0 : caller->depth + 1};
        row->is_hot = above->heaviest == node + 1 &&
                      (is_root || (caller->is_hot && !(inclusive[node] < values->by_node[parent])));
        rows.top = row->is_hot ? row : rows.top;
    }
    arena_free(&scratch);
    return rows;
}
