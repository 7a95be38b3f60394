// A run's families of communicators, with their totals and with names that say where they lie on the grid.
#pragma once

#include "base/number.h"
#include "store/datasets/communicators.h"
#include "views/domain/layout.h"
#include "views/domain/selection.h"

typedef LIST(CommunicatorOperation) FamilyOperations;

typedef struct {
    size_t number;
    const char *name; // such as "rows"
    const CommunicatorGroup *groups;
    size_t count;
    size_t smallest, largest; // of its groups
    double made, calls, time_s;
    FamilyOperations operations; // over its groups, the longest first
    bool divides;                // the program made it, and no group of it has all ranks
    bool has_shape;              // its name is that of lines or planes of the grid
} Family;

typedef struct {
    LIST(Family) all;
    Layout layout;
    Selection selection;
    double time_s;
} Families;

bool families_read(Build *build, Families *families);
// "the rows", or "family 3" if its name does not tell it from the others.
const char *families_words(const Families *families, const Family *family, Arena *arena);
// "A" to "Z", then "AA".
NumberText families_group_label(size_t group);
double families_group_seconds(const CommunicatorGroup *group);
size_t families_selected_in(const Families *families, const CommunicatorGroup *group);
// Answers SELECTION_KEYS for the members of a group, which may be NULL.
bool families_link(const Families *families, const CommunicatorGroup *group, Link *link);
