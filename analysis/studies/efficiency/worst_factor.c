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

static PopFactor unless_negligible(const ScalePoint *point, PopFactor factor) {
    return factor != POP_FACTOR_COUNT && point->factors.of[factor] < 1 - NEGLIGIBLE_LOSS ? factor : POP_FACTOR_COUNT;
}

PopFactor scaling_largest_loss(const ScalePoint *point, PopFactor parallel) {
    const PopStack part = parallel == POP_PARALLEL ? (PopStack){0} : pop_part_stack(&point->factors, parallel);
    PopFactor worst = parallel == POP_PARALLEL ? pop_worst(&point->factors, point->is_hybrid)
                                               : pop_stack_worst(&point->factors, &part);
    if (worst == POP_FACTOR_COUNT && parallel == POP_PARALLEL && isnan(scaling_disputed_parallel(point)))
        worst = worst_printed(point);
    return unless_negligible(point, worst);
}

PopFactor scaling_worst_factor(const ScalePoint *point) {
    const double *factors = point->factors.of;
    const PopFactor worst = worst_with_devices(point, scaling_largest_loss(point, POP_PARALLEL));
    const double least = factors[worst == POP_FACTOR_COUNT ? POP_PARALLEL : worst];
    return unless_negligible(point,
                             factors[POP_COMPUTATION] < least && !point->series->looks_weak ? POP_COMPUTATION : worst);
}
