// Carrying out a sweep, or dividing it among the tasks of a job array. A recording is a sweep of one point.
// Runs are numbered point by point and repeat by repeat, and part N is share N % shares of run N / shares.
#pragma once

#include "collectors/jobs/slurm.h"
#include "collectors/jobs/sweep.h"
#include "collectors/record/record.h"

typedef struct {
    const char *store_directory;
    const RecordListener *listener;
    Options options; // without Slurm's; sweep_close frees them
    // Set by sweep_open.
    bool is_sweep, is_resumed;
    SweepPoints points;
    size_t repeat_count;
    Options *point_options; // what `record` would be given for each point
    JobRuns runs;
    Words arguments; // perfkin's own, to do the same again
    Arena arena;
} Sweep;

typedef LIST(SlurmPart) SweepParts;

// Checks the options, and with --resume finds what is finished. Call sweep_close whatever it returns.
bool sweep_open(Sweep *sweep, Error *error);
void sweep_close(Sweep *sweep);
bool sweep_find_programs(const Sweep *sweep, bool knows_path, int *status, Error *error);
// How many runs are not in the store yet.
size_t sweep_count_missing(const Sweep *sweep);
// Runs what is missing, or the one --part. `status` becomes that of the first point that failed.
bool sweep_run(Sweep *sweep, int *status, Error *error);

// Lists the work and its cost, for --dry-run.
bool sweep_show(Sweep *sweep, bool plans_here, int *status, Error *error);
// The parts that are missing. A recording in an array has a share for each pass.
bool sweep_divide(Sweep *sweep, bool is_array, SweepParts *parts, size_t *share_count, Error *error);
// Adds perfkin's arguments for the sweep with these options.
void sweep_add_arguments(const Sweep *sweep, const Options *options, Words *arguments);

// For the files behind this header.
RecordRequest sweep_request(Sweep *sweep, size_t point);
size_t sweep_count_missing_at(const Sweep *sweep, size_t point);
