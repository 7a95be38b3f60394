// The POP factors of one run: from its times, or where those fall short, as another tool printed them.
#pragma once

#include "analysis/studies/analysis.h"
#include "analysis/studies/efficiency/pop.h"

// The kinds of data that can give them, for run_has.
#define POP_KINDS "pop reported spread"

// What counts as a worker.
typedef enum { POP_CPU, POP_GPU, POP_CPU_AND_GPU } PopResources;

typedef struct {
    PopTimes times;
    PopFactors factors;
    const char *reporters[POP_FACTOR_COUNT]; // the model, where a factor is as another tool printed it
    bool is_hybrid, counts_devices;
    double logged_share;  // of the run that the critical path covers, or NaN
    double unseen_wait_s; // a worker's suspected waiting that counts as useful; NaN if nobody looked
    FigureList figures;   // all of the run's
} RunEfficiency;

// It fails only if a rule file of the user is faulty.
bool run_efficiency(const Analysis *analysis, const Run *run, const char *region, PopResources resources,
                    RunEfficiency *out);
// Whether so much waiting may have passed for work that a high efficiency, or even times, prove nothing.
bool run_efficiency_misses_waiting(double unseen_wait_s, double runtime);
// The tool whose model the run follows; "" for that of perfkin and OTF-CPT.
const char *run_efficiency_model(const Run *run);
