// The principal components of the fingerprints, and the events behind them.
#pragma once

#include "analysis/maths/pca.h"
#include "analysis/studies/similarity/fingerprint.h"

// Narrows the set to the prints of the commonest kind, and its group to the events that all of them have.
bool components_study(const Analysis *analysis, FingerprintSet *set, bool standardises, size_t wanted, Pca *pca);
