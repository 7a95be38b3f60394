#include "store/db/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/task.h"
#include "store/jobs/owner.h"

enum { ATTEMPTS = 50, PAUSE_US = 100000, HEADER_BYTES = 100 };

// SQLite's header counts the commits, which a file system's times may be too coarse to show.
static void add_state(Hash *hash, const char *path) {
    struct {
        char header[HEADER_BYTES + 4];
        int64_t size, seconds, nanoseconds;
    } state = {0};
    struct stat status;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && read(descriptor, state.header, HEADER_BYTES) > 0 && fstat(descriptor, &status) == 0) {
        state.size = status.st_size;
        state.seconds = status.st_mtim.tv_sec;
        state.nanoseconds = status.st_mtim.tv_nsec;
    }
    if (descriptor >= 0)
        close(descriptor);
    hash_add(hash, &state, sizeof state);
}

uint64_t snapshot_stamp(const char *path) {
    char *journal = memory_format("%s-journal", path);
    Hash hash = {0};
    add_state(&hash, path);
    add_state(&hash, journal);
    free(journal);
    return hash.low;
}

// An absent file has an absent copy.
static bool copy_file(const char *from, const char *to, Error *error) {
    unlink(to);
    const int source = open(from, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return errno == ENOENT || error_errno(error, "cannot read %s", from);
    const int target = files_create(to, O_WRONLY | O_EXCL);
    bool ok = target >= 0 || error_errno(error, "cannot write %s", to);
    char block[65536];
    for (ssize_t got; ok && (got = TEMP_FAILURE_RETRY(read(source, block, sizeof block))) != 0;) {
        task_progress("copying the store", NAN);
        ok = (got > 0 || error_errno(error, "cannot read %s", from)) && task_check(error) &&
             (files_write_all(target, block, (size_t)got) || error_errno(error, "cannot write %s", to));
    }
    close(source);
    if (target >= 0 && close(target) != 0 && ok)
        return error_errno(error, "cannot write %s", to);
    return ok;
}

static bool copy_at_rest(const char *path, const char *copy, Arena *arena, Error *error) {
    const char *journal = arena_format(arena, "%s-journal", path);
    const char *journal_copy = arena_format(arena, "%s-journal", copy);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        const uint64_t stamp = snapshot_stamp(path);
        if (!copy_file(path, copy, error) || !copy_file(journal, journal_copy, error))
            return false;
        if (snapshot_stamp(path) == stamp)
            return true;
        usleep(PAUSE_US);
    }
    return error_set(error, "it keeps changing; try again");
}

const char *snapshot_make(const char *path, Arena *arena, Error *error) {
    owner_remove_stale_drafts(files_temporary_directory());
    const char *directory = owner_draft_path(files_temporary_directory(), arena);
    const char *copy = arena_format(arena, "%s/copy.db", directory);
    if (files_make_directory(directory, error) && copy_at_rest(path, copy, arena, error))
        return copy;
    snapshot_remove(copy);
    error_add_context(error, "cannot copy %s into TMPDIR", path);
    return NULL;
}

void snapshot_remove(const char *copy) {
    if (!copy)
        return;
    char *directory = files_parent(copy);
    files_remove_tree(directory);
    free(directory);
}
