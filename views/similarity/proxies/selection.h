// Which fingerprints are proxies and which are parents, and the smallest suite of the former that covers the latter.
#pragma once

#include "analysis/maths/cover.h"
#include "views/similarity/proxies/study.h"

typedef LIST(const Fingerprint *) SelectionPrints;

typedef struct {
    SelectionPrints proxies, parents;
    bool covers_itself; // a run on both sides
} SelectionSides;

typedef struct {
    CoverProblem problem; // the proxies are its candidates, and the parents its targets
    Cover cover;
    // By parent: the nearest proxy of the suite, or for a gap of all; NO_INDEX if it has no angle to any.
    size_t *nearest;
    StudyNames members, gaps, unknown;
    size_t covered;
} Selection;

// From the options `proxies` and `parents`, else from the stored relation. Either side may come out empty.
bool selection_find_sides(Build *build, const FingerprintSet *set, SelectionSides *sides);
Selection selection_make(const SelectionSides *sides, AngleColumns columns, double threshold, Arena *arena);
// NaN if either is NO_INDEX.
double selection_angle(const Selection *selection, size_t proxy, size_t parent);
bool selection_is_covered(const Selection *selection, size_t parent);
// NO_INDEX if the proxy has no angle to any.
size_t selection_nearest_parent(const Selection *selection, size_t proxy);
