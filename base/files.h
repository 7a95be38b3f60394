// Paths and whole files.
#pragma once

#include <sys/stat.h>

#include "base/words.h"

// Of a directory in which a group's members can add entries, which stay the group's, and cannot replace each other's.
enum { FILES_SHARED_MODE = S_ISGID | S_ISVTX | S_IRWXU | S_IRWXG };

// The part after the last slash.
const char *files_base_name(const char *path);
bool files_exists(const char *path);
bool files_is_directory(const char *path);
// A directory, not a link to one, that belongs to this user.
bool files_is_own_directory(const char *path);
// The mode of the directory that holds the path; 0 if there is none.
mode_t files_parent_mode(const char *path);
// Like mkdir -p. New directories are private, whatever the umask.
bool files_make_directory(const char *path, Error *error);
// The names in a directory, without those that start with a dot, in natural order.
bool files_list(const char *directory, Words *names, Error *error);
// Like rm -rf. Follows no symbolic link.
void files_remove_tree(const char *path);

typedef struct {
    uint64_t bytes;
    time_t changed; // the latest; 0 if there is nothing
} FilesUsage;

// Of a file, or of a directory and all in it.
FilesUsage files_usage(const char *path);
// Appends a file to `out`, refusing one of more than `limit` bytes.
bool files_read(const char *path, size_t limit, Buffer *out, Error *error);
// A whole text file; empty if it cannot be read.
char *files_text(const char *path, size_t limit, Arena *arena);
bool files_write_all(int descriptor, const void *bytes, size_t length);
// Whatever the umask, makes a file or directory private, but readable by the group where a shared store holds it.
void files_follow_directory(const char *path);
// Like open with O_CREAT, and then files_follow_directory.
int files_create(const char *path, int flags);
// Puts a finished file on disk under its name. If that name exists it fails, and errno is EEXIST.
bool files_publish(const char *draft, const char *path, Error *error);
// Readers see the old content or the new, never a part. The file keeps its mode; a new one is as files_create's.
bool files_replace(const char *path, const void *bytes, size_t length, Error *error);
bool files_sync(const char *path, Error *error);
// Makes NFS check what it has cached of a file or directory, by opening it. That drops the process's fcntl locks on it.
void files_refresh(const char *path);

// These return a path for the caller to free.
char *files_parent(const char *path);
// $variable/perfkin, else $HOME/fallback/perfkin; NULL if neither variable is set.
char *files_xdg_directory(const char *variable, const char *fallback);
char *files_own_program(void);
// A file that is installed with the program, wherever both were moved; NULL if it is absent.
char *files_installed(const char *name);
// The file that execvp would run; NULL if there is none.
char *files_find_program(const char *name);

const char *files_temporary_directory(void);
