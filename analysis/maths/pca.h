// Principal component analysis, as scikit-learn's PCA does it, after its StandardScaler if asked.
#pragma once

#include "analysis/maths/angle.h"
#include "base/arena.h"

typedef struct {
    const double *const *rows;
    size_t count;
    AngleColumns columns; // every row has a value in these
    bool standardises;
    size_t wanted; // components
} PcaRequest;

typedef struct {
    size_t count;      // of components: fewer than wanted if no variance is left, and 0 if the rows are all equal
    double total;      // the variance of all columns
    double *variances; // of each component's scores, divided by rows - 1
    double *loadings;  // [component][column], of unit length; the one of largest size is positive
    double *scores;    // [component][row]
} Pca;

// False if cancelled.
bool pca_compute(const PcaRequest *request, Arena *arena, Pca *pca);
