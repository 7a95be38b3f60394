// Notes a program that is started beyond the probe's reach, so that the run can say what it lacks and why.
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/probe/account.h"
#include "collectors/probe/core.h"
#include "collectors/probe/old_glibc.h"
#include "collectors/spool/kernel_files.h"

typedef struct {
    const char *program;
    char *const *environment;
    bool searches, replaces;
} ExecCall;

static bool keeps_probe(char *const *environment) {
    bool has_preload = false, has_spool = false;
    for (; environment && *environment; environment++) {
        has_preload |= strncmp(*environment, "LD_PRELOAD=", 11) == 0 && strstr(*environment, SPOOL_PROBE_FILE);
        has_spool |= strncmp(*environment, SPOOL_DIRECTORY_VARIABLE "=", sizeof SPOOL_DIRECTORY_VARIABLE) == 0;
    }
    return has_preload && has_spool;
}

// Into `path`, as execvp would find it.
static bool locate(const ExecCall *launch, char *path) {
    const char *list = launch->searches && !strchr(launch->program, '/') ? getenv("PATH") : NULL;
    const size_t name_size = strlen(launch->program) + 1;
    do {
        const size_t length = list ? strcspn(list, ":") : 0;
        if (length + name_size >= SPOOL_PATH_SIZE)
            return false;
        memcpy(path, list ? list : "", length);
        path[length] = '/';
        memcpy(path + length + (length > 0), launch->program, name_size);
        if (access(path, X_OK) == 0)
            return true;
        list = list && list[length] ? list + length + 1 : NULL;
    } while (list);
    return false;
}

static void examine(void *context) {
    const ExecCall *launch = context;
    char path[SPOOL_PATH_SIZE];
    const AccountCause cause = !locate(launch, path)              ? 0
                               : keeps_probe(launch->environment) ? kernel_files_preload_obstacle(path)
                                                                  : ACCOUNT_PRELOAD_DROPPED;
    const bool is_root = launch->replaces && probe_is_root();
    if (!cause || !(__sync_bool_compare_and_swap(&account->unmeasured_cause, 0, cause) || is_root))
        return;
    const char *slash = strrchr(path, '/');
    account->unmeasured_cause = cause;
    account->has_unmeasured_root |= is_root;
    memccpy(account->unmeasured_name, slash ? slash + 1 : path, '\0', sizeof account->unmeasured_name - 1);
}

static void note(const char *program, char *const *environment, bool searches, bool replaces) {
    if (probe_process && program)
        probe_run_aside(examine, &(ExecCall){program, environment, searches, replaces});
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
PROBE_EXPORT int execve(const char *path, char *const *arguments, char *const *environment) {
    note(path, environment, false, true);
    return PROBE_NEXT(execve)(path, arguments, environment);
}

PROBE_EXPORT int execv(const char *path, char *const *arguments) {
    return execve(path, arguments, environ);
}

PROBE_EXPORT int execvp(const char *program, char *const *arguments) {
    note(program, environ, true, true);
    return PROBE_NEXT(execvp)(program, arguments);
}

#define SPAWNER(name, searches)                                                                                        \
    PROBE_EXPORT int name(pid_t *pid, const char *program, const posix_spawn_file_actions_t *actions,                  \
                          const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {     \
        note(program, environment, searches, false);                                                                   \
        return PROBE_NEXT(name)(pid, program, actions, attributes, arguments, environment);                            \
    }
SPAWNER(posix_spawn, false)
SPAWNER(posix_spawnp, true)
OLD_GLIBC_SINCE(posix_spawn, "2.15")
OLD_GLIBC_SINCE(posix_spawnp, "2.15")
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
