// The job that a recording or a sweep runs in, and the directories of its runs (run_directory.h). Outside a background
// or batch job it makes one of its own, which is removed again unless something is left to finish or to resume.
//
// A job that can be resumed has a file measures-KEY, which holds its build_stamp.h. One that resumes another works in
// that job's directory, and so do the tasks of an array that was submitted by hand, each of which is a job.
#pragma once

#include "base/options.h"
#include "store/jobs/jobs.h"
#include "store/jobs/listing.h"

typedef struct {
    const char *store_directory;
    const char *key; // equal for the same command, directory and options
    bool is_task;    // of an array
    Arena *arena;
    const Options *options; // they must outlive it
    const char *directory;  // that holds the runs; NULL until it is found or begun
    // Set by job_runs_begin.
    Job job;
    bool is_own_job, is_resumable;
} JobRuns;

JobRuns job_runs_for(const char *store_directory, const Options *options, Arena *arena);
// Finds the latest job with the same key that has got somewhere. It is an error if one is still at it,
// or if the program has been rebuilt since.
bool job_runs_find(JobRuns *runs, Error *error);
// `arguments` are perfkin's, for the list of jobs.
bool job_runs_begin(JobRuns *runs, const Words *arguments, bool is_resumable, Error *error);
// Says of a job that it does this work. A failure only means that it cannot be resumed.
void job_runs_mark(const JobRuns *runs, int64_t job_id);
// With `forgets`, --resume will find nothing of it.
void job_runs_end(JobRuns *runs, int status, bool was_stopped, bool forgets);
// Drops what earlier jobs with the same key have kept, unless they may still be running.
void job_runs_forget_earlier(const JobRuns *runs);
// Removes a job that ran in the foreground, if it holds nothing.
void job_runs_tidy(const Job *job, Arena *arena);

// Runs are counted from 0 over the repeats of all points. Without a directory this is NULL, and nothing is done.
const char *job_runs_path(const JobRuns *runs, size_t run);
bool job_runs_is_stored(const JobRuns *runs, size_t run);
bool job_runs_has_pass(const JobRuns *runs, size_t run, size_t pass);
// Adds the run directories that have not been stored.
void job_runs_list(const char *directory, PathList *unstored, Arena *arena);

// The node's answer, from which the passes of all runs follow; NULL if there is none yet.
const char *job_runs_survey(const JobRuns *runs);
// Keeps the text unless another task was first. Returns the one that counts, or NULL on failure.
const char *job_runs_offer_survey(const JobRuns *runs, const char *text, Error *error);
