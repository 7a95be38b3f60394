// A thorough look at a store, which reads all of it.
#pragma once

#include "store/store.h"

typedef struct {
    int64_t format, current_format, runs, removed_runs, bytes;
    const char *lock_trouble;   // why it could not be locked safely, or NULL
    const char *damage;         // the first fault in the file's structure, or NULL
    size_t arrays;              // compressed arrays and counter passes
    LIST(int64_t) damaged;      // the runs with one that cannot be unpacked
    size_t waiting, unreadable; // files in the inbox
    const char *inbox_trouble;  // why the first of those cannot be adopted
} Health;

Health health_examine(Store *store, Arena *arena);
