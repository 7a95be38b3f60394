// The daemon's part in giving way to the job's own files; collectors/spool/account.h has the protocol.
#pragma once

#include <stdbool.h>

#include "collectors/spool/account.h"

typedef struct {
    NodeAccount *account; // NULL until a process has made it
    bool has_given_way;
} NodeRoom;

// `files` is the probe's directory. True once, when the disk is nearly full or a process has found it so.
bool node_room_is_needed(NodeRoom *room, const char *files);
// Moves the logs and the spools of ended processes to `shared`. Logs that cannot go there are dropped.
void node_room_give_way(NodeRoom *room, const char *files, const char *shared);
