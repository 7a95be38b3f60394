// The spool's addresses of code. A library may be loaded where another was, so they are not always the process's own:
// each mapping of a file gets a range that no other ever has, and so an address stands for a file and an offset in it.
// The first at a place keeps its real addresses, which spares the wrappers any search; later ones are moved.
#pragma once

#include "collectors/probe/probe.h"

#pragma GCC visibility push(hidden)

enum { MAPPINGS_UNKNOWN = 1 }; // an address in no mapping

// Spans the places where code has been unloaded.
extern uintptr_t mappings_reused_start, mappings_reused_end;

// The spool's address for code that is in use, whose mapping is recorded if it is new. Safe in a signal handler.
uint64_t mappings_record(uintptr_t address);

// The same for a hot path, which must still pass each new result to mappings_record and store what that returns.
static inline uint64_t mappings_address(uintptr_t address) {
    const bool is_reused = address < mappings_reused_end && address >= mappings_reused_start;
    return __builtin_expect(is_reused, 0) ? mappings_record(address) : address;
}

// The mapping of one of the spool's addresses, and its file; NULL if there is none.
const SpoolMapping *mappings_find(uint64_t address, const SpoolOrigin **origin);
// A library has just been loaded there.
void mappings_note_load(uintptr_t start, uintptr_t end, const char *path);
// In a forked child, which has a new spool.
void mappings_forget(void);

#pragma GCC visibility pop
