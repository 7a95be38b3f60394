#include "collectors/record/job_runs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/text.h"
#include "collectors/jobs/build_stamp.h"
#include "collectors/jobs/launch.h"
#include "collectors/record/child.h"
#include "collectors/record/old_jobs.h"
#include "collectors/record/run_directory.h"
#include "store/jobs/owner.h"

enum { SURVEY_LIMIT = 16 << 20, STAMP_LIMIT = 16 << 20 };
// A job on another host whose files have changed this lately is taken to be running. Its daemons write more often.
static const double LIVELY_S = 60;

// These say where and how a recording runs, not what it measures.
static bool is_incidental(const char *option) {
    static const char *const names[] = {"resume", "dry-run", "background", "wait", "part",
                                        "shares", "spool",   "store",      "quiet"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(option, names[i]))
            return true;
    return false;
}

JobRuns job_runs_for(const char *store_directory, const Options *options, Arena *arena) {
    Hash hash = {0};
    char *directory = getcwd(NULL, 0);
    hash_add_text(&hash, directory ? directory : "");
    free(directory);
    const Option *option = NULL;
    for (size_t i = 0; (option = options_at(options, i)); i++) {
        const char *value = NULL;
        for (size_t k = 0; !is_incidental(option->name) && (value = options_item(options, option->name, k)); k++) {
            hash_add_text(&hash, option->name);
            hash_add_text(&hash, value);
        }
    }
    for (size_t i = 0; i < options->operands.count; i++)
        hash_add_text(&hash, options->operands.items[i]);
    return (JobRuns){store_directory, arena_text(arena, hash_hex(&hash).text), options_given(options, "part"), arena,
                     options};
}

static const char *mark_in(const JobRuns *runs, const char *job_path) {
    return arena_format(runs->arena, "%s/measures-%s", job_path, runs->key);
}

void job_runs_mark(const JobRuns *runs, int64_t job_id) {
    const char *path = arena_format(runs->arena, "%s/jobs/%" PRId64, runs->store_directory, job_id);
    const char *stamp = build_stamp_take(runs->options, runs->arena);
    files_replace(mark_in(runs, path), stamp, strlen(stamp), &(Error){0});
}

static bool check_build(const JobRuns *runs, Error *error) {
    const char *stamp = files_text(mark_in(runs, runs->directory), STAMP_LIMIT, runs->arena);
    const char *changed = build_stamp_find_change(stamp, runs->arena);
    return !changed ||
           error_set(error,
                     "%s has changed since job %s, so --resume would mix two builds; leave it out to measure all again",
                     changed, files_base_name(runs->directory));
}

static bool has_runs(const char *directory, Arena *arena) {
    return listing_of(directory, "run-*", arena).count > 0;
}

void job_runs_list(const char *directory, PathList *unstored, Arena *arena) {
    const PathList all = listing_of(directory, "run-*", arena);
    for (size_t i = 0; i < all.count; i++)
        if (!strchr(files_base_name(all.items[i]), '.'))
            ARENA_PUSH(arena, unstored, all.items[i]);
}

// This user's other jobs with the same key, oldest first.
static JobList list_alike(const JobRuns *runs) {
    const JobList all = jobs_read_all(runs->store_directory, runs->arena);
    const char *own = runs->job.path ? runs->job.path : job_directory();
    JobList alike = {0};
    for (size_t i = 0; i < all.count; i++) {
        const char *path = all.items[i].path;
        if (!(own && text_equal(files_base_name(own), files_base_name(path))) && files_exists(mark_in(runs, path)) &&
            files_is_own_directory(path))
            ARENA_PUSH(runs->arena, &alike, all.items[i]);
    }
    return alike;
}

static bool is_running(const Job *job) {
    return jobs_may_be_active(job) && (job->state != JOB_UNKNOWN || run_directory_quiet_seconds(job->path) < LIVELY_S);
}

bool job_runs_find(JobRuns *runs, Error *error) {
    const JobList alike = list_alike(runs);
    // A task that Slurm has requeued goes on in its own job.
    runs->directory = job_directory() && has_runs(job_directory(), runs->arena) ? job_directory() : NULL;
    for (size_t i = alike.count; i-- > 0;) {
        const Job *job = &alike.items[i];
        if (!runs->is_task && is_running(job))
            return error_set(
                error, "job %" PRId64 " is still %s with this command; wait for it, or `perfkin cancel %" PRId64 "`",
                job->id, jobs_state_name(job->state == JOB_UNKNOWN ? JOB_RUNNING : job->state), job->id);
        if (!runs->directory && has_runs(job->path, runs->arena))
            runs->directory = job->path;
    }
    return runs->directory
               ? check_build(runs, error)
               : old_jobs_find(runs->store_directory, runs->key, NULL, runs->arena, &runs->directory, error);
}

static bool create_job(JobRuns *runs, const Words *arguments, Error *error) {
    static const char log[] = "perfkin: this job runs in the foreground, and its output goes where it was started.\n";
    Job *job = &runs->job;
    *job = (Job){.state = JOB_RUNNING, .started = time(NULL), .exit_status = -1, .is_foreground = true};
    if (!jobs_describe(job, arguments, runs->arena, error) ||
        !jobs_create(runs->store_directory, runs->arena, job, error))
        return false;
    jobs_claim(job, runs->arena);
    runs->is_own_job = jobs_write_status(job, error) && jobs_write_text(job, "log", log, runs->arena, error);
    if (runs->is_own_job)
        job_report_to(job->path);
    else
        files_remove_tree(job->path);
    return runs->is_own_job;
}

// A job of another store, whose command has started this one, is not this one's job.
static bool enter_job(JobRuns *runs) {
    int64_t id = 0;
    return job_directory() && number_parse_integer(files_base_name(job_directory()), &id) &&
           jobs_read_stored(runs->store_directory, id, runs->arena, &runs->job) &&
           text_equal(runs->job.path, job_directory());
}

// The first task to make the link lends its job's directory to the others. No link is ever removed, since it may be one
// that another task has just made; one whose job is gone is passed over.
static bool join_array(JobRuns *runs, Error *error) {
    const bool is_one_job = !runs->is_own_job && !strchr(runs->job.slurm_id, '_');
    const char *id = getenv("SLURM_ARRAY_JOB_ID");
    const char *array = is_one_job ? arena_format(runs->arena, "job-%" PRId64, runs->job.id)
                                   : arena_format(runs->arena, "slurm-%s", id ? files_base_name(id) : "none");
    if (!old_jobs_find(runs->store_directory, runs->key, array, runs->arena, &runs->directory, error))
        return false;
    if (runs->directory || is_one_job)
        return true;
    const char *link = arena_format(runs->arena, "%s/jobs/%s-%s", runs->store_directory, array, runs->key);
    while (files_exists(link) && !files_is_directory(link))
        link = arena_format(runs->arena, "%s+", link);
    char first[32] = "";
    if ((symlink(files_base_name(runs->job.path), link) != 0 && errno != EEXIST) ||
        readlink(link, first, sizeof first - 1) < 0)
        return error_errno(error, "cannot write %s", link);
    runs->directory = arena_format(runs->arena, "%s/jobs/%s", runs->store_directory, files_base_name(first));
    return files_is_own_directory(runs->directory) ||
           error_set(error, "%s belongs to another user; submit the job again", link);
}

bool job_runs_begin(JobRuns *runs, const Words *arguments, bool is_resumable, Error *error) {
    if (!runs->job.path && ((!enter_job(runs) && !create_job(runs, arguments, error)) ||
                            (runs->is_task && !runs->directory && !join_array(runs, error))))
        return false;
    runs->directory = runs->directory ? runs->directory : runs->job.path;
    if (is_resumable && !runs->is_resumable)
        job_runs_mark(runs, runs->job.id);
    runs->is_resumable |= is_resumable;
    return true;
}

void job_runs_tidy(const Job *job, Arena *arena) {
    if (job->is_foreground && !has_runs(job->path, arena))
        files_remove_tree(job->path);
}

static void forget(const JobRuns *runs, const char *directory) {
    const PathList all = listing_of(directory, "run-*", runs->arena);
    for (size_t i = 0; i < all.count; i++)
        run_directory_clear(all.items[i], false);
    unlink(arena_format(runs->arena, "%s/survey", directory));
    unlink(mark_in(runs, directory));
    old_jobs_remove_if_empty(directory);
}

void job_runs_forget_earlier(const JobRuns *runs) {
    const JobList alike = runs->is_resumable ? list_alike(runs) : (JobList){0};
    for (size_t i = 0; i < alike.count; i++) {
        const Job *job = &alike.items[i];
        if (!jobs_may_be_active(job) && !text_equal(job->path, runs->directory) &&
            !run_directory_is_waiting(runs->store_directory, job->path, runs->arena)) {
            forget(runs, job->path);
            job_runs_tidy(job, runs->arena);
        }
    }
}

void job_runs_end(JobRuns *runs, int status, bool was_stopped, bool forgets) {
    if (forgets && runs->job.path && !run_directory_is_waiting(runs->store_directory, runs->directory, runs->arena)) {
        forget(runs, runs->directory);
        Job holder;
        if (!text_equal(runs->directory, runs->job.path) &&
            jobs_read(runs->store_directory, files_base_name(runs->directory), runs->arena, &holder, &(Error){0}))
            job_runs_tidy(&holder, runs->arena);
    }
    if (!runs->is_own_job)
        return;
    Job *job = &runs->job;
    job->state = was_stopped ? JOB_CANCELLED : status ? JOB_FAILED : JOB_DONE;
    job->exit_status = status;
    job->ended = time(NULL);
    jobs_write_status(job, &(Error){0}); // or it will show as lost
    if (!run_directory_is_waiting(runs->store_directory, job->path, runs->arena))
        job_runs_tidy(job, runs->arena);
    job_report_to(NULL);
}

const char *job_runs_path(const JobRuns *runs, size_t run) {
    return runs->directory ? arena_format(runs->arena, "%s/run-%zu", runs->directory, run + 1) : NULL;
}

bool job_runs_is_stored(const JobRuns *runs, size_t run) {
    return runs->directory && run_directory_is_stored(job_runs_path(runs, run));
}

bool job_runs_has_pass(const JobRuns *runs, size_t run, size_t pass) {
    const Attempts attempts =
        runs->directory ? run_directory_attempts(job_runs_path(runs, run), pass, runs->arena) : (Attempts){0};
    return run_directory_success(&attempts) != NULL;
}

const char *job_runs_survey(const JobRuns *runs) {
    const char *text =
        runs->directory ? files_text(arena_format(runs->arena, "%s/survey", runs->directory), SURVEY_LIMIT, runs->arena)
                        : "";
    return *text ? text : NULL;
}

const char *job_runs_offer_survey(const JobRuns *runs, const char *text, Error *error) {
    const char *draft = owner_draft_path(runs->directory, runs->arena);
    Error trouble = {0};
    if (!job_runs_survey(runs) && files_replace(draft, text, strlen(text), &trouble))
        files_publish(draft, arena_format(runs->arena, "%s/survey", runs->directory), &trouble);
    unlink(draft);
    const char *first = job_runs_survey(runs);
    if (!first && *text)
        *error = trouble;
    return first || *text ? first : text;
}
