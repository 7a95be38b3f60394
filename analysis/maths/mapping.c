#include "analysis/maths/mapping.h"

#include <math.h>

#include "analysis/maths/bisection.h"
#include "base/task.h"

// The budgets count visits to a rank's peers.
enum { TRIES_MOST = 12, CUT_BUDGET = 1000000, SWAP_BUDGET = 8000000, IDLE_SWEEPS = 24 };

static const char activity[] = "looking for a better placement";

// A stretch of `ranks`, bound for the same stretch of `places`.
typedef struct {
    size_t first, end;
    double centre[NETWORK_DIMENSION_LIMIT];
} RankStretch;

typedef struct {
    const Network *network;
    BisectionGraph graph;
    const size_t *vertex_of; // by place; a place is named by the rank that has it now
    size_t count;
    Arena arena;
    uint32_t *ranks, *places;
    size_t *part_of; // by rank
    LIST(RankStretch) parts;
    size_t dimension; // that places are being sorted by
    uint64_t seed;
} Mapper;

static size_t vertex_at(const Mapper *mapper, size_t index) {
    return mapper->vertex_of[mapper->places[index]];
}

static int compare_along(const void *left, const void *right, const void *context) {
    const Mapper *mapper = context;
    return COMPARE(network_coordinate(mapper->network, mapper->vertex_of[*(const uint32_t *)left], mapper->dimension),
                   network_coordinate(mapper->network, mapper->vertex_of[*(const uint32_t *)right], mapper->dimension));
}

// Keeps each vertex's places together, and in a tree each switch's.
static int compare_places(const void *left, const void *right, const void *context) {
    const Mapper *mapper = context;
    const Network *network = mapper->network;
    size_t a = mapper->vertex_of[*(const uint32_t *)left], b = mapper->vertex_of[*(const uint32_t *)right];
    while (!network->dimension_count && network->parents[a] != network->parents[b]) {
        size_t *deeper = network->depths[a] >= network->depths[b] ? &a : &b;
        *deeper = network->parents[*deeper];
    }
    return COMPARE(a, b);
}

static void sort_along_longest_side(Mapper *mapper, const RankStretch *part) {
    size_t longest = 0;
    for (size_t d = 0; d < mapper->network->dimension_count; d++) {
        size_t low = SIZE_MAX, high = 0;
        for (size_t i = part->first; i < part->end; i++) {
            const size_t coordinate = network_coordinate(mapper->network, vertex_at(mapper, i), d);
            low = MIN_OF(low, coordinate);
            high = MAX_OF(high, coordinate);
        }
        mapper->dimension = high - low > longest ? d : mapper->dimension;
        longest = MAX_OF(longest, high - low);
    }
    memory_sort(mapper->places + part->first, part->end - part->first, sizeof(uint32_t), compare_along, mapper);
}

// How high in the network the border between two vertices is: 0 for none.
static size_t border_between(const Mapper *mapper, size_t a, size_t b) {
    const Network *network = mapper->network;
    if (network->dimension_count)
        return network_coordinate(network, a, mapper->dimension) != network_coordinate(network, b, mapper->dimension);
    const size_t meeting_depth = (network->depths[a] + network->depths[b] - network_hops(network, a, b)) / 2;
    return a == b ? 0 : network->vertex_count - meeting_depth;
}

// The highest border that is nearest the middle; 0 if all the places are on one vertex.
static size_t choose_border(Mapper *mapper, const RankStretch *part) {
    if (mapper->network->dimension_count)
        sort_along_longest_side(mapper, part);
    size_t best = 0, highest = 0, best_smaller = 0;
    for (size_t i = part->first + 1; i < part->end; i++) {
        const size_t height = border_between(mapper, vertex_at(mapper, i - 1), vertex_at(mapper, i));
        const size_t smaller = MIN_OF(i - part->first, part->end - i);
        if (height > highest || (height && height == highest && smaller > best_smaller)) {
            best = i;
            highest = height;
            best_smaller = smaller;
        }
    }
    return best;
}

static RankStretch part_between(const Mapper *mapper, size_t first, size_t end) {
    RankStretch part = {first, end};
    for (size_t d = 0; d < mapper->network->dimension_count; d++) {
        for (size_t i = first; i < end; i++)
            part.centre[d] += (double)network_coordinate(mapper->network, vertex_at(mapper, i), d);
        part.centre[d] /= (double)(end - first);
    }
    return part;
}

static double distance_along(const Mapper *mapper, const RankStretch *a, const RankStretch *b) {
    const size_t d = mapper->dimension;
    const double direct = fabs(a->centre[d] - b->centre[d]);
    return mapper->network->wraps[d] ? fmin(direct, (double)mapper->network->sizes[d] - direct) : direct;
}

// On a grid, peers in other parts draw a rank to the half that is nearer to them. In a tree neither half is.
static void find_pulls(const Mapper *mapper, size_t index, const RankStretch *halves, double *pulls) {
    const BisectionGraph *graph = &mapper->graph;
    const double apart = fmax(distance_along(mapper, &halves[0], &halves[1]), 1);
    for (size_t i = halves[0].first; i < halves[1].end && mapper->network->dimension_count; i++) {
        const uint32_t rank = mapper->ranks[i];
        pulls[rank] = 0;
        for (size_t j = graph->starts[rank]; j < graph->starts[rank + 1]; j++) {
            const size_t other = mapper->part_of[graph->peers[j].rank];
            const RankStretch *part = &mapper->parts.items[other];
            if (other != index)
                pulls[rank] += graph->peers[j].bytes / apart *
                               (distance_along(mapper, &halves[1], part) - distance_along(mapper, &halves[0], part));
        }
    }
}

static void halve_all(Mapper *mapper) {
    Bisection *bisection = bisection_new(&mapper->graph, &mapper->arena);
    double *pulls = ARENA_NEW(&mapper->arena, double, mapper->count), done = 0;
    const double work = (double)mapper->count * (log2((double)mapper->count) + 2);
    const size_t affordable = CUT_BUDGET / (mapper->graph.starts[mapper->count] + 1);
    ARENA_PUSH(&mapper->arena, &mapper->parts, part_between(mapper, 0, mapper->count));
    for (size_t index = 0; index < mapper->parts.count && task_progress(activity, fmin(done / work, 0.9)); index++) {
        const RankStretch part = mapper->parts.items[index];
        const size_t border = choose_border(mapper, &part);
        if (!border)
            continue;
        const RankStretch halves[] = {part_between(mapper, part.first, border), part_between(mapper, border, part.end)};
        find_pulls(mapper, index, halves, pulls);
        bisection_cut(bisection, mapper->ranks + part.first, part.end - part.first, border - part.first, pulls,
                      CLAMP(affordable, 1U, (size_t)TRIES_MOST));
        for (size_t i = part.first; i < part.end; i++)
            mapper->part_of[mapper->ranks[i]] = mapper->parts.count + (i >= border);
        ARENA_PUSH(&mapper->arena, &mapper->parts, halves[0]);
        ARENA_PUSH(&mapper->arena, &mapper->parts, halves[1]);
        done += (double)(part.end - part.first);
    }
}

static size_t random_under(Mapper *mapper, size_t limit) {
    mapper->seed = mapper->seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(mapper->seed >> 33) % limit;
}

static size_t peer_count(const Mapper *mapper, size_t rank) {
    return mapper->graph.starts[rank + 1] - mapper->graph.starts[rank];
}

static size_t random_peer(Mapper *mapper, size_t rank) {
    return mapper->graph.peers[mapper->graph.starts[rank] + random_under(mapper, peer_count(mapper, rank))].rank;
}

// The hop-bytes that `rank` saves at the place of `other`, which takes its own.
static double saving_of(const Mapper *mapper, const size_t *index_of, size_t rank, size_t other) {
    const size_t here = vertex_at(mapper, index_of[rank]), there = vertex_at(mapper, index_of[other]);
    double saving = 0;
    for (size_t j = mapper->graph.starts[rank]; j < mapper->graph.starts[rank + 1] && here != there; j++) {
        const BisectionPeer peer = mapper->graph.peers[j];
        const size_t vertex = vertex_at(mapper, index_of[peer.rank]);
        if (peer.rank != other)
            saving += peer.bytes * ((double)network_hops(mapper->network, here, vertex) -
                                    (double)network_hops(mapper->network, there, vertex));
    }
    return saving;
}

// A rank tries a place beside one of its peers, or that of a peer's peer.
static void swap_pairs(Mapper *mapper, size_t *index_of) {
    size_t work = 0;
    for (size_t idle = 0; idle < IDLE_SWEEPS && work < SWAP_BUDGET && task_progress(activity, 0.95); idle++) {
        for (size_t rank = 0; rank < mapper->count && work++ < SWAP_BUDGET; rank++) {
            if (!peer_count(mapper, rank))
                continue;
            const size_t peer = random_peer(mapper, rank), reach = (size_t)2 << random_under(mapper, 6);
            const size_t beside = index_of[peer] + mapper->count * reach + random_under(mapper, 2 * reach) - reach;
            const size_t other =
                random_under(mapper, 2) ? random_peer(mapper, peer) : mapper->ranks[beside % mapper->count];
            work += peer_count(mapper, rank) + peer_count(mapper, other);
            if (saving_of(mapper, index_of, rank, other) + saving_of(mapper, index_of, other, rank) <= 0)
                continue;
            const size_t index = index_of[rank];
            mapper->ranks[index_of[rank] = index_of[other]] = (uint32_t)rank;
            mapper->ranks[index_of[other] = index] = (uint32_t)other;
            idle = 0;
        }
    }
}

// Improves the mapper's placement by swaps, and keeps it if it beats the best so far.
static void finish(Mapper *mapper, const NetworkFlows *flows, size_t *best, double *least) {
    size_t *index_of = ARENA_NEW(&mapper->arena, size_t, mapper->count);
    size_t *vertices = ARENA_NEW(&mapper->arena, size_t, mapper->count);
    for (size_t i = 0; i < mapper->count; i++)
        index_of[mapper->ranks[i]] = i;
    swap_pairs(mapper, index_of);
    for (size_t rank = 0; rank < mapper->count; rank++)
        vertices[rank] = vertex_at(mapper, index_of[rank]);
    const double hop_bytes = network_hop_bytes(mapper->network, flows, vertices);
    for (size_t rank = 0; rank < mapper->count && hop_bytes < *least; rank++)
        best[rank] = mapper->places[index_of[rank]];
    *least = fmin(*least, hop_bytes);
}

size_t *mapping_suggest(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, size_t rank_count,
                        Arena *arena) {
    Mapper mapper = {.network = network, .vertex_of = vertex_of, .count = rank_count};
    size_t *best = ARENA_NEW(arena, size_t, rank_count);
    mapper.graph = bisection_graph(flows, rank_count, &mapper.arena);
    mapper.places = ARENA_NEW(&mapper.arena, uint32_t, rank_count);
    mapper.part_of = ARENA_NEW(&mapper.arena, size_t, rank_count);
    for (size_t rank = 0; rank < rank_count; rank++)
        best[rank] = mapper.places[rank] = (uint32_t)rank;
    memory_sort(mapper.places, rank_count, sizeof(uint32_t), compare_places, &mapper);
    mapper.ranks = arena_copy(&mapper.arena, mapper.places, rank_count, sizeof(uint32_t));
    double least = network_hop_bytes(network, flows, vertex_of);
    if (least > 0) {
        halve_all(&mapper);
        finish(&mapper, flows, best, &least);
        // Swaps alone may do better with a placement that is nearly right.
        for (size_t i = 0; i < rank_count; i++)
            mapper.ranks[i] = mapper.places[i];
        finish(&mapper, flows, best, &least);
    }
    for (size_t rank = 0; rank < rank_count && task_cancelled(); rank++)
        best[rank] = rank;
    arena_free(&mapper.arena);
    return best;
}
