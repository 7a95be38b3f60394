// A dendrogram: a leaf on each line, and branches that join to the right along an axis.
// A Spot's row is the leaf's line.
#pragma once

#include "views/page.h"
#include "views/widgets/paint/look.h"

typedef struct {
    const char *label, *cluster;
    int64_t run;
    Style style; // of its cluster's name, and of its branches up to the cut
    // The branch that runs along this line ends at `height`, where it joins that of an earlier line. The first
    // line's branch is the root's, and has neither.
    double height;
    size_t joins;
} BranchesLeaf;

typedef struct {
    Block *block;
    const BranchesLeaf *leaves;
    size_t count;
    const char *unit; // of the axis
    double cut;
} Branches;

Branches *branches_new(Page *page);
