// In which concept groups the runs differ: their pairs, counted by band.
#pragma once

#include "analysis/studies/similarity/proxies.h"

typedef struct {
    EventGroup group;
    size_t similar, borderline, dissimilar;
    size_t unequal;                // of the similar ones, those whose magnitudes differ
    size_t counted, without_angle; // the sum of those three, and the other pairs
    Comparison widest;             // its angle is NaN if no pair has one
    LabelList outliers;            // the few runs that have a part in every dissimilar pair, if there are such
} GroupTally;

typedef struct {
    LIST(GroupTally) groups; // the tree below the set's group
    size_t pair_count;
    // Of the smallest groups: how many have angles, how many of them dissimilar pairs, and which has the most.
    size_t leaves, mixed, worst;
    size_t unequal; // how many of them have similar pairs whose magnitudes differ
} ConceptStudy;

// Over every two prints, or each proxy with its parent.
bool concepts_study(const Analysis *analysis, FingerprintSet *set, bool is_of_proxies, ConceptStudy *study);
