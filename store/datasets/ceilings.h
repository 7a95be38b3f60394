// A machine is a run whose `machine` field names it, with the dataset "ceilings" and its topology as attributes.
// A machine may have several such runs: the newest value of each ceiling at each thread count holds.
#pragma once

#include "store/datasets/dataset.h"

#define CEILINGS_APP "machine"
#define CEILINGS_TDP "tdp_w" // an attribute: the thermal design power of one node, in watts

typedef struct {
    // In lower case: fp64 fp32 l1 l2 l3 dram, and what other tools add, such as lds or mfma_f64. HBM is dram.
    const char *name;
    int threads;     // 0 if not known, which stands for the whole node or device
    double value;    // GFLOP/s or GB/s
    bool is_compute; // else it is a bandwidth
    Origin origin;
    const char *how; // a few words on the kernel or the source; may be NULL when writing
    int64_t run;     // set when reading
} Ceiling;

typedef LIST(Ceiling) CeilingList;

typedef struct {
    const char *ceiling, *unit, *origin, *how;
    int threads;
    double value;
} StoredCeiling;

DATASET(ceilings, StoredCeiling, FIELD(StoredCeiling, ceiling), FIELD(StoredCeiling, threads),
        FIELD(StoredCeiling, value), FIELD(StoredCeiling, unit), FIELD(StoredCeiling, origin),
        FIELD(StoredCeiling, how));

// "GFLOP/s" or "GB/s"
const char *ceilings_unit(const Ceiling *ceiling);
// Begins a run with these ceilings; there may be none. Add attributes and notes, then call sink_end_run.
Run *ceilings_begin_run(Sink *sink, const char *source, const char *machine, const Ceiling *ceilings, size_t count);

// Whether the run describes a machine, not an application.
bool ceilings_is_machine(const Run *run);
// Its `machine` field, or its app if that is empty.
const char *ceilings_machine_name(const Run *run);
// The machine runs of this name in any case, or with NULL of every name; oldest first.
RunList ceilings_runs(Store *store, Arena *arena, const char *machine);
// What the runs say together: compute ceilings first, then memory from the core outwards, each by thread count.
CeilingList ceilings_read(Store *store, Arena *arena, const RunList *runs);
// For a program with `threads` workers on a node: that of the fewest threads that are at least as many, else the whole
// machine's, which 0 asks for too. A caller should say so where `threads` then differs. NULL if none has the name.
const Ceiling *ceilings_choose(const CeilingList *all, const char *name, int threads);
// The ceilings of the machine of this name; none if it is unknown.
CeilingList ceilings_of(Store *store, Arena *arena, const char *machine);
// The newest positive value of an attribute such as CEILINGS_TDP, or NaN.
double ceilings_attribute(Store *store, Arena *arena, const RunList *runs, const char *key);
