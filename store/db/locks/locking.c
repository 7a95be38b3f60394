#include "store/db/locks/locking.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "store/db/access.h"
#include "store/db/locks/link_lock.h"
#include "store/db/locks/mount_locks.h"

// A writer looks for the link lock just before it opens its journal, so the journal is there within the grace.
enum { GRACE_S = 1, WRITER_LIMIT_S = 60, POLL_US = 50000, REASON_LIMIT = 1024 };

static const char *this_host(void) {
    return strchr(owner_self()->text, '@') + 1;
}

const char *locking_fault_of_mount(const char *directory, Arena *arena) {
    const char *sign = mount_locks_are_local(directory, arena);
    return sign ? arena_format(arena, "file locks on %s may not hold on other hosts (%s)", this_host(), sign) : NULL;
}

const char *locking_fault_of_failure(int cause, Arena *arena) {
    return arena_format(arena, "file locks fail on %s (%s)", this_host(), strerror(cause));
}

bool locking_has_journal(const char *directory) {
    char *journal = memory_format("%s/store.db-journal", directory);
    files_refresh(directory);
    files_refresh(journal);
    struct stat status;
    const bool is_there = stat(journal, &status) == 0 && status.st_size > 0;
    free(journal);
    return is_there;
}

// False if the journal stays for that long.
static bool wait_for_writers(const char *directory, double least_s, double most_s) {
    for (const double start = task_clock(); task_clock() < start + least_s || locking_has_journal(directory);) {
        if (task_clock() > start + most_s)
            return false;
        task_progress("waiting for the store's writers", NAN);
        usleep(POLL_US);
    }
    return true;
}

static bool hold_in_draft(const char *draft, Arena *arena, Error *error) {
    if (link_lock_take(arena_format(arena, "%s/%s", draft, files_base_name(LINK_LOCK_FILE))))
        return true;
    if (errno == EPERM || errno == ENOSYS)
        errno = EOPNOTSUPP;
    return error_errno(error, "cannot make a symbolic link in %s", draft);
}

// The directory appears with the lock held, so that nobody begins under it before the earlier writers have finished.
bool locking_switch(const char *directory, const char *reason, Error *error) {
    Arena arena = {0};
    const char *draft = owner_draft_path(arena_format(&arena, "%s/inbox", directory), &arena);
    const char *locks = arena_format(&arena, "%s/" LINK_LOCK_DIRECTORY, directory);
    bool ok = files_make_directory(draft, error) && access_open_locks(directory, draft, error) &&
              hold_in_draft(draft, &arena, error);
    const int cause = ok ? 0 : errno;
    ok = ok &&
         files_replace(arena_format(&arena, "%s/%s", draft, files_base_name(LINK_LOCK_REASON)), reason, strlen(reason),
                       error) &&
         (wait_for_writers(directory, 0, GRACE_S) ||
          error_set(error, "another host may be writing; if none is, run `perfkin store --locks link` once")) &&
         (rename(draft, locks) == 0 || error_errno(error, "cannot create the directory %s", locks));
    if (ok && files_exists(arena_format(&arena, "%s/store.db", directory)))
        wait_for_writers(directory, GRACE_S, WRITER_LIMIT_S);
    if (ok)
        link_lock_release(arena_format(&arena, "%s/" LINK_LOCK_FILE, directory));
    else
        files_remove_tree(draft);
    arena_free(&arena);
    ok = ok || link_lock_is_used(directory); // another process was first
    if (ok)
        error->kind = ERROR_NONE;
    errno = cause;
    return ok;
}

static bool leave_link(const char *directory, Arena *arena, Error *error) {
    static const char busy[] = "the store is in use; try again";
    const char *locks = arena_format(arena, "%s/" LINK_LOCK_DIRECTORY, directory);
    const char *lock = arena_format(arena, "%s/" LINK_LOCK_FILE, directory);
    const char *fault = locking_fault_of_mount(directory, arena);
    if (fault)
        return error_set(error, "the link lock must stay, since %s", fault);
    if (!link_lock_take(lock) && errno == EEXIST) // which clears a dead holder
        return error_set(error, busy);
    unlink(arena_format(arena, "%s/" LINK_LOCK_REASON, directory));
    link_lock_release(lock);
    return rmdir(locks) == 0 ||
           (errno == ENOTEMPTY ? error_set(error, busy) : error_errno(error, "cannot remove %s", locks));
}

bool locking_choose(const char *directory, bool uses_link, Error *error) {
    Arena arena = {0};
    const char *locks = arena_format(&arena, "%s/" LINK_LOCK_DIRECTORY, directory);
    const bool ok = uses_link ? files_make_directory(locks, error) && access_open_locks(directory, locks, error)
                              : !link_lock_is_used(directory) || leave_link(directory, &arena, error);
    arena_free(&arena);
    return ok;
}

const char *locking_describe(const char *directory, Arena *arena) {
    const char *fault = locking_fault_of_mount(directory, arena);
    if (!link_lock_is_used(directory))
        return fault ? arena_format(arena, "needs a link lock, since %s", fault) : "uses the system's file locks";
    Buffer kept = {0}, text = {0};
    const bool is_kept =
        files_read(arena_format(arena, "%s/" LINK_LOCK_REASON, directory), REASON_LIMIT, &kept, &(Error){0});
    buffer_add(&text, "uses a link lock, since ");
    text_add_printable(&text, fault ? fault : is_kept ? buffer_text(&kept) : "it was chosen with --locks link");
    buffer_free(&kept);
    return buffer_into_arena(&text, arena);
}
