// Private copies of a database, for when the file itself cannot be locked, repaired or upgraded.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// Changes whenever the database or its journal does.
uint64_t snapshot_stamp(const char *path);
// Copies the database and its journal, as they were at one moment, into a new temporary directory; takes no lock.
// Returns the copy's path, or NULL.
const char *snapshot_make(const char *path, Arena *arena, Error *error);
// A copy that is open stays readable. NULL does nothing.
void snapshot_remove(const char *copy);
