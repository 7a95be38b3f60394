// The output of likwid-perfctr -t: a line of all threads' events or metrics for each interval.
#pragma once

#include "collectors/import/importer.h"

bool likwid_timeline_is_in(const char *head);
bool likwid_timeline_read(Input *input, Sink *sink, Error *error);
