#include "analysis/studies/profile/locations.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

Locations locations_read(const Analysis *analysis, const Run *run) {
    const LocationList list = read_locations(analysis->store, analysis->arena, run->id);
    Locations locations = {list.items, list.count};
    for (size_t i = 0; i < list.count; i++)
        locations.has_threads |= list.items[i].thread > 0;
    return locations;
}

static int compare_ranks(const void *left, const void *right, const void *context) {
    const Location *locations = context;
    return COMPARE(locations[*(const size_t *)left].rank, locations[*(const size_t *)right].rank);
}

Locations locations_by_rank(const Locations *locations, size_t *rank_of, Arena *arena) {
    size_t *order = memory_alloc(locations->count, sizeof *order), count = 0;
    for (size_t i = 0; i < locations->count; i++)
        order[i] = i;
    memory_sort(order, locations->count, sizeof *order, compare_ranks, locations->items);
    Location *ranks = ARENA_NEW(arena, Location, locations->count);
    for (size_t i = 0; i < locations->count; i++) {
        const Location *location = &locations->items[order[i]];
        if (count == 0 || ranks[count - 1].rank != location->rank)
            ranks[count++] = (Location){location->rank, 0, "thread", location->host, location->cpu};
        rank_of[order[i]] = count - 1;
    }
    free(order);
    return (Locations){ranks, count};
}

void locations_add_name(const Locations *locations, size_t index, Buffer *out) {
    const Location *location = &locations->items[index];
    buffer_format(out, "rank %d", location->rank);
    if (locations->has_threads || !text_equal(location->kind, "thread"))
        buffer_format(out, " %s %d", location->kind, location->thread);
}

const char *locations_name(const Locations *locations, size_t index, Arena *arena) {
    Buffer text = {0};
    locations_add_name(locations, index, &text);
    return buffer_into_arena(&text, arena);
}

NumberText locations_short_name(const Locations *locations, size_t index) {
    const Location *location = &locations->items[index];
    NumberText name;
    if (locations->has_threads)
        snprintf(name.text, sizeof name.text, "%d.%d", location->rank, location->thread);
    else
        snprintf(name.text, sizeof name.text, "%d", location->rank);
    return name;
}

void locations_note_gaps(const Analysis *analysis, const Locations *locations, const Statistics *statistics) {
    if (statistics->zeros && statistics->zeros < statistics->known)
        analysis_caveat(analysis, "The value is 0 on %zu of the %zu locations; they count in the mean.",
                        statistics->zeros, statistics->known);
    if (statistics->known && statistics->known < locations->count)
        analysis_caveat(analysis, "The value is unknown on %zu of the %zu locations; the mean leaves them out.",
                        locations->count - statistics->known, locations->count);
}
