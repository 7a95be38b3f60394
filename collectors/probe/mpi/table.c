#include "collectors/probe/mpi/table.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPINS = 1000, NAP_NS = 1000 };

// A mutex would double the cost of the usual case, in which the lock is free. The holder may need this core, hence the
// nap; unlike nanosleep itself, the system call is no point of cancellation.
void table_wait_for_lock(HandleTable *table) {
    do {
        for (int spins = 1; __atomic_load_n(&table->is_locked, __ATOMIC_RELAXED); spins++)
            if (spins >= SPINS)
                syscall(SYS_nanosleep, &(struct timespec){0, NAP_NS}, NULL);
    } while (__atomic_test_and_set(&table->is_locked, __ATOMIC_ACQUIRE));
}

// Without memory the chains only get longer.
void table_grow(HandleTable *table) {
    const size_t size = table->mask + 1;
    TableEntry **old = table->buckets, **grown = (TableEntry **)calloc(2 * size, sizeof *grown);
    if (!grown)
        return;
    table->buckets = grown;
    table->mask = 2 * size - 1;
    for (size_t i = 0; i < size; i++) {
        TableEntry **ends[2] = {&grown[i], &grown[i + size]};
        for (TableEntry *entry = old[i]; entry; entry = entry->next) {
            const bool is_upper = table_bucket(table, entry->handle) != &grown[i];
            *ends[is_upper] = entry;
            ends[is_upper] = &entry->next;
        }
        *ends[0] = *ends[1] = NULL;
    }
    if (old != table->first_buckets)
        free((void *)old);
}

TableEntry *table_find_or_add(HandleTable *table, Word handle, size_t size) {
    TableEntry *entry = *table_find(table, handle);
    if (!entry && (entry = calloc(1, size))) {
        entry->handle = handle;
        table_add(table, entry);
    }
    return entry;
}
