// Slurm's lists of hosts, such as n[01-04,8],login or rack[0-1]n[0-3].
#pragma once

#include "base/words.h"

enum { HOSTLIST_LIMIT = 1024 * 1024, HOSTLIST_NAME_LIMIT = 255 };

// Appends the names, in order.
bool hostlist_expand(const char *list, Words *names, Error *error);
