#include "collectors/jobs/slurm.h"

#include <string.h>
#include <time.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "collectors/jobs/launch.h"
#include "collectors/jobs/slurm_options.h"
#include "collectors/jobs/slurm_script.h"
#include "store/jobs/jobs_slurm.h"
#include "store/jobs/slurm_client.h"

// sbatch retries for two minutes when the controller is busy.
enum { SBATCH_LIMIT_S = 180 };

// sbatch answers "12", or "12;name" if a cluster was named. A site's filter may print lines of its own around that.
static bool add_id(Job *job, char *output, Arena *arena) {
    char *answer = NULL;
    for (char *line; (line = strsep(&output, "\n"));) {
        const size_t digits = strspn(line, "0123456789");
        if (digits && (!line[digits] || line[digits] == ';'))
            answer = line;
    }
    if (!answer)
        return false;
    job->slurm_id = arena_format(arena, "%s%s%s", job->slurm_id, *job->slurm_id ? "," : "", strsep(&answer, ";"));
    if (answer)
        job->cluster = answer;
    return true;
}

// Slurm expands % in a file's name, unless the name has a backslash; then it unescapes backslashes instead.
static const char *as_pattern(const char *path, Arena *arena) {
    const char special = strchr(path, '\\') ? '\\' : '%';
    Buffer pattern = {0};
    for (const char *at = path; *at; at++) {
        if (*at == special)
            buffer_add_char(&pattern, special);
        buffer_add_char(&pattern, *at);
    }
    return buffer_into_arena(&pattern, arena);
}

// Submits the parts that are as large as `like`, or with NULL the whole job.
static bool submit_size(const SlurmRequest *request, const SlurmPart *like, Job *job, Arena *arena, Error *error) {
    Words command = {0};
    SPAWN_ADD(&command, "sbatch", "--parsable");
    words_format(&command, "--output=%s", as_pattern(jobs_file(job, "log", arena), arena));
    words_add(&command, "--open-mode=append");
    // Given a choice of clusters, sbatch might send each size to another.
    if (*job->cluster)
        words_format(&command, "--clusters=%s", job->cluster);
    // Variables such as SBATCH_ACCOUNT would win over the script's lines.
    slurm_script_resources(&command, request->options);
    Buffer text = {0};
    if (like) {
        slurm_script_indices(&text, request, like);
        words_format(&command, "--array=%s", buffer_into_arena(&text, arena));
        if (like->tasks)
            words_format(&command, "--ntasks=%d", like->tasks);
        if (like->cpus_per_task)
            words_format(&command, "--cpus-per-task=%d", like->cpus_per_task);
    }
    words_add(&command, jobs_file(job, "script", arena));
    const bool ok = slurm_client_run(&command, SBATCH_LIMIT_S, &text, error);
    words_free(&command);
    // Also after a failure, so that a job which was accepted all the same is cancelled.
    const bool has_id = add_id(job, buffer_into_arena(&text, arena), arena);
    return ok && (has_id || error_set(error, "sbatch gave no job number; look for the job with squeue"));
}

// The tasks of one array are all of one size, so each size is an array of its own.
static bool submit_all(const SlurmRequest *request, Job *job, Arena *arena, Error *error) {
    if (!slurm_script_is_array(request))
        return submit_size(request, NULL, job, arena, error);
    for (size_t i = 0; i < request->part_count; i++) {
        size_t first = 0;
        while (!slurm_script_same_size(&request->parts[first], &request->parts[i]))
            first++;
        if (first == i && !submit_size(request, &request->parts[i], job, arena, error))
            return false;
    }
    return true;
}

// The cluster comes first, since the numbers mean nothing without it.
static bool write_answer(Job *job, Arena *arena, Error *error) {
    if (!*job->cluster)
        job->cluster = slurm_client_cluster(arena);
    return jobs_write_status(job, error) &&
           jobs_write_text(job, "slurm_id", arena_format(arena, "%s\n", job->slurm_id), arena, error);
}

static bool submit(const SlurmRequest *request, const Options *settings, Job *job, Arena *arena, Error *error) {
    if (!spawn_exists("sbatch"))
        return error_set(
            error,
            "sbatch is not on PATH; load Slurm's module, or use --print for the script, or --background to run here");
    if (!jobs_create(request->store_directory, arena, job, error))
        return false;
    jobs_claim(job, arena);
    job->backend = "slurm";
    job->cluster = "";
    Buffer text = {0};
    for (size_t i = 0; slurm_script_is_array(request) && i < request->part_count; i++)
        buffer_format(&text, "%s%d", i ? "," : "", request->parts[i].index);
    job->parts = text.length ? buffer_into_arena(&text, arena) : "0";
    slurm_script_write(&text, request, settings, job);
    if (jobs_write_text(job, "script", buffer_into_arena(&text, arena), arena, error) &&
        jobs_write_text(job, "log", "", arena, error) && jobs_write_status(job, error) &&
        submit_all(request, job, arena, error) && write_answer(job, arena, error))
        return true;
    if (*job->slurm_id)
        jobs_slurm_cancel(job, arena, &(Error){0});
    files_remove_tree(job->path);
    return false;
}

bool slurm_submit(const SlurmRequest *request, Buffer *printed, int64_t *id, Error *error) {
    Arena arena = {0};
    Options settings;
    Job job = {.state = JOB_QUEUED, .started = time(NULL), .exit_status = -1, .slurm_id = ""};
    Words rerun = {0};
    job_add_rerun_arguments(request->arguments->items[0], request->options, &rerun);
    bool ok = slurm_settings(request->options, &settings, error) && jobs_describe(&job, &rerun, &arena, error);
    words_free(&rerun);
    if (ok && options_given(&settings, "print"))
        slurm_script_write(printed, request, &settings, &job);
    else if (ok)
        ok = submit(request, &settings, &job, &arena, error);
    *id = job.id;
    options_free(&settings);
    arena_free(&arena);
    return ok;
}
