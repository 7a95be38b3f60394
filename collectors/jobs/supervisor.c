// The supervisor is the one writer of its job's status, or of its task's; everybody else reads it or asks.
//
//   1. The starter creates the job's directory, script and log, and forks. A job without a status is not listed.
//   2. The supervisor leaves the session, blocks its signals, writes "running" with its own pid, and closes the pipe on
//      which the starter waits. So whoever can see the job can signal it, and no signal is lost: they are only ever
//      taken by sigtimedwait. If that write fails, the starter removes the directory.
//   3. It starts the command as a subreaper, waits for it, and replaces the status with how it ended.
//
// To cancel is to send SIGTERM on the same host, and to create the file `cancel`, which is looked for every 2 s; for a
// Slurm job, the file and scancel. The command's end may come first, and then it stands.
// If the supervisor is killed, the command gets SIGTERM from the kernel. The status still says "running", and readers
// conclude "lost" from the dead pid (store/jobs/jobs.c), after reading it again in case the end was just written.
#include "collectors/jobs/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/number.h"
#include "base/process/spawn.h"
#include "base/task.h"
#include "collectors/jobs/launch.h"
#include "store/jobs/jobs_process.h"
#include "store/jobs/jobs_slurm.h"

// Seconds after a cancellation. Only the command is asked to stop, since it hands that on, and a second SIGTERM may
// cost a program its checkpoint. It is killed last, since it has a partial run to publish.
enum { KILL_OTHERS_S = 5, KILL_ALL_S = 30, GIVE_UP_S = 40 };
enum { STOPPING_POLL_NS = 100000000 };

typedef struct {
    Job job;
    Arena *arena;
    const char *part; // of a Slurm job; NULL for a local one
    bool is_timed_out;
    Words command;
    int log;
    pid_t child; // 0 once it has ended
    int child_status;
    sigset_t signals;
} Supervisor;

// Being a subreaper keeps even a process that left its session and lost its parent among our descendants.
static void signal_descendants(int number, pid_t except) {
    Words names = {0};
    Error ignored;
    LIST(JobsProcess) processes = {0};
    LIST(int64_t) tree = {0};
    files_list("/proc", &names, &ignored);
    for (size_t i = 0; i < names.count; i++) {
        JobsProcess process;
        if (number_parse_integer(names.items[i], &process.pid) && jobs_process_read(process.pid, &process))
            LIST_PUSH(&processes, process);
    }
    LIST_PUSH(&tree, getpid());
    for (size_t i = 0; i < tree.count && i <= processes.count; i++)
        for (size_t j = 0; j < processes.count; j++)
            if (processes.items[j].parent == tree.items[i])
                LIST_PUSH(&tree, processes.items[j].pid);
    for (size_t i = 1; i < tree.count; i++) {
        if (tree.items[i] != except) {
            kill((pid_t)tree.items[i], number);
            kill((pid_t)tree.items[i], SIGCONT);
        }
    }
    free(tree.items);
    free(processes.items);
    words_free(&names);
}

// Returns whether any descendant is left.
static bool reap(Supervisor *supervisor) {
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended == supervisor->child) {
            supervisor->child = 0;
            supervisor->child_status = status;
        }
    }
    return ended == 0;
}

// Returns whether the job is to be cancelled. The file is how a request from another host arrives.
static bool watch(Supervisor *supervisor) {
    const char *request = jobs_file(&supervisor->job, "cancel", supervisor->arena);
    for (bool is_asked = false; reap(supervisor) && supervisor->child;) {
        const int number = sigtimedwait(&supervisor->signals, NULL, &(struct timespec){.tv_sec = 2});
        supervisor->is_timed_out = number == SIGUSR1;
        if (number == SIGTERM || number == SIGINT || supervisor->is_timed_out || is_asked)
            return true;
        // Slurm's own signal follows the file at once, unless scancel has failed.
        if ((is_asked = files_exists(request)) && !supervisor->part)
            return true;
    }
    return false;
}

static void stop(Supervisor *supervisor) {
    kill(supervisor->child, SIGTERM);
    kill(supervisor->child, SIGCONT);
    const double start = task_clock();
    bool has_asked_all = false;
    while (reap(supervisor) && task_clock() - start < GIVE_UP_S) {
        const double elapsed = task_clock() - start;
        if (elapsed >= KILL_OTHERS_S) {
            signal_descendants(SIGKILL, elapsed < KILL_ALL_S ? supervisor->child : 0);
        } else if (!has_asked_all && !supervisor->child) {
            signal_descendants(SIGTERM, supervisor->child);
            has_asked_all = true;
        }
        sigtimedwait(&supervisor->signals, NULL, &(struct timespec){.tv_nsec = STOPPING_POLL_NS});
    }
}

// Slurm signals all of a job's processes, so the command may have ended before the request was seen here.
static bool is_asked_to_stop(const Supervisor *supervisor) {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGTERM) || files_exists(jobs_file(&supervisor->job, "cancel", supervisor->arena));
}

static void run(Supervisor *supervisor) {
    Job *job = &supervisor->job;
    Error error = {0};
    setenv(JOB_VARIABLE, job->path, 1);
    if (supervisor->part)
        setenv(JOB_PART_VARIABLE, supervisor->part, 1);
    else
        unsetenv(JOB_PART_VARIABLE);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    supervisor->child = spawn_start(supervisor->command.items, &(Spawn){0}, supervisor->log, &error);
    job->state = JOB_FAILED;
    if (supervisor->child > 0) {
        const bool is_cancelled = watch(supervisor);
        if (is_cancelled)
            stop(supervisor);
        const int status = supervisor->child ? SIGKILL : supervisor->child_status;
        job->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        job->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        job->state = is_cancelled ? JOB_CANCELLED : job->exit_status == 0 ? JOB_DONE : JOB_FAILED;
        if (supervisor->is_timed_out) {
            job->state = JOB_FAILED;
            job->reason = JOBS_TIMED_OUT;
            dprintf(supervisor->log,
                    "perfkin: stopped, since the job's time limit is near; --resume runs what is missing\n");
        } else if (supervisor->part && job->state == JOB_FAILED && is_asked_to_stop(supervisor)) {
            job->state = JOB_CANCELLED;
        }
    }
    job->ended = time(NULL);
    if (!jobs_write_part(job, supervisor->part, &error) || error.kind)
        dprintf(supervisor->log, "perfkin: %s\n", error.message);
}

static void take_signals(Supervisor *supervisor) {
    signal(SIGCHLD, SIG_DFL);
    static const int handled[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    sigemptyset(&supervisor->signals);
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaddset(&supervisor->signals, handled[i]);
    if (supervisor->part)
        sigaddset(&supervisor->signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &supervisor->signals, NULL);
}

// Runs in the new process. It writes the reason to `ready` if it cannot start, and closes it either way.
static _Noreturn void supervise(Supervisor *supervisor, int ready) {
    setsid();
    take_signals(supervisor);
    close(STDIN_FILENO);
    open("/dev/null", O_RDONLY);
    dup2(supervisor->log, STDOUT_FILENO);
    dup2(supervisor->log, STDERR_FILENO);
    Error error = {0};
    jobs_claim(&supervisor->job, supervisor->arena);
    if (!jobs_write_status(&supervisor->job, &error)) {
        files_write_all(ready, error.message, strlen(error.message));
        _exit(EXIT_FAILURE);
    }
    close(ready);
    run(supervisor);
    _exit(EXIT_SUCCESS);
}

static bool prepare(Supervisor *supervisor, const Words *arguments, Error *error) {
    Job *job = &supervisor->job;
    if (!jobs_describe(job, arguments, supervisor->arena, error))
        return false;
    Buffer text = {0};
    words_join(&text, &supervisor->command);
    const char *script =
        arena_format(supervisor->arena, "#!/bin/bash\n# perfkin job %" PRId64 "\ncd %s || exit\nexec %s\n", job->id,
                     job->directory, buffer_text(&text));
    buffer_free(&text);
    if (!jobs_write_text(job, "script", script, supervisor->arena, error))
        return false;
    const char *log = jobs_file(job, "log", supervisor->arena);
    supervisor->log = files_create(log, O_WRONLY | O_APPEND);
    return supervisor->log >= 0 || error_errno(error, "cannot write %s", log);
}

static bool detach(Supervisor *supervisor, Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_errno(error, "cannot start a supervisor");
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        supervise(supervisor, ends[1]);
    }
    const bool ok = pid > 0 || error_errno(error, "cannot start a supervisor");
    close(ends[1]);
    char reason[sizeof error->message] = "";
    while (read(ends[0], reason, sizeof reason - 1) < 0 && errno == EINTR)
        continue;
    close(ends[0]);
    return ok && (!*reason || error_set(error, "%s", reason));
}

bool supervisor_start(const char *store_directory, const Words *arguments, int64_t *id, Error *error) {
    Arena arena = {0};
    Supervisor supervisor = {{.state = JOB_RUNNING, .started = time(NULL), .exit_status = -1}, &arena, .log = -1};
    spawn_add_perfkin(&supervisor.command, store_directory);
    words_add_all(&supervisor.command, arguments);
    const bool is_created = jobs_create(store_directory, &arena, &supervisor.job, error);
    const bool ok = is_created && prepare(&supervisor, arguments, error) && detach(&supervisor, error);
    if (is_created && !ok)
        files_remove_tree(supervisor.job.path);
    if (supervisor.log >= 0)
        close(supervisor.log);
    *id = supervisor.job.id;
    words_free(&supervisor.command);
    arena_free(&arena);
    return ok;
}

void supervisor_run_part(const char *store_directory, const Job *job, const char *part, const Words *arguments,
                         int *status) {
    Arena arena = {0};
    Supervisor supervisor = {{job->id, job->path, JOB_RUNNING, .started = time(NULL), .exit_status = -1},
                             &arena,
                             part,
                             .log = STDOUT_FILENO};
    spawn_add_perfkin(&supervisor.command, store_directory);
    words_add_all(&supervisor.command, arguments);
    take_signals(&supervisor);
    jobs_claim(&supervisor.job, &arena);
    Error error = {0};
    if (jobs_write_part(&supervisor.job, part, &error))
        run(&supervisor);
    else
        dprintf(supervisor.log, "perfkin: %s\n", error.message);
    *status = supervisor.job.state == JOB_DONE ? 0 : (int)MAX_OF(supervisor.job.exit_status, 1);
    words_free(&supervisor.command);
    arena_free(&arena);
}

// The file stops running tasks even where scancel cannot. Where scancel or the signal works, a full disk is no failure.
bool supervisor_cancel(const Job *job, Error *error) {
    const bool is_signalled = !jobs_is_slurm(job) && job->state == JOB_RUNNING;
    if (is_signalled && kill((pid_t)job->pid, SIGTERM) != 0 && errno != ESRCH)
        return error_errno(error, "cannot cancel job %" PRId64, job->id);
    Arena arena = {0};
    bool ok = jobs_write_text(job, "cancel", "", &arena, is_signalled || jobs_is_slurm(job) ? &(Error){0} : error);
    if (jobs_is_slurm(job))
        ok = jobs_slurm_cancel(job, &arena, error) || error_context(error, "cannot cancel job %" PRId64, job->id);
    arena_free(&arena);
    return ok || is_signalled;
}
