// The sizes of datatypes. They are kept from MPI_Type_commit on, since another thread or a callback may free a type
// while a call is using it, and MPI must not be asked about it after that.
#pragma once

#include "base/mix.h"
#include "collectors/probe/mpi/abi.h"

#pragma GCC visibility push(hidden)

enum { TYPES_RECENT_BITS = 6, TYPES_SIZE_BITS = 16 };

// Small types that were used lately: a handle above its size, in one word, so that threads need no lock.
extern uint64_t types_recent[1 << TYPES_RECENT_BITS];

// Asks MPI, and returns the size.
uint64_t types_add(Word handle);
// Call before MPI frees it.
void types_withdraw(Word handle);
uint64_t types_find_size(Word handle, uint64_t entered);

static inline uint64_t *types_recent_place(Word type) {
    return &types_recent[mix_cheaply((uint64_t)type) >> (32 - TYPES_RECENT_BITS)];
}

// For a call that began at `entered`, and that has succeeded with this type.
static inline uint64_t types_size(Word argument, uint64_t entered) {
    const Word type = abi_handle(argument);
    const uint64_t recent = __atomic_load_n(types_recent_place(type), __ATOMIC_RELAXED);
    return __builtin_expect(recent >> TYPES_SIZE_BITS == type, 1) ? recent & ((1 << TYPES_SIZE_BITS) - 1)
                                                                  : types_find_size(type, entered);
}

#pragma GCC visibility pop
