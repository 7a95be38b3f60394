#include "analysis/studies/efficiency/pop.h"

#include <math.h>

// clang-format off
#define MPI_BALANCE {POP_RANK_MAX_AVG, POP_USEFUL_MAX}
#define MPI_COMMUNICATION {POP_PROCESS_PATH, POP_OMP_IDEAL}
#define OMP_BALANCE {POP_USEFUL_AVG, POP_RANK_MAX_AVG}
#define OMP_SERIALISATION {POP_USEFUL_MAX, POP_PROCESS_PATH}
#define OMP_TRANSFER {POP_OMP_IDEAL, POP_RUNTIME}

static const PopDefinition definitions[POP_FACTOR_COUNT] = {
    {"global", "global efficiency", "Global efficiency", "all parallel losses and extra computation", .depth = 0},
    {"parallel", "parallel efficiency", "Parallel efficiency",
     "time that is not useful computation", 1, 1, {{POP_USEFUL_AVG, POP_RUNTIME}}},
    {"load_balance", "load balance", "Load balance",
     "some workers have more work than others", 2, 1, {{POP_USEFUL_AVG, POP_USEFUL_MAX}}},
    {"communication", "communication", "Communication",
     "even the busiest worker is held up", 2, 1, {{POP_USEFUL_MAX, POP_RUNTIME}}},
    {"serialisation", "serialisation", "Serialisation",
     "workers wait for each other in turn", 3, 1, {{POP_USEFUL_MAX, POP_IDEAL}}},
    {"transfer", "transfer", "Transfer", "messages and synchronisation take time", 3, 1, {{POP_IDEAL, POP_RUNTIME}}},
    {"mpi.parallel", "MPI parallel efficiency", "MPI efficiency",
     "all losses between ranks", 2, 2, {MPI_BALANCE, MPI_COMMUNICATION}},
    {"mpi.load_balance", "MPI load balance", "MPI load balance",
     "some ranks have more work than others", 3, 1, {MPI_BALANCE}},
    {"mpi.communication", "MPI communication", "MPI communication",
     "even the busiest rank spends time in MPI", 3, 1, {MPI_COMMUNICATION}},
    {"mpi.serialisation", "MPI serialisation", "MPI serialisation",
     "ranks wait for each other in turn", 4, 1, {{POP_PROCESS_PATH, POP_IDEAL}}},
    {"mpi.transfer", "MPI transfer", "MPI transfer", "moving data takes time", 4, 1, {{POP_IDEAL, POP_OMP_IDEAL}}},
    {"omp.parallel", "OpenMP parallel efficiency", "OpenMP efficiency",
     "all losses between a rank's threads", 2, 3, {OMP_BALANCE, OMP_SERIALISATION, OMP_TRANSFER}},
    {"omp.load_balance", "OpenMP load balance", "OpenMP load balance",
     "uneven threads, or serial code", 3, 1, {OMP_BALANCE}},
    {"omp.communication", "OpenMP communication", "OpenMP communication",
     "even the busiest thread is held up", 3, 2, {OMP_SERIALISATION, OMP_TRANSFER}},
    {"omp.serialisation", "OpenMP serialisation", "OpenMP serialisation",
     "threads wait for each other in turn", 4, 1, {OMP_SERIALISATION}},
    {"omp.transfer", "OpenMP transfer", "OpenMP transfer", "the OpenMP runtime takes time", 4, 1, {OMP_TRANSFER}},
    {"computation", "computation scalability", "Computation scalability",
     "the same work takes more useful time", .depth = 1},
    {"instructions", "instruction scalability", "Instructions", "the same work takes more instructions", .depth = 2},
    {"ipc", "IPC scalability", "IPC", "fewer instructions are done per cycle", .depth = 2},
    {"frequency", "frequency scalability", "Frequency", "the cores run slower", .depth = 2},
    {"mpi.load_balance_in", "MPI load balance inside nodes", "Inside nodes",
     "ranks of one node have unequal work", .depth = 4},
    {"mpi.load_balance_out", "MPI load balance between nodes", "Between nodes",
     "some nodes have more work than others", .depth = 4},
    {"omp.scheduling", "OpenMP scheduling", "OpenMP scheduling",
     "the OpenMP runtime takes time to hand out work", .depth = 3},
    {"offload", "device offload", "Device offload",
     "the host spends time in the GPU runtime", 2, 1, {{POP_HOST_OWN_AVG, POP_HOST_OUTSIDE_MPI}}},
    {"gpu.parallel", "GPU parallel efficiency", "GPU efficiency",
     "time in which a GPU runs no kernel", 0, 1, {{POP_KERNEL_AVG, POP_GPU_WINDOW}}},
    {"gpu.load_balance", "GPU load balance", "GPU load balance",
     "some GPUs have more work than others", 1, 1, {{POP_KERNEL_AVG, POP_KERNEL_MAX}}},
    {"gpu.communication", "GPU communication", "GPU communication",
     "memory transfers that no kernel hides", 1, 1, {{POP_KERNEL_MAX, POP_ACTIVE_MAX}}},
    {"gpu.orchestration", "GPU orchestration", "GPU orchestration",
     "even the busiest GPU waits for work", 1, 1, {{POP_ACTIVE_MAX, POP_GPU_WINDOW}}},
};
// clang-format on

const PopDefinition *pop_definition(PopFactor factor) {
    return &definitions[factor];
}

bool pop_uses(PopFactor factor, PopQuantity quantity) {
    const PopDefinition *definition = pop_definition(factor);
    for (size_t i = 0; i < definition->ratio_count; i++)
        if (definition->ratios[i].above == quantity || definition->ratios[i].below == quantity)
            return true;
    return false;
}

bool pop_is_part(PopFactor factor) {
    return factor >= POP_MPI_PARALLEL && factor <= POP_OMP_TRANSFER;
}

PopFactor pop_whole(PopFactor factor) {
    if (!pop_is_part(factor))
        return factor;
    return factor - (factor < POP_OMP_PARALLEL ? POP_MPI_PARALLEL : POP_OMP_PARALLEL) + POP_PARALLEL;
}

PopFactor pop_part(PopFactor whole, PopFactor parallel) {
    return whole - POP_PARALLEL + parallel;
}

bool pop_needs_baseline(PopFactor factor) {
    return definitions[factor].ratio_count == 0 && !pop_is_extra(factor);
}

bool pop_is_extra(PopFactor factor) {
    return factor >= POP_MPI_BALANCE_IN;
}

static double ratio(double above, double below) {
    const double quotient = above / below;
    return above >= 0 && below > 0 && isfinite(quotient) ? quotient : (double)NAN;
}

bool pop_is_hybrid(const PopTimes *times, const Run *run) {
    const double workers = times->of[POP_WORKERS];
    return run->ranks > 1 && (isnan(workers) ? run->threads > 1 : workers > run->ranks);
}

static void fill(PopTimes *times, PopQuantity quantity, PopQuantity equal) {
    if (isnan(times->of[quantity]))
        times->of[quantity] = times->of[equal];
}

void pop_complete(PopTimes *times, const Run *run) {
    // Threads that ran but were not measured must not pass for perfect.
    if (times->of[POP_WORKERS] == run->ranks && run->threads <= 1) {
        fill(times, POP_RANK_MAX_AVG, POP_USEFUL_AVG);
        fill(times, POP_PROCESS_PATH, POP_USEFUL_MAX);
        fill(times, POP_OMP_IDEAL, POP_RUNTIME);
    } else if (run->ranks == 1) {
        fill(times, POP_RANK_MAX_AVG, POP_USEFUL_MAX);
        fill(times, POP_PROCESS_PATH, POP_IDEAL);
    }
}

bool pop_count_devices(PopTimes *times, bool has_hosts) {
    double *of = times->of;
    if (isnan(of[POP_KERNEL_AVG]))
        return false;
    for (PopQuantity quantity = 0; quantity < POP_KERNEL_AVG; quantity++)
        of[quantity] = NAN;
    const double own_max = has_hosts ? of[POP_HOST_OWN_MAX] : 0;
    const double own_sum = has_hosts ? of[POP_HOSTS] * of[POP_HOST_OWN_AVG] : 0;
    of[POP_WORKERS] = of[POP_GPUS] + (has_hosts ? of[POP_HOSTS] : 0);
    of[POP_USEFUL_AVG] = (of[POP_GPUS] * of[POP_KERNEL_AVG] + own_sum) / of[POP_WORKERS];
    of[POP_USEFUL_MAX] = own_max <= of[POP_KERNEL_MAX] ? of[POP_KERNEL_MAX] : own_max; // an unknown stays so
    of[POP_RUNTIME] = of[POP_GPU_WINDOW];
    times->source = POP_FROM_FIGURES;
    return true;
}

PopFactors pop_factors(const PopTimes *times) {
    PopFactors factors;
    for (PopFactor factor = 0; factor < POP_FACTOR_COUNT; factor++) {
        const PopDefinition *definition = &definitions[factor];
        factors.of[factor] = definition->ratio_count == 0 ? (double)NAN : 1;
        for (const PopRatio *term = definition->ratios; term < definition->ratios + definition->ratio_count; term++)
            factors.of[factor] *= ratio(times->of[term->above], times->of[term->below]);
    }
    return factors;
}

void pop_add_scalability(PopFactors *factors, const PopTimes *times, const PopTimes *baseline, bool is_weak) {
    const double *now = times->of, *then = baseline->of;
    const double work = is_weak ? ratio(now[POP_WORKERS], then[POP_WORKERS]) : 1;
    const double useful = now[POP_USEFUL_AVG] * now[POP_WORKERS];
    const double useful_then = then[POP_USEFUL_AVG] * then[POP_WORKERS];
    factors->of[POP_COMPUTATION] = work * ratio(useful_then, useful);
    factors->of[POP_INSTRUCTION_SCALING] = work * ratio(then[POP_INSTRUCTIONS], now[POP_INSTRUCTIONS]);
    factors->of[POP_IPC_SCALING] =
        ratio(ratio(now[POP_INSTRUCTIONS], now[POP_CYCLES]), ratio(then[POP_INSTRUCTIONS], then[POP_CYCLES]));
    factors->of[POP_FREQUENCY_SCALING] = ratio(ratio(now[POP_CYCLES], useful), ratio(then[POP_CYCLES], useful_then));
    factors->of[POP_GLOBAL] = factors->of[POP_PARALLEL] * factors->of[POP_COMPUTATION];
}

// Other tools round what they print, and some have models whose parts do not multiply to the whole.
static bool splits_into(const PopFactors *factors, PopFactor whole, PopFactor first, PopFactor second) {
    return fabs(factors->of[first] * factors->of[second] - factors->of[whole]) <= 0.02;
}

static void push_band(PopStack *stack, PopFactor factor, double lower_edge) {
    stack->factors[stack->count++] = factor;
    stack->edges[stack->count] = lower_edge;
}

// Adds the band of `whole`, or those of its OpenMP and MPI parts, down to the edge.
static void push_parts(PopStack *stack, const PopFactors *factors, bool is_hybrid, PopFactor whole, double edge) {
    const PopFactor mpi = pop_part(whole, POP_MPI_PARALLEL), omp = pop_part(whole, POP_OMP_PARALLEL);
    const bool splits = is_hybrid && splits_into(factors, whole, mpi, omp);
    if (splits)
        push_band(stack, omp, stack->edges[stack->count] * factors->of[omp]);
    push_band(stack, splits ? mpi : whole, edge);
}

// D4.1, section 2.1.3: each factor takes its share of what the factors above it have left.
PopStack pop_stack(const PopFactors *factors, bool is_hybrid) {
    PopStack stack = {.edges = {1}};
    if (isnan(factors->of[POP_PARALLEL] + factors->of[POP_LOAD_BALANCE] + factors->of[POP_COMMUNICATION]))
        return stack;
    const bool has_path = splits_into(factors, POP_COMMUNICATION, POP_SERIALISATION, POP_TRANSFER);
    if (has_path)
        push_parts(&stack, factors, is_hybrid, POP_TRANSFER, factors->of[POP_TRANSFER]);
    push_parts(&stack, factors, is_hybrid, has_path ? POP_SERIALISATION : POP_COMMUNICATION,
               factors->of[POP_COMMUNICATION]);
    push_parts(&stack, factors, is_hybrid, POP_LOAD_BALANCE, factors->of[POP_PARALLEL]);
    return stack;
}

PopStack pop_part_stack(const PopFactors *factors, PopFactor parallel) {
    PopFactors alone = *factors;
    for (PopFactor whole = POP_PARALLEL; whole <= POP_TRANSFER; whole++)
        alone.of[whole] = factors->of[pop_part(whole, parallel)];
    PopStack stack = pop_stack(&alone, false);
    for (size_t i = 0; i < stack.count; i++)
        stack.factors[i] = pop_part(stack.factors[i], parallel);
    return stack;
}

double pop_band_efficiency(const PopStack *stack, size_t band) {
    return stack->edges[band] > 0 ? CLAMP(stack->edges[band + 1] / stack->edges[band], 1e-9, 1) : 1;
}

// D4.1, section 2.1.4, gives no formula. Only logarithms make a parent's band the sum of its children's.
double pop_scaled_band(const PopStack *stack, size_t band) {
    const double loss = 1 - stack->edges[stack->count], own = log(pop_band_efficiency(stack, band));
    double sum = 0;
    for (size_t i = 0; i < stack->count; i++)
        sum += log(pop_band_efficiency(stack, i));
    return loss > 0 && own < 0 ? loss * own / sum : 0;
}

PopFactor pop_stack_worst(const PopFactors *factors, const PopStack *stack) {
    PopFactor worst = POP_FACTOR_COUNT;
    for (size_t i = 0; i < stack->count; i++)
        if (i == 0 || factors->of[stack->factors[i]] < factors->of[worst])
            worst = stack->factors[i];
    return worst;
}

PopFactor pop_worst(const PopFactors *factors, bool is_hybrid) {
    const PopStack stack = pop_stack(factors, is_hybrid);
    return pop_stack_worst(factors, &stack);
}
