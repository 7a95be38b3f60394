// Which factor to fix first.
#include <math.h>

#include "analysis/studies/efficiency/scaling.h"

// Below this loss there is no factor worth naming.
#define NEGLIGIBLE_LOSS 0.005

// Where the factors make no stack, as in TALP's hybrid model.
static PopFactor worst_printed(const ScalePoint *point) {
    static const PopFactor leaves[] = {POP_MPI_LOAD_BALANCE,  POP_MPI_COMMUNICATION, POP_OMP_LOAD_BALANCE,
                                       POP_OMP_SERIALISATION, POP_OMP_SCHEDULING,    POP_OFFLOAD,
                                       POP_GPU_LOAD_BALANCE,  POP_GPU_COMMUNICATION, POP_GPU_ORCHESTRATION};
    PopFactor worst = POP_FACTOR_COUNT;
    for (const PopFactor *leaf = leaves; leaf < leaves + COUNT_OF(leaves); leaf++)
        if ((point->reporters[*leaf] ||
             (*leaf == POP_OFFLOAD && *point->series->model && !isnan(point->factors.of[*leaf]))) &&
            (worst == POP_FACTOR_COUNT || point->factors.of[*leaf] < point->factors.of[worst]))
            worst = *leaf;
    return worst;
}

double scaling_disputed_parallel(const ScalePoint *point) {
    const double own = point->times.of[POP_USEFUL_AVG] / point->times.of[POP_RUNTIME];
    return point->reporters[POP_PARALLEL] && fabs(own - point->factors.of[POP_PARALLEL]) > 0.05 ? own : (double)NAN;
}

// The GPUs' rows compete with the threads' unless the GPUs are workers already.
static PopFactor worst_with_devices(const ScalePoint *point, PopFactor worst) {
    const double *factors = point->factors.of;
    for (PopFactor leaf = POP_GPU_LOAD_BALANCE; leaf <= POP_GPU_ORCHESTRATION && !point->counts_devices; leaf++)
        if (factors[leaf] < (worst == POP_FACTOR_COUNT ? 1 : factors[worst]) && !point->reporters[leaf])
            worst = leaf;
    return worst;
}

PopFactor scaling_worst_factor(const ScalePoint *point) {
    const double *factors = point->factors.of;
    PopFactor worst = pop_worst(&point->factors, point->is_hybrid);
    if (worst == POP_FACTOR_COUNT && isnan(scaling_disputed_parallel(point)))
        worst = worst_printed(point);
    worst = worst_with_devices(point, worst);
    if (worst == POP_FACTOR_COUNT)
        return worst;
    if (factors[POP_COMPUTATION] < factors[worst] && !point->series->looks_weak)
        worst = POP_COMPUTATION;
    return factors[worst] < 1 - NEGLIGIBLE_LOSS ? worst : POP_FACTOR_COUNT;
}
