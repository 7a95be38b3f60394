// What every study is given. A study takes this, runs and plain parameters, and returns a result that lives in the
// arena. It knows no page and no option, so whoever calls it gets the same numbers, and with them the same caveats.
#pragma once

#include "base/names.h"
#include "store/read.h"

typedef struct {
    Store *store; // failed reads need no check: whoever made the Analysis asks store_check at the end
    Arena *arena;
    Error *error;
    Names *caveats; // whole sentences, the most important first
} Analysis;

// One with an error and caveats of its own, for a caller that can do without the result or chooses what to pass on.
Analysis *analysis_aside(Store *store, Arena *arena);

// A repeated one is dropped.
void analysis_caveat(const Analysis *analysis, const char *format, ...) PRINTF_LIKE(2);
// That these runs are partial or failed, and their stored notes of this topic; NULL for all topics.
void analysis_note_runs(const Analysis *analysis, const Run *runs, size_t count, const char *topic);

typedef struct {
    const char *first, *second;
    size_t count;
} CaveatHolders;

// Caveats that may hold for only some of several runs or scales. Zero it to start.
typedef struct {
    Names texts;
    LIST(CaveatHolders) holders;
} SharedCaveats;

void analysis_gather(SharedCaveats *shared, Arena *arena, const char *holder, const char *format, ...) PRINTF_LIKE(4);
// Each once, after the names of its holders unless it holds for all.
void analysis_note_shared(const Analysis *analysis, const SharedCaveats *shared, size_t holder_count);
