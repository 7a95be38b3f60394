// A run's locations, or its ranks, and their names.
#pragma once

#include "analysis/maths/statistics.h"
#include "analysis/studies/analysis.h"
#include "base/buffer.h"
#include "base/number.h"

typedef struct {
    const Location *items;
    size_t count;
    bool has_threads; // otherwise the rank alone names a thread
} Locations;

Locations locations_read(const Analysis *analysis, const Run *run);
// One for each rank, in rising order. `rank_of` gets, for each location, the index of its rank.
Locations locations_by_rank(const Locations *locations, size_t *rank_of, Arena *arena);

// "rank 3", "rank 3 thread 1" or "rank 3 device 2".
void locations_add_name(const Locations *locations, size_t index, Buffer *out);
const char *locations_name(const Locations *locations, size_t index, Arena *arena);
// "3" or "3.1".
NumberText locations_short_name(const Locations *locations, size_t index);
// Notes how many values are zero or unknown, where only some are.
void locations_note_gaps(const Analysis *analysis, const Locations *locations, const Statistics *statistics);
