// What /proc says of a process, as far as jobs need it.
#pragma once

#include "base/memory.h"

typedef struct {
    int64_t pid, parent;
    int64_t start; // clock ticks after boot; tells a process from a later one with the same pid
} JobsProcess;

// False if there is no such process, or it has ended and only waits to be reaped.
bool jobs_process_read(int64_t pid, JobsProcess *process);
