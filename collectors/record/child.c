// A signal that is sent to `record` alone must reach the command, and one that is sent to both must not reach it twice.
// The kernel does not say which it was, but a witness does: an idle process that stands where the command stands. What
// is sent to the process group, the terminal or the whole job comes to it too. A second one, in a group of its own,
// speaks for a command that has left ours.
//
//   1. `record` blocks all signals, so none is lost from here on, and starts the witnesses, which inherit that.
//   2. It forks. The child waits for a byte, which is sent once the pass's status names it as the command. If `record`
//      dies first, the child reads the end of the socket and exits, so no command runs that recovery cannot find.
//   3. A request to stop that came before step 1 is sent on now. Each later signal is taken by sigwaitinfo, and sent on
//      unless the witnesses have it too, or had it within ECHO_S, or the command itself sent it. A witness that is
//      missing or silent counts as not having it: a signal may then come twice, but never not at all.
//   4. Once the command has ended, pending signals only count as requests to stop, and the old mask is restored.
//
// If `record` is killed, the command runs on and the witnesses exit, as their sockets close.
#include "collectors/record/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/task.h"
#include "collectors/record/exec.h"
#include "collectors/record/run_directory.h"
#include "collectors/spool/spool.h"

#define WITNESS_FILE "signal-witness"
enum { WITNESS_PATIENCE_MS = 1000, WITNESS_COUNT = 2 };
// timeout signals its child and then its group, and Slurm a job's processes and through them their children.
static const double ECHO_S = 0.25;

typedef struct {
    pid_t pid;
    int socket; // -1 if there is no witness
    double seen_at[NSIG];
} Witness;

static const int stopping[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t stop_signal;
// As perfkin was started, and so as the command is to start.
static bool was_child_ignored, was_size_ignored;

static void on_signal(int number) {
    for (size_t i = 0; i < COUNT_OF(stopping); i++)
        stop_signal = number == stopping[i] ? number : stop_signal;
}

static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void child_catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    static bool is_done;
    if (is_done)
        return;
    is_done = true;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!is_ignored(numbers[i])) // as under nohup
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART}, NULL);
    was_child_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    was_size_ignored = signal(SIGXFSZ, SIG_IGN) == SIG_IGN; // a limit on file size is then a failed write
}

int child_stop_signal(void) {
    return stop_signal;
}

// It has the command's words and none of perfkin's, so that `pkill -f` takes it for the command.
static Witness start_witness(const Words *command, bool has_own_group) {
    Witness witness = {.socket = -1};
    char *program = files_installed(WITNESS_FILE);
    int ends[2];
    if (program && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
        Words words = {0};
        words_add(&words, WITNESS_FILE);
        words_add_all(&words, command);
        posix_spawn_file_actions_t actions;
        posix_spawnattr_t attributes;
        posix_spawn_file_actions_init(&actions);
        for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
            posix_spawn_file_actions_adddup2(&actions, ends[1], descriptor);
        posix_spawnattr_init(&attributes);
        posix_spawnattr_setflags(&attributes, has_own_group ? POSIX_SPAWN_SETPGROUP : 0);
        if (posix_spawn(&witness.pid, program, &actions, &attributes, words.items, (char *[]){NULL}) == 0)
            witness.socket = ends[0];
        else
            close(ends[0]);
        close(ends[1]);
        posix_spawnattr_destroy(&attributes);
        posix_spawn_file_actions_destroy(&actions);
        words_free(&words);
    }
    free(program);
    return witness;
}

static void stop_witness(const Witness *witness) {
    if (witness->socket < 0)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
}

static bool has_seen(Witness *witness, int number) {
    const unsigned char question = (unsigned char)number;
    unsigned char answer = 0;
    const bool is_echo = witness->seen_at[number] && task_clock() - witness->seen_at[number] < ECHO_S;
    while (recv(witness->socket, &answer, 1, MSG_DONTWAIT) == 1) // too late for an earlier question
        continue;
    if (send(witness->socket, &question, 1, MSG_NOSIGNAL) == 1 &&
        poll(&(struct pollfd){witness->socket, POLLIN}, 1, WITNESS_PATIENCE_MS) == 1 &&
        recv(witness->socket, &answer, 1, 0) == 1 && answer == question) {
        witness->seen_at[number] = task_clock();
        return true;
    }
    return is_echo;
}

static void relay(const siginfo_t *info, pid_t child, Witness *witnesses) {
    const int number = info->si_signo;
    const bool is_from_process = info->si_code <= 0;
    if (!is_ignored(number))
        on_signal(number);
    const bool was_to_group = has_seen(&witnesses[0], number),
               was_to_all = was_to_group && has_seen(&witnesses[1], number);
    const bool has_it =
        was_to_all || (was_to_group && getpgid(child) == getpgrp()) || (is_from_process && info->si_pid == child);
    if (!has_it && info->si_code == SI_QUEUE)
        sigqueue(child, number, info->si_value);
    else if (!has_it)
        kill(child, number);
    if (number == SIGTSTP && !is_ignored(number)) { // stops this process too, for its shell's sake
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        raise(number);
        sigprocmask(SIG_UNBLOCK, &only, NULL);
        sigprocmask(SIG_BLOCK, &only, NULL);
    }
}

// It waits for a byte, so that no command runs whose owner has not been noted. If exec fails it answers with errno.
static _Noreturn void become(const Words *command, const Pass *pass, const sigset_t *mask, int parent) {
    for (int number = 1; number < NSIG; number++)
        if (!is_ignored(number))
            signal(number, SIG_DFL);
    signal(SIGCHLD, was_child_ignored ? SIG_IGN : SIG_DFL);
    signal(SIGXFSZ, was_size_ignored ? SIG_IGN : SIG_DFL);
    const int nothing = pass->is_silent ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    if (nothing >= 0)
        dup2(nothing, STDOUT_FILENO);
    if (read(parent, &(char){0}, 1) == 1) {
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command->items[0], command->items);
        (void)!write(parent, &errno, sizeof errno);
    }
    _exit(EXIT_FAILURE);
}

// Returns errno if the command did not start.
static int start(const Words *command, Pass *pass, const sigset_t *mask, pid_t *pid) {
    int ends[2], cause = 0;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    if ((*pid = fork()) == 0) {
        close(ends[0]);
        become(command, pass, mask, ends[1]);
    }
    cause = *pid < 0 ? errno : 0;
    close(ends[1]);
    if (*pid > 0) {
        pass->command = owner_of(*pid);
        run_directory_note_status(pass, &(Error){0});
        send(ends[0], "", 1, MSG_NOSIGNAL);
        if (read(ends[0], &cause, sizeof cause) > 0)
            waitpid(*pid, NULL, 0);
    }
    close(ends[0]);
    return cause;
}

static void await(pid_t pid, const sigset_t *signals, Witness *witnesses, Pass *pass) {
    int status = 0;
    struct rusage usage = {0};
    for (siginfo_t info; wait4(pid, &status, WNOHANG, &usage) == 0;)
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD)
            relay(&info, pid, witnesses);
    pass->has_run = true;
    pass->cpu_s = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                  (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    pass->status = WIFSIGNALED(status) ? CHILD_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status);
}

bool child_run(const Words *command, const Words *typed, Pass *pass, Error *error) {
    setenv(SPOOL_DIRECTORY_VARIABLE, pass->directory, 1);
    setenv(SPOOL_SHARED_VARIABLE, pass->directory, 1);
    unsetenv(SPOOL_HOST_VARIABLE);
    unsetenv(SPOOL_ROOT_VARIABLE);
    unsetenv(SPOOL_NESTED_VARIABLE);
    sigset_t signals, before;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, &before);
    Witness witnesses[WITNESS_COUNT] = {start_witness(typed, false), start_witness(typed, true)};
    // The terminal stops the whole group for these, and must stop this process with it.
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    const double started = task_clock();
    pid_t pid = 0;
    const int cause = start(command, pass, &before, &pid);
    if (!cause && stop_signal) // it came before there was a child to hand it to
        kill(pid, stop_signal);
    if (cause)
        pass->status = exec_explain(command->items[0], cause, error);
    else
        await(pid, &signals, witnesses, pass);
    pass->ended_at = task_clock();
    pass->elapsed_s = pass->ended_at - started;
    // What is pending now was sent to a command that has ended.
    for (int number; (number = sigtimedwait(&signals, NULL, &(struct timespec){0})) > 0;)
        if (!is_ignored(number))
            on_signal(number);
    for (size_t i = 0; i < WITNESS_COUNT; i++)
        stop_witness(&witnesses[i]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return !cause;
}
