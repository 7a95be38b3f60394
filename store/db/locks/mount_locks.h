// File systems whose fcntl locks, which are SQLite's, succeed without holding on other hosts.
#pragma once

#include "base/arena.h"

// NULL unless the directory is on such a mount; else the sign of it, such as "lustre is mounted with localflock".
const char *mount_locks_are_local(const char *directory, Arena *arena);
