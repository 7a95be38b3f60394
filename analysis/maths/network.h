// A machine's network, as a torus, mesh or tree of vertices with directed links, and the routes through it.
#pragma once

#include "base/arena.h"

enum { NETWORK_DIMENSION_LIMIT = 8, NETWORK_VERTEX_LIMIT = 1024 * 1024 };

typedef struct {
    size_t vertex_count;
    // A torus or mesh. Vertices are numbered with the last dimension fastest, as MPI numbers a Cartesian grid.
    size_t dimension_count; // 0 for a tree
    size_t sizes[NETWORK_DIMENSION_LIMIT], strides[NETWORK_DIMENSION_LIMIT];
    bool wraps[NETWORK_DIMENSION_LIMIT];
    const uint32_t *coordinates; // dimension_count for each vertex
    // A tree of nodes and switches.
    const size_t *parents, *depths; // a root has NO_INDEX and 0
} Network;

// Bytes from one rank to another.
typedef struct {
    uint32_t from, to;
    double bytes;
} NetworkFlow;

typedef LIST(NetworkFlow) NetworkFlows;

// A shape such as 4x4x8, or coordinates, of up to NETWORK_DIMENSION_LIMIT numbers. Returns their count; 0 for other
// text.
size_t network_parse_numbers(const char *text, const char *separators, size_t *numbers);
// A ring of two has one cable, so it does not wrap.
Network network_grid(const size_t *sizes, const bool *wraps, size_t dimension_count, Arena *arena);
// False if the parents form a cycle.
bool network_tree(const size_t *parents, size_t vertex_count, Arena *arena, Network *network);
size_t network_root(const Network *network, size_t vertex);

static inline size_t network_coordinate(const Network *network, size_t vertex, size_t dimension) {
    return network->coordinates[vertex * network->dimension_count + dimension];
}

// Links are numbered below this; not every number is a link.
size_t network_link_limit(const Network *network);
size_t network_grid_link(const Network *network, size_t vertex, size_t dimension, bool is_backward);
// False if there is no such link.
bool network_link_ends(const Network *network, size_t link, size_t *from, size_t *to);
// NO_INDEX unless they are neighbours.
size_t network_link_between(const Network *network, size_t from, size_t to);

// In a tree, both vertices must have the same root.
size_t network_hops(const Network *network, size_t from, size_t to);
// The most links that a route can have.
size_t network_longest_route(const Network *network);
// Writes the links in order and returns their count. A grid is crossed one dimension after another, the first one
// first, by the shorter way round, and forwards at a tie.
size_t network_route(const Network *network, size_t from, size_t to, size_t *links);

// `vertex_of` gives each rank's vertex.
double network_hop_bytes(const Network *network, const NetworkFlows *flows, const size_t *vertex_of);
// The bytes on each link.
double *network_loads(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, Arena *arena);
// The flows whose route takes the link. It reports no progress, so the UI thread may call it.
NetworkFlows network_flows_over(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, size_t link,
                                Arena *arena);
