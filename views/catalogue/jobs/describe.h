// A job's state and times in words.
#pragma once

#include "store/jobs/jobs.h"

// In seconds; NaN if it has not started, or its end is unknown.
double describe_elapsed(const Job *job);
// "1:02:03"
const char *describe_clock(double seconds, Arena *arena);
// Completes "Job 3 ...".
const char *describe_outcome(const Job *job, Arena *arena);
