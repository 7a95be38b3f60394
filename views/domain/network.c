#include "views/domain/network.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/maths/sets.h"
#include "base/parse/hostlist.h"
#include "base/task.h"
#include "store/datasets/network.h"
#include "store/datasets/placement.h"
#include "store/datasets/traffic.h"

// Returns the count, or 0 for other text.
static size_t parse_numbers(const char *text, const char *separators, size_t *numbers) {
    for (size_t count = 0; count < NETWORK_DIMENSION_LIMIT && isdigit((unsigned char)*text);) {
        char *end = NULL;
        numbers[count++] = strtoul(text, &end, 10);
        if (!*end || !strchr(separators, *end))
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

size_t network_find_vertex(const RunNetwork *run, const char *name) {
    size_t alias = names_find(&run->aliases, name), numbers[NETWORK_DIMENSION_LIMIT], vertex = 0;
    if (alias == NO_INDEX && strchr(name, '.')) {
        char *short_name = memory_format("%.*s", (int)strcspn(name, "."), name);
        alias = names_find(&run->aliases, short_name);
        free(short_name);
    }
    if (alias < run->alias_vertices.count)
        return run->alias_vertices.items[alias];
    const size_t count = parse_numbers(name, ":", numbers);
    for (size_t d = 0; d < count; d++) {
        if (numbers[d] >= run->network.sizes[d])
            return NO_INDEX;
        vertex += numbers[d] * run->network.strides[d];
    }
    return count && count == run->network.dimension_count ? vertex : NO_INDEX;
}

void network_add_vertex_name(const RunNetwork *run, size_t vertex, Buffer *out) {
    for (size_t d = 0; d < run->network.dimension_count; d++)
        buffer_format(out, "%s%zu", d ? ":" : "", network_coordinate(&run->network, vertex, d));
    if (run->vertex_names)
        buffer_add(out, run->vertex_names[vertex]);
}

static size_t add_alias(RunNetwork *run, const char *name, size_t vertex, Arena *arena) {
    const size_t alias = names_add(&run->aliases, arena, name);
    if (alias == run->alias_vertices.count)
        ARENA_PUSH(arena, &run->alias_vertices, vertex);
    return alias;
}

static bool read_flows(Build *build, RunNetwork *run) {
    const char *region = options_text(build->options, "region");
    const Traffic traffic = traffic_read(build->store, build->arena, build->runs.items[0].id, region);
    if (traffic.ranks <= 0)
        return error_set(build->error, "the run has no traffic in '%.60s'; see `perfkin comm`",
                         region ? region : "all");
    run->rank_count = (size_t)traffic.ranks;
    run->flows.items = ARENA_NEW(build->arena, NetworkFlow, traffic.edges.count);
    for (size_t i = 0; i < traffic.edges.count; i++) {
        const TrafficEdge *edge = &traffic.edges.items[i];
        if (isnan(edge->bytes))
            return error_set(build->error, "the run's matrix lacks bytes; import a matrix of bytes with --into");
        run->flows.items[run->flows.count++] = (NetworkFlow){(uint32_t)edge->src, (uint32_t)edge->dst, edge->bytes};
        run->bytes += edge->bytes;
    }
    return true;
}

// `known` names the nodes of a run that has no hosts, unless --hosts does.
static bool read_nodes(Build *build, RunNetwork *run, const Names *known) {
    const Placement placement = placement_read(build->store, build->arena, build->runs.items[0].id);
    if (!task_check(build->error))
        return false;
    const bool is_filled = options_given(build->options, "ranks-per-node");
    bool has_hosts = !is_filled && placement.rank_count >= run->rank_count;
    for (size_t rank = 0; has_hosts && rank < run->rank_count; rank++)
        has_hosts = *placement.ranks[rank].host;
    const size_t each = is_filled ? (size_t)options_number(build->options, "ranks-per-node") : 1;
    const size_t needed = (run->rank_count + each - 1) / each;
    const char *list = options_text(build->options, "hosts");
    if (has_hosts && list)
        return error_usage(build->error,
                           "the run has hosts of its own; --hosts needs --ranks-per-node to replace them");
    Words hosts = {0};
    const bool ok =
        !list || (hostlist_expand(list, &hosts, build->error) &&
                  (hosts.count >= needed ||
                   error_set(build->error, "--hosts names %zu nodes, of the %zu needed", hosts.count, needed)));
    for (size_t i = 0; !list && !has_hosts && i < needed && known->count >= needed; i++)
        words_add(&hosts, known->items[i]);
    run->are_nodes_named = has_hosts || hosts.count;
    for (size_t i = 0; !run->are_nodes_named && i < needed; i++)
        words_format(&hosts, "+n%zu", i);
    run->node_of = ARENA_NEW(build->arena, size_t, run->rank_count);
    for (size_t rank = 0; ok && rank < run->rank_count; rank++)
        run->node_of[rank] =
            names_add(&run->nodes, build->arena, has_hosts ? placement.ranks[rank].host : hosts.items[rank / each]);
    words_free(&hosts);
    if (!has_hosts && !is_filled)
        page_note(build->page, "Hosts are unknown, so each rank has a node; give --ranks-per-node.");
    return ok && (run->are_nodes_named || !known->count ||
                  error_set(build->error, "the network has %zu nodes, of the %zu needed; give --ranks-per-node",
                            known->count, needed));
}

static bool read_grid(Build *build, RunNetwork *run, const char *shape, bool is_torus) {
    size_t sizes[NETWORK_DIMENSION_LIMIT];
    bool wraps[NETWORK_DIMENSION_LIMIT];
    const size_t count = parse_numbers(shape, "xX", sizes);
    double product = count > 0;
    for (size_t d = 0; d < count; d++) {
        product *= (double)sizes[d];
        wraps[d] = is_torus;
    }
    if (product < 1 || product > NETWORK_VERTEX_LIMIT)
        return error_usage(build->error, "'%.40s' is no shape such as 4x4x8, of at most %d dimensions and %d nodes",
                           shape, NETWORK_DIMENSION_LIMIT, NETWORK_VERTEX_LIMIT);
    run->network = network_grid(sizes, wraps, count, build->arena);
    run->words = arena_format(build->arena, "the %s %s", shape, is_torus ? "torus" : "mesh");
    LIST(HostCoordinates) rows;
    DATASET_READ(build->store, build->arena, build->runs.items[0].id, &node_coordinates_dataset, &rows);
    Names known = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const size_t vertex = network_find_vertex(run, rows.items[i].place);
        if (vertex == NO_INDEX)
            return error_set(build->error, "%.60s is at %s, outside %s", rows.items[i].host, rows.items[i].place,
                             run->words);
        add_alias(run, rows.items[i].host, vertex, build->arena);
        names_add(&known, build->arena, rows.items[i].host);
    }
    if (!read_nodes(build, run, &known))
        return false;
    if (known.count)
        return true;
    if (run->nodes.count > run->network.vertex_count)
        return error_set(build->error, "%s cannot hold %zu nodes; give a larger one, or --ranks-per-node", run->words,
                         run->nodes.count);
    for (size_t node = 0; node < run->nodes.count; node++)
        add_alias(run, run->nodes.items[node], node, build->arena);
    page_note(build->page, "Nodes fill the grid in order, the last axis fastest.");
    return true;
}

// Switches that share a child become one, level after level, which leaves a tree of bundles of cables.
static bool build_tree(Build *build, RunNetwork *run, const NetworkCable *cables, size_t cable_count) {
    Arena *arena = build->arena;
    size_t *ends = ARENA_NEW(arena, size_t, 2 * cable_count);
    for (size_t i = 0; i < 2 * cable_count; i++)
        ends[i] = add_alias(run, i % 2 ? cables[i / 2].child : cables[i / 2].parent, 0, arena);
    const size_t count = run->aliases.count;
    size_t *sets = sets_new(count, arena), *parents = ARENA_NEW(arena, size_t, count);
    run->cables = ARENA_NEW(arena, size_t, count);
    for (bool has_joined = true; has_joined;) {
        has_joined = false;
        for (size_t vertex = 0; vertex < count; vertex++) {
            parents[vertex] = NO_INDEX;
            run->cables[vertex] = 0;
        }
        for (size_t i = 0; i < cable_count; i++) {
            const size_t child = sets_find(sets, ends[2 * i + 1]);
            has_joined |= parents[child] != NO_INDEX && sets_join(sets, parents[child], ends[2 * i]);
            parents[child] = sets_find(sets, ends[2 * i]);
            run->cables[child]++;
        }
    }
    size_t *members = ARENA_NEW(arena, size_t, count);
    run->vertex_names = arena_copy(arena, run->aliases.items, count, sizeof(const char *));
    for (size_t i = 0; i < count; i++) {
        const size_t vertex = run->alias_vertices.items[i] = sets_find(sets, i);
        if (members[vertex]++)
            run->vertex_names[vertex] = arena_format(arena, "%s+%zu", run->aliases.items[vertex], members[vertex] - 1);
    }
    for (size_t i = 0; i < count; i++)
        add_alias(run, run->vertex_names[i], i, arena);
    return network_tree(parents, count, arena, &run->network) ||
           error_set(build->error, "the switches form a loop, or skip a level; mend topology.conf and import it again");
}

static bool read_tree(Build *build, RunNetwork *run) {
    const bool is_named = options_given(build->options, "tree");
    const int64_t id = is_named ? (int64_t)options_number(build->options, "tree") : build->runs.items[0].id;
    size_t count = 0;
    const NetworkCable *cables = dataset_read(build->store, build->arena, id, &switches_dataset, &count);
    if (is_named && !count)
        return error_set(build->error, "--tree names no imported topology.conf; `perfkin runs` lists the ids");
    Names known = {0};
    for (size_t i = 0; i < count; i++)
        if (cables[i].is_host)
            names_add(&known, build->arena, cables[i].child);
    if (!read_nodes(build, run, &known))
        return false;
    run->words = count ? "the fat tree" : "one assumed switch";
    if (count)
        return build_tree(build, run, cables, count);
    page_note(build->page, "The topology is unknown: give --torus or --mesh, or import topology.conf --into this run.");
    NetworkCable *hub = ARENA_NEW(build->arena, NetworkCable, run->nodes.count);
    for (size_t i = 0; i < run->nodes.count; i++)
        hub[i] = (NetworkCable){"(switch)", run->nodes.items[i], true};
    return build_tree(build, run, hub, run->nodes.count);
}

static bool read_topology(Build *build, RunNetwork *run) {
    const char *torus = options_text(build->options, "torus"), *mesh = options_text(build->options, "mesh");
    const int given = (torus != NULL) + (mesh != NULL) + options_given(build->options, "tree");
    if (given > 1)
        return error_usage(build->error, "give only one of --torus, --mesh and --tree");
    if (!given) {
        torus = read_attribute(build->store, build->arena, build->runs.items[0].id, "torus");
        mesh = read_attribute(build->store, build->arena, build->runs.items[0].id, "mesh");
    }
    return torus || mesh ? read_grid(build, run, torus ? torus : mesh, torus != NULL) : read_tree(build, run);
}

bool network_read(Build *build, RunNetwork *run) {
    *run = (RunNetwork){0};
    if (!read_flows(build, run) || !task_check(build->error) || !read_topology(build, run))
        return false;
    run->vertex_of = ARENA_NEW(build->arena, size_t, run->rank_count);
    for (size_t rank = 0; rank < run->rank_count; rank++) {
        const char *host = run->nodes.items[run->node_of[rank]];
        const size_t vertex = run->vertex_of[rank] = network_find_vertex(run, host);
        if (vertex == NO_INDEX)
            return error_set(build->error, "%s lacks host %.60s; add it to the file, and import that again", run->words,
                             host);
        if (run->vertex_names && network_root(&run->network, vertex) != network_root(&run->network, run->vertex_of[0]))
            return error_set(build->error, "no switch joins %.60s and %.60s; add one to topology.conf",
                             run->nodes.items[0], host);
    }
    return true;
}

double network_hop_bytes_at(const RunNetwork *run, const size_t *places, Arena *arena) {
    size_t *vertices = ARENA_NEW(arena, size_t, run->rank_count);
    for (size_t rank = 0; rank < run->rank_count; rank++)
        vertices[rank] = run->vertex_of[places[rank]];
    return network_hop_bytes(&run->network, &run->flows, vertices);
}
