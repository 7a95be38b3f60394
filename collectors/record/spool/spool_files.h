// The files that a pass has left, wherever each lies: in its directory, inside a node's file there, or still on this
// host because the store had no room. Nothing is unpacked or changed, so they can be read at any time.
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/names.h"

typedef struct {
    const char *name, *path;
    uint64_t offset, size; // within `path`
    ino_t inode;
} SpoolFile;

typedef struct {
    LIST(SpoolFile) all;         // in the order of their names. Two nodes may each have one of a name
    LIST(const char *) troubles; // what went wrong on the nodes, as sentences
    Names names;
    size_t *by_name;
} SpoolFiles;

SpoolFiles spool_files_list(const char *directory, Arena *arena);
// NULL if there is none.
const SpoolFile *spool_files_find(const SpoolFiles *files, const char *name);
// Returns how many bytes it read, which is fewer than `size` at the end or on a failure.
size_t spool_files_read(const SpoolFile *file, uint64_t offset, void *bytes, size_t size);
// False if one has been replaced or removed since it was listed, so that what was read of it cannot be trusted.
bool spool_files_are_unchanged(const SpoolFiles *files);
