// One execution of the command, and the directory that its processes write to.
#pragma once

#include <sys/types.h>

#include "collectors/record/launchers/launcher.h"
#include "collectors/record/measurement.h"

typedef struct {
    const Recording *recording;
    const Launch *launch;
    const char *store_directory;
    off_t input_start; // negative unless standard input is a file
    bool is_resumable;
} PassSetting;

// The user's command, with `perfkin exec` before each program.
void pass_build_command(const PassSetting *setting, const Pass *pass, Words *command);
// Runs the command, and gathers its spool in the pass's directory. False if it did not start.
bool pass_run(const PassSetting *setting, Pass *pass, Arena *arena, Error *error);
// A process that is killed in its sleep last showed life long before. `host` is that of `record`.
void pass_extend_killed(Pass *pass, const char *host);
