// A run on its network: the topology, each rank's host, and the traffic to route.
#pragma once

#include "analysis/maths/network.h"
#include "analysis/studies/analysis.h"
#include "base/buffer.h"

// Each may be 0 or NULL, which leaves it to the run.
typedef struct {
    const char *torus, *mesh; // a shape, such as 4x4x8
    int64_t tree;             // the run that holds an imported topology.conf
    size_t ranks_per_host;    // fills hosts with the ranks in order
    const char *hosts;        // names those, as in n[01-16]
    const char *region;
} NetworkChoice;

typedef struct {
    const Run *run;
    NetworkChoice choice;
    Network network;
    const char *words; // "the 4x4 torus"
    size_t rank_count;
    NetworkFlows flows;
    double bytes;
    double share; // of those in all traffic, with what collectives were given; NaN if unknown
    Names hosts;  // the run's; without names of their own they are +n0, +n1 and so on
    bool are_hosts_named;
    size_t *host_of, *vertex_of; // by rank
    Names aliases;               // hosts and switches
    LIST(size_t) alias_vertices;
    const char **vertex_names; // in a tree
    size_t *cables;            // in a tree: how many join each vertex to its parent
} RunNetwork;

typedef struct {
    const size_t *places; // for each rank, the rank whose place it takes
    double hop_bytes;
} BetterPlacement;

// It notes what it had to assume.
bool run_network_read(const Analysis *analysis, const Run *run, NetworkChoice choice, RunNetwork *net);
// The link between two hosts, switches, or coordinates such as 0:2:1; NO_INDEX if there is none such.
size_t run_network_find_link(const RunNetwork *net, const char *from, const char *to);
void run_network_add_name(const RunNetwork *net, size_t vertex, Buffer *out);
// A sentence, with a space after it, if collectives carry most bytes; else "".
const char *run_network_warning(const RunNetwork *net, Arena *arena);
// Where it finds nothing better, each rank keeps its place.
BetterPlacement run_network_improve(const RunNetwork *net, Arena *arena);
