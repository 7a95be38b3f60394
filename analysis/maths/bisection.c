#include "analysis/maths/bisection.h"

#include <math.h>
#include <stdlib.h>

#include "base/task.h"

enum { OUTSIDE = 2, PASS_LIMIT = 6, PATIENCE_LEAST = 32 };

// Ranks by gain, the greatest on top.
typedef struct {
    uint32_t *ranks;
    size_t count;
} Heap;

struct Bisection {
    const BisectionGraph *graph;
    uint8_t *sides, *best_sides;  // 1 for the first part
    double *gains;                // what moving a rank to the other side saves
    size_t *places;               // in its side's heap; NO_INDEX once it has moved
    int64_t *stamps, clock, tick; // ties go to the rank touched last, or with a negative tick first
    uint32_t *moves;
    Heap heaps[2];
    uint32_t *ranks; // the present set
    size_t count;
    const double *pulls;
};

BisectionGraph bisection_graph(const NetworkFlows *flows, size_t rank_count, Arena *arena) {
    size_t *starts = ARENA_NEW(arena, size_t, rank_count + 1), *ends = memory_alloc(rank_count + 1, sizeof *ends);
    BisectionPeer *peers = ARENA_NEW(arena, BisectionPeer, 2 * flows->count);
    for (size_t i = 0; i < flows->count; i++) {
        ends[flows->items[i].from + 1]++;
        ends[flows->items[i].to + 1]++;
    }
    for (size_t rank = 0; rank < rank_count; rank++)
        ends[rank + 1] += ends[rank];
    for (size_t i = 0; i < flows->count; i++) {
        const NetworkFlow flow = flows->items[i];
        peers[ends[flow.from]++] = (BisectionPeer){flow.to, flow.bytes};
        peers[ends[flow.to]++] = (BisectionPeer){flow.from, flow.bytes};
    }
    size_t *seen_until = memory_alloc(rank_count, sizeof *seen_until), kept = 0;
    for (size_t rank = 0, i = 0; rank < rank_count; starts[++rank] = kept) {
        for (; i < ends[rank]; i++) {
            const BisectionPeer peer = peers[i];
            if (seen_until[peer.rank] > starts[rank]) {
                peers[seen_until[peer.rank] - 1].bytes += peer.bytes;
            } else if (peer.rank != rank) {
                peers[kept++] = peer;
                seen_until[peer.rank] = kept;
            }
        }
    }
    free(seen_until);
    free(ends);
    return (BisectionGraph){rank_count, starts, peers};
}

Bisection *bisection_new(const BisectionGraph *graph, Arena *arena) {
    const size_t count = graph->rank_count;
    Bisection *cut = ARENA_NEW(arena, Bisection, 1);
    *cut = (Bisection){.graph = graph,
                       .sides = ARENA_NEW(arena, uint8_t, count),
                       .best_sides = ARENA_NEW(arena, uint8_t, count),
                       .gains = ARENA_NEW(arena, double, count),
                       .places = ARENA_NEW(arena, size_t, count),
                       .stamps = ARENA_NEW(arena, int64_t, count),
                       .moves = ARENA_NEW(arena, uint32_t, count),
                       .heaps = {{ARENA_NEW(arena, uint32_t, count)}, {ARENA_NEW(arena, uint32_t, count)}}};
    for (size_t rank = 0; rank < count; rank++)
        cut->sides[rank] = OUTSIDE;
    return cut;
}

static bool precedes(const Bisection *cut, uint32_t left, uint32_t right) {
    return cut->gains[left] != cut->gains[right] ? cut->gains[left] > cut->gains[right]
                                                 : cut->stamps[left] > cut->stamps[right];
}

// Puts the rank at this place of the heap, or above or below it.
static void settle(Bisection *cut, Heap *heap, size_t place, uint32_t rank) {
    for (; place && precedes(cut, rank, heap->ranks[(place - 1) / 2]); place = (place - 1) / 2)
        cut->places[heap->ranks[place] = heap->ranks[(place - 1) / 2]] = place;
    for (size_t child = 2 * place + 1; child < heap->count; place = child, child = 2 * place + 1) {
        child += child + 1 < heap->count && precedes(cut, heap->ranks[child + 1], heap->ranks[child]);
        if (!precedes(cut, heap->ranks[child], rank))
            break;
        cut->places[heap->ranks[place] = heap->ranks[child]] = place;
    }
    cut->places[heap->ranks[place] = rank] = place;
}

// Frees every rank to move, and returns the cost of the present sides.
static double begin_pass(Bisection *cut) {
    const BisectionGraph *graph = cut->graph;
    double cost = 0;
    cut->heaps[0].count = cut->heaps[1].count = 0;
    for (size_t i = 0; i < cut->count; i++) {
        const uint32_t rank = cut->ranks[i];
        const uint8_t side = cut->sides[rank];
        double across = 0, within = 0;
        for (size_t j = graph->starts[rank]; j < graph->starts[rank + 1]; j++) {
            const uint8_t other = cut->sides[graph->peers[j].rank];
            within += other == side ? graph->peers[j].bytes : 0;
            across += other == !side ? graph->peers[j].bytes : 0;
        }
        cost += side ? across - cut->pulls[rank] : 0;
        cut->gains[rank] = across - within + (side ? -cut->pulls[rank] : cut->pulls[rank]);
        cut->stamps[rank] = INT64_MIN;
        Heap *heap = &cut->heaps[side];
        settle(cut, heap, heap->count++, rank);
    }
    return cost;
}

static void move(Bisection *cut, uint32_t rank) {
    const BisectionGraph *graph = cut->graph;
    Heap *heap = &cut->heaps[cut->sides[rank]];
    if (cut->places[rank] < --heap->count)
        settle(cut, heap, cut->places[rank], heap->ranks[heap->count]);
    cut->places[rank] = NO_INDEX;
    cut->sides[rank] ^= 1;
    for (size_t j = graph->starts[rank]; j < graph->starts[rank + 1]; j++) {
        const BisectionPeer peer = graph->peers[j];
        const uint8_t side = cut->sides[peer.rank];
        if (side == OUTSIDE || cut->places[peer.rank] == NO_INDEX)
            continue;
        cut->gains[peer.rank] += side == cut->sides[rank] ? -2 * peer.bytes : 2 * peer.bytes;
        cut->stamps[peer.rank] = cut->clock += cut->tick;
        settle(cut, &cut->heaps[side], cut->places[peer.rank], peer.rank);
    }
}

// Moves ranks in pairs, through losses too, and keeps the moves up to the best point. Returns what they saved.
static double improve(Bisection *cut) {
    const size_t patience = PATIENCE_LEAST + cut->count / 8;
    double saved = 0, most_saved = 0;
    size_t moved = 0, kept = 0;
    while (cut->heaps[0].count && cut->heaps[1].count && moved - kept < patience) {
        const size_t first = precedes(cut, cut->heaps[1].ranks[0], cut->heaps[0].ranks[0]);
        for (size_t turn = 0; turn < 2; turn++) {
            const uint32_t rank = cut->moves[moved++] = cut->heaps[first ^ turn].ranks[0];
            saved += cut->gains[rank];
            move(cut, rank);
        }
        kept = saved > most_saved ? moved : kept;
        most_saved = fmax(most_saved, saved);
    }
    while (moved > kept)
        cut->sides[cut->moves[--moved]] ^= 1;
    return most_saved;
}

// Starts differ in the side that grows, in how ties fall, and from the fourth on in the first rank.
static double try_start(Bisection *cut, size_t first_count, size_t start) {
    const uint8_t rest = start % 2;
    for (size_t i = 0; i < cut->count; i++)
        cut->sides[cut->ranks[i]] = rest;
    cut->tick = start % 4 == 0 || start % 4 == 3 ? 1 : -1;
    begin_pass(cut);
    for (size_t grown = 0; grown < (rest ? cut->count - first_count : first_count); grown++)
        move(cut, grown == 0 && start > 2 ? cut->ranks[start * 2654435761U % cut->count] : cut->heaps[rest].ranks[0]);
    cut->tick = 1;
    double cost = 0, saved = 1;
    for (size_t pass = 0; pass < PASS_LIMIT && saved > 0 && !task_cancelled(); pass++) {
        cost = begin_pass(cut);
        cost -= saved = improve(cut);
    }
    return cost;
}

void bisection_cut(Bisection *cut, uint32_t *ranks, size_t count, size_t first_count, const double *pulls,
                   size_t tries) {
    cut->ranks = ranks;
    cut->count = count;
    cut->pulls = pulls;
    double least = INFINITY;
    for (size_t start = 0; start < MIN_OF(tries, count); start++) {
        const double cost = try_start(cut, first_count, start);
        for (size_t i = 0; i < count && (start == 0 || cost < least); i++)
            cut->best_sides[ranks[i]] = cut->sides[ranks[i]];
        least = fmin(least, cost);
    }
    for (size_t i = 0, first = 0; i < count; i++) {
        const uint32_t rank = ranks[i];
        cut->sides[rank] = OUTSIDE;
        if (cut->best_sides[rank]) {
            ranks[i] = ranks[first];
            ranks[first++] = rank;
        }
    }
}
