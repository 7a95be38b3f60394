// Runs in clusters by one number: any of figures.h, event:NAME or region:NAME.
#pragma once

#include "analysis/maths/ckmeans.h"
#include "analysis/studies/analysis.h"

typedef struct {
    const Run *run;
    double value;
} RunValue;

typedef struct {
    const char *name;
    const char *per; // what an event's counts are divided by; else NULL
    bool is_time;
    LIST(RunValue) members; // the runs that have the number, lowest first; there may be none
    ClusterList clusters;
    double within, total; // sums of squares
} RunClusters;

// `k` is 0 for the usual number of clusters. NULL on failure.
const RunClusters *run_clusters_find(const Analysis *analysis, const RunList *runs, const char *name, size_t k);
