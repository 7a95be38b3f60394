// The end of a job's log, as plain lines.
#pragma once

#include "store/jobs/jobs.h"

typedef struct {
    LIST(const char *) lines;
    bool is_cut; // the log has more before these
} JobLog;

// Reads at most `byte_limit` bytes, however long the log is.
bool jobs_log_read(const Job *job, size_t byte_limit, Arena *arena, JobLog *log, Error *error);
// Adds the lines that a terminal would show for these bytes: without escape sequences and overwritten text.
void jobs_log_add_lines(JobLog *log, const char *bytes, size_t length, Arena *arena);
