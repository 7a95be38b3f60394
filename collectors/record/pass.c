#include "collectors/record/pass.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/process/spawn.h"
#include "base/text.h"
#include "collectors/record/child.h"
#include "collectors/record/exec.h"
#include "collectors/record/node/gather.h"
#include "collectors/record/node/node_file.h"
#include "collectors/record/run_directory.h"

void pass_build_command(const PassSetting *setting, const Pass *pass, Words *command) {
    Words prefix = {0};
    char *self = files_own_program();
    SPAWN_ADD(&prefix, self, "exec", "--store", setting->store_directory, "--into", pass->directory, "--");
    launcher_insert(setting->recording->command, setting->launch, &prefix, command);
    words_free(&prefix);
    free(self);
}

// On that host the command's end bounds the process's own.
// An MPI launcher lingers after a death, though, so ranks are taken at their word unless all were silent for long.
void pass_extend_killed(Pass *pass, const char *host) {
    static const double longest_lingering_s = 2.5;
    Spool *spool = &pass->spool;

    for (size_t i = 0; i < spool->processes.count; i++) {
        const SpoolProcess *header = spool->processes.items[i].header;
        const double silent_s = pass->ended_at - (double)header->latest.nanoseconds * 1e-9;
        if (!text_equal(header->host, host) || (spool->uses_mpi && silent_s < longest_lingering_s))
            return;
    }
    for (size_t i = 0; pass->status && i < spool->processes.count; i++) {
        Process *process = &spool->processes.items[i];
        const SpoolMoment latest = process->header->latest;
        const double silent_s = pass->ended_at - (double)latest.nanoseconds * 1e-9;
        if (!process->header->has_ended && !process->is_replaced && silent_s > 0 && process->tick_s > 0)
            process->end = MAX_OF(process->end, latest.ticks + (uint64_t)(silent_s / process->tick_s));
    }
}

// Absolute, since ranks may start elsewhere. It need not exist on this host.
static const char *node_parent(const PassSetting *setting, Arena *arena) {
    const char *parent = options_text(setting->recording->options, "spool");
    char *here = parent && parent[0] != '/' ? getcwd(NULL, 0) : NULL;
    if (here)
        parent = arena_format(arena, "%s/%s", here, parent);
    free(here);
    return parent;
}

// What ranks get even from a launcher that forwards no environment. Of two values, the first counts.
static void list_defaults(const PassSetting *setting, Words *defaults) {
    static const char threads[] = "OMP_NUM_THREADS=";
    const Words *command = setting->recording->command;
    for (size_t i = 0; i < setting->launch->programs.items[0] && command->items[i][0] != '-'; i++)
        if (text_starts(command->items[i], threads)) // env OMP_NUM_THREADS=4 mpirun
            words_add(defaults, command->items[i]);
    for (char **entry = environ; *entry; entry++)
        if (text_starts(*entry, threads) ||
            (text_starts(*entry, "PERFKIN_") && !text_starts(*entry, SPOOL_ROOT_VARIABLE) &&
             !text_starts(*entry, SPOOL_NESTED_VARIABLE)))
            words_add(defaults, *entry);
}

// Every host sees the store's file system, so only a program elsewhere may be missing. The copy keeps its name and
// time.
static bool copy_program(const char *program, const Pass *pass, Words *copies, Arena *arena, Error *error) {
    const char *found = spawn_find(program, arena);
    const char *path = found ? found : program;
    const char *directory = arena_format(arena, "%s/program-%zu", pass->directory, copies->count / 2);
    const char *copy = arena_format(arena, "%s/%s", directory, files_base_name(program));
    struct stat own, shared;
    const bool is_needed = stat(path, &own) == 0 && stat(pass->directory, &shared) == 0 && own.st_dev != shared.st_dev;
    const bool ok =
        !is_needed ||
        (mkdir(directory, 0700) == 0 && node_file_copy(path, copy) &&
         utimensat(AT_FDCWD, copy, (struct timespec[]){own.st_atim, own.st_mtim}, 0) == 0) ||
        error_errno(error, "cannot copy %s into the store, from where the launcher's nodes are to run it", program);
    if (is_needed)
        SPAWN_ADD(copies, program, copy);
    return ok;
}

static bool write_plan(const PassSetting *setting, const Pass *pass, Arena *arena, Error *error) {
    const Launch *launch = setting->launch;
    ExecPlan plan = {node_parent(setting, arena)};
    list_defaults(setting, &plan.defaults);
    if (!pass->wrapper.count)
        words_format(&plan.defaults, SPOOL_RANKS_VARIABLE "=%s", launcher_rank_variables(arena));
    bool ok = true;
    for (size_t i = 0; ok && launch->copies_program && i < launch->programs.count; i++)
        ok = copy_program(setting->recording->command->items[launch->programs.items[i]], pass, &plan.copies, arena,
                          error);
    ok = ok && exec_write_plan(pass, &plan, error);
    words_free(&plan.defaults);
    words_free(&plan.copies);
    return ok;
}

bool pass_run(const PassSetting *setting, Pass *pass, Arena *arena, Error *error) {
    const Recording *recording = setting->recording;
    for (size_t i = 0; i < recording->environment.count; i++)
        words_add(&pass->environment, recording->environment.items[i]);
    if (pass->is_unsampled)
        words_add(&pass->environment, SPOOL_NO_SAMPLING_VARIABLE "=1");
    if (setting->input_start >= 0) // every pass must read the same input
        lseek(STDIN_FILENO, setting->input_start, SEEK_SET);
    pass->was_queued = setting->launch->queues;
    Words command = {0};
    pass_build_command(setting, pass, &command);
    const bool ok = (!pass->owner || !pass->owner->prepare || pass->owner->prepare(recording, pass, error)) &&
                    write_plan(setting, pass, arena, error) && child_run(&command, recording->command, pass, error);
    words_free(&command);
    if (!ok)
        return false;
    // A program may end well on a signal, but it has not done the work that is to be compared.
    pass->was_stopped = child_stop_signal() != 0;
    if (pass->was_stopped && (pass != recording->passes.items || (setting->is_resumable && !pass->status)))
        pass->status = CHILD_SIGNALLED + child_stop_signal();
    run_directory_note_status(pass, &(Error){0});
    gather_nodes(pass->directory, setting->store_directory);
    return exec_check(pass->directory, &pass->status, error);
}
