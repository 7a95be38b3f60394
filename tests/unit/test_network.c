#include "analysis/maths/mapping.h"
#include "tests/unit/support.h"

static NetworkFlows random_flows(uint64_t *seed, size_t ranks, Arena *arena) {
    NetworkFlows flows = {0};
    for (size_t i = 0; i < 3 * ranks; i++)
        ARENA_PUSH(arena, &flows,
                   (NetworkFlow){(uint32_t)random_below(seed, ranks), (uint32_t)random_below(seed, ranks),
                                 (double)random_below(seed, 1000)});
    return flows;
}

static Network random_network(uint64_t *seed, Arena *arena) {
    size_t sizes[4], *parents = ARENA_NEW(arena, size_t, 20);
    bool wraps[4];
    for (size_t d = 0; d < 4; d++) {
        sizes[d] = 1 + random_below(seed, 5);
        wraps[d] = random_below(seed, 2);
    }
    Network network = network_grid(sizes, wraps, 1 + random_below(seed, 4), arena);
    for (size_t vertex = 0; vertex < 20; vertex++)
        parents[vertex] = vertex ? random_below(seed, vertex) : NO_INDEX;
    if (random_below(seed, 3) == 0)
        assert_true(network_tree(parents, 20, arena, &network));
    return network;
}

static double hop_bytes_at(const Network *network, const NetworkFlows *flows, const size_t *vertex_of, size_t ranks,
                           Arena *arena) {
    const size_t *places = mapping_suggest(network, flows, vertex_of, ranks, arena);
    size_t *vertices = ARENA_NEW(arena, size_t, ranks), *uses = ARENA_NEW(arena, size_t, ranks);
    for (size_t rank = 0; rank < ranks; rank++) {
        assert_true(places[rank] < ranks && uses[places[rank]]++ == 0);
        vertices[rank] = vertex_of[places[rank]];
    }
    return network_hop_bytes(network, flows, vertices);
}

static void loads_add_up_and_a_suggestion_is_a_permutation_that_is_never_worse(void **state) {
    (void)state;
    for (uint64_t trial = 1; trial <= 150; trial++) {
        Arena arena = {0};
        uint64_t seed = trial;
        const Network network = random_network(&seed, &arena);
        const size_t ranks = 1 + random_below(&seed, 40);
        const NetworkFlows flows = random_flows(&seed, ranks, &arena);
        size_t vertex_of[40] = {0};
        for (size_t rank = 0; rank < ranks; rank++)
            vertex_of[rank] = random_below(&seed, network.vertex_count);
        const double *loads = network_loads(&network, &flows, vertex_of, &arena);
        double sum = 0;
        for (size_t link = 0; link < network_link_limit(&network); link++)
            sum += loads[link];
        assert_near(sum, network_hop_bytes(&network, &flows, vertex_of), 0);
        assert_true(hop_bytes_at(&network, &flows, vertex_of, ranks, &arena) <= sum);
        arena_free(&arena);
    }
}

static void a_shuffled_stencil_gets_most_of_its_loss_back(void **state) {
    (void)state;
    enum { RANKS = 512 };
    for (size_t side = 4; side <= 8; side += 4) {
        Arena arena = {0};
        uint64_t seed = side;
        const Network torus = network_grid((const size_t[]){side, side, side}, (const bool[]){1, 1, 1}, 3, &arena);
        NetworkFlows flows = {0};
        size_t vertex_of[RANKS];
        for (uint32_t rank = 0; rank < RANKS; rank++) {
            for (uint32_t stride = 1; stride < RANKS; stride *= 8)
                ARENA_PUSH(&arena, &flows,
                           (NetworkFlow){rank, rank / stride % 8 == 7 ? rank - 7 * stride : rank + stride, 1});
            const size_t other = random_below(&seed, rank + 1);
            vertex_of[rank] = other == rank ? 0 : vertex_of[other];
            vertex_of[other] = rank % torus.vertex_count;
        }
        // At best each flow takes one hop, or with 2x2x2 ranks on a node every other flow does.
        const double ideal = 3.0 * RANKS * (double)side / 8, shuffled = network_hop_bytes(&torus, &flows, vertex_of);
        assert_near((shuffled - hop_bytes_at(&torus, &flows, vertex_of, RANKS, &arena)) / (shuffled - ideal), 1, 0.2);
        arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_add_up_and_a_suggestion_is_a_permutation_that_is_never_worse),
        cmocka_unit_test(a_shuffled_stencil_gets_most_of_its_loss_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
