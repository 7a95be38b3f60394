// Something that `record` can measure, such as counters: one descriptor, and one line in a registry.def.
//
//   ask, answer (on the node) and plan, once; then for each repeat: { prepare, run the command } for each pass, and
//   read
#pragma once

#include "base/options.h"
#include "collectors/record/spool/spool_read.h"
#include "store/jobs/owner.h"
#include "store/sink.h"

// The start of a wrapper's shell script: it takes the probe out of LD_PRELOAD, and sets $node to the host's name.
#define MEASUREMENT_WITHOUT_PROBE                                                                                      \
    "set -f; kept=; IFS=': '; for library in $LD_PRELOAD; do "                                                         \
    "case $library in *libperfkin-probe*) ;; *) kept=${kept:+$kept:}$library;; esac; done; "                           \
    "export LD_PRELOAD=\"$kept\"; read -r node </proc/sys/kernel/hostname; "

typedef struct Measurement Measurement;

// One execution of the command. The first gives the run its times and its profile.
typedef struct {
    const Measurement *owner; // NULL for the first, until a measurement claims it
    const void *plan;         // the owner's
    const char *purpose;      // for the progress line, such as "simulating caches"
    bool is_unsampled;
    bool is_silent;      // the program's standard output is discarded
    bool is_slow;        // many times slower than the program, so its time cannot be foretold
    const char *content; // for --dry-run, such as the events it counts

    // Set anew for each repeat. The lists are empty when `prepare` is called.
    const char *directory; // private and visible to all ranks; $PERFKIN_SPOOL under a wrapper
    Words environment;     // KEY=VALUE, for the program but not its launcher
    Words wrapper;         // goes before the program, after the launcher

    double started; // in seconds since 1970
    Owner command;

    // Known to `read`. After a pass fails, the later ones do not run.
    bool has_run;
    bool was_stopped; // by a signal to `record`
    bool was_queued;  // it began with the wait for an allocation
    int status;       // as a shell gives it
    double elapsed_s;
    double ended_at; // by task_clock; 0 if nobody saw it
    double cpu_s;    // of the command and all on this host that it waited for
    Spool spool;
} Pass;

typedef struct {
    const Options *options;
    const Words *command;           // as the user typed it
    const char *program;            // the word of it that names the program
    Arena *arena;                   // lives until the last repeat is read
    const char *answer;             // the node's, to `ask`; NULL while the options are only being checked
    LIST(const char *) remarks;     // what --dry-run says besides the passes
    LIST(Pass) passes;              // `plan` finds the first there, and adds others with ARENA_PUSH
    LIST(const char *) environment; // KEY=VALUE for the program in every pass
    size_t planned_count;           // the passes of a recording that is over; else 0
    const char *store_directory;    // for `read`, to publish another run, such as a machine
} Recording;

// Every hook may be NULL.
struct Measurement {
    const char *name;
    // For a plan that depends on the node that runs the program: a question, or NULL. One measurement may ask.
    const char *(*ask)(const Recording *recording);
    // Runs once, behind the launcher, in place of the program; or else in `record`.
    bool (*answer)(const char *question, Buffer *out, Error *error);
    // An error stops `record` before anything runs.
    bool (*plan)(Recording *recording, Error *error);
    // For each pass that it owns.
    bool (*prepare)(const Recording *recording, Pass *pass, Error *error);
    // The sink already has the locations of the first pass. What is missing becomes a note, not a failure.
    void (*read)(const Recording *recording, Run *run, Sink *sink);
};

// Adds a slow pass under a tool from PATH, whose path is its `plan`; or none if the tool is missing.
void measurement_add_tool_pass(Recording *recording, const Measurement *owner, const char *tool, const char *purpose);
// The last that it owns, or NULL.
const Pass *measurement_pass(const Recording *recording, const Measurement *owner);

// Ends with NULL.
extern const Measurement *const measurements[];
// The options that they add to `record`.
extern const Option measurement_options[];
