// Groups a run's ranks by hardware, and words the effects that follow it.
#pragma once

#include "analysis/maths/effect.h"
#include "store/datasets/placement.h"
#include "views/domain/values.h"

// From coarse to fine. A side is the same socket of every node, and a core the same core of every node.
enum { HARDWARE_NODE, HARDWARE_SIDE, HARDWARE_SOCKET, HARDWARE_CORE, HARDWARE_GROUPINGS };

typedef struct {
    Names names;
    size_t *unit_of; // by rank; NO_INDEX where unknown
    Effect effect;
} HardwareGrouping;

typedef struct {
    ValueSource source;
    RankValues values;
    Placement placement;
    size_t rank_count;
    HardwareGrouping groupings[HARDWARE_GROUPINGS];
} HardwareStudy;

// Fills the groupings, and states the finding.
bool hardware_effects_find(Build *build, HardwareStudy *study);
// The units of a grouping that stand out: "node n3" or "4 nodes (node n3, ...)"; "" if none does.
const char *hardware_effects_culprits(const HardwareStudy *study, size_t kind, Arena *arena);
// The evidence, a row for each grouping. Returns its block.
Block *hardware_effects_add_table(Build *build, const HardwareStudy *study);
