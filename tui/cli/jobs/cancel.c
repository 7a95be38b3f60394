#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/task.h"
#include "collectors/jobs/supervisor.h"
#include "tui/cli/command.h"

enum { WAIT_S = 45, POLL_NS = 50000000 };

static bool wait_for_end(Invocation *invocation, const Job *asked, const char *id, double deadline, Error *error) {
    for (;;) {
        Arena arena = {0};
        Job job = {0};
        const bool is_read = jobs_read(invocation->store_directory, id, &arena, &job, error);
        if (!is_read) // a recording in the foreground removes its job at its end
            job = (Job){.id = asked->id, .state = JOB_CANCELLED};
        const bool ok = is_read || asked->is_foreground;
        const bool is_slurm = is_read && jobs_is_slurm(&job);
        arena_free(&arena);
        if (!ok || !task_check(error))
            return false;
        if (!jobs_is_active(&job)) {
            command_say(invocation, "job %" PRId64 ": %s", job.id, jobs_state_name(job.state));
            return true;
        }
        if (task_clock() > deadline && is_slurm)
            return error_set(error, "job %s has not stopped after %d s; Slurm will end it", id, WAIT_S);
        if (task_clock() > deadline)
            return error_set(error, "job %s has not stopped after %d s; its supervisor is process %" PRId64, id, WAIT_S,
                             job.pid);
        task_progress("waiting for the job to stop", NAN);
        nanosleep(&(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
}

static void ask_to_stop(Invocation *invocation, Job *job) {
    Error error = {0};
    if (!jobs_may_be_active(job)) {
        command_say(invocation, "job %" PRId64 " is not running: its state is %s", job->id,
                    jobs_state_name(job->state));
    } else if (!supervisor_cancel(job, &error)) {
        command_say(invocation, "%s", error.message);
        invocation->status = 1;
        job->state = JOB_UNKNOWN; // not to be waited for
    } else if (job->state == JOB_UNKNOWN && !jobs_is_slurm(job)) {
        command_say(invocation, "job %" PRId64 " was started on %s; it will stop there once it sees the request",
                    job->id, job->host);
    } else if (invocation->in_tui || job->state == JOB_UNKNOWN) {
        command_say(invocation, "job %" PRId64 " is stopping", job->id);
    }
}

static bool run_cancel(Invocation *invocation, Error *error) {
    const Words *ids = &invocation->options->operands;
    if (ids->count == 0)
        return error_usage(error, "cancel needs the number of a job; `perfkin jobs` lists them");
    Job *jobs = ARENA_NEW(&invocation->arena, Job, ids->count);
    for (size_t i = 0; i < ids->count; i++)
        if (!jobs_read(invocation->store_directory, ids->items[i], &invocation->arena, &jobs[i], error))
            return false;
    for (size_t i = 0; i < ids->count; i++)
        ask_to_stop(invocation, &jobs[i]);
    const double deadline = task_clock() + WAIT_S;
    for (size_t i = 0; i < ids->count && !invocation->in_tui; i++)
        if (jobs_is_active(&jobs[i]) && !wait_for_end(invocation, &jobs[i], ids->items[i], deadline, error))
            return false;
    return true;
}

const Command cancel_command = {
    .name = "cancel",
    .operands = "JOB...",
    .summary = "stop jobs",
    .manual = "Stops each job and every process that it started, and waits until they are gone. The command gets "
              "one SIGTERM, as does what it leaves behind. Whatever is still there after 5 seconds gets SIGKILL; "
              "perfkin itself has 30 seconds to publish "
              "what was measured so far. A job that has already ended is left as it is.\n\n"
              "A Slurm job is cancelled with scancel, and an array with all its tasks. A local job on another host is "
              "asked through the store, and is not waited for.",
    .run = run_cancel,
};
