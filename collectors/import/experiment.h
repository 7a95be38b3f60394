// Score-P and Scalasca leave several files about one execution in a directory, under fixed names.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *directory; // NULL for a file of any other name
    size_t order;          // the lowest gives the run its profile, and the others add to it
} ExperimentPart;

// The path of the file of that order beside the part, plain or gzipped; NULL past the last order.
const char *experiment_sibling(const ExperimentPart *part, size_t order, Arena *arena);
// The path is absolute.
ExperimentPart experiment_part(const char *path, Arena *arena);
