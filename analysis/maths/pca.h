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

enum { PCA_TOP_COLUMNS = 10 };

typedef struct {
    size_t number;                            // from 1
    double variance, share, cumulative_share; // of its scores, divided by rows - 1
    double *loadings;                         // by column, of unit length; the one of largest size is positive
    double *scores;                           // by row
    size_t top[PCA_TOP_COLUMNS];              // the columns of the largest loadings that are not zero
    size_t top_count;
} PrincipalComponent;

typedef struct {
    double total;                        // the variance of all columns
    LIST(PrincipalComponent) components; // fewer than wanted if no variance is left, and none if the rows are all equal
} Pca;

// False if cancelled.
bool pca_compute(const PcaRequest *request, Arena *arena, Pca *pca);
