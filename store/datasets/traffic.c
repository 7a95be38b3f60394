#include "store/datasets/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

Traffic traffic_blank(const char *region) {
    return (Traffic){.region = region ? region : REGION_ALL, .collective = {NAN, NAN}, .sent = {NAN, NAN}};
}

size_t traffic_size_bin(uint64_t bytes) {
    return bytes ? (size_t)(64 - __builtin_clzll(bytes)) : 0;
}

static int compare_pairs(const void *left, const void *right) {
    const TrafficEdge *one = left, *other = right;
    return one->src != other->src ? COMPARE(one->src, other->src) : COMPARE(one->dst, other->dst);
}

static bool is_kept(const TrafficEdge *edge, int ranks) {
    return (edge->bytes > 0 || edge->messages > 0) && (unsigned)edge->src < (unsigned)ranks &&
           (unsigned)edge->dst < (unsigned)ranks;
}

TrafficTotal traffic_merge(TrafficEdges *edges, int ranks) {
    TrafficEdge *items = edges->items;
    // Stored edges are merged already, and one pass shows that.
    TrafficTotal total = {0, 0};
    size_t merged = 0, kept = 0;
    while (merged < edges->count && is_kept(&items[merged], ranks) &&
           (!merged || compare_pairs(&items[merged - 1], &items[merged]) < 0))
        traffic_add(&total, &items[merged++]);
    if (merged == edges->count)
        return total;
    total = (TrafficTotal){0, 0};
    size_t ordered = MAX_OF(merged, 1U);
    while (ordered < edges->count && compare_pairs(&items[ordered - 1], &items[ordered]) <= 0)
        ordered++;
    if (ordered < edges->count)
        qsort(items, edges->count, sizeof *items, compare_pairs);
    for (size_t i = 0; i < edges->count;) {
        TrafficEdge sum = items[i++];
        for (; i < edges->count && compare_pairs(&sum, &items[i]) == 0; i++) {
            sum.bytes += items[i].bytes;
            sum.messages += items[i].messages;
        }
        if (is_kept(&sum, ranks)) {
            items[kept++] = sum;
            traffic_add(&total, &sum);
        }
    }
    edges->count = kept;
    return total;
}

size_t traffic_seek(const TrafficEdges *edges, int src, int dst) {
    size_t low = 0, high = edges->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare_pairs(&edges->items[middle], &(TrafficEdge){src, dst}) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void write_whole(Sink *sink, const TrafficEdges *edges) {
    bool has_bytes = edges->count == 0, has_messages = has_bytes;
    for (size_t i = 0; i < edges->count; i++) {
        has_bytes |= !isnan(edges->items[i].bytes);
        has_messages |= !isnan(edges->items[i].messages);
    }
    if (has_bytes)
        dataset_write(sink, &traffic_bytes_dataset, edges->items, edges->count);
    if (has_messages)
        dataset_write(sink, &traffic_messages_dataset, edges->items, edges->count);
}

void traffic_write(Sink *sink, int ranks, Traffic *parts, size_t part_count) {
    LIST(TrafficBin) bins = {0};
    LIST(RegionEdge) marked = {0};
    for (size_t part = 0; part < part_count; part++) {
        traffic_merge(&parts[part].edges, ranks);
        for (size_t bin = 0; parts[part].sizes && bin < TRAFFIC_BINS; bin++)
            if (parts[part].sizes[bin] > 0)
                LIST_PUSH(&bins, (TrafficBin){part, bin, parts[part].sizes[bin]});
        for (size_t i = 0; part > 0 && i < parts[part].edges.count; i++)
            LIST_PUSH(&marked, (RegionEdge){parts[part].edges.items[i], part});
    }
    parts->region = REGION_ALL;
    dataset_write(sink, &traffic_dataset, &(Traffic){.ranks = ranks}, 1);
    write_whole(sink, &parts->edges);
    // Columns of zeros would change the hash by which a store knows the files that it holds.
    if (part_count > 1 || !isnan(parts->collective.bytes) || !isnan(parts->collective.calls))
        dataset_write_first(sink, &traffic_parts_dataset, parts->one_sided.calls > 0 ? SIZE_MAX : 3, parts, part_count);
    if (bins.count > 0)
        dataset_write(sink, &traffic_sizes_dataset, bins.items, bins.count);
    if (part_count > 1)
        dataset_write(sink, &traffic_regions_dataset, marked.items, marked.count);
    free(bins.items);
    free(marked.items);
}

// Both lists are ordered. A pair that one of them lacks had none of that amount.
static void add_messages(Store *store, Arena *arena, int64_t run, TrafficEdges *edges) {
    Arena scratch = {0};
    TrafficEdges counted;
    DATASET_READ(store, &scratch, run, &traffic_messages_dataset, &counted);
    for (size_t i = 0, at = 0, before = edges->count; i < counted.count; i++) {
        while (at < before && compare_pairs(&edges->items[at], &counted.items[i]) < 0)
            at++;
        if (at < before && compare_pairs(&edges->items[at], &counted.items[i]) == 0)
            edges->items[at].messages = counted.items[i].messages;
        else
            ARENA_PUSH(arena, edges, counted.items[i]);
    }
    arena_free(&scratch);
}

// One without rows knows that nothing was sent.
static bool has_dataset(Store *store, Arena *arena, int64_t run, const DatasetKind *kind) {
    return read_dataset_row_count(store, run, kind->name) || read_dataset(store, arena, run, kind->name).column_count;
}

static void read_whole(Store *store, Arena *arena, int64_t run, TrafficEdges *edges) {
    const DatasetKind *bytes = &traffic_bytes_dataset, *messages = &traffic_messages_dataset;
    const bool has_bytes = has_dataset(store, arena, run, bytes),
               has_messages = has_dataset(store, arena, run, messages);
    DATASET_READ(store, arena, run, has_bytes ? bytes : messages, edges);
    if (!has_bytes || !has_messages)
        for (size_t i = 0; i < edges->count; i++)
            *(has_bytes ? &edges->items[i].messages : &edges->items[i].bytes) = NAN;
    // Both amounts are mostly of the very same pairs, which need not be unpacked twice.
    else if (!dataset_join(store, arena, run, bytes, messages, edges->items, edges->count))
        add_messages(store, arena, run, edges);
}

static void read_marked(Store *store, Arena *arena, int64_t run, size_t part, TrafficEdges *edges) {
    Arena scratch = {0};
    LIST(RegionEdge) marked;
    DATASET_READ(store, &scratch, run, &traffic_regions_dataset, &marked);
    for (size_t i = 0; i < marked.count; i++)
        if (marked.items[i].part == part)
            ARENA_PUSH(arena, edges, marked.items[i].edge);
    arena_free(&scratch);
}

static double *read_sizes(Store *store, Arena *arena, int64_t run, size_t part) {
    LIST(TrafficBin) bins;
    DATASET_READ(store, arena, run, &traffic_sizes_dataset, &bins);
    double *sizes = NULL;
    for (size_t i = 0; i < bins.count; i++) {
        if (bins.items[i].part != part || bins.items[i].bin >= TRAFFIC_BINS)
            continue;
        sizes = sizes ? sizes : ARENA_NEW(arena, double, TRAFFIC_BINS);
        sizes[bins.items[i].bin] = bins.items[i].messages;
    }
    return sizes;
}

Traffic traffic_read(Store *store, Arena *arena, int64_t run, const char *region) {
    Traffic traffic = traffic_blank(region);
    LIST(Traffic) heads, parts;
    DATASET_READ(store, arena, run, &traffic_dataset, &heads);
    DATASET_READ(store, arena, run, &traffic_parts_dataset, &parts);
    size_t part = text_equal(traffic.region, REGION_ALL) ? 0 : NO_INDEX;
    for (size_t i = 1; i < parts.count && part == NO_INDEX && *traffic.region; i++)
        part = text_equal(parts.items[i].region, traffic.region) ? i : NO_INDEX;
    if (part < parts.count) {
        const Traffic *stored = &parts.items[part];
        traffic.collective = stored->collective;
        if (stored->one_sided.calls > 0 && *stored->region) // a matrix that was replaced has lost its name
            traffic.one_sided = stored->one_sided;
    }
    if (!heads.count || heads.items->ranks < 1 || heads.items->ranks > TRAFFIC_RANK_LIMIT || part == NO_INDEX)
        return traffic;
    traffic.ranks = heads.items->ranks;
    if (part == 0)
        read_whole(store, arena, run, &traffic.edges);
    else
        read_marked(store, arena, run, part, &traffic.edges);
    traffic.sent = traffic_merge(&traffic.edges, traffic.ranks);
    traffic.sizes = read_sizes(store, arena, run, part);
    return traffic;
}

TrafficRegions traffic_regions(Store *store, Arena *arena, int64_t run) {
    LIST(Traffic) parts;
    DATASET_READ(store, arena, run, &traffic_parts_dataset, &parts);
    TrafficRegions regions = {0};
    for (size_t i = 1; i < parts.count && *parts.items[i].region; i++)
        ARENA_PUSH(arena, &regions, parts.items[i].region);
    return regions;
}
