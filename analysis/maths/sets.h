// Disjoint sets of the numbers below a count.
#pragma once

#include "base/arena.h"

static inline size_t *sets_new(size_t count, Arena *arena) {
    size_t *sets = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        sets[i] = i;
    return sets;
}

// The member that stands for its set; sets_join keeps that the least.
static inline size_t sets_find(size_t *sets, size_t member) {
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

// False if they were in one set already.
static inline bool sets_join(size_t *sets, size_t left, size_t right) {
    left = sets_find(sets, left);
    right = sets_find(sets, right);
    sets[MAX_OF(left, right)] = MIN_OF(left, right);
    return left != right;
}
