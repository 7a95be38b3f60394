// A recording goes through these steps. It may die between any two, and whoever then finds its link does the rest
// (recover.c).
//
//   1. Make the directory and replace the manifest, then link it. Without a link nothing has run, so nothing is lost.
//   2. For each pass, make an attempt's directory and write its status, first with the command's owner and then with
//   its
//      end. An attempt is never used again, since the program of a killed `record` may still be writing in it.
//   3. Publish the run in the inbox. Its UUID follows from its attempts, so publishing it twice adds it once.
//   4. If it is whole or cannot be resumed, remove the directory; where --resume must know that it is done, rename it
//   to
//      run-N.stored first, so that it is at no moment half empty under its old name. Otherwise add the UUID to
//      `partial`, and remove the attempts that failed.
//   5. Unlink.
//
// Tasks of an array share a directory, each with its own link and attempts, and each looks for the others' after noting
// its own end. So at least one sees that all have ended, and step 3 makes it harmless if several do.
#include "collectors/record/run_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "collectors/record/node/node.h"
#include "store/jobs/listing.h"
#include "store/jobs/owner.h"

#define STORED_SUFFIX ".stored"
enum { STATUS_SIZE = 512, PARTIAL_LIMIT = 1 << 20 };

// In a store that is shared already, every member must be able to add links too.
bool run_directory_prepare(const char *store_directory, Error *error) {
    char *links = memory_format("%s/" RUN_DIRECTORY_OPEN, store_directory);
    const bool is_new = !files_exists(links), ok = files_make_directory(links, error);
    if (ok && is_new && (files_parent_mode(links) & FILES_SHARED_MODE) == FILES_SHARED_MODE)
        chmod(links, FILES_SHARED_MODE);
    free(links);
    return ok;
}

// Relative where it can be, since hosts may mount the store in different places.
const char *run_directory_link(const char *store_directory, int64_t job_id, const char *owner, const char *path,
                               Arena *arena, Error *error) {
    const char *links = arena_format(arena, "%s/" RUN_DIRECTORY_OPEN, store_directory);
    const char *link = arena_format(arena, "%s/%" PRId64 ".%s.%s", links, job_id, files_base_name(path), owner);
    const char *target =
        text_starts(path, store_directory) ? arena_format(arena, "../..%s", path + strlen(store_directory)) : path;
    const bool ok = run_directory_prepare(store_directory, error) &&
                    (symlink(target, link) == 0 || errno == EEXIST || error_errno(error, "cannot write in %s", links));
    return ok ? link : NULL;
}

// Those that lead to `path`, or with "/.." as the suffix into it.
static PathList find_links(const char *store_directory, const char *path, const char *suffix, Arena *arena) {
    const PathList links = listing_of(arena_format(arena, "%s/" RUN_DIRECTORY_OPEN, store_directory), "*", arena);
    PathList matches = {0};
    struct stat wanted, found;
    const bool exists = stat(path, &wanted) == 0;
    for (size_t i = 0; exists && i < links.count; i++)
        if (stat(arena_format(arena, "%s%s", links.items[i], suffix), &found) == 0 && found.st_ino == wanted.st_ino)
            ARENA_PUSH(arena, &matches, links.items[i]);
    return matches;
}

bool run_directory_is_waiting(const char *store_directory, const char *holder, Arena *arena) {
    return find_links(store_directory, holder, "/..", arena).count > 0;
}

const char *run_directory_open(const char *store_directory, int64_t job_id, const char *path, const Buffer *manifest,
                               bool is_shared, Arena *arena, Error *error) {
    if ((mkdir(path, 0700) != 0 && errno != EEXIST && !error_errno(error, "cannot create the directory %s", path)) ||
        (!files_is_own_directory(path) && !error_set(error, "%s belongs to another user; start the job again", path)) ||
        !files_replace(arena_format(arena, "%s/" RUN_DIRECTORY_MANIFEST, path), manifest->bytes, manifest->length,
                       error))
        return NULL;
    const char *link = run_directory_link(store_directory, job_id, owner_self()->text, path, arena, error);
    const PathList links = link && !is_shared ? find_links(store_directory, path, "", arena) : (PathList){0};
    for (size_t i = 0; i < links.count; i++)
        if (!text_equal(links.items[i], link))
            unlink(links.items[i]);
    return link;
}

bool run_directory_is_stored(const char *path) {
    char *stored = memory_format("%s" STORED_SUFFIX, path);
    const bool is_stored = files_exists(stored);
    free(stored);
    return is_stored;
}

bool run_directory_add_attempt(const char *path, size_t index, Pass *pass, Arena *arena, Error *error) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pass->started = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
    pass->directory = mkdtemp(arena_format(arena, "%s/%zu-XXXXXX", path, index));
    return pass->directory ? run_directory_note_status(pass, error)
                           : error_errno(error, "cannot create a directory in %s", path);
}

// In place and always of one size, so that a store which has filled meanwhile still takes it.
bool run_directory_note_status(const Pass *pass, Error *error) {
    Buffer text = {0};
    buffer_format(&text, "started=%.6f\ncommand=%s\n", pass->started, pass->command.text);
    if (pass->has_run)
        buffer_format(&text, "elapsed=%.9f\ncpu=%.6f\nended_at=%.9f\nstopped=%d\nqueued=%d\nstatus=%d\n",
                      pass->elapsed_s, pass->cpu_s, pass->ended_at, pass->was_stopped, pass->was_queued, pass->status);
    buffer_format(&text, "%*s\n", STATUS_SIZE - 1 - (int)text.length, "");
    char *path = memory_format("%s/status", pass->directory);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    bool ok = file >= 0 && files_write_all(file, text.bytes, text.length);
    ok = (file >= 0 && close(file) == 0 && ok) || error_errno(error, "cannot write %s", path);
    free(path);
    buffer_free(&text);
    return ok;
}

static Pass read_attempt(const char *directory, Arena *arena) {
    const Manifest status = manifest_read(arena_format(arena, "%s/status", directory), arena);
    const double code = manifest_number(&status, "status");
    Pass pass = {.directory = directory,
                 .started = fmax(manifest_number(&status, "started"), 0),
                 .has_run = code >= 0 && code < 256};
    snprintf(pass.command.text, sizeof pass.command.text, "%s", manifest_get(&status, "command"));
    if (pass.has_run) {
        pass.status = (int)code;
        pass.elapsed_s = fmax(manifest_number(&status, "elapsed"), 0);
        pass.cpu_s = fmax(manifest_number(&status, "cpu"), 0);
        pass.ended_at = fmax(manifest_number(&status, "ended_at"), 0);
        pass.was_stopped = manifest_number(&status, "stopped") > 0;
        pass.was_queued = manifest_number(&status, "queued") > 0;
    }
    return pass;
}

static int compare_attempts(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE(((const Pass *)right)->started, ((const Pass *)left)->started);
}

Attempts run_directory_attempts(const char *path, size_t index, Arena *arena) {
    const PathList paths = listing_of(path, index == NO_INDEX ? "[0-9]*" : arena_format(arena, "%zu-*", index), arena);
    Attempts attempts = {0};
    for (size_t i = 0; i < paths.count; i++)
        ARENA_PUSH(arena, &attempts, read_attempt(paths.items[i], arena));
    memory_sort(attempts.items, attempts.count, sizeof *attempts.items, compare_attempts, NULL);
    return attempts;
}

const Pass *run_directory_success(const Attempts *attempts) {
    for (size_t i = 0; i < attempts->count; i++)
        if (attempts->items[i].has_run && !attempts->items[i].status)
            return &attempts->items[i];
    return NULL;
}

void run_directory_remove_attempt(const char *attempt) {
    node_discard(attempt);
    files_remove_tree(attempt);
}

const char *run_directory_partial(const char *path, Arena *arena) {
    const char *uuids = files_text(arena_format(arena, "%s/partial", path), PARTIAL_LIMIT, arena);
    return *uuids ? uuids : NULL;
}

bool run_directory_add_partial(const char *path, const char *uuid, Error *error) {
    char *list = memory_format("%s/partial", path);
    const int file = open(list, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    bool ok = file >= 0 && dprintf(file, "%s ", uuid) > 0;
    ok = (file >= 0 && close(file) == 0 && ok) || error_errno(error, "cannot write %s", list);
    free(list);
    return ok;
}

void run_directory_clear(const char *path, bool is_stored) {
    Arena arena = {0};
    const char *stored = arena_format(&arena, "%s" STORED_SUFFIX, path);
    if (is_stored && rename(path, stored) != 0 && errno != ENOENT)
        files_replace(stored, "", 0, &(Error){0});
    const PathList entries = listing_of(is_stored && !files_exists(path) ? stored : path, "*", &arena);
    for (size_t i = 0; i < entries.count; i++)
        run_directory_remove_attempt(entries.items[i]);
    files_remove_tree(path);
    arena_free(&arena);
}

double run_directory_quiet_seconds(const char *path) {
    return difftime(time(NULL), files_usage(path).changed);
}
