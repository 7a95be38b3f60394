#include "collectors/record/launcher.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

// Options by how many values they take, as blank-separated names without their dashes.
typedef struct {
    const char *names;
    const char *flags, *with_one, *with_two;
    const char *with_file; // that file holds the programs
} Launcher;

// Open MPI, and Hydra, the launcher of MPICH and Intel MPI.
static const Launcher mpirun = {
    .names = "mpirun mpiexec orterun prterun oshrun",
    .flags = "oversubscribe allow-run-as-root use-hwthread-cpus report-bindings tag-output timestamp-output q quiet v "
             "verbose l prepend-rank genvall genvnone envall envnone display-map nolocal pernode bynode bycore",
    .with_one = "n np c N x H host hosts hostfile machinefile f wdir wd path prefix map-by bind-to rank-by npernode "
                "npersocket ppn perhost rankfile rf cpu-set cpu-list timeout stdin output-filename output launcher "
                "launcher-exec bootstrap bootstrap-exec launch-agent rmk iface envlist genvlist am tune display "
                "outfile-pattern errfile-pattern prepend-pattern preload-files cpus-per-proc cpus-per-rank",
    .with_two = "mca gmca omca pmixmca prtemca env genv",
    .with_file = "app configfile",
};

static const Launcher srun = {
    .names = "srun",
    .flags = "l label u unbuffered v verbose Q quiet O overcommit s oversubscribe exclusive exact overlap pty K k "
             "kill-on-bad-exit no-kill",
    .with_one = "n ntasks N nodes c cpus-per-task p partition A account t time J job-name o output e error i input D "
                "chdir w nodelist x exclude C constraint m distribution q qos G gpus gres mpi cpu-bind mem export "
                "mem-per-cpu ntasks-per-node gpus-per-task gpus-per-node gpu-bind hint reservation prolog epilog "
                "task-prolog task-epilog jobid comment",
    .with_two = "",
    .with_file = "multi-prog",
};

static const char prefixes[] = "env time timeout nice nohup taskset numactl stdbuf setsid chrt ionice salloc";
static const char interpreters[] = "python sh bash perl julia Rscript";

static bool is_listed(const char *list, const char *word, size_t length) {
    while (*list) {
        const size_t listed = strcspn(list, " ");
        if (listed == length && strncmp(list, word, length) == 0)
            return true;
        list += listed + (list[listed] == ' ');
    }
    return false;
}

// Also in spellings such as mpirun.mpich, mpiexec-openmpi-mp and python3.11.
static bool is_named(const char *list, const char *path) {
    const char *name = files_base_name(path);
    size_t length = 0;
    while (isalpha((unsigned char)name[length]))
        length++;
    const bool is_script = text_ends(name, ".sh") || text_ends(name, ".py");
    return !is_script && name[length] != '_' && is_listed(list, name, length);
}

static bool is_prefix(const char *path) {
    return is_listed(prefixes, files_base_name(path), strlen(files_base_name(path)));
}

static const Launcher *launcher_named(const char *path) {
    return is_named(mpirun.names, path) ? &mpirun : is_named(srun.names, path) ? &srun : NULL;
}

static bool is_runnable(const char *word) {
    char *path = files_find_program(word);
    const bool found = path || (access(word, X_OK) == 0 && !files_is_directory(word));
    free(path);
    return found;
}

static size_t skip_prefixes(const Words *command, size_t at) {
    size_t program = at;
    for (size_t i = at + 1; i < command->count && is_prefix(command->items[program]); i++)
        if (launcher_named(command->items[i]) || is_runnable(command->items[i]))
            program = i;
    return program;
}

// For an option that is in no list, what follows is its value unless that can be run.
static size_t value_count(const Launcher *launcher, const Words *command, size_t at) {
    const char *name = command->items[at] + strspn(command->items[at], "-");
    const size_t length = strlen(name);
    const char *next = command->items[at + 1];
    if (!next || strchr(name, '=') || is_listed(launcher->flags, name, length))
        return 0;
    if (is_listed(launcher->with_two, name, length))
        return strchr(next, '=') && strstr(name, "env") ? 1 : 2;
    if (is_listed(launcher->with_one, name, length))
        return 1;
    const bool has_value_attached = length > 1 && isdigit((unsigned char)name[1]); // -n4
    const bool is_last = !command->items[at + 2];
    return has_value_attached || is_last || next[0] == '-' || is_runnable(next) ? 0 : 1;
}

// Moves `at` past the options of one program.
static bool skip_options(const Launcher *launcher, const Words *command, size_t *at, Error *error) {
    while (*at < command->count && command->items[*at][0] == '-') {
        const char *option = command->items[*at], *name = option + strspn(option, "-");
        if (is_listed(launcher->with_file, name, strcspn(name, "=")))
            return error_usage(error,
                               "%s takes the programs from a file; write `perfkin exec` before each of them there, "
                               "and record a script that holds this command",
                               option);
        *at += 1 + (name[0] ? value_count(launcher, command, *at) : 0);
        if (!name[0])
            break;
    }
    return true;
}

static bool find_programs(const Words *command, size_t launcher_at, Arena *arena, Launch *launch, Error *error) {
    const Launcher *launcher = launcher_named(command->items[launcher_at]);
    for (size_t at = launcher_at + 1; at < command->count; at++) {
        if (!skip_options(launcher, command, &at, error))
            return false;
        if (at < command->count && !text_equal(command->items[at], ":"))
            ARENA_PUSH(arena, &launch->programs, at);
        while (at < command->count && !text_equal(command->items[at], ":"))
            at++;
    }
    return launch->programs.count ||
           error_usage(error, "found no program after %s and its options", command->items[launcher_at]);
}

// The word after `perfkin exec`, or 0.
static size_t find_exec(const Words *command) {
    for (size_t i = 0; i + 2 < command->count; i++)
        if (text_equal(files_base_name(command->items[i]), "perfkin") && text_equal(command->items[i + 1], "exec"))
            return text_equal(command->items[i + 2], "--") && i + 3 < command->count ? i + 3 : i + 2;
    return 0;
}

bool launcher_parse(const Words *command, Arena *arena, Launch *launch, Error *error) {
    const size_t after_exec = find_exec(command), first = skip_prefixes(command, 0);
    *launch = (Launch){.has_exec = after_exec > 0};
    launch->has_launcher = launcher_named(command->items[first]) || after_exec > first + 3;
    launch->copies_program = launch->has_launcher; // in doubt, since any of them can be told to
    if (after_exec || !launcher_named(command->items[first]))
        ARENA_PUSH(arena, &launch->programs, after_exec);
    else if (!find_programs(command, first, arena, launch, error))
        return false;
    const size_t at = skip_prefixes(command, launch->programs.items[0]);
    launch->program = command->items[at];
    const char *next = command->items[at + 1];
    const bool runs_script = is_named(interpreters, launch->program) && next && next[0] != '-' && files_exists(next);
    launch->app = files_base_name(runs_script ? next : launch->program);
    return true;
}

void launcher_insert(const Words *command, const Launch *launch, const Words *prefix, Words *out) {
    for (size_t i = 0, next = 0; i < command->count; i++) {
        if (!launch->has_exec && next < launch->programs.count && launch->programs.items[next] == i) {
            words_add_all(out, prefix);
            next++;
        }
        words_add(out, command->items[i]);
    }
}
