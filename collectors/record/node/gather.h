// Brings the spools of all nodes into the pass's directory, once the command has ended.
#pragma once

#include <stdbool.h>

// What does not arrive becomes a note of the run.
void gather_nodes(const char *directory, const char *store_directory);
// The same after `record` has gone, and with it the job's nodes. False if some node has not sent its last file.
bool gather_left_nodes(const char *directory);
// Whether every attempt of a run's directory has all its nodes' last files.
bool gather_is_whole(const char *run_path);
