// Event names from a file: a plain list, a table's event column, or what papi_avail, papi_native_avail or
// `perf list` printed.
#pragma once

#include "base/error.h"
#include "base/names.h"

typedef struct {
    Names names;
    size_t skipped, first_skipped_line; // lines of a plain list that name no event
} EventNameList;

// "-" is standard input. Fails if the file names no event.
bool event_list_read(const char *path, EventNameList *list, Arena *arena, Error *error);
