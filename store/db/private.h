// The inside of a Store, for the files of store/ alone.
#pragma once

#include "base/names.h"
#include "store/db/sql.h"
#include "store/store.h"

typedef struct {
    const char **names;
    size_t count;
} EventSet;

struct Store {
    Sql sql;
    char *directory;
    const char *path;   // of store.db
    const char *notice; // for the user, until it is taken
    bool is_snapshot;   // `sql` is a private copy, made when the store had `stamp`
    uint64_t stamp;
    int64_t found_format;     // before any upgrade
    const char *lock_trouble; // why the store could not be locked safely, or NULL
    bool has_told_of_inbox;
    // Event sets never change and are shared by many runs, so each is read once.
    Arena arena;
    Names event_set_hashes;
    LIST(EventSet) event_sets;
};
