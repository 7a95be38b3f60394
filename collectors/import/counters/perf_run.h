// The lines of one run of perf stat, and their way into the run model.
#pragma once

#include "base/names.h"
#include "collectors/import/counters/perf_line.h"
#include "store/sink.h"

typedef struct {
    size_t event, place, cgroup;
    double time, value, running;
} PerfCount;

typedef struct {
    size_t count; // the one that it follows
    Figure figure;
} PerfRemark;

typedef struct {
    Arena arena;
    Names events, places, cgroups;
    LIST(PerfCount) counts;
    LIST(PerfRemark) remarks;
    const char *title;   // what follows "Performance counter stats for"; NULL for output without one
    const char *subject; // the event or group that remarks are about
    bool has_elapsed;
    double elapsed;
} PerfRun;

void perf_run_add(PerfRun *run, const PerfLine *line);
void perf_run_add_figure(PerfRun *run, const char *name, double value);
// Writes the run if it has counts, and empties it. Output without a title that repeats its events is several runs,
// and so are cgroups: one may lie inside another, so their counts cannot be added.
void perf_run_flush(PerfRun *run, Sink *sink);
