// Any command of the user's, on any host, may come here, and several at once; nothing is locked. For each link in
// jobs/open (run_directory.c) it decides whether the recording is over:
//
//   its owner lives, or on this host its command or a rank does           no
//   its owner is known to be dead, or its job has ended                   yes
//   its job is on another host, and cannot be asked about                 yes if all passes have ended and all nodes
//   have
//                                                                         published; perhaps, after LONG_QUIET_S of
//                                                                         silence
//
// Then it does what the owner would have: publish, clear the directory, unlink. Two that do so at once, or beside a
// living owner, make runs of one UUID; one that reads while another clears sees that the files changed, and tries again
// or finds the directory gone (record_finish.c). Where the end is not sure, as after a silence, an unfinished run is
// stored as partial and its files stay, so that an owner that does live replaces it with the whole one.
// The link goes last, so if this process dies the next starts again.
#include "collectors/record/recover.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/jobs/launch.h"
#include "collectors/record/job_runs.h"
#include "collectors/record/node/gather.h"
#include "collectors/record/node/node.h"
#include "collectors/record/old_jobs.h"
#include "collectors/record/record_finish.h"
#include "collectors/record/run_directory.h"
#include "store/jobs/owner.h"

// Where nothing else can tell, a recording is taken for dead after this long a silence. Its daemons write far more
// often.
static const double LONG_QUIET_S = 600;

typedef enum { FATE_RUNNING, FATE_SILENT, FATE_OVER } Fate;

// A link in jobs/open.
typedef struct {
    const char *link, *path; // the second is NULL if the directory is gone
    const char *owner;
    int64_t job_id;
    Job job; // its path is NULL if there is none
} OpenRecording;

typedef LIST(OpenRecording) OpenRecordings;

static OpenRecordings list_open(const char *store_directory, Arena *arena) {
    const PathList links = listing_of(arena_format(arena, "%s/" RUN_DIRECTORY_OPEN, store_directory), "*", arena);
    OpenRecordings opens = {0};
    for (size_t i = 0; i < links.count; i++) {
        OpenRecording open = {links.items[i]};
        char *rest = arena_text(arena, files_base_name(open.link)), *real = realpath(open.link, NULL);
        const char *id = strsep(&rest, ".");
        struct stat status;
        if (strsep(&rest, ".") && rest && lstat(open.link, &status) == 0 && status.st_uid == geteuid()) {
            open.path = real && files_is_own_directory(real) ? arena_text(arena, real) : NULL;
            open.owner = rest;
            open.job_id = strtoll(id, NULL, 10);
            ARENA_PUSH(arena, &opens, open);
        }
        free(real);
    }
    return opens;
}

// The command of a killed `record` runs on, and so may ranks whose launcher was killed too.
static bool has_processes(const char *path, Arena *arena) {
    const Attempts attempts = run_directory_attempts(path, NO_INDEX, arena);
    for (size_t i = 0; i < attempts.count; i++) {
        const Pass *attempt = &attempts.items[i];
        if (!attempt->has_run &&
            (owner_state(attempt->command.text) == OWNER_ALIVE || node_has_ranks(attempt->directory)))
            return true;
    }
    return false;
}

static Fate judge(const char *store_directory, OpenRecording *open, Arena *arena) {
    const OwnerState state = owner_state(open->owner);
    if (state == OWNER_ALIVE)
        return FATE_RUNNING;
    if (!jobs_read(store_directory, arena_format(arena, "%" PRId64, open->job_id), arena, &open->job, &(Error){0}))
        open->job = (Job){.state = JOB_LOST};
    if (open->path && has_processes(open->path, arena))
        return FATE_RUNNING;
    if (state == OWNER_DEAD || !jobs_may_be_active(&open->job))
        return FATE_OVER;
    if (open->job.state != JOB_UNKNOWN || !open->path)
        return FATE_RUNNING;
    // Its `record` may be alive on another host, but would only make the same run.
    if (record_has_ended(open->path, arena) && gather_is_whole(open->path))
        return FATE_OVER;
    return run_directory_quiet_seconds(open->path) > LONG_QUIET_S ? FATE_SILENT : FATE_RUNNING;
}

static bool recover(const char *store_directory, OpenRecording *open, Arena *arena, Error *error) {
    const Fate fate = judge(store_directory, open, arena);
    if (fate == FATE_RUNNING)
        return true;
    Finishing finishing = {store_directory, open->path, .was_killed = true, .is_only_silent = fate == FATE_SILENT,
                           .arena = arena};
    if (open->path) {
        task_progress("finishing a recording", NAN);
        const Attempts attempts = run_directory_attempts(open->path, NO_INDEX, arena);
        // Ranks on other hosts are known to live only by their daemons' snapshots.
        for (size_t i = 0; i < attempts.count; i++)
            finishing.is_only_silent |= !gather_left_nodes(attempts.items[i].directory) && !attempts.items[i].has_run;
    }
    const bool ok = !open->path || record_finish(&finishing, error);
    words_free(&finishing.warnings);
    if (!ok)
        return error_context(error, "the recording in %s has yet to be stored", open->path);
    if (finishing.run.uuid && open->job.path)
        job_add_run(open->job.path, NULL, finishing.run.uuid);
    unlink(open->link);
    if (open->job.path && !jobs_may_be_active(&open->job))
        job_runs_tidy(&open->job, arena);
    return true;
}

bool recover_runs(const char *store_directory, Error *error) {
    Arena arena = {0};
    bool ok = true;
    if (access(store_directory, W_OK) != 0)
        return true;
    old_jobs_link(store_directory);
    const OpenRecordings opens = list_open(store_directory, &arena);
    for (size_t i = 0; i < opens.count && !task_cancelled(); i++) {
        Arena scratch = {0};
        ok &= recover(store_directory, &opens.items[i], &scratch, ok ? error : &(Error){0});
        arena_free(&scratch);
    }
    arena_free(&arena);
    return ok;
}

static void add_leftover(Leftovers *leftovers, LeftoverKind kind, int64_t job_id, const char *path, Arena *arena) {
    char *real = realpath(path, NULL);
    bool is_new = real && files_is_own_directory(real);
    for (size_t i = 0; is_new && i < leftovers->count; i++)
        is_new = !text_equal(leftovers->items[i].path, real);
    if (is_new)
        ARENA_PUSH(arena, leftovers,
                   (Leftover){kind, job_id, arena_text(arena, real), (double)files_usage(real).bytes});
    free(real);
}

static void add_unlinked(Leftovers *leftovers, LeftoverKind kind, int64_t job_id, PathList *paths, Arena *arena) {
    for (size_t i = 0; i < paths->count; i++)
        add_leftover(leftovers, kind, job_id, paths->items[i], arena);
    paths->count = 0;
}

Leftovers recover_list(const char *store_directory, Arena *arena) {
    Leftovers leftovers = {0};
    const OpenRecordings opens = list_open(store_directory, arena);
    for (OpenRecording *open = opens.items; open < opens.items + opens.count; open++)
        if (open->path)
            add_leftover(&leftovers,
                         judge(store_directory, open, arena) == FATE_RUNNING ? LEFTOVER_RUNNING : LEFTOVER_WAITING,
                         open->job_id, open->path, arena);
    const JobList jobs = jobs_read_all(store_directory, arena);
    PathList paths = {0}, waiting = {0};
    for (const Job *job = jobs.items; job < jobs.items + jobs.count; job++) {
        job_runs_list(job->path, &paths, arena);
        const bool is_running =
            job->state == JOB_UNKNOWN ? run_directory_quiet_seconds(job->path) < LONG_QUIET_S : jobs_may_be_active(job);
        add_unlinked(&leftovers, is_running ? LEFTOVER_RUNNING : LEFTOVER_RECLAIMABLE, job->id, &paths, arena);
    }
    old_jobs_list(store_directory, &waiting, &paths, arena);
    add_unlinked(&leftovers, LEFTOVER_WAITING, 0, &waiting, arena);
    node_list_orphans(&paths, arena);
    add_unlinked(&leftovers, LEFTOVER_RECLAIMABLE, 0, &paths, arena);
    return leftovers;
}

double recover_reclaim(const char *store_directory) {
    Arena arena = {0};
    const Leftovers leftovers = recover_list(store_directory, &arena);
    double bytes = 0;
    for (const Leftover *leftover = leftovers.items; leftover < leftovers.items + leftovers.count; leftover++) {
        if (leftover->kind != LEFTOVER_RECLAIMABLE)
            continue;
        Job job;
        run_directory_clear(leftover->path, false);
        bytes += leftover->bytes;
        if (jobs_read_stored(store_directory, leftover->job_id, &arena, &job))
            job_runs_tidy(&job, &arena);
    }
    arena_free(&arena);
    return bytes;
}
