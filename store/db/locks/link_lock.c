// Taking the lock is one symlink call, which fails if the link exists. Its holder releases it by unlinking it.
// Anybody else may remove it only if the holder is dead for certain (store/jobs/owner.c), and then in these steps:
//
//   1. Take the guard, a lock of the same kind whose name has a "+" more.
//   2. Read the holder again, and unlink the lock if that is still a dead one.
//   3. Release the guard, and try for the lock like anybody else.
//
// Two processes may find the same dead holder, and the slower must not remove the faster's lock. Between the reading
// and the unlinking of step 2 the link cannot change: a dead holder releases nothing, and no other has the guard. A
// process that dies with the guard leaves a lock with a dead holder, which is broken in the same way, up to GUARD_LIMIT
// deep. A holder of another host, boot or container is never known here to be dead, so its lock is left alone.
#include "store/db/locks/link_lock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

enum { GUARD_LIMIT = 8 };

bool link_lock_is_used(const char *store_directory) {
    char *locks = memory_format("%s/" LINK_LOCK_DIRECTORY, store_directory);
    files_refresh(store_directory);
    const bool is_used = files_is_directory(locks);
    free(locks);
    return is_used;
}

bool link_lock_holder(const char *path, Owner *holder) {
    *holder = (Owner){""};
    return readlink(path, holder->text, sizeof holder->text - 1) > 0;
}

static bool has_dead_holder(const char *path) {
    Owner holder;
    return link_lock_holder(path, &holder) && owner_state(holder.text) == OWNER_DEAD;
}

static bool take(const char *path, int depth) {
    if (symlink(owner_self()->text, path) == 0)
        return true;
    if (errno != EEXIST)
        return false;
    if (depth < GUARD_LIMIT && has_dead_holder(path)) {
        char *guard = memory_format("%s+", path);
        if (take(guard, depth + 1)) {
            if (has_dead_holder(path))
                unlink(path);
            unlink(guard);
        }
        free(guard);
    }
    return symlink(owner_self()->text, path) == 0;
}

bool link_lock_take(const char *path) {
    return take(path, 0);
}

bool link_lock_is_mine(const char *path) {
    Owner holder;
    return link_lock_holder(path, &holder) && text_equal(holder.text, owner_self()->text);
}

void link_lock_release(const char *path) {
    if (link_lock_is_mine(path))
        unlink(path);
}

const char *link_lock_describe(const Owner *holder, Arena *arena) {
    const char *host = strchr(holder->text, '@');
    return arena_format(arena, "process %ld on %s", strtol(holder->text, NULL, 10), host ? host + 1 : "another host");
}
