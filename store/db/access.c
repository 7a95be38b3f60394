#include "store/db/access.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "store/db/locks/link_lock.h"

enum { OPEN_MODE = FILES_SHARED_MODE & ~S_ISVTX, GROUP_BITS = S_ISGID | S_ISVTX | S_IRWXG };

// Everything is made beforehand by the owner, since whoever owns a sticky directory can replace what is in it.
// The inbox and the locks are not sticky: members adopt each other's runs, and break the locks of the dead.
static const struct {
    const char *name;
    mode_t shared_mode;
    bool is_optional;
} entries[] = {
    {"store.db", S_IFREG | 0660, true},       {"store.db-journal", S_IFREG | 0660},
    {"inbox", S_IFDIR | OPEN_MODE},           {LINK_LOCK_DIRECTORY, S_IFDIR | OPEN_MODE, true},
    {"backups", S_IFDIR | FILES_SHARED_MODE},

    {"jobs", S_IFDIR | FILES_SHARED_MODE},    {"jobs/open", S_IFDIR | FILES_SHARED_MODE},
    {".", S_IFDIR | FILES_SHARED_MODE},
};

static const char *find_barrier(const char *directory, gid_t group, Arena *arena) {
    char *real = realpath(directory, NULL), *path = arena_text(arena, real ? real : "");
    free(real);
    struct stat status;
    for (char *slash; (slash = strrchr(path, '/')) && slash > path;) {
        *slash = '\0';
        if (stat(path, &status) == 0 && !(status.st_mode & (status.st_gid == group ? S_IXGRP : S_IXOTH)))
            return path;
    }
    return NULL;
}

StoreAccess access_of(const char *directory, Arena *arena) {
    struct stat top = {0}, file = {0};
    stat(directory, &top);
    stat(arena_format(arena, "%s/store.db", directory), &file);
    const struct group *group = getgrgid(top.st_gid);
    StoreAccess found = {
        .is_shared = (top.st_mode & FILES_SHARED_MODE) == FILES_SHARED_MODE && (file.st_mode & S_IWGRP),
        .group = top.st_gid,
        .group_name = group ? arena_text(arena, group->gr_name) : arena_format(arena, "%u", (unsigned)top.st_gid),
        .has_link_lock = link_lock_is_used(directory),
    };
    found.is_exposed = ((top.st_mode & (S_IWGRP | S_IWOTH)) && !(top.st_mode & S_ISVTX)) ||
                       ((top.st_mode & S_IXOTH) && (file.st_mode & S_IRWXO)) ||
                       (!found.is_shared && (top.st_mode & S_IXGRP) && (file.st_mode & S_IRWXG));
    found.barrier = found.is_shared ? find_barrier(directory, top.st_gid, arena) : NULL;
    Owner holder;
    if (link_lock_holder(arena_format(arena, "%s/" LINK_LOCK_FILE, directory), &holder) &&
        owner_state(holder.text) != OWNER_DEAD)
        found.holder = link_lock_describe(&holder, arena);
    return found;
}

void access_explain(const char *directory, Error *error) {
    const int cause = errno;
    if ((cause == EACCES || cause == EROFS) && access(directory, R_OK) == 0)
        error_raise(error, ERROR_FAILED, ACCESS_READ_ONLY, directory, strerror(cause));
}

static bool check_owner(const char *directory, Error *error) {
    struct stat status;
    if (stat(directory, &status) != 0)
        return error_errno(error, "cannot use %s", directory);
    return status.st_uid == geteuid() ||
           error_set(error, "%s belongs to another user, who alone can change who may use it", directory);
}

// Sharing a home directory that was named as the store would give away much more than runs.
static bool check_holds_only_store(const char *directory, Error *error) {
    Words names = {0};
    bool ok = files_list(directory, &names, error);
    for (size_t i = 0; ok && i < names.count; i++) {
        size_t known = 0;
        while (known < COUNT_OF(entries) && !text_equal(entries[known].name, names.items[i]))
            known++;
        ok = known < COUNT_OF(entries) ||
             error_set(error, "%s also holds %s, which is no part of a store; move it, or share a new directory",
                       directory, names.items[i]);
    }
    words_free(&names);
    return ok;
}

// A group of -1 stays as it is. What another member made stays theirs to change.
static bool set_mode(const char *path, gid_t group, mode_t mode, Error *error) {
    const int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || error_errno(error, "cannot open %s", path);
    struct stat status;
    const bool ok = (fstat(descriptor, &status) == 0 && status.st_uid != geteuid()) ||
                    (fchown(descriptor, (uid_t)-1, group) == 0 && fchmod(descriptor, mode & 07777) == 0) ||
                    error_errno(error, "cannot change the group and mode of %s", path);
    close(descriptor);
    return ok;
}

void access_claim(const char *directory) {
    Error ignored;
    if (files_is_own_directory(directory) && check_holds_only_store(directory, &ignored))
        set_mode(directory, (gid_t)-1, 0700, &ignored);
}

static bool find_group(const char *name, gid_t *id, Error *error) {
    const struct group *group = getgrnam(name);
    int64_t number = 0;
    if (!group && (!number_parse_integer(name, &number) || number < 0 || number >= UINT32_MAX))
        return error_set(error, "there is no group '%s'; `id` lists yours", name);
    *id = group ? group->gr_gid : (gid_t)number;
    return !geteuid() || getegid() == *id || group_member(*id) ||
           error_set(error, "you are not in the group '%s'; `id` lists yours", name);
}

static bool make_entry(const char *path, mode_t mode, Error *error) {
    if (S_ISDIR(mode))
        return files_make_directory(path, error);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (descriptor >= 0 ? close(descriptor) == 0 : errno == EEXIST) || error_errno(error, "cannot write %s", path);
}

bool access_share(const char *directory, const char *group, Error *error) {
    gid_t id = 0;
    Arena arena = {0};
    bool ok =
        find_group(group, &id, error) && check_owner(directory, error) && check_holds_only_store(directory, error);
    for (size_t i = 0; ok && i < COUNT_OF(entries); i++) {
        const char *path = arena_format(&arena, "%s/%s", directory, entries[i].name);
        ok = (entries[i].is_optional || make_entry(path, entries[i].shared_mode, error)) &&
             set_mode(path, id, entries[i].shared_mode, error);
    }
    files_follow_directory(arena_format(&arena, "%s/" LINK_LOCK_REASON, directory));
    Words waiting = {0};
    ok = ok && files_list(arena_format(&arena, "%s/inbox", directory), &waiting, error);
    for (size_t i = 0; ok && i < waiting.count; i++)
        set_mode(arena_format(&arena, "%s/inbox/%s", directory, waiting.items[i]), id, 0640, &(Error){0});
    words_free(&waiting);
    arena_free(&arena);
    return ok;
}

bool access_make_private(const char *directory, Error *error) {
    bool ok = check_owner(directory, error);
    for (size_t i = COUNT_OF(entries); ok && i-- > 0;) {
        char *path = memory_format("%s/%s", directory, entries[i].name);
        ok = set_mode(path, (gid_t)-1, entries[i].shared_mode & ~(mode_t)GROUP_BITS, error);
        free(path);
    }
    return ok;
}

bool access_open_locks(const char *directory, const char *locks, Error *error) {
    Arena arena = {0};
    const StoreAccess found = access_of(directory, &arena);
    arena_free(&arena);
    return !found.is_shared || set_mode(locks, found.group, OPEN_MODE, error);
}

bool access_unlock(const char *directory, Error *error) {
    Arena arena = {0};
    const char *locks = arena_format(&arena, "%s/" LINK_LOCK_DIRECTORY, directory);
    Words names = {0};
    files_list(locks, &names, &(Error){0});
    bool ok = true, is_found = false;
    for (size_t i = 0; ok && i < names.count; i++) {
        const char *path = arena_format(&arena, "%s/%s", locks, names.items[i]);
        Owner holder;
        if (!link_lock_holder(path, &holder))
            continue;
        is_found = true;
        ok = owner_state(holder.text) == OWNER_ALIVE
                 ? error_set(error, "%s is alive and holds the lock; wait for it", link_lock_describe(&holder, &arena))
                 : unlink(path) == 0 || error_errno(error, "cannot remove %s", path);
    }
    words_free(&names);
    arena_free(&arena);
    return is_found ? ok : error_set(error, "%s has no link lock to remove", directory);
}
