// Starting a background job, and what the command inside one tells those who watch it.
#pragma once

#include "base/options.h"

#define JOB_VARIABLE "PERFKIN_JOB"
#define JOB_PART_VARIABLE "PERFKIN_JOB_PART" // the index of a Slurm job's task

// Runs `perfkin --store DIR ARGUMENTS...` as a job, such as {"record", "--", "./app"}; leave out --background.
// The job is detached, with the caller's directory and environment and no input. Any thread may call this, whatever
// signals it blocks or ignores; it returns once the job is listed, and leaves no child behind.
// A job that is cancelled gets SIGTERM, and then 30 s to publish what it has.
bool job_launch(const char *store_directory, const Words *arguments, int64_t *id, Error *error);

// Adds the arguments that give a subcommand these options and operands.
void job_add_arguments(const char *subcommand, const Options *options, Words *arguments);
// The same for doing a job again, which leaves out where and how it was started.
void job_add_rerun_arguments(const char *subcommand, const Options *options, Words *arguments);

// jobs/ID of the job that this process runs in; NULL outside a job.
const char *job_directory(void);
// Has the reports below go to a job that runs in the foreground, until it is called with NULL.
void job_report_to(const char *directory);
// Outside a job these do nothing, and their failure is no reason to stop measuring.
void job_report_progress(const char *format, ...) PRINTF_LIKE(1);
void job_report_run(const char *uuid);
// For a run that another process has finished. `part` may be NULL.
void job_add_run(const char *directory, const char *part, const char *uuid);
