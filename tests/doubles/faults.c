// Counts the calls that change files, and makes one of them go wrong.
//   FAULT_LOG    a file that gets a line for each call: its name, and "room" if a full disk could fail it
//   FAULT_AT     the call to strike, from 1
//   FAULT_MODE   kill: SIGKILL, halfway through a write; stop: SIGSTOP; once: it fails; full: so do all later ones
//   FAULT_ERRNO  of those failures
//   FAULT_LOCKS  the errno with which every file lock fails; with -1 each is granted, as if alone on its host
//   FAULT_LINKS  the errno with which symlink fails
//   FAULT_MOUNTS a file that stands in for /proc/self/mounts
// Nothing is flushed to disk, which only a loss of power could show.
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static int calls;

static int setting(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static bool is_mode(const char *name) {
    const char *mode = getenv("FAULT_MODE");
    return mode && strcmp(mode, name) == 0;
}

static bool fails(const char *name, bool needs_room) {
    const char *path = getenv("FAULT_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (log) {
        fprintf(log, "%s%s\n", name, needs_room ? " room" : "");
        fclose(log);
    }
    const int at = setting("FAULT_AT");
    if (++calls == at && (is_mode("kill") || is_mode("stop")))
        raise(is_mode("kill") ? SIGKILL : SIGSTOP);
    if (!needs_room || !((is_mode("once") && calls == at) || (is_mode("full") && calls >= at)))
        return false;
    errno = setting("FAULT_ERRNO");
    return true;
}

static bool is_file(int descriptor) {
    struct stat status;
    return descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names for the parameters are reserved
ssize_t write(int descriptor, const void *bytes, size_t size) {
    return is_file(descriptor) && fails("write", true) ? -1 : REAL(write)(descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset) {
    if (calls + 1 == setting("FAULT_AT") && is_mode("kill"))
        REAL(pwrite64)(descriptor, bytes, size / 2, offset);
    return fails("write", true) ? -1 : REAL(pwrite64)(descriptor, bytes, size, offset);
}

int open64(const char *path, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return (flags & O_CREAT) && access(path, F_OK) != 0 && fails("create", true) ? -1 : REAL(open64)(path, flags, mode);
}

int fsync(int descriptor) {
    return fails("sync", is_file(descriptor)) ? -1 : 0;
}

int fdatasync(int descriptor) {
    return fsync(descriptor);
}

int ftruncate64(int descriptor, off64_t size) {
    return fails("truncate", false) ? -1 : REAL(ftruncate64)(descriptor, size);
}

int fchmod(int descriptor, mode_t mode) {
    return fails("chmod", false) ? -1 : REAL(fchmod)(descriptor, mode);
}

int mkdir(const char *path, mode_t mode) {
    return fails("mkdir", true) ? -1 : REAL(mkdir)(path, mode);
}

int link(const char *from, const char *to) {
    return fails("link", true) ? -1 : REAL(link)(from, to);
}

int symlink(const char *text, const char *path) {
    if (setting("FAULT_LINKS")) {
        errno = setting("FAULT_LINKS");
        return -1;
    }
    return fails("symlink", true) ? -1 : REAL(symlink)(text, path);
}

int rename(const char *from, const char *to) {
    return fails("rename", true) ? -1 : REAL(rename)(from, to);
}

int unlink(const char *path) {
    return fails("unlink", false) ? -1 : REAL(unlink)(path);
}

FILE *setmntent(const char *path, const char *mode) {
    const char *table = getenv("FAULT_MOUNTS");
    return REAL(setmntent)(table && strcmp(path, "/proc/self/mounts") == 0 ? table : path, mode);
}

static int answer_lock(void) {
    if (setting("FAULT_LOCKS") < 0)
        return 0;
    errno = setting("FAULT_LOCKS");
    return -1;
}

int flock(int descriptor, int operation) {
    return setting("FAULT_LOCKS") ? answer_lock() : REAL(flock)(descriptor, operation);
}

int fcntl64(int descriptor, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (!setting("FAULT_LOCKS") || (command != F_SETLK && command != F_SETLKW && command != F_GETLK))
        return REAL(fcntl64)(descriptor, command, argument);
    if (command == F_GETLK)
        ((struct flock *)argument)->l_type = F_UNLCK;
    return answer_lock();
}

// The name that a SQLite built with an older glibc calls.
int older_fcntl(int descriptor, int command, ...) __asm__("fcntl") __attribute__((alias("fcntl64")));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
