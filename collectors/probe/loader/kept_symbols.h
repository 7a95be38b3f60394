// Copies the symbols of the program's files beside the spool, once for each node, since a file may be rebuilt or gone
// by the time the run is read. Those of the system's own directories are taken to stay.
#pragma once

#include "collectors/spool/kernel_files.h"

#pragma GCC visibility push(hidden)

// A small library is copied at once, since a program that has generated one may delete it before any sample.
void kept_symbols_note_load(const char *path);
// The same for those that were loaded before the probe started.
void kept_symbols_start(void);
// The rest are safe in a signal handler, and need signals blocked.
// That of the file that is mapped, or 0. Sets `source` if that file has lost its path, but can be read elsewhere.
uint64_t kept_symbols_stamp(const KernelMapping *mapping, const char **source);
// Does nothing unless the file at `path` has that stamp.
void kept_symbols_copy(const char *path, uint64_t stamp);

#pragma GCC visibility pop
