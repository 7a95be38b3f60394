// Which lock a store uses. It has the system's file locks until some host finds them unfit; then all take the link
// lock.
#pragma once

#include "base/arena.h"
#include "base/error.h"

// These say why this host's file locks will not do, for locking_switch; the first gives NULL if nothing shows that.
const char *locking_fault_of_mount(const char *directory, Arena *arena);
const char *locking_fault_of_failure(int cause, Arena *arena);

// Takes up the link lock, and keeps the reason. Other hosts may be writing under locks that this one cannot see, so it
// takes a second if store.db exists, and refuses if there is a journal. On failure errno is EOPNOTSUPP if the file
// system has no symbolic links.
bool locking_switch(const char *directory, const char *reason, Error *error);
// The user's own choice.
bool locking_choose(const char *directory, bool uses_link, Error *error);
// What is in use and why, such as "uses a link lock, since file locks fail on login2 (No locks available)".
const char *locking_describe(const char *directory, Arena *arena);
// Whether a change is under way, or was cut short.
bool locking_has_journal(const char *directory);
