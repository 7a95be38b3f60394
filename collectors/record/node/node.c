// The ranks of one pass on one host share a directory, whose name each works out by itself. It holds files/, where the
// probe writes; ranks/, with an entry for each living rank; `target`, a link to the node's file in the store; and the
// file that its daemon locks. Whoever joins, publishes or removes it holds flock on the directory itself, and checks
// after getting that lock that the name still leads to it. The kernel drops both locks when their holder dies.
//
//   Joining     Under the lock a rank adds its entry, and the first one creates the node's file, which tells `record`
//               to wait for this node. Whoever gets the daemon's lock starts the daemon, which inherits it.
//   Running     The daemon replaces the node's file with snapshots, and drops the entries of ranks that were killed.
//   Ending      With no entry left, checked under the lock, it publishes all and removes the directory. A rank that
//   comes
//               just before is counted; one that comes just after makes a new directory, and a second node's file.
//               On other hosts than `record`'s a rank removes its own entry, and the last waits for the daemon's lock
//               to go, since a batch system kills the daemon with it (collectors/probe/node.c).
//   No daemon   If it was killed, `record` publishes in its place, as does the next daemon of this user's on the host.
//
// The directory is removed only when the store has all of it, or its pass is gone, and the node's file is only replaced
// by rename. So a death at any point leaves a whole earlier file, and the directory to publish again.
#include "collectors/record/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/replay/log_format.h"
#include "base/files.h"
#include "base/task.h"
#include "base/text.h"
#include "collectors/record/node/node_file.h"
#include "collectors/record/node/node_room.h"
#include "collectors/record/node/powercap.h"
#include "collectors/spool/spool.h"
#include "store/jobs/owner.h"

#define PREFIX "perfkin-node-"
#define FILES "files"
#define TARGET "target"

enum { JOIN_ATTEMPTS = 20, WATCH_US = 100000, RETRY_US = 500000, LEAST_FREE_BYTES = 4 << 20 };

static const double FIRST_SNAPSHOT_S = 0.5, LONGEST_SNAPSHOT_GAP_S = 15, RETRY_LIMIT_S = 24 * 3600;

const char *node_name(void) {
    static char host[HOST_NAME_MAX + 1];
    gethostname(host, sizeof host - 1);
    return host;
}

static const char *parent_or_default(const char *parent) {
    return parent ? parent : files_is_directory(files_temporary_directory()) ? files_temporary_directory() : "/tmp";
}

// Hosts may share the parent, and containers may share a host but not its process ids.
static char *own_suffix(void) {
    struct stat space = {0};
    stat("/proc/self/ns/pid", &space);
    return memory_format("-%s-%ju", node_name(), (uintmax_t)space.st_ino);
}

// Nobody else can foretell the name, since that of the private `shared` is random.
static char *path_for(const char *shared, const char *parent) {
    uint64_t key = 0;
    for (const char *at = shared; *at; at++)
        key = mix(key, (unsigned char)*at);
    char *suffix = own_suffix(), *real = realpath(parent, NULL);
    char *path = memory_format("%s/" PREFIX "%016" PRIx64 "%s", real ? real : parent, key, suffix);
    free(suffix);
    free(real);
    return path;
}

// The locked directory, or -1. It is no error if it is not there.
static int lock_directory(const char *path, Error *error) {
    const int directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat held, named;
    if (directory < 0) {
        if (errno != ENOENT)
            error_raise_errno(error, "cannot open %s", path);
        return -1;
    }
    if (fstat(directory, &held) != 0 || held.st_uid != geteuid() || (held.st_mode & (S_IRWXG | S_IRWXO)))
        error_raise(error, ERROR_FAILED, "%s is not private to this user", path);
    else if (TEMP_FAILURE_RETRY(flock(directory, LOCK_EX)) != 0)
        error_raise_errno(error, "cannot lock %s", path);
    else if (lstat(path, &named) == 0 && named.st_ino == held.st_ino)
        return directory;
    close(directory);
    return -1;
}

static bool has_living_rank(const char *path) {
    Arena arena = {0};
    const PathList ranks = listing_of(arena_format(&arena, "%s/" SPOOL_NODE_RANKS, path), "*", &arena);
    size_t dead = 0;
    while (dead < ranks.count && owner_state(files_base_name(ranks.items[dead])) != OWNER_ALIVE)
        unlink(ranks.items[dead++]);
    arena_free(&arena);
    return dead < ranks.count;
}

// Into `target`, of PATH_MAX bytes. False if its pass is gone.
static bool find_target(int directory, char *target) {
    memset(target, 0, PATH_MAX);
    return readlinkat(directory, TARGET, target, PATH_MAX - 1) > 0 && (access(target, F_OK) == 0 || errno != ENOENT);
}

// Returns whether the directory is gone.
static bool publish(const char *path, int directory, bool is_final) {
    char target[PATH_MAX], *files = memory_format("%s/" FILES, path);
    powercap_copy_meter(directory, files);
    const bool is_spare = find_target(directory, target) ? node_file_publish(path, files, target, is_final) : is_final;
    if (is_spare)
        files_remove_tree(path);
    free(files);
    return is_spare;
}

// The daemon's lock, or -1 if a daemon has it.
static int take_daemon_lock(int directory) {
    const int lock = openat(directory, SPOOL_NODE_DAEMON, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0)
        return lock;
    close(lock);
    return -1;
}

static bool is_own_name(const char *path) {
    char *suffix = own_suffix();
    const bool is_own = text_starts(files_base_name(path), PREFIX) && text_ends(path, suffix);
    free(suffix);
    return is_own && files_is_own_directory(path);
}

void node_finish_abandoned(const char *parent) {
    Arena arena = {0};
    const PathList paths = listing_of(parent_or_default(parent), PREFIX "*", &arena);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        const int directory = is_own_name(path) ? lock_directory(path, &(Error){0}) : -1;
        const int lock = directory < 0 ? -1 : take_daemon_lock(directory);
        if (lock >= 0 && !has_living_rank(path))
            publish(path, directory, true);
        if (lock >= 0)
            close(lock);
        if (directory >= 0)
            close(directory);
    }
    arena_free(&arena);
}

void node_list_orphans(PathList *orphans, Arena *arena) {
    const PathList paths = listing_of(parent_or_default(NULL), PREFIX "*", arena);
    for (size_t i = 0; i < paths.count; i++) {
        char target[PATH_MAX];
        const int directory = is_own_name(paths.items[i]) ? lock_directory(paths.items[i], &(Error){0}) : -1;
        if (directory >= 0 && !find_target(directory, target) && *target && !has_living_rank(paths.items[i]))
            ARENA_PUSH(arena, orphans, paths.items[i]);
        if (directory >= 0)
            close(directory);
    }
}

static void watch_room(const char *path, NodeRoom *room) {
    char *files = memory_format("%s/" FILES, path), target[PATH_MAX];
    const int directory = node_room_is_needed(room, files) ? lock_directory(path, &(Error){0}) : -1;
    if (directory >= 0) {
        char *shared = find_target(directory, target) ? files_parent(target) : NULL;
        node_room_give_way(room, files, shared);
        free(shared);
        close(directory);
    }
    free(files);
}

// The store may have room again later. Meanwhile the last rank need not wait, and a new one gets a daemon of its own.
static void retry(const char *path, int lock) {
    struct stat status;
    flock(lock, LOCK_UN);
    for (const double started = task_clock(); task_clock() - started < RETRY_LIMIT_S;) {
        usleep(RETRY_US);
        const int directory = fstat(lock, &status) == 0 && status.st_nlink ? lock_directory(path, &(Error){0}) : -1;
        const bool is_over = directory < 0 || has_living_rank(path) || publish(path, directory, true);
        if (directory >= 0)
            close(directory);
        if (is_over)
            return;
        sleep((unsigned)((task_clock() - started) / 20)); // each try writes until the store is full
    }
}

static void run_daemon(const char *path, int lock, Meter *meter) {
    const double started = task_clock();
    double snapshot_at = started + FIRST_SNAPSHOT_S;
    NodeRoom room = {0};
    // The lock's file is gone once another process has finished the directory.
    for (struct stat status; fstat(lock, &status) == 0 && status.st_nlink; usleep(WATCH_US)) {
        if (meter) // often enough that no counter wraps around twice
            meter_advance(meter);
        watch_room(path, &room);
        if (task_clock() < snapshot_at && has_living_rank(path))
            continue;
        const int directory = lock_directory(path, &(Error){0});
        if (directory < 0)
            return;
        const bool is_final = !has_living_rank(path), is_gone = publish(path, directory, is_final);
        close(directory);
        if (is_final && !is_gone)
            retry(path, lock);
        if (is_final)
            return;
        snapshot_at = task_clock() + MIN_OF((task_clock() - started) / 2, LONGEST_SNAPSHOT_GAP_S);
    }
}

// Launchers wait for a rank's pipes to close, signal its process group, and bind it to a core.
static void leave_rank(int lock) {
    const int nothing = open("/dev/null", O_RDWR);
    Words descriptors = {0};
    files_list("/proc/self/fd", &descriptors, &(Error){0});
    for (size_t i = 0; i < descriptors.count; i++) {
        const int descriptor = (int)strtol(descriptors.items[i], NULL, 10);
        if (descriptor != lock && descriptor != nothing)
            descriptor <= STDERR_FILENO ? dup2(nothing, descriptor) : close(descriptor);
    }
    words_free(&descriptors);
    cpu_set_t cpus;
    memset(&cpus, 0xff, sizeof cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    prctl(PR_SET_NAME, "perfkin-daemon");
}

// As a grandchild, since the program must find neither a child nor a SIGCHLD that it does not know.
static void start_daemon(const char *path, const char *parent, int lock) {
    sigset_t all, before, child;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t pid = fork();
    if (pid == 0) {
        setsid();
        if (fork() == 0) {
            leave_rank(lock);
            node_finish_abandoned(parent);
            char *meter_path = memory_format("%s/" METER_FILE, path);
            run_daemon(path, lock, meter_map(AT_FDCWD, meter_path));
            free(meter_path);
        }
        _exit(0);
    }
    if (pid > 0)
        waitpid(pid, NULL, 0);
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigtimedwait(&child, NULL, &(struct timespec){0});
    sigprocmask(SIG_SETMASK, &before, NULL);
}

// A file with only a header tells `record` to wait for this node, and where its spool is.
static bool announce(int directory, const char *path, const char *shared, Error *error) {
    if (fstatat(directory, TARGET, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    char *target = memory_format("%s/%s.XXXXXX" NODE_FILE_SUFFIX, shared, node_name());
    const int file = mkostemps(target, sizeof NODE_FILE_SUFFIX - 1, O_CLOEXEC);
    NodeHeader header = {0};
    snprintf(header.local, sizeof header.local, "%s", path);
    bool ok = file >= 0 && files_write_all(file, &header, sizeof header);
    ok = (file >= 0 && close(file) == 0 && ok) || error_errno(error, "cannot write in %s", shared);
    if (ok && symlinkat(target, directory, TARGET) != 0)
        ok = error_errno(error, "cannot write in %s", path);
    if (!ok && file >= 0)
        unlink(target);
    free(target);
    return ok;
}

static bool make_in(int directory, const char *name) {
    return mkdirat(directory, name, 0700) == 0 || errno == EEXIST;
}

// False without an error if the last rank so far was just leaving.
static bool try_join(const char *path, const char *parent, const char *shared, Error *error) {
    if (!make_in(AT_FDCWD, path))
        return error_errno(error, "cannot create a directory in %s", parent);
    const int directory = lock_directory(path, error);
    if (directory < 0)
        return false;
    char *entry = memory_format(SPOOL_NODE_RANKS "/%s", owner_self()->text);
    const int file = make_in(directory, FILES) && make_in(directory, SPOOL_NODE_RANKS)
                         ? openat(directory, entry, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)
                         : -1;
    if (file < 0 && errno != ENOENT)
        error_raise_errno(error, "cannot write in %s", path);
    const bool ok = file >= 0 && close(file) == 0 && announce(directory, path, shared, error);
    const int lock = take_daemon_lock(directory);
    if (ok && lock >= 0)
        powercap_create_meter(directory, node_name());
    if (!ok && fstatat(directory, TARGET, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) != 0)
        files_remove_tree(path);
    close(directory);
    if (ok && lock >= 0)
        start_daemon(path, parent, lock);
    if (lock >= 0)
        close(lock);
    free(entry);
    return ok;
}

// Whoever may rename its entries could put a directory of their own in the spool's place.
static bool check_parent(const char *parent, Error *error) {
    struct stat status;
    if (stat(parent, &status) != 0)
        return error_errno(error, "cannot use %s", parent);
    const bool is_open = (status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX);
    return ((!status.st_uid || status.st_uid == geteuid()) && !is_open) ||
           error_set(error, "other users could replace what is in %s", parent);
}

char *node_join(const char *shared, const char *parent) {
    parent = parent_or_default(parent);
    Error error = {0};
    const bool is_safe = files_make_directory(parent, &error) && check_parent(parent, &error);
    char *path = path_for(shared, parent), *files = NULL;
    struct statvfs disk;
    if (is_safe && strlen(path) >= sizeof((NodeHeader){0}).local)
        error_raise(&error, ERROR_FAILED, "the path of %.100s... is too long", parent);
    else if (is_safe && !files_exists(path) && statvfs(parent, &disk) == 0 && disk.f_blocks &&
             disk.f_bavail * disk.f_bsize < LEAST_FREE_BYTES)
        error_raise(&error, ERROR_FAILED, "%s is nearly full", parent);
    for (int attempt = 0; is_safe && !files && error.kind == ERROR_NONE && attempt < JOIN_ATTEMPTS; attempt++)
        if (try_join(path, parent, shared, &error))
            files = memory_format("%s/" FILES, path);
    if (error.kind != ERROR_NONE) {
        char *trouble = memory_format("%s spooled to the store instead: %s. Choose another directory with --spool.",
                                      node_name(), error.message);
        node_file_complain(shared, node_name(), trouble);
        free(trouble);
    }
    free(path);
    return files;
}

const char *node_local_files(const char *local, Arena *arena) {
    const char *files = arena_format(arena, "%s/" FILES, local);
    return is_own_name(local) && files_is_directory(files) ? files : NULL;
}

// This host's directories that still hold a part of the pass.
static PathList list_local(const char *shared, Arena *arena) {
    const PathList files = listing_of(shared, "*" NODE_FILE_SUFFIX, arena);
    PathList paths = {0};
    for (size_t i = 0; i < files.count; i++) {
        // The files of other hosts need not be opened.
        const NodeHeader header = text_starts(files_base_name(files.items[i]), node_name())
                                      ? node_file_header(files.items[i])
                                      : (NodeHeader){0};
        if (is_own_name(header.local))
            ARENA_PUSH(arena, &paths, arena_text(arena, header.local));
    }
    return paths;
}

bool node_has_ranks(const char *shared) {
    Arena arena = {0};
    const PathList paths = list_local(shared, &arena);
    bool has_one = false;
    for (size_t i = 0; i < paths.count; i++)
        has_one |= has_living_rank(paths.items[i]);
    arena_free(&arena);
    return has_one;
}

static void end_local(const char *shared, bool publishes) {
    Arena arena = {0};
    const PathList paths = list_local(shared, &arena);
    for (size_t i = 0; i < paths.count; i++) {
        const int directory = lock_directory(paths.items[i], &(Error){0});
        if (directory < 0)
            continue;
        if (!publishes)
            files_remove_tree(paths.items[i]);
        else if (!publish(paths.items[i], directory, true))
            unlinkat(directory, SPOOL_NODE_DAEMON, 0);
        close(directory);
    }
    arena_free(&arena);
}

void node_finish(const char *shared) {
    end_local(shared, true);
}

void node_discard(const char *shared) {
    end_local(shared, false);
}
