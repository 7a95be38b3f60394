// Jobs, each a directory jobs/ID/ of plain files, so that a job never opens the database:
//   script    the exact command, for people; perfkin never runs it
//   log       the command's output and errors
//   status    KEY=VALUE lines, replaced whole by the job's supervisor; readers ignore keys that they do not know
//   progress  one line, replaced by the command
//   runs      the UUID of each run that the command published, one a line
//   cancel    exists once somebody has asked the job to stop
//   run-N/    a run in the making; see collectors/record/run_directory.h
// A Slurm job's script is what was submitted, and its status stays as it was then. It also has:
//   slurm_id  what sbatch answered
//   status.N  the status of task N, written from its node; likewise runs.N, since appends from several hosts collide
//   queue     squeue's last answer, shared by all readers
#pragma once

#include "base/words.h"

// Lost, unknown and suspended are never stored: a reader concludes them of a job that says it is running.
typedef enum {
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
    JOB_LOST,
    JOB_QUEUED,
    JOB_UNKNOWN,
    JOB_SUSPENDED
} JobState;

typedef struct {
    int64_t id;
    const char *path; // jobs/ID
    JobState state;
    const char *backend;             // what runs it: "local" or "slurm"
    const char *command, *directory; // quoted for a shell
    const char *host;
    // The supervisor. A pid means it only within one boot and pid namespace, and with the same start time.
    const char *boot, *pid_space;
    int64_t pid, pid_start;
    int64_t started, ended;      // seconds since 1970, or 0
    int64_t exit_status, signal; // the status is -1 until the command exits, and when a signal ended it
    // Why it is queued, suspended, unknown, lost or failed, in a few words, such as Slurm's "Priority"; or "".
    const char *reason;
    const char *parts;     // the indices of a Slurm job's tasks, as "0,1,2"; "0" unless it is an array
    int64_t is_foreground; // it is `record` itself, in a terminal or a script of the user's, with no supervisor
    const char *cluster;   // Slurm's name for it, or ""
    // These come from the other files.
    const char *slurm_id; // "" for a local job; "12,13" for an array whose tasks have several sizes
    const char *progress;
    LIST(const char *) runs;
    bool is_stopping;
} Job;

typedef LIST(Job) JobList;

// The reason of a failed job that Slurm's time limit stopped.
#define JOBS_TIMED_OUT "timed out"

const char *jobs_state_name(JobState state);
const char *jobs_file(const Job *job, const char *name, Arena *arena);

// The perfkin arguments that made the job, without --store, and the directory in which they were given. A local job's
// lack --background and go to job_launch; a Slurm job's have --slurm and its options, and submit it when run.
bool jobs_arguments(const Job *job, Words *arguments, Error *error);
const char *jobs_working_directory(const Job *job, Arena *arena);

// Oldest first.
JobList jobs_read_all(const char *store_directory, Arena *arena);
// `id` is as the user typed it.
bool jobs_read(const char *store_directory, const char *id, Arena *arena, Job *job, Error *error);
// The jobs that are active. Made for polling: it does not read finished jobs again.
size_t jobs_count_active(const char *store_directory);
// Whether it is known to be queued, running or suspended.
bool jobs_is_active(const Job *job);
// Whether it has not ended, as far as this host can tell.
bool jobs_may_be_active(const Job *job);

// Makes the directory of a new job, with the next free id, and fills in `id` and `path`.
bool jobs_create(const char *store_directory, Arena *arena, Job *job, Error *error);
// Names the calling process as the job's supervisor.
void jobs_claim(Job *job, Arena *arena);
bool jobs_write_status(const Job *job, Error *error);
// The status of one task of a Slurm job. Reading is false until the task has started.
bool jobs_write_part(const Job *job, const char *part, Error *error);
bool jobs_read_part(const Job *job, const char *part, Arena *arena, Job *status);
// A job as its files have it: nobody is asked whether that still holds.
bool jobs_read_stored(const char *store_directory, int64_t id, Arena *arena, Job *job);
// Empty if it cannot be read.
char *jobs_read_text(const Job *job, const char *name, Arena *arena);
bool jobs_write_text(const Job *job, const char *name, const char *text, Arena *arena, Error *error);
bool jobs_is_slurm(const Job *job);
// Sets `command` and `directory`, the latter to the current one.
bool jobs_describe(Job *job, const Words *arguments, Arena *arena, Error *error);
