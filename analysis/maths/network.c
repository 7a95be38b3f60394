#include "analysis/maths/network.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/task.h"

enum { FLOWS_BETWEEN_REPORTS = 4096 };

size_t network_parse_numbers(const char *text, const char *separators, size_t *numbers) {
    for (size_t count = 0; count < NETWORK_DIMENSION_LIMIT && isdigit((unsigned char)*text);) {
        char *end = NULL;
        numbers[count++] = strtoul(text, &end, 10);
        if (!*end || !strchr(separators, *end))
            return *end ? 0 : count;
        text = end + 1;
    }
    return 0;
}

Network network_grid(const size_t *sizes, const bool *wraps, size_t dimension_count, Arena *arena) {
    Network network = {.vertex_count = 1, .dimension_count = dimension_count};
    for (size_t d = dimension_count; d-- > 0;) {
        network.sizes[d] = sizes[d];
        network.wraps[d] = wraps[d] && sizes[d] > 2;
        network.strides[d] = network.vertex_count;
        network.vertex_count *= sizes[d];
    }
    uint32_t *coordinates = ARENA_NEW(arena, uint32_t, network.vertex_count * dimension_count);
    for (size_t vertex = 0; vertex < network.vertex_count; vertex++)
        for (size_t d = 0; d < dimension_count; d++)
            coordinates[vertex * dimension_count + d] = (uint32_t)(vertex / network.strides[d] % sizes[d]);
    network.coordinates = coordinates;
    return network;
}

bool network_tree(const size_t *parents, size_t vertex_count, Arena *arena, Network *network) {
    size_t *depths = ARENA_NEW(arena, size_t, vertex_count);
    *network = (Network){.vertex_count = vertex_count, .parents = parents, .depths = depths};
    for (size_t vertex = 0; vertex < vertex_count; vertex++) {
        size_t steps = 0, known = vertex;
        for (; parents[known] != NO_INDEX && !depths[known]; known = parents[known])
            if (++steps > vertex_count)
                return false;
        for (size_t below = vertex; below != known; below = parents[below])
            depths[below] = depths[known] + steps--;
    }
    return true;
}

size_t network_root(const Network *network, size_t vertex) {
    while (network->parents[vertex] != NO_INDEX)
        vertex = network->parents[vertex];
    return vertex;
}

// In a tree a vertex owns both links to its parent: the even one leads up and the odd one down.
size_t network_link_limit(const Network *network) {
    return 2 * network->vertex_count * MAX_OF(network->dimension_count, 1U);
}

size_t network_grid_link(const Network *network, size_t vertex, size_t dimension, bool is_backward) {
    return 2 * (vertex * network->dimension_count + dimension) + is_backward;
}

static size_t neighbour_of(const Network *network, size_t vertex, size_t d, bool is_backward) {
    const size_t last = network->sizes[d] - 1, stride = network->strides[d];
    if (network_coordinate(network, vertex, d) != (is_backward ? 0 : last))
        return is_backward ? vertex - stride : vertex + stride;
    if (!network->wraps[d])
        return NO_INDEX;
    return is_backward ? vertex + last * stride : vertex - last * stride;
}

bool network_link_ends(const Network *network, size_t link, size_t *from, size_t *to) {
    if (network->dimension_count) {
        *from = link / 2 / network->dimension_count;
        *to = neighbour_of(network, *from, link / 2 % network->dimension_count, link % 2);
    } else {
        *from = link % 2 ? network->parents[link / 2] : link / 2;
        *to = link % 2 ? link / 2 : network->parents[link / 2];
    }
    return *from != NO_INDEX && *to != NO_INDEX;
}

size_t network_link_between(const Network *network, size_t from, size_t to) {
    if (!network->dimension_count)
        return network->parents[from] == to ? 2 * from : network->parents[to] == from ? 2 * to + 1 : NO_INDEX;
    for (size_t way = 0; way < 2 * network->dimension_count; way++)
        if (neighbour_of(network, from, way / 2, way % 2) == to)
            return network_grid_link(network, from, way / 2, way % 2);
    return NO_INDEX;
}

// Negative for backwards.
static long steps_along(const Network *network, size_t from, size_t to, size_t d) {
    const long size = (long)network->sizes[d];
    const long direct = (long)network_coordinate(network, to, d) - (long)network_coordinate(network, from, d);
    if (!network->wraps[d])
        return direct;
    const long forward = direct < 0 ? direct + size : direct;
    return 2 * forward <= size ? forward : forward - size;
}

size_t network_hops(const Network *network, size_t from, size_t to) {
    size_t hops = 0;
    for (size_t d = 0; d < network->dimension_count; d++) {
        const long steps = steps_along(network, from, to, d);
        hops += (size_t)(steps < 0 ? -steps : steps);
    }
    for (; !network->dimension_count && from != to; hops++) {
        size_t *deeper = network->depths[from] >= network->depths[to] ? &from : &to;
        *deeper = network->parents[*deeper];
    }
    return hops;
}

size_t network_longest_route(const Network *network) {
    size_t longest = 0;
    for (size_t d = 0; d < network->dimension_count; d++)
        longest += network->sizes[d] - 1;
    for (size_t vertex = 0; !network->dimension_count && vertex < network->vertex_count; vertex++)
        longest = MAX_OF(longest, 2 * network->depths[vertex]);
    return longest;
}

static size_t route_in_tree(const Network *network, size_t from, size_t to, size_t *links) {
    const size_t count = network_hops(network, from, to);
    for (size_t first = 0, end = count; first < end;) {
        if (network->depths[from] >= network->depths[to]) {
            links[first++] = 2 * from;
            from = network->parents[from];
        } else {
            links[--end] = 2 * to + 1;
            to = network->parents[to];
        }
    }
    return count;
}

size_t network_route(const Network *network, size_t from, size_t to, size_t *links) {
    if (!network->dimension_count)
        return route_in_tree(network, from, to, links);
    size_t count = 0;
    for (size_t d = 0; d < network->dimension_count; d++) {
        for (long steps = steps_along(network, from, to, d); steps; steps += steps < 0 ? 1 : -1) {
            links[count++] = network_grid_link(network, from, d, steps < 0);
            from = neighbour_of(network, from, d, steps < 0);
        }
    }
    return count;
}

double network_hop_bytes(const Network *network, const NetworkFlows *flows, const size_t *vertex_of) {
    double sum = 0;
    for (size_t i = 0; i < flows->count; i++) {
        const NetworkFlow *flow = &flows->items[i];
        sum += flow->bytes * (double)network_hops(network, vertex_of[flow->from], vertex_of[flow->to]);
    }
    return sum;
}

static bool goes_on(size_t done, size_t count) {
    return done < count && (done % FLOWS_BETWEEN_REPORTS || task_progress("routing", (double)done / (double)count));
}

double *network_loads(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, Arena *arena) {
    double *loads = ARENA_NEW(arena, double, network_link_limit(network));
    size_t *route = ARENA_NEW(arena, size_t, network_longest_route(network) + 1);
    for (size_t i = 0; goes_on(i, flows->count); i++) {
        const NetworkFlow *flow = &flows->items[i];
        const size_t hops = network_route(network, vertex_of[flow->from], vertex_of[flow->to], route);
        for (size_t hop = 0; hop < hops; hop++)
            loads[route[hop]] += flow->bytes;
    }
    return loads;
}

NetworkFlows network_flows_over(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, size_t link,
                                Arena *arena) {
    NetworkFlows over = {0};
    size_t *route = ARENA_NEW(arena, size_t, network_longest_route(network) + 1);
    for (size_t i = 0; i < flows->count; i++) {
        const NetworkFlow *flow = &flows->items[i];
        const size_t hops = network_route(network, vertex_of[flow->from], vertex_of[flow->to], route);
        for (size_t hop = 0; hop < hops; hop++)
            if (route[hop] == link)
                ARENA_PUSH(arena, &over, *flow);
    }
    return over;
}
