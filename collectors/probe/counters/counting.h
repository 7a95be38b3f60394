// Counts events in this process. The pass is planned here, on the node that runs it, by really adding events.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "collectors/spool/counters.h"

// Starts the cycle counter and as many of the requested events as fit beside it; see protocol.h.
// `directory` holds the backend's library. Call it once, before the process has other threads.
void counting_start(const char *request, const char *directory);
// Writes the names of the processor's events, one a line: PAPI's presets and its native events with each unit mask, or
// else the kernel's generic events. Not all of them count. Call it instead of counting_start.
void counting_list(const char *directory, FILE *out);
// Whether the hooks of outside.h must be called.
bool counting_excludes_mpi(void);
// The counts so far. False unless instructions are among the events.
bool counting_read_work(CountingWork *work);
// The lines of the answer, or 0 if readings at short intervals would mean nothing.
size_t counting_line_count(void);
// The counts so far of the processor's events, for each line; -1 for any other, and where the reading fails.
void counting_read_lines(int64_t *counts);
// Writes the answer, with the counts so far.
void counting_report(FILE *out);
