// The replay's allocator, made for entries that come and go by the million.
#pragma once

#include "base/arena.h"

// Items of one size, which live as long as the arena.
typedef struct {
    Arena *arena;
    size_t size;
    void *spare;
} Pool;

// Its content is undefined.
static inline void *pool_take(Pool *pool) {
    void **item = pool->spare;
    if (!item)
        return arena_alloc(pool->arena, 1, pool->size);
    __builtin_memcpy(&pool->spare, item, sizeof pool->spare);
    return item;
}

static inline void pool_give(Pool *pool, void *item) {
    __builtin_memcpy(item, &pool->spare, sizeof pool->spare);
    pool->spare = item;
}
