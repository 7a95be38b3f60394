// Replays the event logs of a spool.
#pragma once

#include "analysis/replay/results.h"
#include "collectors/record/spool/spool_read.h"

ReplayedRun read_log(const Spool *spool, Arena *arena);
