// The counters of marked regions, gathered pass by pass into the dataset region_counts.
#pragma once

#include "collectors/counters/event_totals.h"
#include "store/datasets/work.h"

// Zeroed, it is empty.
typedef struct {
    LIST(RegionCount) rows;
    size_t pass_count;
} RegionCounts;

// `events` are the pass's, from event_totals_of.
void region_counts_add(RegionCounts *table, const Spool *spool, const CountedEvent *events, size_t event_count,
                       Arena *arena);
void region_counts_store(const RegionCounts *table, Sink *sink);
