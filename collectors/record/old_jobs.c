#include "collectors/record/old_jobs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/record/job_runs.h"
#include "collectors/record/node/node.h"
#include "collectors/record/node/node_file.h"
#include "collectors/record/run_directory.h"
#include "store/jobs/jobs.h"
#include "store/jobs/owner.h"

// A ticket's texts, each ended by NUL, and empty if unknown. The user's KEY=VALUE follow.
enum { PASS, PARENT, HOST, JOB, CLUSTER, APP, PROGRAM, COMMAND, DIRECTORY, FIELD_COUNT };
enum { FILE_LIMIT = 16 << 20 };
static const double QUIET_S = 30, LONG_QUIET_S = 600; // a living daemon writes more often than either

// Adds this user's entries of a directory.
static void list(const char *directory, const char *glob, PathList *paths, Arena *arena) {
    const PathList all = listing_of(directory, glob, arena);
    struct stat status;
    for (size_t i = 0; i < all.count; i++)
        if (lstat(all.items[i], &status) == 0 && status.st_uid == geteuid() && !S_ISLNK(status.st_mode))
            ARENA_PUSH(arena, paths, all.items[i]);
}

static bool is_locked(const char *path) {
    const int lock = open(path, O_RDWR | O_CLOEXEC);
    const bool is_held = lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (lock >= 0)
        close(lock);
    return is_held;
}

static const char *parent_of(const char *path, Arena *arena) {
    return arena_slice(arena, path, (size_t)MAX_OF(files_base_name(path) - path - 1, 0));
}

static void convert_pass(const char *note, Arena *arena) {
    char *rest = files_text(note, FILE_LIMIT, arena);
    const char *elapsed = strsep(&rest, " "), *cpu = strsep(&rest, " ");
    Pass pass = {.directory = rest, .has_run = true};
    if (rest && number_parse(elapsed, &pass.elapsed_s) && number_parse(cpu, &pass.cpu_s) &&
        text_starts(rest, parent_of(note, arena)) && run_directory_note_status(&pass, &(Error){0}))
        unlink(note);
}

// Returns the new name of `spool`, if that is one of its runs' directories.
static const char *convert_resumable(const char *directory, const char *spool, Arena *arena) {
    PathList files = {0};
    const char *renamed = spool;
    list(directory, "run-*", &files, arena);
    for (size_t i = 0; i < files.count; i++)
        if (strstr(files_base_name(files.items[i]), ".pass-"))
            convert_pass(files.items[i], arena);
    for (size_t i = 0; i < files.count; i++) {
        if (!text_ends(files.items[i], ".spool"))
            continue;
        const char *run = arena_slice(arena, files.items[i], strlen(files.items[i]) - strlen(".spool"));
        const char *name = files_base_name(files_text(files.items[i], FILE_LIMIT, arena));
        if (!text_starts(name, "perfkin-") || rename(arena_format(arena, "%s/%s", directory, name), run) != 0)
            mkdir(run, 0700);
        rename(arena_format(arena, "%s.partial", run), arena_format(arena, "%s/partial", run));
        unlink(files.items[i]);
        renamed = spool && text_equal(name, files_base_name(spool)) ? run : renamed;
    }
    return renamed;
}

bool old_jobs_find(const char *store_directory, const char *key, const char *array, Arena *arena,
                   const char **directory, Error *error) {
    PathList paths = {0};
    list(arena_format(arena, "%s/jobs/unfinished", store_directory), arena_format(arena, "%s*", key), &paths, arena);
    const char *latest = NULL;
    for (size_t i = 0; i < paths.count; i++)
        if (array ? text_ends(paths.items[i], array)
                  : !latest || files_usage(paths.items[i]).changed >= files_usage(latest).changed)
            latest = paths.items[i];
    if (!latest)
        return true;
    if (!array && is_locked(arena_format(arena, "%s/lock", latest)))
        return error_set(error, "this command is still running; resume it once it has ended");
    convert_resumable(latest, NULL, arena);
    *directory = latest;
    return true;
}

void old_jobs_remove_if_empty(const char *directory) {
    char *lock = memory_format("%s/lock", directory);
    if (unlink(lock) == 0)
        rmdir(directory);
    free(lock);
}

// It has no owner, so it is over as soon as its job is.
static bool link_run(const char *store_directory, const char *job, const char *path, Buffer *manifest, Arena *arena) {
    const bool ok =
        files_replace(arena_format(arena, "%s/" RUN_DIRECTORY_MANIFEST, path), buffer_text(manifest), manifest->length,
                      &(Error){0}) &&
        run_directory_link(store_directory, strtoll(files_base_name(job), NULL, 10), "0", path, arena, &(Error){0});
    buffer_free(manifest);
    return ok;
}

static bool is_dead(const char *store_directory, char *const *fields, Arena *arena) {
    Job job;
    if (fields[JOB][0] && jobs_read(store_directory, files_base_name(fields[JOB]), arena, &job, &(Error){0}))
        return !jobs_may_be_active(&job);
    const bool is_here = text_equal(fields[HOST], node_name());
    if (is_here)
        node_finish_abandoned(fields[PARENT][0] ? fields[PARENT] : NULL);
    const double quiet_s = run_directory_quiet_seconds(fields[PASS]);
    return is_here ? !node_files_pending(fields[PASS], &(uint64_t){0}) || quiet_s > QUIET_S : quiet_s > LONG_QUIET_S;
}

static bool convert_ticket(const char *store_directory, const Words *ticket, Arena *arena) {
    char *const *fields = ticket->items;
    const char *spool = parent_of(fields[PASS], arena), *holder = parent_of(spool, arena);
    if (!text_starts(files_base_name(spool), "perfkin-") || !files_is_own_directory(spool))
        return true;
    const bool is_resumable = text_ends(parent_of(holder, arena), "/jobs/unfinished");
    Buffer manifest = {0};
    Words options = {0};
    for (size_t i = FIELD_COUNT; i < ticket->count; i++)
        words_format(&options, "--set=%s", fields[i]);
    manifest_add_words(&manifest, "record_options", &options);
    words_free(&options);
    static const char *const keys[FIELD_COUNT] = {
        [HOST] = "host", [CLUSTER] = "cluster", [APP] = "app", [PROGRAM] = "program", [DIRECTORY] = "directory"};
    for (size_t i = 0; i < FIELD_COUNT; i++)
        if (keys[i])
            manifest_add_text(&manifest, keys[i], fields[i]);
    // The ticket does not say how many passes there were, so a run that can be resumed stays partial until it is.
    buffer_format(&manifest, "command=%.*s\nresumable=%d\npasses=%d\n", (int)strcspn(fields[COMMAND], "\n"),
                  fields[COMMAND], is_resumable, is_resumable ? 2 : 1);
    return link_run(store_directory, fields[JOB], is_resumable ? convert_resumable(holder, spool, arena) : spool,
                    &manifest, arena);
}

// Returns whether any is left.
static bool convert_tickets(const char *store_directory, Arena *arena) {
    const char *tickets = arena_format(arena, "%s/jobs/recording", store_directory);
    PathList paths = {0};
    bool has_more = false;
    list(tickets, "*", &paths, arena);
    for (size_t i = 0; i < paths.count; i++) {
        Buffer text = {0};
        Words ticket = {0};
        files_read(paths.items[i], FILE_LIMIT, &text, &(Error){0});
        for (size_t at = 0; at < text.length; at += strlen(text.bytes + at) + 1)
            words_add(&ticket, text.bytes + at);
        has_more |= is_locked(paths.items[i]) ||
                    (ticket.count >= FIELD_COUNT && !(is_dead(store_directory, ticket.items, arena) &&
                                                      convert_ticket(store_directory, &ticket, arena))) ||
                    unlink(paths.items[i]) != 0;
        words_free(&ticket);
        buffer_free(&text);
    }
    rmdir(tickets);
    return has_more;
}

static void list_spools(const char *store_directory, bool of_jobs, PathList *paths, Arena *arena) {
    list(arena_format(arena, "%s/spool", store_directory), "perfkin-*", paths, arena);
    const JobList jobs = of_jobs ? jobs_read_all(store_directory, arena) : (JobList){0};
    for (size_t i = 0; i < jobs.count; i++)
        if (!jobs_may_be_active(&jobs.items[i]))
            list(jobs.items[i].path, "perfkin-*", paths, arena);
}

// Attempts without a ticket are those of a `record` that was killed after the program's end, unless it is still
// replaying, for which it holds a draft. Those inside jobs are looked for only until jobs/open exists.
void old_jobs_link(const char *store_directory) {
    Arena arena = {0};
    const char *links = arena_format(&arena, "%s/" RUN_DIRECTORY_OPEN, store_directory);
    const bool is_first = !files_exists(links) && files_exists(parent_of(links, &arena));
    PathList spools = {0};
    const bool has_tickets = convert_tickets(store_directory, &arena);
    list_spools(store_directory, is_first, &spools, &arena);
    const bool may_link =
        spools.count && !has_tickets && !owner_has_live_draft(arena_format(&arena, "%s/inbox", store_directory));
    for (size_t i = 0; may_link && i < spools.count; i++) {
        Buffer manifest = {0};
        if (files_exists(arena_format(&arena, "%s/" RUN_DIRECTORY_MANIFEST, spools.items[i])))
            continue;
        manifest_add_text(&manifest, "host", node_name());
        link_run(store_directory, parent_of(spools.items[i], &arena), spools.items[i], &manifest, &arena);
    }
    if (is_first && (may_link || !spools.count))
        run_directory_prepare(store_directory, &(Error){0});
    rmdir(arena_format(&arena, "%s/spool", store_directory));
    arena_free(&arena);
}

void old_jobs_list(const char *store_directory, PathList *waiting, PathList *resumable, Arena *arena) {
    PathList holders = {0};
    list_spools(store_directory, true, waiting, arena);
    list(arena_format(arena, "%s/jobs/unfinished", store_directory), "*", &holders, arena);
    const bool has_tickets = files_exists(arena_format(arena, "%s/jobs/recording", store_directory));
    for (size_t i = 0; i < holders.count; i++) {
        if (is_locked(arena_format(arena, "%s/lock", holders.items[i])))
            continue;
        list(holders.items[i], "perfkin-*", has_tickets ? waiting : resumable, arena);
        job_runs_list(holders.items[i], resumable, arena);
    }
}
