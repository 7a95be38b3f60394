#include "store/datasets/placement.h"

#include <limits.h>
#include <math.h>

#include "base/names.h"
#include "base/text.h"

RankPlace placement_blank(void) {
    return (RankPlace){"", -1, -1, -1, PLACEMENT_BINDING_UNKNOWN, NAN, NO_INDEX};
}

static double stored(int number) {
    return number < 0 ? (double)NAN : number;
}

static int restored(double number) {
    return number >= 0 && number <= INT_MAX ? (int)number : -1;
}

void placement_write(Sink *sink, const RankPlace *ranks, size_t rank_count) {
    if (!rank_count)
        return;
    Arena arena = {0};
    const char **hosts = ARENA_NEW(&arena, const char *, rank_count);
    double *rank = ARENA_NEW(&arena, double, 6 * rank_count), *socket = rank + rank_count, *core = socket + rank_count;
    double *cpu = core + rank_count, *bound = cpu + rank_count, *share = bound + rank_count;
    for (size_t i = 0; i < rank_count; i++) {
        rank[i] = (double)i;
        hosts[i] = ranks[i].host ? ranks[i].host : "";
        socket[i] = stored(ranks[i].socket);
        core[i] = stored(ranks[i].core);
        cpu[i] = stored(ranks[i].cpu);
        bound[i] = stored(ranks[i].binding == PLACEMENT_BINDING_UNKNOWN ? -1 : ranks[i].binding == PLACEMENT_BOUND);
        share[i] = ranks[i].share;
    }
    const DataColumn columns[] = {{"rank", rank}, {"host", .texts = hosts}, {"socket", socket}, {"core", core},
                                  {"cpu", cpu},   {"bound", bound},         {"share", share}};
    sink_dataset(sink, PLACEMENT_DATASET, &(Dataset){columns, COUNT_OF(columns), rank_count});
    arena_free(&arena);
}

static PlacementBinding binding_of(double bound) {
    if (isnan(bound))
        return PLACEMENT_BINDING_UNKNOWN;
    return bound > 0 ? PLACEMENT_BOUND : PLACEMENT_UNBOUND;
}

static RankPlace *from_dataset(const Dataset *data, Arena *arena) {
    const char *const *hosts = run_dataset_texts(data, "host");
    const double *socket = run_dataset_numbers(data, "socket"), *core = run_dataset_numbers(data, "core");
    const double *cpu = run_dataset_numbers(data, "cpu"), *bound = run_dataset_numbers(data, "bound");
    const double *share = run_dataset_numbers(data, "share");
    if (!hosts || !socket || !core || !cpu || !bound || !share)
        return NULL;
    RankPlace *ranks = ARENA_NEW(arena, RankPlace, data->row_count);
    for (size_t i = 0; i < data->row_count; i++)
        ranks[i] = (RankPlace){hosts[i],         restored(socket[i]),  restored(core[i]),
                               restored(cpu[i]), binding_of(bound[i]), share[i]};
    return ranks;
}

static bool is_of_rank(const Location *location) {
    return location->rank >= 0 && location->rank < SINK_LOCATION_LIMIT && text_equal(location->kind, "thread");
}

static RankPlace *from_locations(const LocationList *locations, Arena *arena, size_t *count) {
    *count = 0;
    for (size_t i = 0; i < locations->count; i++)
        if (is_of_rank(&locations->items[i]))
            *count = MAX_OF(*count, (size_t)locations->items[i].rank + 1);
    RankPlace *ranks = ARENA_NEW(arena, RankPlace, *count);
    for (size_t i = 0; i < *count; i++)
        ranks[i] = placement_blank();
    for (size_t i = locations->count; i-- > 0;) { // backwards, so that a rank's first thread wins
        const Location *location = &locations->items[i];
        if (is_of_rank(location)) {
            ranks[location->rank].host = location->host ? location->host : "";
            ranks[location->rank].cpu = location->cpu;
        }
    }
    return ranks;
}

Placement placement_read(Store *store, Arena *arena, int64_t run) {
    const Dataset data = read_dataset(store, arena, run, PLACEMENT_DATASET);
    size_t count = data.row_count;
    RankPlace *ranks = from_dataset(&data, arena);
    if (!ranks) {
        const LocationList locations = read_locations(store, arena, run);
        ranks = from_locations(&locations, arena, &count);
    }
    Names seen = {0};
    for (size_t i = 0; i < count; i++)
        ranks[i].host_index = ranks[i].host[0] ? names_add(&seen, arena, ranks[i].host) : NO_INDEX;
    return (Placement){ranks, count, seen.items, seen.count};
}
