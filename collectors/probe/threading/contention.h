// Tells whether a lock has to be waited for, so that taking a free one reads no clock and logs nothing.
//
// A lock has a count, found by its address. Where the lock can be tried, the count is of the threads whose try failed,
// and stays in every core's cache while nobody waits. Elsewhere each thread counts itself before it asks for the lock
// and until it gives it up. Locks that share a count are timed needlessly, and no more.
//
// The counts never decide who gets a lock, only what is logged: a waiter joins before it blocks, and a holder looks, or
// leaves, as it releases, and logs its release if anybody is counted. Where all join, the changes of one count have one
// order, so a thread that found the holder counted is seen by it. Where the lock is tried, the holder may look between
// a failed try and the join; that wait is still timed, but no release is logged for it. A thread that is cancelled
// while it is counted makes later releases be logged needlessly.
#pragma once

#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

enum { CONTENTION_COUNTS = 1 << 16 };

extern uint32_t contention_counts[CONTENTION_COUNTS];

// Neighbours stay neighbours, so threads share a cache line here only if their locks do.
static inline uint32_t *contention_count(uint64_t lock) {
    return &contention_counts[lock / sizeof(uint32_t) % CONTENTION_COUNTS];
}

static inline bool contention_exists(uint64_t lock) {
    return __atomic_load_n(contention_count(lock), __ATOMIC_RELAXED) != 0;
}

// Both return whether another thread is counted.
static inline bool contention_join(uint64_t lock) {
    return __atomic_fetch_add(contention_count(lock), 1, __ATOMIC_SEQ_CST) != 0;
}

static inline bool contention_leave(uint64_t lock) {
    return __atomic_sub_fetch(contention_count(lock), 1, __ATOMIC_SEQ_CST) != 0;
}

#pragma GCC visibility pop
