// Where two runs differ: by group, and by event.
#pragma once

#include "analysis/studies/similarity/magnitude.h"

typedef struct {
    Comparison comparison;
    double share; // of the difference in the whole
    size_t top;   // the event that differs most, or NO_INDEX
} GroupDifference;

typedef struct {
    size_t index; // among the set's events
    const char *name, *path;
    double first, second, share;
} EventDifference;

typedef LIST(GroupDifference) GroupDifferenceList;

// Compares the runs with the two `ids`; if that is NULL, the newest run and the newest of another application.
bool pair_compare(const Analysis *analysis, RunList runs, FingerprintRequest request, const int64_t *ids,
                  Comparison *whole);
// In each group just below the whole's. The widest angle is first, and unknown ones are last.
GroupDifferenceList pair_groups(const Comparison *whole, Arena *arena);
// The one that holds most of the difference; NULL if none has a share.
const GroupDifference *pair_largest_share(const GroupDifferenceList *groups);
// Of those whose magnitudes differ, the one where they differ most; or NULL.
const GroupDifference *pair_most_unequal(const GroupDifferenceList *groups);
// One for each event of the whole's group. The largest share is first, and unknown ones are last.
EventDifference *pair_events(const Comparison *whole, Arena *arena);
