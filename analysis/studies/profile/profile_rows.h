// A profile as rows: its entries, or its call tree from the top down.
#pragma once

#include <math.h>

#include "analysis/studies/profile/profile.h"

typedef struct {
    const ProfileEntry *of;
    size_t entry, node, parent; // the last two are NO_INDEX for an entry
    double inclusive;           // an entry's is its own value
    int depth;
    bool is_hot; // the hot path follows the heaviest callee for as long as that outweighs the caller's own value
} ProfileRow;

typedef struct {
    ProfileRow *items;
    size_t count;
    const ProfileRow *top; // the largest entry, or the end of the hot path; NULL if no value is known
    double largest;        // inclusive value of an entry or a root
} ProfileRows;

// Rows without a value are left out, unless it is time.
ProfileRows profile_rows_flat(const Profile *profile, const ProfileValues *values, Arena *arena);
// Each call path is followed by those below it.
ProfileRows profile_rows_tree(const Profile *profile, const ProfileValues *values, Arena *arena);

// `values` may be PROFILE_NO_VALUES.
static inline double profile_row_value(const ProfileRow *row, const ProfileValues *values) {
    if (!values->by_entry)
        return NAN;
    return row->node == NO_INDEX ? values->by_entry[row->entry] : values->by_node[row->node];
}
