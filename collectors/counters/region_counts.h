// The counters of marked regions, gathered pass by pass into the dataset region_counts.
#pragma once

#include "collectors/counters/tally.h"
#include "store/datasets/work.h"

// Zeroed, it is empty.
typedef struct {
    LIST(RegionCount) rows;
    size_t pass_count;
} RegionCounts;

// `tallies` are the pass's, from tally_spool.
void region_counts_add(RegionCounts *table, const Spool *spool, const Tally *tallies, size_t event_count, Arena *arena);
void region_counts_store(const RegionCounts *table, Sink *sink);
