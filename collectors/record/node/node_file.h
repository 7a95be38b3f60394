// The one file that a node leaves in the pass's directory: a snapshot of its totals at first, and at last all its
// spool. Each replaces the one before by rename.
//
//   NodeHeader, then { the bytes of a file, its size and name }...
#pragma once

#include "base/words.h"
#include "collectors/record/spool/spool_files.h"

#define NODE_FILE_SUFFIX ".node"

typedef enum { NODE_SNAPSHOT, NODE_WHOLE, NODE_WITHOUT_LOGS } NodeState; // the last for lack of room

typedef struct {
    uint64_t state;
    char trouble[504];
    char local[512]; // the node's own directory (node.h)
} NodeHeader;

// Zeroed if it cannot be read.
NodeHeader node_file_header(const char *path);
// Returns whether the file is whole and on disk, so that the node's directory may go.
bool node_file_publish(const char *local, const char *spool, const char *path, bool is_final);
// Leaves only a sentence for the run's notes. All ranks of a host share it.
void node_file_complain(const char *directory, const char *host, const char *trouble);
// Adds the files that it holds. False if it is damaged.
bool node_file_list(const char *path, SpoolFiles *files, Arena *arena);
// Copies a file into the pass's directory, where it appears whole. False with errno.
bool node_file_copy(const char *from, const char *to);
// Whether some node has published only a snapshot. `bytes` changes while any is writing.
bool node_files_pending(const char *directory, uint64_t *bytes);
