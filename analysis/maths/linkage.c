// The nearest-neighbour chain, which takes O(n^2): Muellner, "Modern hierarchical, agglomerative clustering
// algorithms" (2011).
#include "analysis/maths/linkage.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/maths/all_pairs/all_pairs.h"
#include "analysis/maths/sets.h"
#include "base/task.h"

// A cluster keeps the row of one of its leaves.
typedef struct {
    double *degrees;
    size_t count;
    size_t *sizes;
    size_t *live, live_count; // the rows of the clusters that are left, ascending
    size_t *chain, chain_length;
} Clusters;

static double *between(const Clusters *clusters, size_t a, size_t b) {
    return &clusters->degrees[all_pairs_index(clusters->count, a, b)];
}

// `favourite` wins a tie, which keeps the chain from going round in a circle.
static size_t nearest_to(const Clusters *clusters, size_t row, size_t favourite) {
    size_t nearest = favourite;
    double least = favourite == NO_INDEX ? INFINITY : *between(clusters, row, favourite);
    for (size_t i = 0; i < clusters->live_count; i++) {
        const size_t other = clusters->live[i];
        if (other != row && *between(clusters, row, other) < least) {
            least = *between(clusters, row, other);
            nearest = other;
        }
    }
    return nearest;
}

// Two clusters that are each other's nearest, by their rows.
static LinkageMerge next_merge(Clusters *clusters) {
    if (clusters->chain_length == 0)
        clusters->chain[clusters->chain_length++] = clusters->live[0];
    for (;;) {
        const size_t length = clusters->chain_length, last = clusters->chain[length - 1];
        const size_t before = length > 1 ? clusters->chain[length - 2] : NO_INDEX;
        const size_t nearest = nearest_to(clusters, last, before);
        if (length > 1 && nearest == before) {
            clusters->chain_length -= 2;
            return (LinkageMerge){MIN_OF(last, before), MAX_OF(last, before), *between(clusters, last, before),
                                  clusters->sizes[last] + clusters->sizes[before]};
        }
        clusters->chain[clusters->chain_length++] = nearest;
    }
}

static void join(Clusters *clusters, const LinkageMerge *merge) {
    const double left_size = (double)clusters->sizes[merge->left], right_size = (double)clusters->sizes[merge->right];
    size_t kept = 0;
    for (size_t i = 0; i < clusters->live_count; i++) {
        const size_t other = clusters->live[i];
        if (other == merge->left)
            continue;
        clusters->live[kept++] = other;
        if (other == merge->right)
            continue;
        double *joined = between(clusters, other, merge->right);
        *joined = (left_size * *between(clusters, other, merge->left) + right_size * *joined) / (double)merge->size;
    }
    clusters->live_count = kept;
    clusters->sizes[merge->right] = merge->size;
}

static int compare_merges(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const LinkageMerge *)left)->degrees, ((const LinkageMerge *)right)->degrees);
}

// Sorts the merges, and turns their rows into nodes.
static void number_nodes(Linkage *linkage, Arena *arena) {
    size_t *parents = sets_new(2 * linkage->count, arena); // each set is known by its newest node
    memory_sort(linkage->merges, linkage->count - 1, sizeof *linkage->merges, compare_merges, NULL);
    for (size_t i = 0; i + 1 < linkage->count; i++) {
        LinkageMerge *merge = &linkage->merges[i];
        const size_t a = sets_find(parents, merge->left), b = sets_find(parents, merge->right);
        parents[a] = parents[b] = linkage->count + i;
        *merge = (LinkageMerge){MIN_OF(a, b), MAX_OF(a, b), merge->degrees,
                                linkage_size(linkage, a) + linkage_size(linkage, b)};
    }
}

static void order_leaves(Linkage *linkage) {
    for (size_t i = linkage->count - 1; i-- > 0;) {
        const LinkageMerge *merge = &linkage->merges[i];
        linkage->starts[merge->left] = linkage->starts[linkage->count + i];
        linkage->starts[merge->right] = linkage->starts[merge->left] + linkage_size(linkage, merge->left);
    }
    for (size_t leaf = 0; leaf < linkage->count; leaf++)
        linkage->order[linkage->starts[leaf]] = leaf;
}

bool linkage_average(double *degrees, size_t count, Arena *arena, Linkage *linkage) {
    *linkage = (Linkage){count, ARENA_NEW(arena, LinkageMerge, count), ARENA_NEW(arena, size_t, count),
                         ARENA_NEW(arena, size_t, 2 * count)};
    if (count == 0)
        return true;
    for (size_t i = 0; i < count * (count - 1) / 2; i++)
        if (isnan(degrees[i]))
            degrees[i] = LINKAGE_UNKNOWN_DEGREES;
    size_t *memory = memory_alloc(3 * count, sizeof *memory), done = 0;
    Clusters clusters = {degrees, count, memory, memory + count, count, memory + 2 * count};
    for (size_t i = 0; i < count; i++) {
        clusters.sizes[i] = 1;
        clusters.live[i] = i;
    }
    for (; done + 1 < count && task_progress("clustering runs", (double)done / (double)count); done++) {
        linkage->merges[done] = next_merge(&clusters);
        join(&clusters, &linkage->merges[done]);
    }
    free(memory);
    if (done + 1 < count)
        return false;
    number_nodes(linkage, arena);
    order_leaves(linkage);
    return true;
}
