// How the exact loss of a recorded run divides into serialisation and transfer, if its log can tell.
#pragma once

#include "analysis/replay/results.h"
#include "collectors/record/log/read_log.h"

// Adds the chains to the exact times of the run, unless they would be a guess, and notes what the log lacks.
// The windows of a log with gaps become its replay if they can stand for the run.
// Returns the share of the run that the log covers.
double split_loss(Sink *sink, const Spool *spool, ReplayedRun *log, PopTimes *exact);
