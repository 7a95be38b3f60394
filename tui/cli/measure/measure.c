#include "tui/cli/measure/measure.h"

#include <inttypes.h>
#include <stdlib.h>

#include "collectors/jobs/launch.h"
#include "collectors/jobs/slurm.h"
#include "collectors/jobs/sweep_run.h"
#include "collectors/jobs/wait.h"
#include "store/read.h"
#include "tui/cli/measure/listener.h"

static Options options_without(const Options *from, const char *const *names) {
    Options options;
    options_copy(&options, from);
    for (; *names; names++)
        options_set(&options, *names, NULL, &(Error){0});
    return options;
}

static void say_job_runs(Invocation *invocation, Store *store, const Job *job) {
    for (size_t i = 0; i < job->runs.count; i++) {
        Run run = run_blank();
        if (read_run(store, &invocation->arena, read_run_id(store, job->runs.items[i]), &run))
            listener_say_run(invocation, store, &run);
    }
}

static bool await_job(Invocation *invocation, int64_t id, Error *error) {
    Job job;
    Store *store = job_wait(invocation->store_directory, id, &invocation->arena, &job, error)
                       ? command_open_store(invocation, error)
                       : NULL;
    if (!store)
        return false;
    say_job_runs(invocation, store, &job);
    store_close(store);
    if (job.state == JOB_DONE)
        return true;
    invocation->status = job.state == JOB_CANCELLED ? EXIT_INTERRUPTED : job.exit_status > 0 ? (int)job.exit_status : 1;
    return error_set(error, "job %" PRId64 " %s%s%s%s; its log is %s", id, job.state == JOB_FAILED ? "" : "was ",
                     jobs_state_name(job.state), job.reason[0] ? ": " : "", job.reason,
                     jobs_file(&job, "log", &invocation->arena));
}

static bool follow_job(Invocation *invocation, Sweep *sweep, int64_t id, const char *verb, Error *error) {
    job_runs_mark(&sweep->runs, id);
    command_say(invocation, "%s job %" PRId64 "; `perfkin jobs` follows it", verb, id);
    return invocation->in_tui || !options_given(invocation->options, "wait") || await_job(invocation, id, error);
}

static bool start_job(Invocation *invocation, Sweep *sweep, Error *error) {
    int64_t id = 0;
    const bool ok = job_launch(invocation->store_directory, &sweep->arguments, &id, error);
    return ok && follow_job(invocation, sweep, id, "started", error);
}

static bool submit(Invocation *invocation, Sweep *sweep, Error *error) {
    Options kept = options_without(invocation->options, (const char *const[]){"background", "wait", NULL});
    Options inner = options_without(&sweep->options, (const char *const[]){"background", "wait", "store", NULL});
    if (!sweep->is_resumed) // else a task might take up an older attempt, or the one that its siblings have begun
        options_set(&inner, "resume", NULL, error);
    SweepParts parts = {0};
    size_t share_count = 1;
    bool ok = sweep_divide(sweep, options_given(&kept, "array"), &parts, &share_count, error) &&
              (share_count == 1 ||
               options_set(&inner, "shares", arena_format(&invocation->arena, "%zu", share_count), error));
    Words arguments = {0};
    sweep_add_arguments(sweep, &inner, &arguments);
    const SlurmRequest request = {.store_directory = invocation->store_directory,
                                  .options = &kept,
                                  .arguments = &arguments,
                                  .parts = parts.items,
                                  .part_count = parts.count,
                                  .index_option = "--part"};
    Buffer script = {0};
    int64_t id = 0;

    ok = ok && slurm_submit(&request, &script, &id, error);
    if (ok)
        fputs(buffer_text(&script), invocation->out);
    buffer_free(&script);
    words_free(&arguments);
    options_free(&inner);
    options_free(&kept);
    return ok && (!id || follow_job(invocation, sweep, id, "submitted", error));
}

static bool find_programs(Invocation *invocation, const Sweep *sweep, Error *error) {
    const Options *options = invocation->options;
    // Where there are modules, the job may load some that the site's defaults name.
    const bool may_load = slurm_is_wanted(options) && (options_given(options, "module") || getenv("MODULEPATH"));
    return options_given(options, "print") || sweep_find_programs(sweep, !may_load, &invocation->status, error);
}

static bool dispatch(Invocation *invocation, Sweep *sweep, Error *error) {
    const Options *options = invocation->options;
    const bool is_dry = options_given(options, "dry-run"), is_batch = slurm_is_wanted(options);
    const bool is_local_job = invocation->in_tui || (options_given(options, "background") && !is_dry);
    if (sweep->is_resumed && !sweep_count_missing(sweep)) {
        command_say(invocation, "nothing is missing: every run is in the store; leave out --resume to measure again");
        return true;
    }
    if (is_dry && (is_batch || !is_local_job))
        return sweep_show(sweep, is_batch, &invocation->status, error);
    const bool is_early = is_batch || is_local_job || (sweep->is_sweep && !options_given(options, "part"));
    if (is_early && !find_programs(invocation, sweep, error))
        return false;
    return is_batch       ? submit(invocation, sweep, error)
           : is_local_job ? start_job(invocation, sweep, error)
                          : sweep_run(sweep, &invocation->status, error);
}

bool measure_run(Invocation *invocation, Error *error) {
    const RecordListener listener = listener_for(invocation);
    Sweep sweep = {.store_directory = invocation->store_directory, .listener = &listener};
    options_copy(&sweep.options, invocation->options);
    slurm_strip(&sweep.options);
    const bool ok =
        slurm_check(invocation->options, error) && sweep_open(&sweep, error) && dispatch(invocation, &sweep, error);
    sweep_close(&sweep);
    return ok;
}
