// Who made a lock or a temporary file, so that what a killed process left can be told from what is in use.
#pragma once

#include "base/arena.h"

#include <sys/types.h>

typedef struct {
    char text[160]; // PID-START-PLACE@HOST, fit for a file's name
} Owner;

typedef enum { OWNER_ALIVE, OWNER_DEAD, OWNER_ELSEWHERE } OwnerState;

const Owner *owner_self(void);
// Of another process of this host.
Owner owner_of(pid_t pid);
// From its parts: a start as in /proc/PID/stat, the boot's id, and the inode of the pid namespace.
Owner owner_named(int64_t pid, int64_t start, const char *host, const char *boot, ino_t pid_space);
// Only a process of this host, boot and container can be known to be dead.
OwnerState owner_state(const char *owner);

// A new hidden name in the directory, for something that is not yet whole.
const char *owner_draft_path(const char *directory, Arena *arena);
// Removes the drafts of dead processes, and those that other hosts have left untouched for a month.
void owner_remove_stale_drafts(const char *directory);
// Whether it holds a draft of a process that is not known to be dead.
bool owner_has_live_draft(const char *directory);
