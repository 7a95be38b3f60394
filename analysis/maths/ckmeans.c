#include "analysis/maths/ckmeans.h"

#include <math.h>

#include "base/task.h"

// Over all values below one distinct value. They are shifted by the median, so that an offset costs no digits.
typedef struct {
    size_t count;
    long double sum, squares;
} PrefixSums;

// One more cluster: the least cost of the first i distinct values, and where their last cluster starts.
typedef struct {
    const PrefixSums *prefixes;
    const long double *before;
    long double *costs;
    uint32_t *starts;
} Layer;

size_t ckmeans_default_k(size_t count) {
    return count < 2 ? 1 : (size_t)lround(sqrt((double)count / 2));
}

static size_t add_up(const double *sorted, size_t count, PrefixSums *prefixes) {
    PrefixSums running = {0};
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        const long double value = (long double)sorted[i] - (long double)sorted[count / 2];
        running = (PrefixSums){i + 1, running.sum + value, running.squares + value * value};
        if (i + 1 == count || sorted[i + 1] != sorted[i])
            prefixes[++distinct] = running;
    }
    return distinct;
}

static long double cost_between(const PrefixSums *from, const PrefixSums *to) {
    const long double sum = to->sum - from->sum;
    return to->squares - from->squares - sum * sum / (long double)(to->count - from->count);
}

// The best start never falls as the end rises, so the middle end's start halves the search for the others.
// NOLINTNEXTLINE(misc-no-recursion): the depth is log2 of the count
static void fill(const Layer *layer, size_t low, size_t high, size_t earliest, size_t latest) {
    if (low > high)
        return;
    const size_t end = low + (high - low) / 2;
    size_t best = earliest;
    for (size_t start = earliest; start <= latest && start < end; start++) {
        const long double cost = layer->before[start] + cost_between(&layer->prefixes[start], &layer->prefixes[end]);
        if (start == earliest || cost < layer->costs[end]) {
            layer->costs[end] = cost;
            best = start;
        }
    }
    layer->starts[end] = (uint32_t)best;
    fill(layer, low, end - 1, earliest, best);
    fill(layer, end + 1, high, best, latest);
}

static Cluster describe(const double *sorted, size_t first, size_t end) {
    Cluster cluster = {first, end - first, first};
    long double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += (long double)sorted[i] - (long double)sorted[first];
    const long double mean = sum / (long double)cluster.count;
    long double nearest = mean;
    cluster.mean = (double)((long double)sorted[first] + mean);
    for (size_t i = first; i < end; i++) {
        const long double distance = fabsl((long double)sorted[i] - (long double)sorted[first] - mean);
        cluster.squares += (double)(distance * distance);
        if (distance < nearest) {
            nearest = distance;
            cluster.representative = i;
        }
    }
    return cluster;
}

ClusterList ckmeans_cluster(const double *sorted, size_t count, size_t k, Arena *arena) {
    Arena scratch = {0};
    PrefixSums *prefixes = ARENA_NEW(&scratch, PrefixSums, count + 1);
    const size_t distinct = add_up(sorted, count, prefixes), width = distinct + 1;
    k = MIN_OF(k, distinct);
    long double *costs = ARENA_NEW(&scratch, long double, 2 * width);
    uint32_t *starts = ARENA_NEW(&scratch, uint32_t, k * width);
    for (size_t end = 1; end <= distinct; end++)
        costs[end] = cost_between(prefixes, &prefixes[end]);
    for (size_t i = 1; i < k; i++) {
        const Layer layer = {prefixes, costs + (i - 1) % 2 * width, costs + i % 2 * width, starts + i * width};
        fill(&layer, i + 1, distinct, i, distinct - 1);
        if (!task_progress("clustering", (double)i / (double)k))
            k = 0;
    }
    const ClusterList clusters = {.items = ARENA_NEW(arena, Cluster, k), .count = k, .capacity = k};
    for (size_t i = k, end = distinct; i-- > 0;) {
        const size_t start = starts[i * width + end];
        clusters.items[i] = describe(sorted, prefixes[start].count, prefixes[end].count);
        end = start;
    }
    arena_free(&scratch);
    return clusters;
}
