// The events that are left out of fingerprints, and why.
#pragma once

#include "analysis/studies/analysis.h"

typedef enum {
    OMITTED_EXCLUDED,
    OMITTED_NEGATIVE,
    OMITTED_WRAPPED,
    OMITTED_UNSTABLE,
    OMITTED_DEAD,
    OMITTED_SOFTWARE,
    OMITTED_REASON_COUNT,
} OmissionReason;

typedef struct {
    const char *name, *note, *meaning;
} OmissionWords;

extern const OmissionWords omission_reasons[OMITTED_REASON_COUNT];

// One event and one reason, in one or more runs.
typedef struct {
    const char *event;
    OmissionReason reason;
    const Run *first, *last;
    size_t run_count;
    const char *evidence; // from the first run
} Omission;

typedef struct {
    LIST(Omission) list;
    Names keys;
} Omissions;

// The result is valid until the next call. Its evidence is NULL until the caller gives some.
Omission *omissions_add(Omissions *omissions, Arena *arena, const char *event, OmissionReason reason, const Run *run);
void omissions_add_notes(const Analysis *analysis, const Omissions *omissions);
