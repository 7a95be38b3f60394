// The probe's side of a node's spool directory, which collectors/record/node/node.c makes and publishes.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/probe/core.h"

enum { WAIT_STEP_NS = 10 * 1000 * 1000, WAIT_STEPS = 30000 };

// Made beforehand, since a process may end in a signal handler.
static char ranks[SPOOL_PATH_SIZE], own_entry[SPOOL_PATH_SIZE];
static pid_t rank_pid;

// Unlike nanosleep, it is no point of cancellation.
void probe_sleep(long nanoseconds) {
    syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

// A launcher inside a script hands the variables on to hosts that do not have the directory.
bool node_is_this_host(const char *host) {
    const char *wanted = getenv(SPOOL_HOST_VARIABLE);
    return !wanted || strcmp(wanted, host) == 0;
}

void node_prepare(const char *directory) {
    const char *root = getenv(SPOOL_ROOT_VARIABLE);
    if (!probe_is_root() || !getenv(SPOOL_REMOTE_VARIABLE) || !root || strlen(root) > 200)
        return;
    rank_pid = getpid();
    probe_join(ranks, directory, "/../" SPOOL_NODE_RANKS, NULL);
    probe_join(own_entry, ranks, "/", root, NULL);
}

static void try_daemons_lock(void *is_held) {
    char path[SPOOL_PATH_SIZE];
    probe_join(path, spool_directory, "/../" SPOOL_NODE_DAEMON, NULL);
    const int lock = spool_is_shared ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    *(bool *)is_held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0;
    if (lock >= 0)
        close(lock);
}

bool node_has_daemon(void) {
    bool is_held;
    probe_run_aside(try_daemons_lock, &is_held);
    return is_held;
}

// A batch system kills the daemon as soon as the node's last rank is gone, so that rank waits for it.
void node_leave(void) {
    if (rank_pid != getpid() || unlink(own_entry) != 0)
        return;
    rmdir(ranks);
    for (int i = 0; i < WAIT_STEPS && access(ranks, F_OK) != 0 && node_has_daemon(); i++)
        probe_sleep(WAIT_STEP_NS);
}
