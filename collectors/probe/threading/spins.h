// Tells from a sample whether its thread is spinning. Only x86-64 is known; elsewhere no sample is judged.
#pragma once

#include <stdbool.h>
#include <ucontext.h>

#include "collectors/spool/threading.h"

#pragma GCC visibility push(hidden)

enum { SPINS_STATE_LIMIT = 16 };

// A thread's latest samples in a row that have the same vector registers.
typedef struct {
    uint64_t vector;  // a hash of those; 0 ends the stretch
    uint64_t address; // of the first
    bool is_wide;     // another was far from that
    unsigned count, repeat_count;
    uint64_t states[SPINS_STATE_LIMIT]; // hashes of the general registers and the stack
    uint64_t open_ns, open_plain_ns;    // what has not been found to be spinning
} SpinStretch;

// Adds the CPU time that a sample stands for to the record. For a signal handler; it changes errno.
void spins_judge(SpinStretch *stretch, SpoolUnseen *record, const ucontext_t *context, uint64_t ran_ns);

#pragma GCC visibility pop
