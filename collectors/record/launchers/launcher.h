// Finds the programs in a command line, behind the launchers and prefixes of launchers.rules and their options.
#pragma once

#include "store/dictionary/launcher_chain.h"

typedef struct {
    WordIndices programs; // the word that starts each program; several with MPMD colons
    WordIndices dropped;  // options that are left out, since perfkin does their work
    bool has_exec;        // the user wrote `perfkin exec` there already
    bool has_launcher;    // an MPI or batch launcher starts the programs, or something unknown starts `perfkin exec`
    bool copies_program;  // the launcher may run a copy of the executable, in another directory
    bool moves_search;    // `program` may be looked for elsewhere than in this directory and on this PATH
    bool queues;          // the command first waits for an allocation
    const char *program;  // the first, past env, taskset and the like
    const char *app;      // what to call the run
} Launch;

// Refuses, as a usage error, a command in which it cannot be sure where the programs are. Where that depends on which
// mpirun is installed, it may run `mpirun --version`. The command has at least one word.
bool launcher_parse(const Words *command, Arena *arena, Launch *launch, Error *error);
// Copies the command, with `prefix` before each program unless it has an exec of its own.
void launcher_insert(const Words *command, const Launch *launch, const Words *prefix, Words *out);
