#include "base/process/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "base/text.h"

enum { EXIT_CANNOT_RUN = 127, DESCRIPTOR_LIMIT = 1 << 20 };

static void close_other_descriptors(long limit) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, STDERR_FILENO + 1, UINT_MAX, 0) == 0)
        return;
#endif
    for (int descriptor = STDERR_FILENO + 1; descriptor < limit; descriptor++)
        close(descriptor);
}

// Only async-signal-safe calls from here to exec, since another thread may have held a lock at the fork.
static _Noreturn void become(const Words *command, const Spawn *how, long descriptor_limit) {
    if (how->is_detached)
        setsid();
    if (how->ends_with_parent)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
    // Copied first, because it is one of the standard three if the caller had that closed.
    const int output = fcntl(how->output, F_DUPFD, STDERR_FILENO + 1);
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
    execve(command->items[0], command->items, how->environment ? how->environment : environ);
    static const char message[] = "perfkin: the program cannot be run again; was it moved or removed?\n";
    files_write_all(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_CANNOT_RUN);
}

pid_t spawn_program(const Words *command, const Spawn *how, Error *error) {
    const long limit = sysconf(_SC_OPEN_MAX);
    // The caller's handlers, which may restore a terminal, must not run in the child.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = fork();
    if (child == 0)
        become(command, how, limit > 0 ? MIN_OF(limit, DESCRIPTOR_LIMIT) : DESCRIPTOR_LIMIT);
    if (child < 0)
        error_raise_errno(error, "cannot start %s", command->items[0]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return child;
}

bool spawn_capture(const Words *command, bool is_detached, Buffer *output, int *status, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot start %s", command->items[0]);
    const pid_t child = spawn_program(command, &(Spawn){ends[1], is_detached, !is_detached}, error);
    close(ends[1]);
    char chunk[4096];
    for (ssize_t got; (got = read(ends[0], chunk, sizeof chunk)) != 0;) {
        if (got > 0)
            buffer_add_bytes(output, chunk, (size_t)got);
        else if (errno != EINTR)
            break;
        else if (child > 0 && !is_detached && task_cancelled())
            kill(child, SIGTERM);
    }
    close(ends[0]);
    *status = 0; // where SIGCHLD is ignored there is none to collect
    while (child > 0 && waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    return child > 0;
}

// Whether the pipe was read to its end before the deadline.
static bool drain(int descriptor, double deadline, Buffer *output) {
    enum { POLL_MS = 100 };
    char chunk[4096];
    while (task_clock() < deadline) {
        if (poll(&(struct pollfd){descriptor, POLLIN}, 1, POLL_MS) <= 0)
            continue;
        const ssize_t got = read(descriptor, chunk, sizeof chunk);
        if (got <= 0)
            return true;
        buffer_add_bytes(output, chunk, (size_t)got);
    }
    return false;
}

static bool refuse_with_output(const char *name, const Buffer *output, Error *error) {
    char *text = memory_text(buffer_text(output)), *rest = NULL;
    Buffer cause = {0};
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (text_starts(line, name) && text_starts(line + strlen(name), ": error: "))
            line += strlen(name) + strlen(": error: ");
        buffer_separate(&cause, "; ");
        text_add_printable(&cause, text_trim(line));
    }
    error_raise(error, ERROR_FAILED, "%s: %s", name, cause.length ? buffer_text(&cause) : "failed without a message");
    buffer_free(&cause);
    free(text);
    return false;
}

bool spawn_ask(const Words *command, char *const *environment, int limit_s, Buffer *output, Error *error) {
    const char *name = command->items[0];
    char *path = files_find_program(name);
    if (!path)
        return error_set(error, "%s is not on PATH", name);
    Words found = {0};
    words_add(&found, path);
    for (size_t i = 1; i < command->count; i++)
        words_add(&found, command->items[i]);
    free(path);
    int ends[2], status = 0;
    bool ok = pipe2(ends, O_CLOEXEC) == 0 || error_errno(error, "cannot start %s", name);
    if (ok) {
        const pid_t child =
            spawn_program(&found, &(Spawn){ends[1], .is_detached = true, .environment = environment}, error);
        close(ends[1]);
        ok = child > 0 && (drain(ends[0], task_clock() + limit_s, output) ||
                           error_set(error, "%s did not answer within %d s", name, limit_s));
        close(ends[0]);
        if (child > 0 && !ok)
            kill(-child, SIGKILL);
        while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    words_free(&found);
    return ok && (status == 0 || refuse_with_output(name, output, error));
}
