#include "analysis/studies/communication/run_network.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/mapping.h"
#include "analysis/maths/sets.h"
#include "base/number.h"
#include "base/parse/hostlist.h"
#include "base/task.h"
#include "store/datasets/network.h"
#include "store/datasets/placement.h"
#include "store/datasets/traffic.h"

static size_t find_vertex(const RunNetwork *net, const char *name) {
    size_t alias = names_find(&net->aliases, name), numbers[NETWORK_DIMENSION_LIMIT], vertex = 0;
    if (alias == NO_INDEX && strchr(name, '.')) {
        char *short_name = memory_format("%.*s", (int)strcspn(name, "."), name);
        alias = names_find(&net->aliases, short_name);
        free(short_name);
    }
    if (alias < net->alias_vertices.count)
        return net->alias_vertices.items[alias];
    const size_t count = network_parse_numbers(name, ":", numbers);
    for (size_t d = 0; d < count; d++) {
        if (numbers[d] >= net->network.sizes[d])
            return NO_INDEX;
        vertex += numbers[d] * net->network.strides[d];
    }
    return count && count == net->network.dimension_count ? vertex : NO_INDEX;
}

size_t run_network_find_link(const RunNetwork *net, const char *from, const char *to) {
    const size_t a = find_vertex(net, from), b = find_vertex(net, to);
    return a == NO_INDEX || b == NO_INDEX ? NO_INDEX : network_link_between(&net->network, a, b);
}

void run_network_add_name(const RunNetwork *net, size_t vertex, Buffer *out) {
    for (size_t d = 0; d < net->network.dimension_count; d++)
        buffer_format(out, "%s%zu", d ? ":" : "", network_coordinate(&net->network, vertex, d));
    if (net->vertex_names)
        buffer_add(out, net->vertex_names[vertex]);
}

static size_t add_alias(RunNetwork *net, const char *name, size_t vertex, Arena *arena) {
    const size_t alias = names_add(&net->aliases, arena, name);
    if (alias == net->alias_vertices.count)
        ARENA_PUSH(arena, &net->alias_vertices, vertex);
    return alias;
}

static bool read_flows(const Analysis *analysis, RunNetwork *net) {
    const char *region = net->choice.region;
    const Traffic traffic = traffic_read(analysis->store, analysis->arena, net->run->id, region);
    if (traffic.ranks <= 0)
        return error_set(analysis->error, "the run has no traffic in '%.60s'; see `perfkin comm`",
                         region ? region : "all");
    net->rank_count = (size_t)traffic.ranks;
    net->flows.items = ARENA_NEW(analysis->arena, NetworkFlow, traffic.edges.count);
    for (size_t i = 0; i < traffic.edges.count; i++) {
        const TrafficEdge *edge = &traffic.edges.items[i];
        if (isnan(edge->bytes))
            return error_set(analysis->error, "the run's matrix lacks bytes; import a matrix of bytes with --into");
        net->flows.items[net->flows.count++] = (NetworkFlow){(uint32_t)edge->src, (uint32_t)edge->dst, edge->bytes};
        net->bytes += edge->bytes;
    }
    net->share = net->bytes / (net->bytes + traffic.collective.bytes);
    return true;
}

// `known` names the hosts of a run that has none, unless the choice does.
static bool read_hosts(const Analysis *analysis, RunNetwork *net, const Names *known) {
    const Placement placement = placement_read(analysis->store, analysis->arena, net->run->id);
    if (!task_check(analysis->error))
        return false;
    const bool is_filled = net->choice.ranks_per_host > 0;
    const bool has_hosts = !is_filled && placement_has_hosts(&placement, net->rank_count);
    const size_t each = MAX_OF(net->choice.ranks_per_host, 1U);
    const size_t needed = (net->rank_count + each - 1) / each;
    const char *list = net->choice.hosts;
    if (has_hosts && list)
        return error_usage(analysis->error,
                           "the run has hosts of its own; --hosts needs --ranks-per-node to replace them");
    Words hosts = {0};
    const bool ok =
        !list || (hostlist_expand(list, &hosts, analysis->error) &&
                  (hosts.count >= needed ||
                   error_set(analysis->error, "--hosts names %zu nodes, of the %zu needed", hosts.count, needed)));
    for (size_t i = 0; !list && !has_hosts && i < needed && known->count >= needed; i++)
        words_add(&hosts, known->items[i]);
    net->are_hosts_named = has_hosts || hosts.count;
    for (size_t i = 0; !net->are_hosts_named && i < needed; i++)
        words_format(&hosts, "+n%zu", i);
    net->host_of = ARENA_NEW(analysis->arena, size_t, net->rank_count);
    for (size_t rank = 0; ok && rank < net->rank_count; rank++)
        net->host_of[rank] =
            names_add(&net->hosts, analysis->arena, has_hosts ? placement.ranks[rank].host : hosts.items[rank / each]);
    words_free(&hosts);
    if (!has_hosts && !is_filled)
        analysis_caveat(analysis, "Hosts are unknown, so each rank has a node; give --ranks-per-node.");
    return ok && (net->are_hosts_named || !known->count ||
                  error_set(analysis->error, "the network has %zu nodes, of the %zu needed; give --ranks-per-node",
                            known->count, needed));
}

static bool read_grid(const Analysis *analysis, RunNetwork *net, const char *shape, bool is_torus) {
    size_t sizes[NETWORK_DIMENSION_LIMIT];
    bool wraps[NETWORK_DIMENSION_LIMIT];
    const size_t count = network_parse_numbers(shape, "xX", sizes);
    double product = count > 0;
    for (size_t d = 0; d < count; d++) {
        product *= (double)sizes[d];
        wraps[d] = is_torus;
    }
    if (product < 1 || product > NETWORK_VERTEX_LIMIT)
        return error_usage(analysis->error, "'%.40s' is no shape such as 4x4x8, of at most %d dimensions and %d nodes",
                           shape, NETWORK_DIMENSION_LIMIT, NETWORK_VERTEX_LIMIT);
    net->network = network_grid(sizes, wraps, count, analysis->arena);
    net->words = arena_format(analysis->arena, "the %s %s", shape, is_torus ? "torus" : "mesh");
    LIST(HostCoordinates) rows;
    DATASET_READ(analysis->store, analysis->arena, net->run->id, &node_coordinates_dataset, &rows);
    Names known = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const size_t vertex = find_vertex(net, rows.items[i].place);
        if (vertex == NO_INDEX)
            return error_set(analysis->error, "%.60s is at %s, outside %s", rows.items[i].host, rows.items[i].place,
                             net->words);
        add_alias(net, rows.items[i].host, vertex, analysis->arena);
        names_add(&known, analysis->arena, rows.items[i].host);
    }
    if (!read_hosts(analysis, net, &known))
        return false;
    if (known.count)
        return true;
    if (net->hosts.count > net->network.vertex_count)
        return error_set(analysis->error, "%s cannot hold %zu nodes; give a larger one, or --ranks-per-node",
                         net->words, net->hosts.count);
    for (size_t host = 0; host < net->hosts.count; host++)
        add_alias(net, net->hosts.items[host], host, analysis->arena);
    analysis_caveat(analysis, "Nodes fill the grid in order, the last axis fastest.");
    return true;
}

// Switches that share a child become one, level after level, which leaves a tree of bundles of cables.
static bool build_tree(const Analysis *analysis, RunNetwork *net, const NetworkCable *cables, size_t cable_count) {
    Arena *arena = analysis->arena;
    size_t *ends = ARENA_NEW(arena, size_t, 2 * cable_count);
    for (size_t i = 0; i < 2 * cable_count; i++)
        ends[i] = add_alias(net, i % 2 ? cables[i / 2].child : cables[i / 2].parent, 0, arena);
    const size_t count = net->aliases.count;
    size_t *sets = sets_new(count, arena), *parents = ARENA_NEW(arena, size_t, count);
    net->cables = ARENA_NEW(arena, size_t, count);
    for (bool has_joined = true; has_joined;) {
        has_joined = false;
        for (size_t vertex = 0; vertex < count; vertex++) {
            parents[vertex] = NO_INDEX;
            net->cables[vertex] = 0;
        }
        for (size_t i = 0; i < cable_count; i++) {
            const size_t child = sets_find(sets, ends[2 * i + 1]);
            has_joined |= parents[child] != NO_INDEX && sets_join(sets, parents[child], ends[2 * i]);
            parents[child] = sets_find(sets, ends[2 * i]);
            net->cables[child]++;
        }
    }
    size_t *members = ARENA_NEW(arena, size_t, count);
    net->vertex_names = arena_copy(arena, net->aliases.items, count, sizeof(const char *));
    for (size_t i = 0; i < count; i++) {
        const size_t vertex = net->alias_vertices.items[i] = sets_find(sets, i);
        if (members[vertex]++)
            net->vertex_names[vertex] = arena_format(arena, "%s+%zu", net->aliases.items[vertex], members[vertex] - 1);
    }
    for (size_t i = 0; i < count; i++)
        add_alias(net, net->vertex_names[i], i, arena);
    return network_tree(parents, count, arena, &net->network) ||
           error_set(analysis->error,
                     "the switches form a loop, or skip a level; mend topology.conf and import it again");
}

static bool read_tree(const Analysis *analysis, RunNetwork *net) {
    const bool is_named = net->choice.tree > 0;
    const int64_t id = is_named ? net->choice.tree : net->run->id;
    size_t count = 0;
    const NetworkCable *cables = dataset_read(analysis->store, analysis->arena, id, &switches_dataset, &count);
    if (is_named && !count)
        return error_set(analysis->error, "--tree names no imported topology.conf; `perfkin runs` lists the ids");
    Names known = {0};
    for (size_t i = 0; i < count; i++)
        if (cables[i].is_host)
            names_add(&known, analysis->arena, cables[i].child);
    if (!read_hosts(analysis, net, &known))
        return false;
    net->words = count ? "the fat tree" : "one assumed switch";
    if (count)
        return build_tree(analysis, net, cables, count);
    analysis_caveat(analysis,
                    "The topology is unknown: give --torus or --mesh, or import topology.conf --into this run.");
    NetworkCable *hub = ARENA_NEW(analysis->arena, NetworkCable, net->hosts.count);
    for (size_t i = 0; i < net->hosts.count; i++)
        hub[i] = (NetworkCable){"(switch)", net->hosts.items[i], true};
    return build_tree(analysis, net, hub, net->hosts.count);
}

static bool read_topology(const Analysis *analysis, RunNetwork *net) {
    const char *torus = net->choice.torus, *mesh = net->choice.mesh;
    const int given = (torus != NULL) + (mesh != NULL) + (net->choice.tree > 0);
    if (given > 1)
        return error_usage(analysis->error, "give only one of --torus, --mesh and --tree");
    if (!given) {
        torus = read_attribute(analysis->store, analysis->arena, net->run->id, "torus");
        mesh = read_attribute(analysis->store, analysis->arena, net->run->id, "mesh");
    }
    return torus || mesh ? read_grid(analysis, net, torus ? torus : mesh, torus != NULL) : read_tree(analysis, net);
}

bool run_network_read(const Analysis *analysis, const Run *run, NetworkChoice choice, RunNetwork *net) {
    *net = (RunNetwork){run, choice};
    if (!read_flows(analysis, net) || !task_check(analysis->error) || !read_topology(analysis, net))
        return false;
    net->vertex_of = ARENA_NEW(analysis->arena, size_t, net->rank_count);
    for (size_t rank = 0; rank < net->rank_count; rank++) {
        const char *host = net->hosts.items[net->host_of[rank]];
        const size_t vertex = net->vertex_of[rank] = find_vertex(net, host);
        if (vertex == NO_INDEX)
            return error_set(analysis->error, "%s lacks host %.60s; add it to the file, and import that again",
                             net->words, host);
        if (net->vertex_names && network_root(&net->network, vertex) != network_root(&net->network, net->vertex_of[0]))
            return error_set(analysis->error, "no switch joins %.60s and %.60s; add one to topology.conf",
                             net->hosts.items[0], host);
    }
    return true;
}

const char *run_network_warning(const RunNetwork *net, Arena *arena) {
    return net->share < 0.5 ? arena_format(arena, "Collectives carry %s of the bytes, and their routes are unknown. ",
                                           number_percent(1 - net->share).text)
                            : "";
}

BetterPlacement run_network_improve(const RunNetwork *net, Arena *arena) {
    const size_t *places = mapping_suggest(&net->network, &net->flows, net->vertex_of, net->rank_count, arena);
    size_t *vertices = ARENA_NEW(arena, size_t, net->rank_count);
    for (size_t rank = 0; rank < net->rank_count; rank++)
        vertices[rank] = net->vertex_of[places[rank]];
    return (BetterPlacement){places, network_hop_bytes(&net->network, &net->flows, vertices)};
}
