// Measures a command: plans the passes, runs them, and turns their spool files into runs.
#pragma once

#include <sys/types.h>

#include "collectors/record/job_runs.h"
#include "collectors/record/measurement.h"

// `record` takes measurement_options as well.
extern const Option record_options[];

typedef struct {
    void *context;
    void (*progress)(void *context, const char *text);
    void (*published)(void *context, const Run *run); // it is in the inbox
    void (*warn)(void *context, const char *text);    // may be NULL; the run has the same as notes
    // How long the command took in earlier runs, or NaN.
    double (*recall)(void *context, const char *command);
    void (*show)(void *context, const char *line); // what --dry-run finds
} RecordListener;

// The repeats of one command, or some of them.
typedef struct {
    const char *store_directory;
    const Options *options; // the command is their operands
    const RecordListener *listener;
    JobRuns *runs;
    const Words *arguments; // perfkin's own, for the list of jobs
    size_t first_run;       // the number that `runs` has for repeat 0
    int first_repeat, end_repeat;
    size_t share, share_count; // it runs the passes whose index leaves this remainder; 0 and 1 for all
    const char *title;         // starts each line of progress, or NULL
    const char *environment;   // KEY=VALUE for the program on every host, or NULL
    off_t input_start;         // negative unless standard input is a file
    bool plans_here;           // the launcher must not run, as on a login node
} RecordRequest;

// Finds the mistakes that can be found without running anything. The command is the options' operands.
bool record_check(const Options *options, Error *error);
// Refuses a launcher or program that is sure to be missing, with a shell's `status`. Without `knows_path`, as before
// modules are loaded, only one that is given by its path can be.
bool record_find_programs(const Words *command, bool knows_path, int *status, Error *error);
typedef struct {
    size_t count;
    bool has_slow; // whose time cannot be foretold
} RecordPasses;

bool record_count_passes(const RecordRequest *request, RecordPasses *passes, Error *error);
bool record_show_plan(const RecordRequest *request, int *status, Error *error);
// `status` becomes the exit status of the pass that failed. The repeats stop at the first that fails or is interrupted.
bool record_runs(const RecordRequest *request, int *status, Error *error);
