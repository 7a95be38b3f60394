#include "collectors/record/exec.h"

#include <stdlib.h>

#include "collectors/record/node/node.h"
#include "tui/cli/command.h"

static const Option exec_options[] = {
    {"into", OPTION_TEXT, "DIR", .help = "the spool directory, which record otherwise passes as $PERFKIN_SPOOL"},
    {"gather", OPTION_FLAG,
     .help = "run nothing, but publish this node's spool; record uses it after Slurm killed a step"},
    {0},
};

static bool run_exec(Invocation *invocation, Error *error) {
    const Words *command = &invocation->options->operands;
    const char *directory = options_text(invocation->options, "into");
    if (!directory)
        directory = getenv(SPOOL_SHARED_VARIABLE);
    if (!directory)
        directory = getenv(SPOOL_DIRECTORY_VARIABLE);
    if (options_given(invocation->options, "gather")) {
        if (directory)
            node_finish(directory);
        return directory || error_usage(error, "--gather needs --into DIR");
    }
    if (!command->count)
        return error_usage(error, "exec needs a program, as in: perfkin exec ./app");
    invocation->status = exec_program(directory ? arena_text(&invocation->arena, directory) : NULL, command, error);
    return error->kind == ERROR_NONE;
}

const Command exec_command = {
    .name = "exec",
    .operands = "PROGRAM [ARGUMENT...]",
    .summary = "mark the program to measure, behind a launcher that record does not know",
    .manual = "Becomes the program, with the probe preloaded. record puts it after the launchers that it knows; "
              "write it yourself after any other launcher or an option that record does not know, as in "
              "`perfkin record -- lrun -n8 perfkin exec ./app`, or in a script. Outside record it runs the program "
              "unmeasured, so such a script works both ways.",
    .options = exec_options,
    .takes_command = true,
    .needs_terminal = true,
    .keeps_signals = true,
    .run = run_exec,
};
