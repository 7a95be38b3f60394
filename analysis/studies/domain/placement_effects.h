// Groups a run's ranks by the hardware that they ran on, and finds the units where a metric stands out.
#pragma once

#include "analysis/maths/effect.h"
#include "analysis/studies/domain/rank_values.h"
#include "store/datasets/placement.h"

#define PLACEMENT_NEEDS "locations " PLACEMENT_DATASET // for run_has

// From coarse to fine. A side is the same socket of every host, and a core the same core of every host.
enum { HARDWARE_HOST, HARDWARE_SIDE, HARDWARE_SOCKET, HARDWARE_CORE, HARDWARE_GROUPINGS };

typedef struct {
    const char *title, *plural;
    bool spans_hosts;
    Names names;
    size_t *unit_of; // by rank; NO_INDEX where unknown
    Effect effect;
    const char *culprits; // the units that stand out: "node n3" or "4 nodes (node n3, ...)"; "" if none does
} HardwareGrouping;

typedef struct {
    Placement placement;
    ValueSource source;
    RankValues values;
    size_t rank_count;
    HardwareGrouping groupings[HARDWARE_GROUPINGS];
    const HardwareGrouping *first; // that explains most, of those that may follow the hardware; or NULL
} PlacementEffects;

// `metric` is as for rank_values_read, and `grid` as for layout_read. It fails if the run has no hosts.
bool placement_effects_find(const Analysis *analysis, const Run *run, RunPart part, const char *metric,
                            const char *grid, PlacementEffects *effects);
