// Whole copies of store.db. A copy is of one moment, gets its name only once it is on disk, and replaces nothing.
#pragma once

#include "store/store.h"

// `target` is a new file, or a directory in which to name one after the time. Returns the file, or NULL.
const char *backup_make(Store *store, const char *target, Arena *arena, Error *error);
// Into the store's backups/, within a transaction that has changed nothing yet. A failure sticks to the store.
const char *backup_before_migration(Store *store, int64_t format);
