// The runs as a tree, by average linkage on their angles, and its clusters at a cut.
#pragma once

#include "analysis/maths/linkage.h"
#include "analysis/studies/similarity/comparison.h"

// Neighbouring lines of the tree that are joined at or below the cut.
typedef struct {
    size_t first, size;
    size_t number; // from 1; 0 for a run that is alone
    const Fingerprint *typical;
    double degrees; // of its last merge
} RunCluster;

typedef struct {
    const Fingerprint *print;
    const RunCluster *cluster;
    const LinkageMerge *first_merge; // the one that takes in its run
    double height;                   // where the branch along this line ends,
    size_t joins;                    // in that of this earlier line
} DendrogramLine;

typedef struct {
    const FingerprintSet *set;
    double cut;
    Linkage linkage;
    DendrogramLine *lines;  // one for each print
    size_t numbered, alone; // of the clusters
    const RunCluster *largest;
} Dendrogram;

// Drops from the set the prints that lack an angle to the others.
bool dendrogram_study(const Analysis *analysis, FingerprintSet *set, double cut, Dendrogram *tree);
