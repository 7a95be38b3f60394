#include <inttypes.h>

#include "store/jobs/jobs.h"
#include "tui/cli/command.h"

static bool read_launch(const Job *job, const Command **command, Options *options, Error *error) {
    Words words = {0};
    bool ok = jobs_arguments(job, &words, error);
    *command = ok ? command_named(words.items[0]) : NULL;
    if (*command)
        *options = command_options(*command);
    if (ok && (!*command || !options_find(options, "background")))
        ok = error_set(error, "job %" PRId64 " is no record, sweep or measurement of a machine", job->id);
    ok = ok && options_parse(options, words.items + 1, words.count - 1, true, error);
    words_free(&words);
    return ok;
}

static bool set_resume(const Job *job, Options *options, bool resumes, Error *error) {
    if (options_find(options, "resume"))
        return options_set(options, "resume", resumes ? "" : NULL, error);
    return !resumes || error_set(error, "job %" PRId64 " has no parts to resume; leave out --resume", job->id);
}

static bool run_rerun(Invocation *invocation, Error *error) {
    const Options *own = invocation->options;
    if (own->operands.count != 1)
        return error_usage(error, "rerun needs the number of one job; `perfkin jobs` lists them");
    Job job;
    if (!jobs_read(invocation->store_directory, own->operands.items[0], &invocation->arena, &job, error))
        return false;
    const bool resumes = options_given(own, "resume");
    if (resumes && jobs_is_active(&job))
        return error_set(error, "job %" PRId64 " has not ended; wait for it, or cancel it", job.id);
    const char *directory = jobs_working_directory(&job, &invocation->arena);
    if (!*directory)
        return error_set(error, "job %" PRId64 " has not kept its directory", job.id);
    const Command *command = NULL;
    Options options = {0};
    invocation->options = &options;
    const bool ok = read_launch(&job, &command, &options, error) && set_resume(&job, &options, resumes, error) &&
                    command_detach(&options, error) && command_run_in(directory, command, invocation, error);
    invocation->options = own;
    options_free(&options);
    return ok;
}

const Command rerun_command = {
    .name = "rerun",
    .operands = "JOB",
    .summary = "start a job again, or only what it lacks",
    .manual = "Starts a new job with the command of an earlier one, in that job's directory and with the present "
              "environment. A Slurm job is submitted again, and a local one runs in the background on this host.",
    .options =
        (const Option[]){{"resume", OPTION_FLAG, .help = "run only the points and passes that are missing"}, {0}},
    .run = run_rerun,
};
