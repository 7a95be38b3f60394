#include "store/jobs/jobs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "store/db/access.h"
#include "store/jobs/jobs_process.h"
#include "store/jobs/jobs_slurm.h"
#include "store/jobs/listing.h"
#include "store/jobs/manifest.h"
#include "store/jobs/owner.h"

// A command line can be as long as ARG_MAX, and quoting can make it four times that.
enum { FILE_LIMIT = 16 << 20, NAME_BYTES = 256, LARGEST_ID = 1000000000 };

static const char *const state_names[] = {"running", "done",   "failed",  "cancelled",
                                          "lost",    "queued", "unknown", "suspended"};

static const struct {
    const char *key;
    size_t offset;
    bool is_number;
} fields[] = {
    {"backend", offsetof(Job, backend)},
    {"command", offsetof(Job, command)},
    {"directory", offsetof(Job, directory)},
    {"host", offsetof(Job, host)},
    {"boot", offsetof(Job, boot)},
    {"pid_space", offsetof(Job, pid_space)},
    {"pid", offsetof(Job, pid), true},
    {"pid_start", offsetof(Job, pid_start), true},
    {"started", offsetof(Job, started), true},
    {"ended", offsetof(Job, ended), true},
    {"exit_status", offsetof(Job, exit_status), true},
    {"signal", offsetof(Job, signal), true},
    {"reason", offsetof(Job, reason)},
    {"parts", offsetof(Job, parts)},
    {"cluster", offsetof(Job, cluster)},
    {"foreground", offsetof(Job, is_foreground), true},
};

const char *jobs_state_name(JobState state) {
    return state_names[state];
}

const char *jobs_file(const Job *job, const char *name, Arena *arena) {
    return arena_format(arena, "%s/%s", job->path, name);
}

bool jobs_is_active(const Job *job) {
    return job->state == JOB_RUNNING || job->state == JOB_QUEUED || job->state == JOB_SUSPENDED;
}

bool jobs_may_be_active(const Job *job) {
    return jobs_is_active(job) || job->state == JOB_UNKNOWN;
}

bool jobs_arguments(const Job *job, Words *arguments, Error *error) {
    return words_split(arguments, job->command, error) &&
           (arguments->count || error_set(error, "job %" PRId64 " has not kept its command", job->id));
}

const char *jobs_working_directory(const Job *job, Arena *arena) {
    Words words = {0};
    const bool ok = words_split(&words, job->directory, &(Error){0}) && words.count == 1;
    const char *directory = arena_text(arena, ok ? words.items[0] : "");
    words_free(&words);
    return directory;
}

char *jobs_read_text(const Job *job, const char *name, Arena *arena) {
    return files_text(jobs_file(job, name, arena), FILE_LIMIT, arena);
}

bool jobs_write_text(const Job *job, const char *name, const char *text, Arena *arena, Error *error) {
    return files_replace(jobs_file(job, name, arena), text, strlen(text), error);
}

bool jobs_is_slurm(const Job *job) {
    return text_equal(job->backend, "slurm");
}

bool jobs_describe(Job *job, const Words *arguments, Arena *arena, Error *error) {
    char *directory = getcwd(NULL, 0);
    if (!directory)
        return error_errno(error, "cannot find the current directory");
    Buffer text = {0};
    words_quote(&text, directory);
    free(directory);
    job->directory = buffer_into_arena(&text, arena);
    words_join(&text, arguments);
    job->command = buffer_into_arena(&text, arena);
    return true;
}

static void describe_this_host(Job *job, Arena *arena) {
    char host[NAME_BYTES] = "", space[NAME_BYTES] = "";
    gethostname(host, sizeof host - 1);
    job->host = arena_text(arena, host);
    job->boot = text_trim(files_text("/proc/sys/kernel/random/boot_id", NAME_BYTES, arena));
    job->pid_space = readlink("/proc/self/ns/pid", space, sizeof space - 1) > 0 ? arena_text(arena, space) : "";
}

static JobState state_named(const char *name) {
    JobState state = JOB_RUNNING;
    while (state < JOB_UNKNOWN && !text_equal(name, state_names[state]))
        state++;
    return *name ? state : JOB_LOST;
}

static bool read_status(const char *path, const char *name, int64_t id, Arena *arena, Job *job) {
    const Manifest manifest = manifest_read(arena_format(arena, "%s/%s", path, name), arena);
    *job = (Job){
        id, path, state_named(manifest_get(&manifest, "state")), .exit_status = -1, .slurm_id = "", .progress = ""};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        void *field = (char *)job + fields[i].offset;
        if (fields[i].is_number)
            number_parse_integer(manifest_get(&manifest, fields[i].key), field);
        else
            *(const char **)field = manifest_get(&manifest, fields[i].key);
    }
    job->started = MAX_OF(job->started, 0); // a damaged time must not overflow a difference
    job->ended = MAX_OF(job->ended, 0);
    return manifest.count || files_usage(jobs_file(job, name, arena)).bytes;
}

bool jobs_read_part(const Job *job, const char *part, Arena *arena, Job *status) {
    return read_status(job->path, arena_format(arena, "status.%s", part), job->id, arena, status);
}

bool jobs_read_stored(const char *store_directory, int64_t id, Arena *arena, Job *job) {
    if (!read_status(arena_format(arena, "%s/jobs/%" PRId64, store_directory, id), "status", id, arena, job))
        return false;
    if (jobs_is_slurm(job))
        job->slurm_id = text_trim(jobs_read_text(job, "slurm_id", arena));
    return true;
}

static JobState judge_running(const Job *job, Arena *arena) {
    Job here;
    describe_this_host(&here, arena);
    if (!text_equal(job->backend, "local") || !text_equal(job->host, here.host))
        return JOB_UNKNOWN;
    if (!text_equal(job->boot, here.boot))
        return JOB_LOST;
    const ino_t space = strtoull(job->pid_space + strcspn(job->pid_space, "0123456789"), NULL, 10);
    const OwnerState state = owner_state(owner_named(job->pid, job->pid_start, job->host, job->boot, space).text);
    return state == OWNER_ALIVE ? JOB_RUNNING : state == OWNER_DEAD ? JOB_LOST : JOB_UNKNOWN;
}

// Turns what the files say into what is the case.
static void judge(Job *jobs, size_t count, Arena *arena) {
    for (size_t i = 0; i < count; i++) {
        Job *job = &jobs[i];
        if (jobs_is_slurm(job) || job->state != JOB_RUNNING)
            continue;
        const JobState seen = judge_running(job, arena);
        if (seen == JOB_LOST) // or it has ended properly since its status was read
            read_status(job->path, "status", job->id, arena, job);
        if (job->state == JOB_RUNNING)
            job->state = seen;
    }
    jobs_slurm_judge(jobs, count, arena);
}

static void read_runs(Job *job, const char *name, Arena *arena) {
    char *rest = NULL;
    for (char *uuid = strtok_r(jobs_read_text(job, name, arena), "\n", &rest); uuid; uuid = strtok_r(NULL, "\n", &rest))
        ARENA_PUSH(arena, &job->runs, uuid);
}

static void read_details(Job *job, Arena *arena) {
    if (job->state != JOB_DONE) {
        const char *line = text_trim(jobs_read_text(job, "progress", arena));
        job->progress = arena_format(arena, "%s%s%s", job->progress, *job->progress && *line ? "; " : "", line);
    }
    job->is_stopping = jobs_may_be_active(job) && files_exists(jobs_file(job, "cancel", arena));
    read_runs(job, "runs", arena);
    char *rest = NULL;
    for (char *part = strtok_r(arena_text(arena, job->parts), ",", &rest); part; part = strtok_r(NULL, ",", &rest))
        read_runs(job, arena_format(arena, "runs.%s", part), arena);
}

typedef LIST(int64_t) IdList;

static IdList list_ids(const char *store_directory, Arena *arena) {
    const PathList paths = listing_of(arena_format(arena, "%s/jobs", store_directory), "[1-9]*", arena);
    IdList ids = {0};
    int64_t id = 0;
    for (size_t i = 0; i < paths.count; i++)
        if (number_parse_integer(files_base_name(paths.items[i]), &id) && id <= LARGEST_ID)
            ARENA_PUSH(arena, &ids, id);
    return ids;
}

JobList jobs_read_all(const char *store_directory, Arena *arena) {
    const IdList ids = list_ids(store_directory, arena);
    JobList jobs = {0};
    Job job;
    for (size_t i = 0; i < ids.count; i++)
        if (jobs_read_stored(store_directory, ids.items[i], arena, &job))
            ARENA_PUSH(arena, &jobs, job);
    judge(jobs.items, jobs.count, arena);
    for (size_t i = 0; i < jobs.count; i++)
        read_details(&jobs.items[i], arena);
    return jobs;
}

bool jobs_read(const char *store_directory, const char *id, Arena *arena, Job *job, Error *error) {
    int64_t number = 0;
    if (!number_parse_integer(id, &number))
        return error_usage(error, "'%s' is not a job's number; `perfkin jobs` lists them", id);
    if (!jobs_read_stored(store_directory, number, arena, job))
        return error_set(error, "there is no job %s in %s; `perfkin jobs` lists them", id, store_directory);
    judge(job, 1, arena);
    read_details(job, arena);
    return true;
}

size_t jobs_count_active(const char *store_directory) {
    // The jobs that had not ended at the last call. They stay the only candidates until jobs/ itself changes.
    enum { CANDIDATE_LIMIT = 256 };
    static _Thread_local int64_t candidates[CANDIDATE_LIMIT];
    static _Thread_local size_t candidate_count;
    static _Thread_local Hash known;
    Arena arena = {0};
    struct stat status = {0};
    stat(arena_format(&arena, "%s/jobs", store_directory), &status);
    Hash stamp = {0};
    hash_add_text(&stamp, store_directory);
    hash_add(&stamp, &status.st_mtim, sizeof status.st_mtim);
    hash_add(&stamp, &status.st_nlink, sizeof status.st_nlink);
    const bool is_same = stamp.low == known.low && stamp.high == known.high;
    const IdList ids = is_same ? (IdList){candidates, candidate_count} : list_ids(store_directory, &arena);
    size_t active = 0, open = 0;
    Job *jobs = ARENA_NEW(&arena, Job, ids.count);
    for (size_t i = 0; i < ids.count; i++)
        if (!jobs_read_stored(store_directory, ids.items[i], &arena, &jobs[i]))
            jobs[i].state = JOB_UNKNOWN; // it is about to start
    judge(jobs, ids.count, &arena);
    for (size_t i = 0; i < ids.count; i++) {
        active += jobs_is_active(&jobs[i]);
        if (jobs_may_be_active(&jobs[i]) && open++ < CANDIDATE_LIMIT)
            candidates[open - 1] = jobs[i].id;
    }
    candidate_count = open;
    // A file system with coarse times could hide a second change in the second of the first.
    known = open <= CANDIDATE_LIMIT && time(NULL) > status.st_mtime + 1 ? stamp : (Hash){0};
    arena_free(&arena);
    return active;
}

bool jobs_create(const char *store_directory, Arena *arena, Job *job, Error *error) {
    const char *parent = arena_format(arena, "%s/jobs", store_directory);
    if (!files_make_directory(parent, error)) {
        access_explain(store_directory, error);
        return false;
    }
    const IdList ids = list_ids(store_directory, arena);
    for (job->id = ids.count ? ids.items[ids.count - 1] + 1 : 1;; job->id++) {
        job->path = arena_format(arena, "%s/%" PRId64, parent, job->id);
        if (mkdir(job->path, 0700) == 0) {
            files_follow_directory(job->path);
            return true;
        }
        if (errno != EEXIST) {
            error_raise_errno(error, "cannot create the directory %s", job->path);
            access_explain(store_directory, error);
            return false;
        }
    }
}

void jobs_claim(Job *job, Arena *arena) {
    JobsProcess process;
    jobs_process_read(getpid(), &process);
    describe_this_host(job, arena);
    job->backend = "local";
    job->pid = process.pid;
    job->pid_start = process.start;
}

bool jobs_write_status(const Job *job, Error *error) {
    return jobs_write_part(job, NULL, error);
}

bool jobs_write_part(const Job *job, const char *part, Error *error) {
    Buffer text = {0};
    buffer_format(&text, "state=%s\n", state_names[job->state]);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const void *field = (const char *)job + fields[i].offset;
        if (fields[i].is_number)
            buffer_format(&text, "%s=%" PRId64 "\n", fields[i].key, *(const int64_t *)field);
        else if (*(const char *const *)field)
            buffer_format(&text, "%s=%s\n", fields[i].key, *(const char *const *)field);
    }
    char *path = memory_format("%s/status%s%s", job->path, part ? "." : "", part ? part : "");
    const bool ok = files_replace(path, text.bytes, text.length, error);
    free(path);
    buffer_free(&text);
    return ok;
}
