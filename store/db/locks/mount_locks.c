#include "store/db/locks/mount_locks.h"

#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { LINE_BYTES = 8192 };

// NFS's local_lock=flock is harmless, since it leaves fcntl to the server. Without an option, the mount does not show
// how it locks: BeeGFS locks locally unless tuneUseGlobalFileLocks is set, and OCFS2 under its own cluster stack.
static const struct {
    const char *type, *option;
} local_mounts[] = {
    {"lustre", "localflock"},
    {"nfs", "nolock"},
    {"nfs", "local_lock=all"},
    {"nfs", "local_lock=posix"},
    {"nfs4", "nolock"},
    {"nfs4", "local_lock=all"},
    {"nfs4", "local_lock=posix"},
    {"gfs2", "localflocks"},
    {"cifs", "nobrl"},
    {"smb3", "nobrl"},
    {"pvfs2", "local_lock"},
    {"beegfs"},
    {"ocfs2"},
    {"fuse.sshfs"},
};

static const char *find_sign(const struct mntent *mount, Arena *arena) {
    for (size_t i = 0; i < COUNT_OF(local_mounts); i++) {
        const char *type = local_mounts[i].type, *option = local_mounts[i].option;
        if (text_equal(mount->mnt_type, type) && !option)
            return arena_format(arena, "%s does not always share them", type);
        if (text_equal(mount->mnt_type, type) && hasmntopt(mount, option))
            return arena_format(arena, "%s is mounted with %s", type, option);
    }
    return NULL;
}

static bool is_within(const char *path, const char *top) {
    return text_starts(path, top) && (text_ends(top, "/") || !path[strlen(top)] || path[strlen(top)] == '/');
}

const char *mount_locks_are_local(const char *directory, Arena *arena) {
    char *path = realpath(directory, NULL), line[LINE_BYTES];
    FILE *table = path ? setmntent("/proc/self/mounts", "r") : NULL;
    const char *sign = NULL;
    bool is_below_root = false;
    // A later mount hides the earlier ones at and below its place. Only the root may be listed after what is on it.
    for (struct mntent mount; table && getmntent_r(table, &mount, line, sizeof line);) {
        const bool is_root = text_equal(mount.mnt_dir, "/");
        if (is_within(path, mount.mnt_dir) && !(is_root && is_below_root)) {
            sign = find_sign(&mount, arena);
            is_below_root = !is_root;
        }
    }
    if (table)
        endmntent(table);
    free(path);
    return sign;
}
