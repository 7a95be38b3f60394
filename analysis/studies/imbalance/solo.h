// Code that one rank alone runs, or one thread of each rank.
#pragma once

#include "analysis/studies/profile/path_times.h"

typedef struct {
    int who;        // the rank, or the thread's number
    double seconds; // in such code; for threads, the mean over the ranks
    double extra_s; // less that of the next: where two do different jobs side by side, neither is serial
    size_t top;     // the entry with the most of it; NO_INDEX if there is none
} Solo;

// A call path counts if one of them has the share `alone` of its time, and it takes `least_s` or more.
Solo solo_find(const Analysis *analysis, const PathTimes *paths, bool is_by_thread, double alone, double least_s);
