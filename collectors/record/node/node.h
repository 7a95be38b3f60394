// A pass's spool on one node: a private directory on local disk, and the daemon process that publishes and removes it.
// `shared` is the pass's directory. `parent` is that of --spool, or NULL for the node's temporary space.
#pragma once

#include "store/jobs/listing.h"

// Makes this process one of the node's ranks. Returns the directory for the probe, for the caller to free; NULL if the
// node has no safe place, which the run will say.
char *node_join(const char *shared, const char *parent);
// Whether a rank of that pass lives on this host.
bool node_has_ranks(const char *shared);
// Publishes this host's spool now. It is removed if the store has taken all of it, and else stays for node_discard.
void node_finish(const char *shared);
// The same for the spools of this user's that have neither a rank nor a daemon.
void node_finish_abandoned(const char *parent);
void node_discard(const char *shared);
// The probe's directory inside a node's, if that is on this host and this user's; else NULL.
const char *node_local_files(const char *local, Arena *arena);
// Adds the directories in this host's temporary space whose pass is gone.
void node_list_orphans(PathList *orphans, Arena *arena);
// Valid until the next call.
const char *node_name(void);
