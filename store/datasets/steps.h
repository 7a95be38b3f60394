// Series with a value for each step and rank. A row is one step, or several in a long series.
#pragma once

#include "store/datasets/dataset.h"

#define STEPS_KIND "step_values" // a dataset with a column for each metric

// The metrics of a recorded run. Beside them are counters by their events' names, and the program's own fields.
#define STEPS_TIME "time"                   // s
#define STEPS_USEFUL "useful"               // s, outside MPI, OpenMP's runtime and waits
#define STEPS_MPI "mpi_time"                // s
#define STEPS_BYTES_WRITTEN "bytes_written" // also the name of the whole run's metric, with each rank's first location

typedef struct {
    double first, count; // of its steps; a recorded run counts from 1
    double interval_s;   // the length of a step if time was cut into equal parts; else 0
} StepRow;
DATASET(step_rows, StepRow, FIELD_NAMED(StepRow, first, "step"), FIELD_NAMED(StepRow, count, "steps"),
        FIELD(StepRow, interval_s));

typedef struct {
    const char *metric, *unit, *aggregation, *origin;
} StepMetric;
DATASET(step_metrics, StepMetric, FIELD(StepMetric, metric), FIELD(StepMetric, unit), FIELD(StepMetric, aggregation),
        FIELD(StepMetric, origin));

typedef struct {
    size_t row_count, rank_count;
    const StepRow *rows;
    // A row of several steps holds their sum, or with AGGREGATE_MEAN their mean, as for the program's fields.
    // Those have ORIGIN_REPORTED.
    MetricList metrics;
} Steps;

// `values` has an array for each metric, by [row * rank_count + rank], with NaN for unknown.
void steps_write(Sink *sink, const Steps *steps, const double *const *values);

// It has no rows if the run has no series.
Steps steps_read(Store *store, Arena *arena, int64_t run);
// By [row * rank_count + rank], with NaN for unknown. NULL if the run has no such series.
const double *steps_read_values(Store *store, Arena *arena, int64_t run, const Steps *steps, const char *metric);
// The row that holds a step, or NO_INDEX.
size_t steps_find_row(const Steps *steps, double step);
// "step 7", "steps 9-16" or "1.5-2 s".
const char *steps_label(const Steps *steps, size_t row, Arena *arena);
