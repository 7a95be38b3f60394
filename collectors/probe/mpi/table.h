// A hash table by MPI handle. Entries may share a handle; the newer comes first.
//
// Every use is between table_lock and table_unlock, and a link is valid only that long, since the table may grow;
// entries never move. The lock is real only once abi.is_concurrent is set, which happens as MPI starts or makes a
// thread communicator, before a second thread may enter it. It is a spin lock, not recursive, and never taken in a
// signal handler. The table lives in the process's own memory, so a death leaves nothing to repair.
#pragma once

#include "base/mix.h"
#include "collectors/probe/mpi/abi.h"

#pragma GCC visibility push(hidden)

// The first member of whatever a table holds.
typedef struct TableEntry {
    struct TableEntry *next;
    Word handle;
} TableEntry;

enum { TABLE_FIRST_SIZE = 64 };

typedef struct {
    TableEntry **buckets;
    size_t mask, count;
    bool is_locked;
    TableEntry *first_buckets[TABLE_FIRST_SIZE];
} HandleTable;

#define TABLE_EMPTY(table)                                                                                             \
    { (table).first_buckets, TABLE_FIRST_SIZE - 1 }

void table_wait_for_lock(HandleTable *table);

// Below MPI_THREAD_MULTIPLE, the program lets only one thread into MPI at a time.
static inline void table_lock(HandleTable *table) {
    if (__builtin_expect(abi.is_concurrent, 0) && __atomic_test_and_set(&table->is_locked, __ATOMIC_ACQUIRE))
        table_wait_for_lock(table);
}

static inline void table_unlock(HandleTable *table) {
    if (__builtin_expect(abi.is_concurrent, 0))
        __atomic_clear(&table->is_locked, __ATOMIC_RELEASE);
}

// The rest needs the lock.
void table_grow(HandleTable *table);
// A new entry is `size` zeroed bytes; NULL without memory.
TableEntry *table_find_or_add(HandleTable *table, Word handle, size_t size);

static inline TableEntry **table_bucket(const HandleTable *table, Word handle) {
    return &table->buckets[mix_cheaply((uint64_t)handle) & table->mask];
}

// From `link` on, the link to the next entry with that handle, or else to NULL.
static inline TableEntry **table_seek(TableEntry **link, Word handle) {
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static inline TableEntry **table_find(const HandleTable *table, Word handle) {
    return table_seek(table_bucket(table, handle), handle);
}

static inline void table_add(HandleTable *table, TableEntry *entry) {
    if (__builtin_expect(table->count++ == table->mask, 0))
        table_grow(table);
    TableEntry **bucket = table_bucket(table, entry->handle);
    entry->next = *bucket;
    *bucket = entry;
}

static inline void table_remove(HandleTable *table, TableEntry **link) {
    *link = (*link)->next;
    table->count--;
}

#pragma GCC visibility pop
