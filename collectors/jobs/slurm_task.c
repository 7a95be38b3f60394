#include "collectors/jobs/slurm_task.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "collectors/jobs/supervisor.h"
#include "store/jobs/jobs_slurm.h"

// The output stays where the script's author sent it.
static bool link_log(const Job *job, Arena *arena, Error *error) {
    const char *log = jobs_file(job, "log", arena);
    char *output = realpath("/proc/self/fd/1", NULL);
    struct stat status;
    const bool is_linked = output && stat(output, &status) == 0 && S_ISREG(status.st_mode) && symlink(output, log) == 0;
    free(output);
    return is_linked || files_replace(log, "", 0, error);
}

static bool list_job(const char *store_directory, const char *slurm_id, const Words *arguments, Arena *arena, Job *job,
                     Error *error) {
    *job = (Job){.state = JOB_QUEUED,
                 .started = time(NULL),
                 .exit_status = -1,
                 .parts = "0",
                 .cluster = getenv("SLURM_CLUSTER_NAME")};
    Words rerun = {0};
    for (size_t i = 0; i < arguments->count; i++) {
        words_add(&rerun, arguments->items[i]);
        if (i == 0)
            words_add(&rerun, "--slurm");
    }
    const bool ok = jobs_describe(job, &rerun, arena, error) && jobs_create(store_directory, arena, job, error);
    words_free(&rerun);
    jobs_claim(job, arena);
    job->backend = "slurm";
    return ok && jobs_write_text(job, "slurm_id", slurm_id, arena, error) && link_log(job, arena, error) &&
           jobs_write_status(job, error);
}

bool slurm_task_run(const char *store_directory, const char *id, const Words *arguments, int *status, Error *error) {
    const char *task = getenv("SLURM_ARRAY_TASK_ID"), *slurm_id = getenv(task ? "SLURM_ARRAY_JOB_ID" : "SLURM_JOB_ID");
    if (!slurm_id)
        return error_set(error, "this script is for Slurm; submit it with sbatch");
    Arena arena = {0};
    Job job;
    int64_t number = 0;
    // A task can start before sbatch's answer has been written down.
    const bool is_listed = id && number_parse_integer(id, &number) &&
                           jobs_read_stored(store_directory, number, &arena, &job) && jobs_is_slurm(&job) &&
                           (!*job.slurm_id || jobs_slurm_has_id(&job, slurm_id));
    const bool ok =
        is_listed || list_job(store_directory, task ? arena_format(&arena, "%s_%s", slurm_id, task) : slurm_id,
                              arguments, &arena, &job, error);
    if (ok)
        supervisor_run_part(store_directory, &job, is_listed && task ? arena_text(&arena, task) : "0", arguments,
                            status);
    arena_free(&arena);
    return ok;
}
