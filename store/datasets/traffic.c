#include "store/datasets/traffic.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"

#define BYTES_DATASET "traffic_bytes"
#define MESSAGES_DATASET "traffic_messages"

Traffic traffic_blank(const char *region) {
    return (Traffic){.region = region ? region : REGION_ALL, .collective = {NAN, NAN}, .sent = {NAN, NAN}};
}

size_t traffic_size_bin(uint64_t bytes) {
    return bytes ? (size_t)(64 - __builtin_clzll(bytes)) : 0;
}

double traffic_weight(const TrafficEdge *edge) {
    return isnan(edge->bytes) ? edge->messages : edge->bytes;
}

static int compare_pairs(const void *left, const void *right) {
    const TrafficEdge *one = left, *other = right;
    return one->src != other->src ? COMPARE(one->src, other->src) : COMPARE(one->dst, other->dst);
}

void traffic_merge(TrafficEdges *edges) {
    TrafficEdge *items = edges->items;
    size_t ordered = 1, kept = 0;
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
        if (sum.bytes > 0 || sum.messages > 0)
            items[kept++] = sum;
    }
    edges->count = kept;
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

static bool is_rank(double value, int ranks) {
    return value >= 0 && value < ranks;
}

// ---- Writing

typedef enum { COLUMN_SRC, COLUMN_DST, COLUMN_BYTES, COLUMN_MESSAGES, COLUMN_PART, EDGE_COLUMNS } EdgeColumn;

static Dataset tabulate_edges(const Traffic *parts, size_t first, size_t end, Arena *arena) {
    static const char *const names[EDGE_COLUMNS] = {"src", "dst", "bytes", "messages", "part"};
    size_t count = 0, row = 0;
    for (size_t part = first; part < end; part++)
        count += parts[part].edges.count;
    DataColumn *columns = ARENA_NEW(arena, DataColumn, EDGE_COLUMNS);
    double *values[EDGE_COLUMNS];
    for (size_t i = 0; i < EDGE_COLUMNS; i++) {
        values[i] = ARENA_NEW(arena, double, count);
        columns[i] = (DataColumn){names[i], .numbers = values[i]};
    }
    for (size_t part = first; part < end; part++) {
        for (size_t i = 0; i < parts[part].edges.count; i++, row++) {
            const TrafficEdge *edge = &parts[part].edges.items[i];
            values[COLUMN_SRC][row] = edge->src;
            values[COLUMN_DST][row] = edge->dst;
            values[COLUMN_BYTES][row] = edge->bytes;
            values[COLUMN_MESSAGES][row] = edge->messages;
            values[COLUMN_PART][row] = (double)part;
        }
    }
    return (Dataset){columns, EDGE_COLUMNS, count};
}

static void write_amount(Sink *sink, const char *name, const Dataset *edges, EdgeColumn amount) {
    bool is_known = edges->row_count == 0;
    for (size_t i = 0; i < edges->row_count && !is_known; i++)
        is_known = !isnan(edges->columns[amount].numbers[i]);
    const DataColumn columns[] = {edges->columns[COLUMN_SRC], edges->columns[COLUMN_DST], edges->columns[amount]};
    if (is_known)
        sink_dataset(sink, name, &(Dataset){columns, COUNT_OF(columns), edges->row_count});
}

static void write_sizes(Sink *sink, const Traffic *parts, size_t count, Arena *arena) {
    LIST(double) owners = {0}, bins = {0}, messages = {0};
    for (size_t part = 0; part < count; part++) {
        for (size_t bin = 0; parts[part].sizes && bin < TRAFFIC_BINS; bin++) {
            if (!(parts[part].sizes[bin] > 0))
                continue;
            ARENA_PUSH(arena, &owners, (double)part);
            ARENA_PUSH(arena, &bins, (double)bin);
            ARENA_PUSH(arena, &messages, parts[part].sizes[bin]);
        }
    }
    const DataColumn columns[] = {
        {"part", .numbers = owners.items}, {"bin", .numbers = bins.items}, {"messages", .numbers = messages.items}};
    if (bins.count > 0)
        sink_dataset(sink, TRAFFIC_SIZES, &(Dataset){columns, COUNT_OF(columns), bins.count});
}

static void write_parts(Sink *sink, const Traffic *parts, size_t count, Arena *arena) {
    const char **names = ARENA_NEW(arena, const char *, count);
    double *bytes = ARENA_NEW(arena, double, count), *calls = ARENA_NEW(arena, double, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = i ? parts[i].region : REGION_ALL;
        bytes[i] = parts[i].collective.bytes;
        calls[i] = parts[i].collective.calls;
    }
    const DataColumn columns[] = {
        {"region", .texts = names}, {"collective_bytes", .numbers = bytes}, {"collective_calls", .numbers = calls}};
    if (count > 1 || !isnan(bytes[0]) || !isnan(calls[0]))
        sink_dataset(sink, TRAFFIC_PARTS, &(Dataset){columns, COUNT_OF(columns), count});
}

static void keep_ranks(TrafficEdges *edges, int ranks) {
    size_t kept = 0;
    for (size_t i = 0; i < edges->count; i++)
        if (is_rank(edges->items[i].src, ranks) && is_rank(edges->items[i].dst, ranks))
            edges->items[kept++] = edges->items[i];
    edges->count = kept;
}

void traffic_write(Sink *sink, int ranks, Traffic *parts, size_t part_count) {
    Arena arena = {0};
    for (size_t i = 0; i < part_count; i++) {
        keep_ranks(&parts[i].edges, ranks);
        traffic_merge(&parts[i].edges);
    }
    sink_dataset(sink, TRAFFIC_DATASET, &(Dataset){&(DataColumn){"ranks", .numbers = &(double){ranks}}, 1, 1});
    const Dataset whole = tabulate_edges(parts, 0, 1, &arena);
    write_amount(sink, BYTES_DATASET, &whole, COLUMN_BYTES);
    write_amount(sink, MESSAGES_DATASET, &whole, COLUMN_MESSAGES);
    arena_free(&arena);
    write_parts(sink, parts, part_count, &arena);
    write_sizes(sink, parts, part_count, &arena);
    if (part_count > 1) {
        const Dataset marked = tabulate_edges(parts, 1, part_count, &arena);
        sink_dataset(sink, TRAFFIC_REGIONS, &marked);
    }
    arena_free(&arena);
}

// ---- Reading

// Adds one amount to the ordered edges. A pair that it lacks had none. False if the run does not know this amount.
static bool add_amount(Store *store, Arena *arena, int64_t run, bool is_bytes, Traffic *traffic) {
    Arena scratch = {0};
    const Dataset dataset = read_dataset(store, &scratch, run, is_bytes ? BYTES_DATASET : MESSAGES_DATASET);
    const double *src = run_dataset_numbers(&dataset, "src"), *dst = run_dataset_numbers(&dataset, "dst");
    const double *amounts = run_dataset_numbers(&dataset, is_bytes ? "bytes" : "messages");
    TrafficEdges *edges = &traffic->edges;
    const size_t before = edges->count;
    if (before == 0)
        *edges = (TrafficEdges){ARENA_NEW(arena, TrafficEdge, dataset.row_count), 0, dataset.row_count};
    for (size_t row = 0, at = 0; src && dst && amounts && row < dataset.row_count; row++) {
        if (!is_rank(src[row], traffic->ranks) || !is_rank(dst[row], traffic->ranks))
            continue;
        const TrafficEdge edge = {(int)src[row], (int)dst[row], is_bytes ? amounts[row] : 0,
                                  is_bytes ? 0 : amounts[row]};
        while (at < before && compare_pairs(&edges->items[at], &edge) < 0)
            at++;
        if (at < before && compare_pairs(&edges->items[at], &edge) == 0)
            edges->items[at].messages = edge.messages;
        else
            ARENA_PUSH(arena, edges, edge);
    }
    arena_free(&scratch);
    return dataset.column_count > 0;
}

// Both amounts are mostly of the very same pairs, which need not be unpacked twice. False if they are not.
static bool add_messages_by_row(Store *store, int64_t run, TrafficEdges *edges) {
    if (!read_has_same_column(store, run, BYTES_DATASET, MESSAGES_DATASET, "src") ||
        !read_has_same_column(store, run, BYTES_DATASET, MESSAGES_DATASET, "dst"))
        return false;
    Arena scratch = {0};
    const Dataset dataset = read_dataset_column(store, &scratch, run, MESSAGES_DATASET, "messages");
    const double *messages = dataset.row_count == edges->count ? run_dataset_numbers(&dataset, "messages") : NULL;
    for (size_t i = 0; messages && i < edges->count; i++)
        edges->items[i].messages = messages[i];
    arena_free(&scratch);
    return messages != NULL;
}

static void read_whole(Store *store, Arena *arena, int64_t run, Traffic *traffic) {
    const bool has_bytes = add_amount(store, arena, run, true, traffic);
    const bool has_messages =
        add_messages_by_row(store, run, &traffic->edges) || add_amount(store, arena, run, false, traffic);
    TrafficEdge *found = traffic->edges.items;
    for (size_t i = 0; i < traffic->edges.count; i++) {
        found[i].bytes = has_bytes ? found[i].bytes : (double)NAN;
        found[i].messages = has_messages ? found[i].messages : (double)NAN;
    }
}

static void read_marked(Store *store, Arena *arena, int64_t run, size_t part, Traffic *traffic) {
    Arena scratch = {0};
    const Dataset dataset = read_dataset(store, &scratch, run, TRAFFIC_REGIONS);
    const double *src = run_dataset_numbers(&dataset, "src"), *dst = run_dataset_numbers(&dataset, "dst");
    const double *bytes = run_dataset_numbers(&dataset, "bytes"), *owners = run_dataset_numbers(&dataset, "part");
    const double *messages = run_dataset_numbers(&dataset, "messages");
    for (size_t i = 0; src && dst && bytes && messages && owners && i < dataset.row_count; i++)
        if (owners[i] == (double)part && is_rank(src[i], traffic->ranks) && is_rank(dst[i], traffic->ranks))
            ARENA_PUSH(arena, &traffic->edges, (TrafficEdge){(int)src[i], (int)dst[i], bytes[i], messages[i]});
    arena_free(&scratch);
}

static const double *read_sizes(Store *store, Arena *arena, int64_t run, size_t part) {
    const Dataset dataset = read_dataset(store, arena, run, TRAFFIC_SIZES);
    const double *owners = run_dataset_numbers(&dataset, "part"), *bins = run_dataset_numbers(&dataset, "bin");
    const double *messages = run_dataset_numbers(&dataset, "messages");
    double *sizes = NULL;
    for (size_t i = 0; owners && bins && messages && i < dataset.row_count; i++) {
        if (owners[i] != (double)part || !(bins[i] >= 0 && bins[i] < TRAFFIC_BINS))
            continue;
        sizes = sizes ? sizes : ARENA_NEW(arena, double, TRAFFIC_BINS);
        sizes[(size_t)bins[i]] = messages[i];
    }
    return sizes;
}

// The region's number, or NO_INDEX.
static size_t read_part(Store *store, Arena *arena, int64_t run, Traffic *traffic) {
    const Dataset dataset = read_dataset(store, arena, run, TRAFFIC_PARTS);
    const char *const *names = run_dataset_texts(&dataset, "region");
    const double *bytes = run_dataset_numbers(&dataset, "collective_bytes");
    const double *calls = run_dataset_numbers(&dataset, "collective_calls");
    for (size_t i = 0; bytes && calls && i < dataset.row_count; i++) {
        if (text_equal(names ? names[i] : REGION_ALL, traffic->region)) {
            traffic->collective = (TrafficTotal){bytes[i], calls[i]};
            return i;
        }
    }
    return text_equal(traffic->region, REGION_ALL) ? 0 : NO_INDEX;
}

Traffic traffic_read(Store *store, Arena *arena, int64_t run, const char *region) {
    Traffic traffic = traffic_blank(region);
    const Dataset head = read_dataset(store, arena, run, TRAFFIC_DATASET);
    const double *ranks = head.row_count ? run_dataset_numbers(&head, "ranks") : NULL;
    const size_t part = read_part(store, arena, run, &traffic);
    if (!ranks || !(ranks[0] >= 1 && ranks[0] <= TRAFFIC_RANK_LIMIT) || part == NO_INDEX)
        return traffic;
    traffic.ranks = (int)ranks[0];
    if (part == 0)
        read_whole(store, arena, run, &traffic);
    else
        read_marked(store, arena, run, part, &traffic);
    traffic_merge(&traffic.edges);
    traffic.sizes = read_sizes(store, arena, run, part);
    traffic.sent = (TrafficTotal){0, 0};
    for (size_t i = 0; i < traffic.edges.count; i++) {
        traffic.sent.bytes += traffic.edges.items[i].bytes;
        traffic.sent.calls += traffic.edges.items[i].messages;
    }
    return traffic;
}

const Traffic *traffic_read_once(Store *store, TrafficCache *cache, int64_t run) {
    if (!cache->traffic) {
        const Traffic traffic = traffic_read(store, &cache->arena, run, NULL);
        cache->traffic = arena_copy(&cache->arena, &traffic, 1, sizeof traffic);
    }
    return cache->traffic;
}

TrafficRegions traffic_regions(Store *store, Arena *arena, int64_t run) {
    const Dataset dataset = read_dataset(store, arena, run, TRAFFIC_PARTS);
    const char *const *names = run_dataset_texts(&dataset, "region");
    TrafficRegions regions = {0};
    for (size_t i = 1; names && i < dataset.row_count; i++)
        ARENA_PUSH(arena, &regions, names[i]);
    return regions;
}
