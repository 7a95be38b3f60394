// A subcommand that does something, as opposed to a view. One file, one descriptor, one line in registry.def.
// The TUI runs the same commands in the background, from `:` and from forms, so they print only through the invocation.
#pragma once

#include <stdio.h>

#include "base/options.h"
#include "store/store.h"

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

typedef struct {
    const char *store_directory; // absolute; it may not exist yet
    const Options *options;
    FILE *out;      // results
    FILE *messages; // progress and remarks; use command_say
    bool in_tui;    // there is no terminal to read or to lend to a program
    int status;     // the exit status, where it is neither 0 nor that of an error
    Arena arena;
} Invocation;

typedef struct {
    const char *name, *operands, *summary;
    const char *manual; // its entry in perfkin(1) and its --help; a blank line starts a paragraph
    const Option *options, *shared_options, *more_options[3];
    bool takes_command;  // options end at the first operand
    bool needs_terminal; // it cannot run inside the TUI
    bool is_internal;    // left out of the help and the manual
    bool keeps_signals;  // otherwise SIGINT and SIGTERM cancel the task
    bool removes_runs;   // so the TUI forgets which are marked
    bool (*run)(Invocation *invocation, Error *error);
    // For a form that edits something: adds the options that hold its present values. Emptying a field then clears it.
    bool (*fill_form)(Invocation *invocation, Words *words, Error *error);
} Command;

// Ends with NULL.
extern const Command *const commands[];
// --store and --help, which every command and view takes.
extern const Option command_common_options[];

const Command *command_named(const char *name);
// Options with the command's tables and no values.
Options command_options(const Command *command);
// Makes a launch return at once: with --background, unless Slurm takes it, and without --wait.
bool command_detach(Options *options, Error *error);
// Calls `run` in another working directory, and comes back. NULL or "" stays here.
bool command_run_in(const char *directory, const Command *command, Invocation *invocation, Error *error);
// One line on the message stream, with control characters made harmless.
void command_say(const Invocation *invocation, const char *format, ...) PRINTF_LIKE(2);
// Sets the store's directory from the options and the environment.
bool command_locate_store(Invocation *invocation, Error *error);
// Opens the store and adopts what jobs have published; trouble with that is said, and is no failure.
Store *command_open_store(const Invocation *invocation, Error *error);
// The runs in scope, whose terms may name derived figures. It fails if there is none.
bool command_select_runs(Invocation *invocation, Store *store, const Words *scope, RunList *runs, Error *error);
