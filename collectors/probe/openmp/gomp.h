// What the wrappers of libgomp's entry points share.
#pragma once

#include "collectors/probe/loader/redirect.h"
#include "collectors/probe/openmp/team.h"

#pragma GCC visibility push(hidden)

// Every argument is forwarded as one of these. Above an int or a bool it may hold anything.
typedef uintptr_t GompWord;

typedef enum {
#define GOMP(shape, name, ...) ENTRY_##name,
#include "collectors/probe/openmp/gomp.def"
    ENTRY_COUNT,
} GompEntryId;

// One process may have several, as when Python modules each bring a libgomp.
typedef struct {
    Runtime runtime;
    bool is_gnu; // else it is LLVM's or Intel's, which report through OMPT
    unsigned (*thread_number)(void), (*thread_count)(void);
    RedirectFunction *functions[ENTRY_COUNT];
} Gomp;

typedef struct {
    const Gomp *gomp;
    GompEntryId id;
    ConstructKind kind;
    ProbeThread *thread;
    uintptr_t place;
    GompWord *arguments;
} GompCall;

// The program's call of the wrapper that is running, which a runtime with OMPT takes for a call from the probe.
extern PROBE_THREAD_LOCAL uintptr_t gomp_caller;

GompWord gomp_run_task(GompCall *call);
GompWord gomp_run_taskloop(GompCall *call);
// Adds those of a `depend` argument.
void gomp_add_dependences(TaskSeed *seed, void *const *depend);
// LLVM 14 reports a failed omp_test_lock as a wait that never ends.
void ompt_abandon_lock(void);
// The probe's answer to ompt_start_tool.
void *ompt_offer_tool(void);

#pragma GCC visibility pop
