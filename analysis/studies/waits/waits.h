// Who waited for whom, the critical path and the callers of MPI, as one kind of record that can be narrowed and summed
// by any of its aspects.
#pragma once

#include "analysis/studies/profile/locations.h"
#include "store/datasets/log_coverage.h"
#include "store/datasets/wait_kind.h"

typedef enum {
    ASPECT_WAITER,
    ASPECT_CAUSE, // on the critical path: the location that holds it, and so keeps all others waiting
    ASPECT_CALL,
    ASPECT_REGION,
    ASPECT_CALLER,
    ASPECT_KIND, // a wait_kind_name()
    ASPECT_COUNT,
} WaitAspect;

#define WAITS_NONE "none" // no place, or no name
#define ASPECT_BIT(aspect) (1U << (aspect))

enum {
    BY_WAITER = ASPECT_BIT(ASPECT_WAITER),
    BY_CAUSE = ASPECT_BIT(ASPECT_CAUSE),
    BY_CALL = ASPECT_BIT(ASPECT_CALL),
    BY_REGION = ASPECT_BIT(ASPECT_REGION),
    BY_CALLER = ASPECT_BIT(ASPECT_CALLER),
    BY_KIND = ASPECT_BIT(ASPECT_KIND),
};

typedef enum { SOURCE_WAITS, SOURCE_PATH, SOURCE_CALLERS, SOURCE_COUNT } WaitSource;

typedef struct {
    size_t of[ASPECT_COUNT]; // a location or an index into `texts`; NO_INDEX for unknown or none
    double time_s, count;
} WaitSum;

typedef LIST(WaitSum) WaitSums;

typedef struct {
    WaitSums kept;    // those that were asked for
    unsigned aspects; // those that this source has
    double total_s, kept_s;
} WaitSet;

typedef struct {
    const Run *run;
    Locations locations;
    Names texts;
    unsigned narrowed; // the aspects that were fixed
    WaitSet sets[SOURCE_COUNT];
    LogCoverage coverage;
    bool is_scalascas; // its wait states have no causes, and their region is the calling function
} Waits;

// Also the name of the option that narrows by it.
const char *waits_aspect_name(WaitAspect aspect);
bool waits_is_place(WaitAspect aspect);
// `only` has, for each aspect, NULL or what to keep: a name, a rank, RANK.THREAD or WAITS_NONE. With NULL itself,
// the result is to be called the run's, so a log of only its start gives no waits and no critical path.
// NULL if one of them is malformed, or the task was cancelled.
const Waits *waits_read(const Analysis *analysis, const Run *run, const char *const *only);
// Sums those that agree in these aspects, and gives the largest `limit` sums, in order. `total_count`, which may be
// NULL, gets the number of all sums.
WaitSums waits_top(const WaitSet *set, unsigned aspects, size_t limit, size_t *total_count, Arena *arena);
// Those of the set that agree with `sum` in these aspects.
WaitSet waits_part(const WaitSet *set, const WaitSum *sum, unsigned aspects, Arena *arena);
// The kind of more than half of the set's waiting, or WAIT_KIND_COUNT.
WaitKind waits_main_kind(const Waits *study, const WaitSet *set, Arena *arena);
void waits_add_name(const Waits *study, const WaitSum *wait, WaitAspect aspect, Buffer *out);

// Over all workers; NaN if unknown.
typedef struct {
    double lost_s;     // the time that is not useful
    double transfer_s; // the part of it that an ideal network and runtime would save
} WaitContext;

WaitContext waits_context(const Analysis *analysis, const Waits *study);
