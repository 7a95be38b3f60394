// The principal components of the fingerprints, and the events behind them.
#pragma once

#include "analysis/studies/similarity/fingerprint.h"

enum { COMPONENT_TOP_EVENTS = 10 };

typedef struct {
    size_t number; // from 1
    double variance, share, cumulative_share;
    const double *loadings;           // by column of the set's group
    const double *scores;             // by print
    size_t top[COMPONENT_TOP_EVENTS]; // the columns of the largest loadings that are not zero
    size_t top_count;
} PrincipalComponent;

typedef struct {
    const FingerprintSet *set;
    bool is_standardised;
    double total; // the variance of all events
    LIST(PrincipalComponent) components;
} ComponentStudy;

// Narrows the set to the prints of the commonest kind, and its group to the events that all of them have.
bool components_study(const Analysis *analysis, FingerprintSet *set, bool standardises, size_t wanted,
                      ComponentStudy *study);
