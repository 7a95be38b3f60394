#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

const char *files_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool files_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool files_is_directory(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool files_is_own_directory(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

char *files_parent(const char *path) {
    const int length = (int)(files_base_name(path) - path);
    return length ? memory_format("%.*s", MAX_OF(length - 1, 1), path) : memory_text(".");
}

mode_t files_parent_mode(const char *path) {
    char *parent = files_parent(path);
    struct stat status;
    const mode_t mode = stat(parent, &status) == 0 ? status.st_mode : 0;
    free(parent);
    return mode;
}

bool files_make_directory(const char *path, Error *error) {
    if (files_is_directory(path))
        return true;
    char *parent = files_parent(path);
    const bool ok = text_equal(parent, path) || files_make_directory(parent, error);
    free(parent);
    if (!ok)
        return false;
    if (mkdir(path, 0700) != 0)
        return errno == EEXIST && files_is_directory(path) ? true
                                                           : error_errno(error, "cannot create the directory %s", path);
    chmod(path, 0700);
    return true;
}

static void follow_directory(int descriptor, const char *path) {
    const mode_t shared = S_ISGID | S_IRGRP;
    const bool is_shared = (files_parent_mode(path) & shared) == shared;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && S_ISDIR(status.st_mode))
        fchmod(descriptor, is_shared ? S_ISGID | 0750 : 0700);
    else
        fchmod(descriptor, is_shared ? 0640 : 0600);
}

void files_follow_directory(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return;
    follow_directory(descriptor, path);
    close(descriptor);
}

int files_create(const char *path, int flags) {
    const int descriptor = open(path, flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        follow_directory(descriptor, path);
    return descriptor;
}

static int compare_names(const void *left, const void *right, const void *context) {
    (void)context;
    const char *first = *(char *const *)left, *second = *(char *const *)right;
    const int order = text_compare_natural(first, second);
    return order ? order : strcmp(first, second);
}

bool files_list(const char *directory, Words *names, Error *error) {
    DIR *stream = opendir(directory);
    if (!stream)
        return error_errno(error, "cannot list %s", directory);
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (entry->d_name[0] != '.')
            words_add(names, entry->d_name);
    closedir(stream);
    memory_sort(names->items, names->count, sizeof *names->items, compare_names, NULL);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void files_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static _Thread_local FilesUsage usage;

static int add_usage(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)path, (void)place;
    if (kind != FTW_NS) {
        usage.bytes += kind == FTW_F ? (uint64_t)status->st_size : 0;
        usage.changed = MAX_OF(usage.changed, status->st_mtime);
    }
    return 0;
}

FilesUsage files_usage(const char *path) {
    usage = (FilesUsage){0};
    nftw(path, add_usage, 16, FTW_PHYS);
    return usage;
}

char *files_text(const char *path, size_t limit, Arena *arena) {
    Buffer text = {0};
    if (!files_read(path, limit, &text, &(Error){0}))
        buffer_free(&text);
    return buffer_into_arena(&text, arena);
}

bool files_read(const char *path, size_t limit, Buffer *out, Error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_errno(error, "cannot read %s", path);
    char chunk[16384];
    bool ok = true;
    size_t total = 0;
    for (ssize_t got; ok && (got = read(descriptor, chunk, sizeof chunk)) != 0;) {
        if (got < 0)
            ok = errno == EINTR || error_errno(error, "cannot read %s", path);
        else if ((total += (size_t)got) > limit)
            ok = error_set(error, "%s is larger than the limit of %zu bytes", path, limit);
        else
            buffer_add_bytes(out, chunk, (size_t)got);
    }
    close(descriptor);
    return ok;
}

bool files_write_all(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool files_replace(const char *path, const void *bytes, size_t length, Error *error) {
    const char *name = files_base_name(path);
    char *part = memory_format("%.*s.%s.%ld", (int)(name - path), path, name, (long)getpid());
    unlink(part);
    const int descriptor = files_create(part, O_WRONLY | O_EXCL);
    struct stat old;
    if (descriptor >= 0 && lstat(path, &old) == 0 && S_ISREG(old.st_mode))
        fchmod(descriptor, old.st_mode & 0777);
    bool ok = descriptor >= 0 && files_write_all(descriptor, bytes, length);
    ok = descriptor >= 0 && close(descriptor) == 0 && ok && rename(part, path) == 0;
    if (!ok) {
        error_raise_errno(error, "cannot write %s", path);
        unlink(part);
    }
    free(part);
    return ok;
}

void files_refresh(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor >= 0)
        close(descriptor);
}

bool files_sync(const char *path, Error *error) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok =
        (descriptor >= 0 && (fsync(descriptor) == 0 || errno == EINVAL)) || error_errno(error, "cannot write %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

// Unlike rename, link refuses a name that has appeared meanwhile; but not every file system has it.
static bool name_anew(const char *draft, const char *path) {
    if (link(draft, path) == 0)
        return true;
    if (errno != EPERM && errno != ENOSYS && errno != EOPNOTSUPP)
        return false;
    errno = EEXIST;
    return !files_exists(path) && rename(draft, path) == 0;
}

bool files_publish(const char *draft, const char *path, Error *error) {
    if (!files_sync(draft, error) || !name_anew(draft, path))
        return error_errno(error, "cannot write %s", path);
    unlink(draft);
    char *parent = files_parent(path);
    files_sync(parent, &(Error){0}); // some file systems cannot
    free(parent);
    return true;
}

char *files_xdg_directory(const char *variable, const char *fallback) {
    const char *directory = getenv(variable), *home = getenv("HOME");
    if (directory && *directory)
        return memory_format("%s/perfkin", directory);
    return home && *home ? memory_format("%s/%s/perfkin", home, fallback) : NULL;
}

char *files_own_program(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        path = files_find_program("perfkin");
    return path ? path : memory_text("perfkin");
}

char *files_installed(const char *name) {
    static const char *const places[] = {"lib/perfkin", "../lib/perfkin"}; // built, installed
    char *program = files_own_program(), *found = NULL;
    for (size_t i = 0; i < COUNT_OF(places) && !found; i++) {
        char *path = memory_format("%.*s%s/%s", (int)(files_base_name(program) - program), program, places[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    free(program);
    return found;
}

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !files_is_directory(path);
}

char *files_find_program(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? memory_text(name) : NULL;
    const char *search = getenv("PATH");
    for (const char *at = search ? search : "/bin:/usr/bin";; at++) {
        const int length = (int)strcspn(at, ":");
        char *path = length ? memory_format("%.*s/%s", length, at, name) : memory_format("./%s", name);
        if (is_program(path))
            return path;
        free(path);
        at += length;
        if (!*at)
            return NULL;
    }
}

const char *files_temporary_directory(void) {
    const char *directory = getenv("TMPDIR");
    return directory && files_is_directory(directory) ? directory : "/tmp";
}
