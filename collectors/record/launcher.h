// Finds the programs in a command line, behind mpirun, mpiexec or srun and their options.
#pragma once

#include "base/words.h"

typedef struct {
    LIST(size_t) programs; // the word that starts each program; several with MPMD colons
    bool has_exec;         // the user wrote `perfkin exec` there already
    bool has_launcher;     // an MPI or batch launcher starts the programs
    bool copies_program;   // the launcher may run a copy of the executable, in another directory
    const char *program;   // the first, past env, taskset and the like
    const char *app;       // what to call the run
} Launch;

bool launcher_parse(const Words *command, Arena *arena, Launch *launch, Error *error);
// Copies the command, with `prefix` before each program unless it has an exec of its own.
void launcher_insert(const Words *command, const Launch *launch, const Words *prefix, Words *out);
