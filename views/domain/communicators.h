// What the files of the view `communicators` share.
#pragma once

#include "analysis/studies/domain/families.h"
#include "views/domain/selection.h"

typedef struct {
    Families families;
    Selection selection;
    const CommFamily *chosen;        // by --family, or NULL
    LIST(const CommFamily *) owners; // by row of the operations
} FamiliesPage;

// Answers SELECTION_KEYS for the members of a group, which may be NULL, and Enter for the family.
void communicators_link(const FamiliesPage *shown, const CommFamily *family, const CommunicatorGroup *group,
                        Link *link);
// One family on the application's grid: each place shows the letter of its rank's group.
void communicators_add_map(Build *build, const FamiliesPage *shown, const CommFamily *family);
