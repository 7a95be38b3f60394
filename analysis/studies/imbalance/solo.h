// Code that one rank alone runs, or one thread of each rank.
#pragma once

#include "analysis/studies/profile/path_times.h"

typedef struct {
    int who;        // the rank, or the thread's number
    double seconds; // in such code; for threads, the mean over the ranks
    // That, with its share of the time off the CPU, less the same of the next: where two do different jobs side by
    // side, neither is serial.
    double extra_s;
    size_t top; // the entry with the most of it; NO_INDEX if there is none
} Solo;

typedef struct {
    bool is_by_thread;
    RegionFilter *is_code;
    double alone, least_s; // a call path counts if one of them has that share of its time, and it takes that long
} SoloChoice;

Solo solo_find(const Analysis *analysis, const PathTimes *paths, SoloChoice choice);
