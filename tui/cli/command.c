#include "tui/cli/command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/studies/figures/figures.h"
#include "base/text.h"
#include "collectors/jobs/slurm.h"
#include "collectors/record/recover.h"
#include "tui/cli/progress.h"

#define COMMAND(name) extern const Command name##_command;
#include "tui/cli/registry.def"
#undef COMMAND

#define COMMAND(name) &name##_command,
const Command *const commands[] = {
#include "tui/cli/registry.def"
    NULL};

const Option command_common_options[] = {
    {"store", OPTION_TEXT, "DIR", .help = "the store, instead of $PERFKIN_STORE or $XDG_DATA_HOME/perfkin"},
    {"help", OPTION_FLAG, .help = "describe the command and its options"},
    {0},
};

const Command *command_named(const char *name) {
    const Command *const *command = commands;
    while (*command && !text_equal((*command)->name, name))
        command++;
    return *command;
}

Options command_options(const Command *command) {
    return (Options){.tables = {command->options, command->shared_options, command->more_options[0],
                                command->more_options[1], command->more_options[2], command_common_options}};
}

bool command_detach(Options *options, Error *error) {
    if (!options_find(options, "background"))
        return true;
    return options_set(options, "background", slurm_is_wanted(options) ? NULL : "", error) &&
           (!options_given(options, "wait") || options_set(options, "wait", NULL, error));
}

// The directory is the whole process's, which is safe in the TUI since only its background thread touches files.
bool command_run_in(const char *directory, const Command *command, Invocation *invocation, Error *error) {
    if (!directory || !*directory)
        return command->run(invocation, error);
    const int here = open(".", O_PATH | O_CLOEXEC);
    if (here < 0)
        return error_errno(error, "cannot open the present directory");
    bool ok = chdir(directory) == 0 ? command->run(invocation, error)
                                    : error_errno(error, "cannot run in the directory %s", directory);
    if (fchdir(here) != 0 && ok)
        ok = error_errno(error, "cannot return from the directory %s", directory);
    close(here);
    return ok;
}

void command_say(const Invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Arena scratch = {0};
    const char *line = text_printable(arena_vformat(&scratch, format, arguments), &scratch);
    va_end(arguments);
    if (!invocation->in_tui)
        progress_clear();
    fprintf(invocation->messages, "%s%s\n", invocation->in_tui ? "" : "perfkin: ", line);
    arena_free(&scratch);
}

bool command_locate_store(Invocation *invocation, Error *error) {
    char *directory = store_locate(options_text(invocation->options, "store"), error);
    invocation->store_directory = directory ? arena_text(&invocation->arena, directory) : NULL;
    free(directory);
    return invocation->store_directory != NULL;
}

Store *command_open_store(const Invocation *invocation, Error *error) {
    Store *store = store_open(invocation->store_directory, error);
    Error trouble = {0};
    const char *notice = store ? store_take_notice(store) : NULL;
    if (notice)
        command_say(invocation, "%s", notice);
    if (store && !recover_runs(invocation->store_directory, &trouble))
        command_say(invocation, "%s", trouble.message);
    if (store && !store_adopt_inbox(store, &trouble))
        command_say(invocation, "%s", trouble.message);
    return store;
}

bool command_select_runs(Invocation *invocation, Store *store, const Words *scope, RunList *runs, Error *error) {
    if (!figures_select(store, scope, &invocation->arena, runs, error))
        return false;
    return runs->count || error_set(error, scope->count ? "no run matches this scope; `perfkin runs` lists them all"
                                                        : "the store has no runs yet; record or import some");
}
