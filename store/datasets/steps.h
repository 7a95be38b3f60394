// Series with a value for each step and rank. A row is one step, or several in a long series.
// The datasets are step_rows (step, steps, interval_s), step_metrics, and step_values with a column for each metric.
#pragma once

#include "store/read.h"
#include "store/sink.h"

#define STEPS_KIND "step_values" // for run_has

// The metrics of a recorded run. Beside them are counters by their events' names, and the program's own fields.
#define STEPS_TIME "time"                   // s
#define STEPS_USEFUL "useful"               // s, outside MPI, OpenMP's runtime and waits
#define STEPS_MPI "mpi_time"                // s
#define STEPS_BYTES_WRITTEN "bytes_written" // also the name of the whole run's metric, with each rank's first location

typedef struct {
    size_t row_count, rank_count;
    const double *first_step; // of each row; a recorded run counts from 1
    const double *step_count; // in each row
    double interval_s;        // the length of a step if time was cut into equal parts; else 0
    // A row of several steps holds their sum, or with AGGREGATE_MEAN their mean, as for the program's fields.
    // Those have ORIGIN_REPORTED.
    MetricList metrics;
} Steps;

// `values` has an array for each metric, by [row * rank_count + rank], with NaN for unknown.
// Without `first_step` and `step_count`, the rows are steps 1, 2 and so on.
void steps_write(Sink *sink, const Steps *steps, const double *const *values);

// It has no rows if the run has no series.
Steps steps_read(Store *store, Arena *arena, int64_t run);
// By [row * rank_count + rank], with NaN for unknown. NULL if the run has no such series.
const double *steps_read_values(Store *store, Arena *arena, int64_t run, const Steps *steps, const char *metric);
// "step 7", "steps 9-16" or "1.5-2 s".
const char *steps_label(const Steps *steps, size_t row, Arena *arena);
