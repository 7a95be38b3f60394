// Brings the unfinished recordings of store format 1 into the form of run_directory.h, where they lie. That format had:
//
//   spool/perfkin-XXXXXX/, jobs/ID/perfkin-XXXXXX/   a run's attempts, with neither manifest nor status
//   jobs/recording/NAME                              a locked ticket for one of those, while its first pass ran
//   jobs/unfinished/KEY-.../                         what --resume knew, beside the attempts of its runs
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "store/jobs/listing.h"

// Links those whose `record` is dead into jobs/open.
void old_jobs_link(const char *store_directory);
// Sets `directory` to the latest with that key, or to that of the array so named; else leaves it.
bool old_jobs_find(const char *store_directory, const char *key, const char *array, Arena *arena,
                   const char **directory, Error *error);
void old_jobs_remove_if_empty(const char *directory);
// The attempts that have no run yet, and those that are kept for --resume.
void old_jobs_list(const char *store_directory, PathList *waiting, PathList *resumable, Arena *arena);
