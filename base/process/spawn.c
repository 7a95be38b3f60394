#include "base/process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"

enum {
    EXIT_CANNOT_RUN = 127,
    DESCRIPTOR_LIMIT = 1 << 20,
    OUTPUT_LIMIT = 64 << 20,
    QUESTION_LIMIT_S = 30,
    POLL_MS = 100
};

void spawn_add(Words *command, char *const *words) {
    for (; *words; words++)
        words_add(command, *words);
}

void spawn_add_perfkin(Words *command, const char *store_directory) {
    char *program = files_own_program();
    SPAWN_ADD(command, program, "--store", store_directory);
    free(program);
}

const char *spawn_find(const char *name, Arena *arena) {
    char *found = files_find_program(name);
    const char *path = found ? arena_text(arena, found) : NULL;
    free(found);
    return path;
}

bool spawn_exists(const char *name) {
    char *found = files_find_program(name);
    const bool exists = found != NULL;
    free(found);
    return exists;
}

static void close_other_descriptors(long limit) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0) == 0)
        return;
#endif
    for (int descriptor = STDERR_FILENO + 1; descriptor < limit; descriptor++)
        close(descriptor);
}

// Only async-signal-safe calls from here to exec, since another thread may have held a lock at the fork.
static _Noreturn void become(const char *path, char *const *words, const Spawn *how, int descriptor,
                             long descriptor_limit) {
    if (how->is_detached)
        setsid();
    else
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    // Copied first, because it is one of the standard three if the caller had that closed.
    const int output = fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
    close_other_descriptors(descriptor_limit);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(path, words, how->environment ? how->environment : environ);
    static const char message[] = "perfkin: the program cannot be run again; was it moved or removed?\n";
    files_write_all(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_CANNOT_RUN);
}

pid_t spawn_start(char *const *words, const Spawn *how, int output, Error *error) {
    char *found = files_find_program(words[0]);
    if (!found && files_base_name(words[0]) == words[0]) {
        error_raise(error, ERROR_FAILED, "%s is not on PATH", words[0]);
        return -1;
    }
    const long limit = sysconf(_SC_OPEN_MAX);
    // The caller's handlers, which may restore a terminal, must not run in the child.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = fork();
    if (child == 0)
        become(found ? found : words[0], words, how, output,
               limit > 0 ? MIN_OF(limit, DESCRIPTOR_LIMIT) : DESCRIPTOR_LIMIT);
    if (child < 0)
        error_raise_errno(error, "cannot start %s", words[0]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(found);
    return child;
}

// False if the child is to be killed before the pipe's end.
static bool drain(int descriptor, pid_t child, const Spawn *how, Buffer *output) {
    const double deadline = task_clock() + how->limit_s;
    char chunk[4096];
    for (bool was_cancelled = false;;) {
        const bool is_cancelled = (!how->is_detached || how->is_cancellable) && task_cancelled();
        if (how->limit_s && (is_cancelled || task_clock() >= deadline || output->length > OUTPUT_LIMIT))
            return false;
        if (is_cancelled && !was_cancelled)
            kill(child, SIGTERM);
        was_cancelled = is_cancelled;
        if (poll(&(struct pollfd){descriptor, POLLIN}, 1, how->is_cancellable ? POLL_MS / 10 : POLL_MS) <= 0)
            continue;
        const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, chunk, sizeof chunk));
        if (got <= 0)
            return true;
        buffer_add_bytes(output, chunk, (size_t)got);
    }
}

int spawn_run(char *const *words, const Spawn *how, Buffer *output, Error *error) {
    int ends[2], status = 0; // where SIGCHLD is ignored there is none to collect
    if (pipe2(ends, O_CLOEXEC) != 0) {
        error_raise_errno(error, "cannot start %s", words[0]);
        return -1;
    }
    const pid_t child = spawn_start(words, how, ends[1], error);
    close(ends[1]);
    const bool ok = child > 0 && (drain(ends[0], child, how, output) ||
                                  error_set(error, "%s did not answer within %d s", words[0], how->limit_s));
    close(ends[0]);
    if (child > 0 && !ok)
        kill(how->is_detached ? -child : child, SIGKILL);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return ok ? status : -1;
}

char *spawn_output(char *const *words, Arena *arena) {
    Buffer output = {0};
    const int status = spawn_run(words, &(Spawn){.limit_s = QUESTION_LIMIT_S}, &output, &(Error){0});
    char *text = buffer_into_arena(&output, arena);
    return status == 0 ? text : NULL;
}
