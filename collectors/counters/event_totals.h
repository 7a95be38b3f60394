// Adds up the answers of a pass's processes.
#pragma once

#include "collectors/counters/answer.h"
#include "collectors/record/spool/spool_read.h"

typedef struct {
    size_t location; // the main thread of the process that counted
    double count;
} ProcessCount;

typedef struct {
    CountingState state; // failed, with a NaN total, unless every process counted the event
    const char *name, *reason;
    double total;
    LIST(ProcessCount) shares;
} CountedEvent;

// One for each line of an answer; NULL unless all of the program's processes were counted.
const CountedEvent *event_totals_of(const Spool *spool, size_t event_count, Arena *arena);
// Whether the hardware counted all of it, so that its parts by region or step can be trusted too.
bool event_totals_is_exact(const CountedEvent *event);
