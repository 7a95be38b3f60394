#include "store/datasets/placement.h"

#include <math.h>

#include "base/names.h"
#include "base/text.h"

RankPlace *placement_blank(size_t rank_count, Arena *arena) {
    RankPlace *ranks = ARENA_NEW(arena, RankPlace, rank_count);
    for (size_t rank = 0; rank < rank_count; rank++)
        ranks[rank] = (RankPlace){rank, "", -1, -1, -1, PLACEMENT_BINDING_UNKNOWN, NAN, NO_INDEX};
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
    RankPlace *ranks = placement_blank(*count, arena);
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
    size_t count = 0;
    RankPlace *ranks = dataset_read(store, arena, run, &placement_dataset, &count);
    if (!count) {
        const LocationList locations = read_locations(store, arena, run);
        ranks = from_locations(&locations, arena, &count);
    }
    Names seen = {0};
    for (size_t i = 0; i < count; i++) {
        ranks[i].rank = i;
        ranks[i].host_index = ranks[i].host[0] ? names_add(&seen, arena, ranks[i].host) : NO_INDEX;
    }
    return (Placement){ranks, count, seen.items, seen.count};
}

bool placement_has_hosts(const Placement *placement, size_t rank_count) {
    size_t rank = 0;
    while (rank < placement->rank_count && *placement->ranks[rank].host)
        rank++;
    return rank >= rank_count;
}
