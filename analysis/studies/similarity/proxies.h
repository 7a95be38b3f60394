// Proxies and their parents, from the attribute `parent`, which holds the name of an application.
#pragma once

#include "analysis/studies/similarity/magnitude.h"

// Of the proxies whose parent is in the set, in its group.
typedef struct {
    size_t compared, similar, within_noise; // those with an angle
    size_t unequal, standing;               // of the similar ones: whose magnitudes differ, and agree
    Comparison farthest;                    // the first pair if none has one
} ProxyTotals;

typedef struct {
    Comparison *cells;            // by group
    LabelList good, bad, unknown; // the titles of the smallest groups: where it can stand in, cannot, or it is unknown
} ProxyVerdict;

typedef struct {
    EventGroupList groups; // the set's, and those just below it
    LIST(ProxyVerdict) pairs;
    size_t orphans;  // proxies whose parent is not in the set
    size_t faithful; // those that can stand in over the whole, and in each group where that is known
} ProxyStudy;

// Sets each print's parent, and counts those that have one. Of several runs of the parent it takes the one that
// matches best: simulated or measured alike, then the machine, the scale, the problem, and the newest.
size_t proxies_find(const Analysis *analysis, FingerprintSet *set);
// After proxies_find.
ProxyTotals proxies_total(const FingerprintSet *set);
ProxyStudy proxies_study(const Analysis *analysis, FingerprintSet *set);
