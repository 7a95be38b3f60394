// A run in the making: a private directory in its job's, which holds all that is needed to finish it from any host.
//
//   jobs/ID/run-N/manifest    the command and options, and what the run says of where it was made
//   jobs/ID/run-N/K-XXXXXX/   one attempt at pass K: its `plan` (exec.h), `status` and nodes' files (node_file.h)
//   jobs/ID/run-N/partial     the UUIDs of runs stored while it was unfinished, which the whole one replaces
//   jobs/ID/run-N.stored      what the directory becomes once its run is in the inbox; it is then emptied
//   jobs/open/ID.N.OWNER      a link to the directory, while that process has yet to store or leave it
//
// run_directory.c has the order of the steps, and why a process may die between any two.
#pragma once

#include "collectors/record/measurement.h"
#include "store/jobs/manifest.h"

#define RUN_DIRECTORY_OPEN "jobs/open"
#define RUN_DIRECTORY_MANIFEST "manifest"

// Makes jobs/open.
bool run_directory_prepare(const char *store_directory, Error *error);
// Makes the directory if it is not there. Returns the link, or NULL. Links that others have left to it are dropped,
// unless `is_shared` among the tasks of an array.
const char *run_directory_open(const char *store_directory, int64_t job_id, const char *path, const Buffer *manifest,
                               bool is_shared, Arena *arena, Error *error);
// Adds a link in the name of `owner`, and returns it.
const char *run_directory_link(const char *store_directory, int64_t job_id, const char *owner, const char *path,
                               Arena *arena, Error *error);
bool run_directory_is_stored(const char *path);
// Whether a run's directory inside that one has a link.
bool run_directory_is_waiting(const char *store_directory, const char *holder, Arena *arena);

// Sets the pass's directory. Each attempt has its own, since the program of a killed `record` may still be writing.
bool run_directory_add_attempt(const char *path, size_t index, Pass *pass, Arena *arena, Error *error);
// Writes the command's owner and, once it has run, how it ended. After the first time that needs no more room.
bool run_directory_note_status(const Pass *pass, Error *error);
// The attempts at a pass, or with NO_INDEX at any, the newest first. One whose end was never noted has not `has_run`.
typedef LIST(Pass) Attempts;
Attempts run_directory_attempts(const char *path, size_t index, Arena *arena);
// The newest that has succeeded, or NULL.
const Pass *run_directory_success(const Attempts *attempts);
// Removes an attempt, and what this host has kept of it.
void run_directory_remove_attempt(const char *attempt);

// NULL if there are none.
const char *run_directory_partial(const char *path, Arena *arena);
bool run_directory_add_partial(const char *path, const char *uuid, Error *error);
// Removes the raw data. With `is_stored` the run counts as done, for as long as its job is remembered.
void run_directory_clear(const char *path, bool is_stored);
// Since anything in it last changed, by the file system's clock and this host's.
double run_directory_quiet_seconds(const char *path);
