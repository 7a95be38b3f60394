// Marked regions become a tree of the profile. A region's time is what its thread spent in it outside the runtimes and
// the regions within, so no time counts twice.
#include <inttypes.h>
#include <stdio.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/record/readers/marked.h"
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"

typedef struct {
    size_t location;
    const MarkedPath *path;
} Share;

typedef struct {
    size_t node;
    LIST(Share) shares;
} Branch;

typedef struct {
    Names names, keys;
    LIST(size_t) regions;  // by name
    LIST(Branch) branches; // by key
} Tree;

static size_t branch_of(const Reading *reading, Tree *tree, size_t parent, const char *name) {
    Arena *arena = reading->arena;
    const size_t region = names_add(&tree->names, arena, name);
    if (region == tree->regions.count)
        ARENA_PUSH(arena, &tree->regions, sink_region(reading->sink, &(Region){name, "user", "marker"}));
    char key[48];
    snprintf(key, sizeof key, "%zu %zu", parent, region);
    const size_t index = names_add(&tree->keys, arena, key);
    if (index == tree->branches.count) {
        const size_t above = parent == NO_INDEX ? NO_INDEX : tree->branches.items[parent].node;
        ARENA_PUSH(arena, &tree->branches, (Branch){sink_new_node(reading->sink, above, tree->regions.items[region])});
    }
    return index;
}

static void add_thread(const Reading *reading, Tree *tree, const Process *process, size_t thread) {
    const MarkedPaths paths = marked_paths(process, thread, reading->arena);
    size_t *branches = ARENA_NEW(reading->arena, size_t, paths.count);
    for (size_t i = 0; i < paths.count; i++) {
        const MarkedPath *path = &paths.items[i];
        branches[i] =
            branch_of(reading, tree, path->parent == NO_INDEX ? NO_INDEX : branches[path->parent], path->name);
        ARENA_PUSH(reading->arena, &tree->branches.items[branches[i]].shares,
                   (Share){process->first_location + thread, path});
    }
}

static void store_tree(const Reading *reading, const Tree *tree) {
    const size_t elapsed_metric = sink_metric(reading->sink, &(Metric){"elapsed", "s", AGGREGATE_SUM, ORIGIN_MEASURED});
    double *visits = readers_new_values(reading, 0), *useful = readers_new_values(reading, 0);
    double *elapsed = readers_new_values(reading, 0);
    for (size_t i = 0; i < tree->branches.count; i++) {
        const Branch *branch = &tree->branches.items[i];
        for (size_t location = 0; location < reading->spool->location_count; location++)
            visits[location] = useful[location] = elapsed[location] = 0;
        for (size_t j = 0; j < branch->shares.count; j++) {
            const Share *share = &branch->shares.items[j];
            visits[share->location] = share->path->visits;
            useful[share->location] = share->path->useful_s;
            elapsed[share->location] = share->path->elapsed_s;
        }
        sink_values(reading->sink, reading->time_metric, branch->node, useful);
        sink_values(reading->sink, reading->visits_metric, branch->node, visits);
        sink_values(reading->sink, elapsed_metric, branch->node, elapsed);
    }
}

static void report_faults(const Reading *reading, MarkingFaultKind kind, const char *what, const char *outcome) {
    uint64_t count = 0;
    const MarkingFault *first = NULL;
    int rank = 0;
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t j = 0; j < process->sections.count; j++) {
            const Section *section = &process->sections.items[j];
            if (section->kind != MARKING_THREAD || section->size != sizeof(MarkingThread))
                continue;
            const MarkingFault *fault = &((const MarkingThread *)section->bytes)->faults[kind];
            if (fault->count && !first) {
                first = fault;
                rank = process->rank;
            }
            count += fault->count;
        }
    }
    if (first)
        readers_warn(reading, "%s %" PRIu64 " time%s, first '%.*s' on rank %d; %s.", what, count, text_plural(count),
                     MARKING_NAME_LIMIT, first->first_name, rank, outcome);
}

void readers_markers(const Reading *reading) {
    Tree tree = {0};
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        for (size_t thread = 0; thread < process->threads.count; thread++)
            add_thread(reading, &tree, process, thread);
    }
    if (tree.branches.count)
        store_tree(reading, &tree);
    report_faults(reading, MARKING_NOT_BEGUN, "Unbalanced markers: a region that was not open was ended",
                  "that is ignored");
    report_faults(reading, MARKING_NOT_ENDED, "Unbalanced markers: a region was left open",
                  "it ends with the region or thread around it");
    report_faults(reading, MARKING_TOO_MANY,
                  arena_format(reading->arena, "A marked region was past a thread's %d paths", MARKING_PATH_LIMIT),
                  "its time counts for the one around it");
    report_faults(reading, MARKING_BAD_WORK, "perfkin_work was given a negative count or no number", "that is ignored");
}
