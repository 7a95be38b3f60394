// Who may use a store, and how its users keep out of each other's way. Both are kept in the directory itself.
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/error.h"

// Takes the directory and the system's reason.
#define ACCESS_READ_ONLY "the store %s is read-only here (%s); it can be browsed, or choose another with --store DIR"

typedef struct {
    bool is_shared;
    bool is_exposed; // users whom perfkin did not let in can open store.db, or replace what is in the store
    gid_t group;
    const char *group_name;
    const char *barrier; // a directory above a shared store that the group cannot enter, or NULL
    bool has_link_lock;
    const char *holder; // of the link lock, in words; NULL if it is free
} StoreAccess;

StoreAccess access_of(const char *directory, Arena *arena);

// After a failure to create something in the store: if errno says that it is read-only, makes that the message.
void access_explain(const char *directory, Error *error);

// For a new store: makes a directory that was there before private, if it is this user's and holds nothing else.
void access_claim(const char *directory);
// Only the store's owner can do these. `group` is a name or a number.
bool access_share(const char *directory, const char *group, Error *error);
bool access_make_private(const char *directory, Error *error);

// Lets the members of a shared store use a new directory of locks.
bool access_open_locks(const char *directory, const char *locks, Error *error);
// Removes the link lock, unless its holder is known to live.
bool access_unlock(const char *directory, Error *error);
