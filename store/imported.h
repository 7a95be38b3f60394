// What the store knows only of runs that came from another tool's file.
#pragma once

#include "store/store.h"

// The newest run that was imported from that path at or after `since`, or 0.
int64_t imported_from(Store *store, const char *path, int64_t since);
// By node, whether the metric's sum lacks a term, because the file's value was impossible. NULL if none does.
// Such a node makes every sum that it is in unknown, where a node that merely has no value adds nothing.
const bool *imported_gaps(Store *store, Arena *arena, int64_t run, size_t metric, size_t node_count);
