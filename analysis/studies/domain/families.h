// A run's families of communicators, with their totals and with names that say where they lie on the grid.
#pragma once

#include "analysis/studies/domain/layout.h"
#include "base/number.h"
#include "store/datasets/communicators.h"

typedef struct {
    size_t number;
    const char *name; // such as "rows"
    const CommunicatorGroup *groups;
    size_t count;
    size_t smallest, largest; // of its groups
    double made, calls, time_s;
    CommunicatorOperations operations; // over its groups, the longest first
    bool divides;                      // the program made it, and no group of it has all ranks
    bool has_shape;                    // its name is that of lines or planes of the grid
} CommFamily;

typedef struct {
    LIST(CommFamily) all;
    RankLayout layout;
    double time_s;
    size_t longest; // the family with the most time
} Families;

// `grid` is as for layout_read. Where no grid is known, two families that are the rows and columns of one give it.
bool families_read(const Analysis *analysis, const Run *run, const char *grid, Families *families);
// "the rows", or "family 3" if its name does not tell it from the others.
const char *families_words(const Families *families, const CommFamily *family, Arena *arena);
// "A" to "Z", then "AA".
NumberText families_group_label(size_t group);
double families_group_seconds(const CommunicatorGroup *group);
