// A lock that needs no fcntl: a symbolic link whose text names its holder. Creating one is atomic on every file system.
// A store uses it if it has the directory locks/, so all its users agree.
#pragma once

#include "store/jobs/owner.h"

#define LINK_LOCK_DIRECTORY "locks"
#define LINK_LOCK_FILE LINK_LOCK_DIRECTORY "/store.db"
#define LINK_LOCK_REASON LINK_LOCK_DIRECTORY "/reason" // why perfkin took it up; absent if a user did

bool link_lock_is_used(const char *store_directory);
// Does not wait, but replaces a holder that is known to be dead. On failure errno is EEXIST if it is held.
bool link_lock_take(const char *path);
bool link_lock_is_mine(const char *path);
void link_lock_release(const char *path);
// False if it is free.
bool link_lock_holder(const char *path, Owner *holder);
// "process 12 on HOST"
const char *link_lock_describe(const Owner *holder, Arena *arena);
