#include "analysis/studies/communication/pattern.h"

#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

#define LEAST_SHARE 0.9     // of the weight, on a pattern's pairs
#define LEAST_COVERAGE 0.75 // of each kind of its pairs, talking
#define LEAST_CONTRAST 3.0  // a kind's mean weight over that of the pairs outside the pattern
#define LEAST_WRAP 0.2      // the mean weight across a periodic boundary over that inside
#define EVEN_PAIRS 0.9      // of all pairs, which in an all-to-all carry at least
#define EVEN_WEIGHT 0.1     // of the mean weight

// Up to 8 ranks, a butterfly has the same pairs as a grid of 2s.
enum { LEAST_RANKS = 3, LEAST_BUTTERFLY = 16 };

// How a pair differs along one axis. A move is one of these for each axis, as the digits of a number.
enum { STAY, UP, DOWN, WRAP_UP, WRAP_DOWN, STEPS, MOVES = STEPS * STEPS * STEPS };

typedef struct {
    double weight, edges;
} EdgeSum;

typedef struct {
    const TrafficEdges *edges;
    int ranks;
    double total;     // between different ranks
    EdgeSum *offsets; // by the distance between src and dst
} TrafficGraph;

// Pairs of one kind, such as the neighbours along an axis. Each counts once, whichever way it talks.
typedef struct {
    double weight, edges, talking, pairs;
} PairKind;

static double weight_of(const TrafficEdge *edge) {
    return edge->src == edge->dst ? 0 : fmax(isnan(edge->bytes) ? edge->messages : edge->bytes, 0);
}

static void add_edge(EdgeSum *sum, double weight) {
    sum->weight += weight;
    sum->edges += weight > 0;
}

static double all_pairs(const TrafficGraph *graph) {
    return (double)graph->ranks * (graph->ranks - 1);
}

// ---- Stencils

static int step_between(int from, int to, int size) {
    const int distance = to - from;
    if (abs(distance) <= 1)
        return distance == 0 ? STAY : distance > 0 ? UP : DOWN;
    return distance == 1 - size ? WRAP_UP : distance == size - 1 ? WRAP_DOWN : STEPS;
}

static void sum_moves(const TrafficGraph *graph, const int *size, EdgeSum *moves) {
    int(*places)[PATTERN_AXES] = memory_alloc((size_t)graph->ranks, sizeof *places);
    for (int rank = 0; rank < graph->ranks; rank++)
        for (int axis = 0, rest = rank; axis < PATTERN_AXES; rest /= size[axis++])
            places[rank][axis] = rest % size[axis];
    for (size_t i = 0; i < graph->edges->count; i++) {
        const TrafficEdge *edge = &graph->edges->items[i];
        int move = 0, step = STAY;
        for (int axis = PATTERN_AXES - 1; axis >= 0 && step != STEPS; axis--) {
            step = step_between(places[edge->src][axis], places[edge->dst][axis], size[axis]);
            move = move * STEPS + step;
        }
        if (step != STEPS)
            add_edge(&moves[move], weight_of(edge));
    }
    free(places);
}

typedef struct {
    int moved;  // the axes along which it moves
    int axis;   // the last of those
    int mirror; // the move back
    int offset; // dst - src
    bool wraps;
    double pairs; // that the pattern has of it
} StencilMove;

static StencilMove move_of(int move, const Pattern *pattern) {
    static const int mirrors[STEPS] = {STAY, DOWN, UP, WRAP_DOWN, WRAP_UP};
    StencilMove result = {.pairs = 1};
    for (int axis = 0, digit = 1, stride = 1; axis < PATTERN_AXES; stride *= pattern->size[axis++], digit *= STEPS) {
        const int step = move / digit % STEPS, size = pattern->size[axis];
        const int distances[STEPS] = {0, 1, -1, 1 - size, size - 1};
        result.mirror += mirrors[step] * digit;
        result.offset += distances[step] * stride;
        result.pairs *= step == STAY ? size : step <= DOWN ? size - 1 : pattern->is_periodic[axis] && size > 2;
        result.wraps |= step > DOWN;
        result.moved += step != STAY;
        result.axis = step == STAY ? result.axis : axis;
    }
    return result;
}

static bool is_one_way(const EdgeSum *moves) {
    const double up = moves[UP].weight + moves[WRAP_UP].weight, down = moves[DOWN].weight + moves[WRAP_DOWN].weight;
    return fmax(up, down) >= LEAST_SHARE * (up + down);
}

static bool stands_out(const PairKind *kind, double least_mean) {
    return kind->talking >= LEAST_COVERAGE * kind->pairs && kind->weight >= least_mean * kind->edges;
}

// Fills in the share and coverage of a stencil. Returns its merit, in which silent pairs and those
// that only hold noise count against it; 0 if some kind of its pairs is missing or lost in the noise.
static double fit_stencil(const TrafficGraph *graph, const EdgeSum *moves, Pattern *pattern) {
    PairKind faces[PATTERN_AXES] = {{0}}, wraps[PATTERN_AXES] = {{0}}, diagonals = {0}, corners = {0};
    double weight = 0, pairs = 0, talking = 0, wanted = 0;
    for (int i = 1; i < MOVES; i++) {
        const StencilMove move = move_of(i, pattern);
        if (move.mirror < i || move.pairs == 0 || (move.moved > 1 && !pattern->has_corners))
            continue;
        PairKind *kind = move.moved == 1   ? (move.wraps ? &wraps[move.axis] : &faces[move.axis])
                         : move.moved == 2 ? &diagonals
                                           : &corners; // which a 19-point stencil lacks
        const EdgeSum there = moves[i], back = moves[move.mirror];
        kind->weight += there.weight + back.weight;
        kind->edges += there.edges + back.edges;
        kind->talking += fmax(there.edges, back.edges);
        kind->pairs += move.pairs;
        weight += there.weight + back.weight;
        pairs += 2 * move.pairs;
        talking += kind == &corners ? 0 : fmax(there.edges, back.edges);
        wanted += kind == &corners ? 0 : move.pairs;
    }
    // With no pair left over, only its direction tells a ring of three from an all-to-all.
    if (pairs >= all_pairs(graph) && !(pattern->axis_count == 1 && is_one_way(moves)))
        return 0;
    const double noise = LEAST_CONTRAST * (graph->total - weight) / fmax(all_pairs(graph) - pairs, 1);
    bool fits = stands_out(&diagonals, noise);
    for (int axis = 0; fits && axis < pattern->axis_count; axis++)
        fits = stands_out(&faces[axis], noise) &&
               stands_out(&wraps[axis], fmax(noise, LEAST_WRAP * faces[axis].weight / faces[axis].edges));
    pattern->share = weight / graph->total;
    pattern->coverage = talking / wanted;
    const double merit = pattern->coverage * pattern->share / (1 + noise * pairs / graph->total);
    return fits && pattern->share >= LEAST_SHARE ? merit : 0;
}

// Rules most grids out by the distances between ranks alone, without a pass over the edges.
static bool is_plausible(const TrafficGraph *graph, Pattern grid) {
    int seen[MOVES];
    size_t count = 0;
    double weight = 0;
    for (int axis = 0; axis < PATTERN_AXES; axis++)
        grid.is_periodic[axis] = true;
    for (int i = 1; i < MOVES; i++) {
        const StencilMove move = move_of(i, &grid);
        bool is_new = move.pairs > 0 && move.offset > 0;
        for (size_t j = 0; is_new && j < count; j++)
            is_new = seen[j] != move.offset;
        if (is_new)
            weight += graph->offsets[seen[count++] = move.offset].weight;
    }
    const double noise = LEAST_CONTRAST * (graph->total - weight) / all_pairs(graph);
    for (int axis = 0, stride = 1; axis < grid.axis_count; stride *= grid.size[axis++]) {
        const EdgeSum along = graph->offsets[stride];
        const double pairs = (double)graph->ranks / grid.size[axis] * (grid.size[axis] - 1);
        if (along.edges < LEAST_COVERAGE * pairs || along.weight < noise * pairs)
            return false;
    }
    return weight >= LEAST_SHARE * graph->total;
}

static void try_grid(const TrafficGraph *graph, int x, int y, int z, Pattern *best, double *best_merit) {
    Pattern pattern = {PATTERN_STENCIL, .axis_count = 1 + (y > 1) + (z > 1), .size = {x, y, z}};
    if (!is_plausible(graph, pattern))
        return;
    EdgeSum moves[MOVES] = {{0}};
    sum_moves(graph, pattern.size, moves);
    // The simpler variants come first, and a later one must explain more.
    for (int variant = 0; variant < (pattern.axis_count > 1 ? 2 : 1) << PATTERN_AXES; variant++) {
        for (int axis = 0; axis < PATTERN_AXES; axis++)
            pattern.is_periodic[axis] = variant >> axis & 1 && pattern.size[axis] > 2;
        pattern.has_corners = variant >> PATTERN_AXES;
        const double merit = fit_stencil(graph, moves, &pattern);
        if (merit <= *best_merit + 1e-12)
            continue;
        *best_merit = merit;
        *best = pattern;
        if (pattern.axis_count == 1 && pattern.is_periodic[0] && is_one_way(moves))
            best->kind = PATTERN_RING;
    }
}

static bool find_stencil(const TrafficGraph *graph, Pattern *pattern) {
    LIST(int) divisors = {0};
    for (int divisor = 2; divisor <= graph->ranks / 2; divisor++)
        if (graph->ranks % divisor == 0)
            LIST_PUSH(&divisors, divisor);
    double merit = 0;
    try_grid(graph, graph->ranks, 1, 1, pattern, &merit);
    for (size_t i = 0; i < divisors.count; i++)
        try_grid(graph, divisors.items[i], graph->ranks / divisors.items[i], 1, pattern, &merit);
    for (size_t i = 0; i < divisors.count; i++) {
        const int rest = graph->ranks / divisors.items[i];
        for (size_t j = 0; j < divisors.count && divisors.items[j] < rest; j++)
            if (rest % divisors.items[j] == 0)
                try_grid(graph, divisors.items[i], divisors.items[j], rest / divisors.items[j], pattern, &merit);
    }
    free(divisors.items);
    return pattern->kind != PATTERN_NONE;
}

// ---- The others

static bool accept(Pattern *pattern, PatternKind kind, double share, double coverage) {
    if (share < LEAST_SHARE || coverage < LEAST_COVERAGE)
        return false;
    *pattern = (Pattern){kind, share, coverage, .size = {1, 1, 1}};
    return true;
}

static bool find_butterfly(const TrafficGraph *graph, Pattern *pattern) {
    if (graph->ranks < LEAST_BUTTERFLY || __builtin_popcount((unsigned)graph->ranks) != 1)
        return false;
    EdgeSum stages[32] = {{0}};
    for (size_t i = 0; i < graph->edges->count; i++) {
        const unsigned bits = (unsigned)(graph->edges->items[i].src ^ graph->edges->items[i].dst);
        if (bits && !(bits & (bits - 1)))
            add_edge(&stages[__builtin_ctz(bits)], weight_of(&graph->edges->items[i]));
    }
    const int count = __builtin_ctz((unsigned)graph->ranks);
    double weight = 0, coverage = 1;
    for (int stage = 0; stage < count; stage++)
        weight += stages[stage].weight;
    const double noise = LEAST_CONTRAST * (graph->total - weight) / (all_pairs(graph) - (double)graph->ranks * count);
    for (int stage = 0; stage < count; stage++)
        coverage = fmin(coverage, stages[stage].weight < noise * graph->ranks ? 0 : stages[stage].edges / graph->ranks);
    return accept(pattern, PATTERN_BUTTERFLY, weight / graph->total, coverage);
}

static bool find_master(const TrafficGraph *graph, Pattern *pattern) {
    EdgeSum *sent = memory_alloc(2 * (size_t)graph->ranks, sizeof *sent), *received = sent + graph->ranks;
    for (size_t i = 0; i < graph->edges->count; i++) {
        const TrafficEdge *edge = &graph->edges->items[i];
        add_edge(&sent[edge->src], weight_of(edge));
        add_edge(&received[edge->dst], weight_of(edge));
    }
    int master = 0;
    for (int rank = 1; rank < graph->ranks; rank++)
        if (sent[rank].weight + received[rank].weight > sent[master].weight + received[master].weight)
            master = rank;
    const bool found =
        accept(pattern, PATTERN_MASTER_WORKERS, (sent[master].weight + received[master].weight) / graph->total,
               fmax(sent[master].edges, received[master].edges) / (graph->ranks - 1));
    pattern->master = found ? master : 0;
    free(sent);
    return found;
}

static bool find_all_to_all(const TrafficGraph *graph, Pattern *pattern) {
    const double least = EVEN_WEIGHT * graph->total / all_pairs(graph);
    double talking = 0;
    for (size_t i = 0; i < graph->edges->count; i++)
        talking += weight_of(&graph->edges->items[i]) >= least;
    return talking >= EVEN_PAIRS * all_pairs(graph) &&
           accept(pattern, PATTERN_ALL_TO_ALL, 1, talking / all_pairs(graph));
}

Pattern pattern_find(const TrafficEdges *edges, int ranks) {
    Pattern pattern = {.size = {1, 1, 1}};
    if (ranks < LEAST_RANKS)
        return pattern;
    TrafficGraph graph = {edges, ranks, .offsets = memory_alloc((size_t)ranks, sizeof *graph.offsets)};
    for (size_t i = 0; i < edges->count; i++) {
        const double weight = weight_of(&edges->items[i]);
        graph.total += weight;
        add_edge(&graph.offsets[abs(edges->items[i].dst - edges->items[i].src)], weight);
    }
    if (graph.total > 0 && !find_butterfly(&graph, &pattern) && !find_stencil(&graph, &pattern) &&
        !find_master(&graph, &pattern))
        find_all_to_all(&graph, &pattern);
    free(graph.offsets);
    return pattern;
}

static void add_stencil(Buffer *out, const Pattern *pattern) {
    int periodic = 0, long_axes = 0;
    buffer_format(out, "%d-D stencil", pattern->axis_count);
    for (int axis = 0; axis < pattern->axis_count; axis++) {
        periodic += pattern->is_periodic[axis];
        long_axes += pattern->size[axis] > 2;
        if (pattern->axis_count > 1)
            buffer_format(out, "%s%d", axis ? "x" : " on a ", pattern->size[axis]);
    }
    buffer_add(out, pattern->axis_count > 1 ? " grid" : "");
    if (periodic)
        buffer_add(out, pattern->axis_count > 1 ? ", periodic" : ", periodic (a two-way ring)");
    for (int axis = 0, named = 0; periodic < long_axes && axis < pattern->axis_count; axis++)
        if (pattern->is_periodic[axis])
            buffer_format(out, " %s %c", named++ ? "and" : "in", 'x' + axis);
    buffer_add(out, pattern->has_corners ? ", with corners" : "");
}

const char *pattern_describe(const Pattern *pattern, Arena *arena) {
    static const char *const names[] = {[PATTERN_NONE] = "",
                                        [PATTERN_STENCIL] = "",
                                        [PATTERN_RING] = "ring",
                                        [PATTERN_ALL_TO_ALL] = "all-to-all",
                                        [PATTERN_MASTER_WORKERS] = "master and workers",
                                        [PATTERN_BUTTERFLY] = "butterfly"};
    Buffer text = {0};
    buffer_add(&text, names[pattern->kind]);
    if (pattern->kind == PATTERN_STENCIL)
        add_stencil(&text, pattern);
    if (pattern->kind == PATTERN_MASTER_WORKERS)
        buffer_format(&text, ", led by rank %d", pattern->master);
    return buffer_into_arena(&text, arena);
}
