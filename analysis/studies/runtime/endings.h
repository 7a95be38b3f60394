// Where the ranks were when a run broke off, those that were alike as one group. In a run of one rank, its threads.
#pragma once

#include "analysis/studies/analysis.h"

typedef struct {
    const char *call; // "" outside MPI and waits
    bool has_exited;
    bool is_polling;   // the times are upper bounds
    LIST(int) members; // rising
    double shortest_s, longest_s;
    const char *caller; // NULL unless the samples leave no doubt
} EndingGroup;

typedef struct {
    LIST(EndingGroup) groups; // the largest first; none if the run does not say
    size_t member_count;
    bool is_by_thread;
    bool is_cut_off; // some process did not end by itself, or ended inside MPI
    double open_s;   // the longest time in a call that never returned
} Endings;

Endings endings_read(const Analysis *analysis, const Run *run);
