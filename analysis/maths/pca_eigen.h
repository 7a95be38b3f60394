// The largest eigenvalues of a symmetric matrix, and their vectors.
#pragma once

#include "base/memory.h"

// `matrix` is size by size, and is overwritten. Fills `wanted` values, the largest first, and as many unit vectors,
// one after the other. False if cancelled.
bool pca_eigen(double *matrix, size_t size, size_t wanted, double *values, double *vectors);
