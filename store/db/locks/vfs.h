// SQLite's own file layer, with three additions: it keeps the system's reason for a failure, which SQLite loses; it
// takes the store's link lock, if the store has one; and in a shared store it empties the journal instead of removing
// it.
#pragma once

// The URI parameter with which locking fails, should the store lose its link lock.
#define VFS_NEEDS_LINK "needs_link"

// Registers the layer, once.
const char *vfs_name(void);
// The errno of this thread's first failure since the last call, or 0.
int vfs_take_failure(void);
