// Starting a program with a clean slate: default signals, none blocked, and no descriptors but the standard three.
#pragma once

#include <sys/types.h>

#include "base/words.h"

typedef struct {
    int output;               // the descriptor for its output and errors; its input is empty
    bool is_detached;         // in a session of its own, where no terminal's signals reach it
    bool ends_with_parent;    // it gets SIGTERM if the calling thread dies
    char *const *environment; // NULL for the caller's
} Spawn;

// The first word is the program's path. Returns -1 on failure. Safe in a program with threads.
pid_t spawn_program(const Words *command, const Spawn *how, Error *error);
// Runs it to its end, and appends its output and errors to `output`. `status` is as from waitpid.
bool spawn_capture(const Words *command, bool is_detached, Buffer *output, int *status, Error *error);
// Runs a tool from PATH and appends what it prints. If it fails, the error is its own message, as one line.
bool spawn_ask(const Words *command, char *const *environment, int limit_s, Buffer *output, Error *error);
