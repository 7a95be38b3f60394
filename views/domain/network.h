// A run on its network: the topology, each rank's node, and the traffic to route.
#pragma once

#include "analysis/maths/network.h"
#include "views/view.h"

// clang-format off
#define NETWORK_OPTIONS                                                                                                \
    {"torus", OPTION_TEXT, "AxBx...", .help = "route over a torus of this shape", .key = 'R'},                         \
    {"mesh", OPTION_TEXT, "AxBx...", .help = "route over a mesh of this shape"},                                       \
    {"tree", OPTION_INTEGER, "ID", .help = "route over this imported topology.conf", .minimum = 1, .maximum = 1e15},   \
    {"ranks-per-node", OPTION_INTEGER, "N", .help = "fill nodes with this many ranks, in order", .key = 'p',           \
     .minimum = 1, .maximum = 1e7},                                                                                    \
    {"hosts", OPTION_TEXT, "LIST", .help = "name those nodes, as in n[01-16]"},                                        \
    {"region", OPTION_TEXT, "NAME", .help = "route only the traffic of this marked region"}
// clang-format on

typedef struct {
    Network network;
    const char *words; // "the 4x4 torus"
    size_t rank_count;
    NetworkFlows flows;
    double bytes;
    Names nodes; // the run's; without names of their own they are +n0, +n1 and so on
    bool are_nodes_named;
    size_t *node_of, *vertex_of; // by rank
    Names aliases;               // hosts and switches
    LIST(size_t) alias_vertices;
    const char **vertex_names; // in a tree
    size_t *cables;            // in a tree: how many join each vertex to its parent
} RunNetwork;

// Of the build's one run. It notes what it had to assume.
bool network_read(Build *build, RunNetwork *run);
// A host, a switch, or coordinates such as 0:2:1; NO_INDEX if there is none such.
size_t network_find_vertex(const RunNetwork *run, const char *name);
void network_add_vertex_name(const RunNetwork *run, size_t vertex, Buffer *out);
// Of the run once each rank has taken the place that `places` names.
double network_hop_bytes_at(const RunNetwork *run, const size_t *places, Arena *arena);
