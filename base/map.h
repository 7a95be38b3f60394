// A hash table from 64-bit keys to pointers, made for entries that come and go by the million.
#pragma once

#include "base/memory.h"

typedef struct {
    uint64_t key;
    void *value; // NULL if the slot is free
} MapSlot;

// Keys must be hashes already. A zeroed Map is empty; free `slots` to end.
typedef struct {
    MapSlot *slots;
    size_t count, capacity;
} Map;

void *map_get(const Map *map, uint64_t key);
// A NULL value removes the key.
void map_set(Map *map, uint64_t key, void *value);
