// What fingerprint_load does across runs, once each has its rates.
#pragma once

#include "analysis/studies/similarity/fingerprint.h"

// Makes one fingerprint of each set of repeats: their mean, without the events that are unstable among them.
void repeats_collapse(FingerprintSet *set, Arena *arena);
// Divides each event by its maximum, among simulated and among measured fingerprints.
void repeats_scale(FingerprintSet *set, Arena *arena);
