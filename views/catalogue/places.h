// A run's locations, or its ranks, as pages name them.
#pragma once

#include "analysis/maths/dispersion.h"
#include "base/number.h"
#include "views/view.h"

typedef struct {
    const Location *items;
    size_t count;
    bool has_threads; // otherwise the rank alone names a thread
} Places;

// Of the build's one run.
Places places_read(Build *build);
// One place for each rank, in rising order. `place_of` gets, for each location, the index of its rank's place.
Places places_by_rank(const Places *locations, size_t *place_of, Arena *arena);
// A dataset's location number as an index; NO_INDEX if it is none of the run's.
size_t places_index(const Places *places, double number);

// "rank 3", "rank 3 thread 1" or "rank 3 device 2".
void places_add_name(const Places *places, size_t index, Buffer *out);
const char *places_name(const Places *places, size_t index, Arena *arena);
// "3" or "3.1".
NumberText places_short_name(const Places *places, size_t index);
// Notes how many values are zero or unknown, where only some are.
void places_note_gaps(const Places *places, const Dispersion *dispersion, Page *page);
