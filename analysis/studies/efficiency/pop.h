// The POP efficiencies, in the multiplicative hybrid model of OTF-CPT (POP3 deliverable D4.1, section 2.1).
// Each is a fraction of which 1 is perfect, and NaN where the times cannot give it. None is clamped.
#pragma once

#include "store/datasets/pop_times.h"

// In the order of the hierarchy: children follow their parent.
typedef enum {
    POP_GLOBAL,
    POP_PARALLEL,
    POP_LOAD_BALANCE,
    POP_COMMUNICATION,
    POP_SERIALISATION,
    POP_TRANSFER,
    POP_MPI_PARALLEL,
    POP_MPI_LOAD_BALANCE,
    POP_MPI_COMMUNICATION,
    POP_MPI_SERIALISATION,
    POP_MPI_TRANSFER,
    POP_OMP_PARALLEL,
    POP_OMP_LOAD_BALANCE,
    POP_OMP_COMMUNICATION,
    POP_OMP_SERIALISATION,
    POP_OMP_TRANSFER,
    POP_COMPUTATION,
    POP_INSTRUCTION_SCALING,
    POP_IPC_SCALING,
    POP_FREQUENCY_SCALING,
    // These are known only where another tool printed them.
    POP_MPI_BALANCE_IN,
    POP_MPI_BALANCE_OUT,
    POP_OMP_SCHEDULING,
    // These come from the times of GPUs, or else as printed.
    POP_OFFLOAD,
    POP_GPU_PARALLEL,
    POP_GPU_LOAD_BALANCE,
    POP_GPU_COMMUNICATION,
    POP_GPU_ORCHESTRATION,
    POP_FACTOR_COUNT, // also stands for no factor
} PopFactor;

typedef struct {
    double of[POP_FACTOR_COUNT];
} PopFactors;

typedef struct {
    PopQuantity above, below;
} PopRatio;

typedef struct {
    const char *name;  // in CSV
    const char *words; // in a sentence
    const char *title; // of its row
    const char *loss;  // what a low value means
    int depth;         // in the hierarchy
    // It is the product of these ratios. A factor that has none needs a baseline run, or is an extra.
    size_t ratio_count;
    PopRatio ratios[3];
} PopDefinition;

const PopDefinition *pop_definition(PopFactor factor);
bool pop_uses(PopFactor factor, PopQuantity quantity);
// One of the ten MPI and OpenMP rows.
bool pop_is_part(PopFactor factor);
// The hybrid row that an MPI or OpenMP row is a part of; any other factor is its own whole.
PopFactor pop_whole(PopFactor factor);
// The row like `whole` under `parallel`, which is POP_PARALLEL, POP_MPI_PARALLEL or POP_OMP_PARALLEL.
PopFactor pop_part(PopFactor whole, PopFactor parallel);
// Global efficiency or a scalability.
bool pop_needs_baseline(PopFactor factor);
// A row that is shown only where it is known.
bool pop_is_extra(PopFactor factor);

// Several ranks, and more workers than ranks.
bool pop_is_hybrid(const PopTimes *times, const Run *run);
// Fills in the times that equal their neighbours where there is one rank, or one thread a rank.
void pop_complete(PopTimes *times, const Run *run);
// Makes the GPUs the workers (D4.1, section 2.2.1), or with `has_hosts` both them and the CPU side of each rank
// (section 2.2.2). False, with nothing changed, if the run has no times of GPUs.
bool pop_count_devices(PopTimes *times, bool has_hosts);
// The rows of one run.
PopFactors pop_factors(const PopTimes *times);
// Adds global efficiency and the scalabilities. In weak scaling the work is meant to grow with the workers.
void pop_add_scalability(PopFactors *factors, const PopTimes *times, const PopTimes *baseline, bool is_weak);

// The finest known factors whose product is parallel efficiency, from the top of the stacked chart down.
enum { POP_LEAF_LIMIT = 6 };
typedef struct {
    size_t count;
    PopFactor factors[POP_LEAF_LIMIT];
    // Band i lies between edges i and i + 1. The first edge is 1, and the last is parallel efficiency.
    double edges[POP_LEAF_LIMIT + 1];
} PopStack;

// It is empty unless load balance and communication efficiency are known.
PopStack pop_stack(const PopFactors *factors, bool is_hybrid);
// The stack of POP_MPI_PARALLEL or POP_OMP_PARALLEL alone, which is then its last edge.
PopStack pop_part_stack(const PopFactors *factors, PopFactor parallel);
// The efficiency of a band's factor, within [1e-9, 1].
double pop_band_efficiency(const PopStack *stack, size_t band);
// The band's height in the scaled plot: the whole loss, shared out by the logarithms of the efficiencies.
double pop_scaled_band(const PopStack *stack, size_t band);
// The stack's least efficient factor, or POP_FACTOR_COUNT.
PopFactor pop_stack_worst(const PopFactors *factors, const PopStack *stack);
// That of pop_stack.
PopFactor pop_worst(const PopFactors *factors, bool is_hybrid);
