#include "base/map.h"

#include <stdlib.h>

static size_t find(const Map *map, uint64_t key) {
    size_t at = key & (map->capacity - 1);
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return at;
}

void *map_get(const Map *map, uint64_t key) {
    return map->count ? map->slots[find(map, key)].value : NULL;
}

static void grow(Map *map) {
    const Map old = *map;
    map->capacity = MAX_OF(2 * old.capacity, 256);
    map->slots = memory_alloc(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            map->slots[find(map, old.slots[i].key)] = old.slots[i];
    free(old.slots);
}

// Moves later entries back into the hole, so that no tombstones pile up (Knuth's algorithm 6.4R).
static void remove_at(Map *map, size_t hole) {
    const size_t mask = map->capacity - 1;
    for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
        if (((at - map->slots[at].key) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void map_set(Map *map, uint64_t key, void *value) {
    if (2 * map->count >= map->capacity)
        grow(map);
    const size_t at = find(map, key);
    if (value) {
        map->count += !map->slots[at].value;
        map->slots[at] = (MapSlot){key, value};
    } else if (map->slots[at].value) {
        remove_at(map, at);
    }
}
