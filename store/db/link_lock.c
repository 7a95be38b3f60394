#include "store/db/link_lock.h"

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

// Two processes may find the same dead holder, and the slower must not remove the faster's lock. So a lock is broken
// only under a second one, whose holder may die in turn.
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
