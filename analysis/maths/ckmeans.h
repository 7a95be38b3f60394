// Optimal k-means in one dimension, after Wang and Song's Ckmeans.1d.dp (The R Journal 3(2), 2011).
#pragma once

#include "base/arena.h"

// A stretch of the sorted values.
typedef struct {
    size_t first, count;
    size_t representative; // the value nearest the mean; the lower of two
    double mean, squares;  // the sum of squared deviations from the mean
} Cluster;

typedef LIST(Cluster) ClusterList;

// sqrt(count / 2), rounded, and at least 1.
size_t ckmeans_default_k(size_t count);
// The clusters, lowest first, with the least sum of squares. `sorted` is ascending and finite. Equal values are never
// parted, so there may be fewer than k; there are none if the task is cancelled. O(k n log n) time, O(k n) memory.
ClusterList ckmeans_cluster(const double *sorted, size_t count, size_t k, Arena *arena);
