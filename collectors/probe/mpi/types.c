#include "collectors/probe/mpi/types.h"

#include "collectors/probe/mpi/table.h"

#define NOT_FREED UINT64_MAX

// That of a freed type stays, until MPI gives the handle to another.
typedef struct {
    TableEntry entry;
    uint64_t size, freed; // the second in ticks
} Type;

uint64_t types_recent[1 << TYPES_RECENT_BITS];

static HandleTable table = TABLE_EMPTY(table);

// Needs the lock.
static void update_recent(const Type *type) {
    const uint64_t handle = type->entry.handle;
    const bool fits =
        type->freed == NOT_FREED && !(type->size >> TYPES_SIZE_BITS) && !(handle >> (64 - TYPES_SIZE_BITS));
    uint64_t *place = types_recent_place(type->entry.handle);
    if (fits || *place >> TYPES_SIZE_BITS == handle)
        __atomic_store_n(place, fits ? handle << TYPES_SIZE_BITS | type->size : 0, __ATOMIC_RELAXED);
}

uint64_t types_add(Word handle) {
    int64_t size = 0;
    if (!handle || handle == abi.type_null || mpi.type_size(handle, &size) != 0 || size < 0)
        return 0;
    table_lock(&table);
    Type *type = (Type *)table_find_or_add(&table, handle, sizeof *type);
    if (type) {
        type->size = (uint64_t)size;
        type->freed = NOT_FREED;
        update_recent(type);
    }
    table_unlock(&table);
    return (uint64_t)size;
}

void types_withdraw(Word handle) {
    table_lock(&table);
    Type *type = (Type *)*table_find(&table, handle);
    if (type) {
        type->freed = probe_ticks();
        update_recent(type);
    }
    table_unlock(&table);
}

// Predefined types, and those that MPI hands out committed, are added at their first use.
uint64_t types_find_size(Word handle, uint64_t entered) {
    table_lock(&table);
    const Type *type = (const Type *)*table_find(&table, handle);
    const bool is_known = type && type->freed >= entered;
    const uint64_t size = is_known ? type->size : 0;
    if (is_known)
        update_recent(type);
    table_unlock(&table);
    return is_known ? size : types_add(handle);
}
