// The processes that used too little CPU time for a spool file of their own (collectors/probe/short_process.c).
#pragma once

#include "collectors/record/spool/spool_read.h"

typedef struct {
    double cpu_s;  // 0 if it is not worth a word
    bool is_added; // to the spool's processes
} ShortProcesses;

// Where they are a large part of a run without MPI, adds them as if they had run one after another, in as few processes
// as fit into the run.
ShortProcesses short_processes_add(Spool *spool, double elapsed_s, Arena *arena);
