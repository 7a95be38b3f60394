#include "analysis/replay/path.h"

#include <stdlib.h>

enum { FIRST_TIDY = 4096 };

static void recycle(Paths *paths, Path path) {
    paths->nodes.items[path] = (PathNode){.parent = paths->spare};
    paths->spare = path;
}

// Folds the nodes that only `head` leads to. `kept` is by place, and is all 0 before and after.
static void fold_stretch(Paths *paths, Path head, Path *kept) {
    PathNode *nodes = paths->nodes.items;
    Path last = head;
    kept[nodes[head].place] = head;
    for (Path at = nodes[last].parent; at && nodes[at].references == 1; at = nodes[last].parent) {
        const Path same = kept[nodes[at].place];
        if (same) {
            nodes[same].seconds += nodes[at].seconds;
            nodes[last].parent = nodes[at].parent;
            recycle(paths, at);
        } else {
            kept[nodes[at].place] = last = at;
        }
    }
    for (Path at = head; at != nodes[last].parent; at = nodes[at].parent)
        kept[nodes[at].place] = 0;
}

static void tidy(Paths *paths) {
    const PathNode *nodes = paths->nodes.items;
    const size_t count = paths->nodes.count;
    bool *is_inner = memory_alloc(count, sizeof *is_inner);
    Path *kept = memory_alloc(paths->place_count, sizeof *kept);
    for (size_t i = 1; i < count; i++)
        if (nodes[i].references && nodes[nodes[i].parent].references == 1)
            is_inner[nodes[i].parent] = true;
    for (size_t i = 1; i < count; i++)
        if (nodes[i].references && !is_inner[i])
            fold_stretch(paths, (Path)i, kept);
    size_t live = 0;
    for (size_t i = 1; i < count; i++)
        live += nodes[i].references > 0;
    paths->tidy_at = MAX_OF(count, 2 * live);
    free(is_inner);
    free(kept);
}

static Path new_node(Paths *paths) {
    if (!paths->nodes.count) {
        LIST_PUSH(&paths->nodes, (PathNode){0});
        paths->tidy_at = FIRST_TIDY + paths->place_count / 8;
    }
    if (!paths->spare && paths->nodes.count >= paths->tidy_at)
        tidy(paths);
    const Path path = paths->spare;
    if (path) {
        paths->spare = paths->nodes.items[path].parent;
        return path;
    }
    LIST_PUSH(&paths->nodes, (PathNode){0});
    return (Path)(paths->nodes.count - 1);
}

void path_extend(Paths *paths, Path *path, size_t place, double seconds) {
    if (*path) {
        PathNode *head = &paths->nodes.items[*path];
        if (head->references == 1 && head->place == place) {
            head->seconds += seconds;
            return;
        }
    }
    const Path added = new_node(paths);
    paths->nodes.items[added] = (PathNode){*path, 1, place, seconds};
    *path = added;
}

void path_assign(Paths *paths, Path *to, Path from) {
    PathNode *nodes = paths->nodes.items;
    if (from)
        nodes[from].references++;
    for (Path at = *to; at && --nodes[at].references == 0;) {
        const Path parent = nodes[at].parent;
        recycle(paths, at);
        at = parent;
    }
    *to = from;
}

void path_sum(const Paths *paths, Path path, double *seconds) {
    for (Path at = path; at; at = paths->nodes.items[at].parent)
        seconds[paths->nodes.items[at].place] += paths->nodes.items[at].seconds;
}
