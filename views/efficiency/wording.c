#include "views/efficiency/wording.h"

#include <math.h>

#include "base/number.h"
#include "base/text.h"

static const struct {
    const char *symbol, *meaning;
} quantities[POP_QUANTITY_COUNT] = {
    [POP_USEFUL_AVG] = {"Uavg", "mean useful time of a worker"},
    [POP_RANK_MAX_AVG] = {"W", "mean useful time of each rank's busiest thread"},
    [POP_USEFUL_MAX] = {"Umax", "useful time of the busiest worker"},
    [POP_PROCESS_PATH] = {"Pmax", "longest chain of useful time inside one rank"},
    [POP_IDEAL] = {"Tideal", "the window if messages and synchronisation cost nothing"},
    [POP_OMP_IDEAL] = {"Tomp", "the window if OpenMP cost nothing"},
    [POP_RUNTIME] = {"T", "the measured window"},
    [POP_WORKERS] = {"N", "workers"},
    [POP_INSTRUCTIONS] = {"I", "instructions in useful time"},
    [POP_CYCLES] = {"C", "cycles in useful time"},
    [POP_KERNEL_AVG] = {"Kavg", "mean time in which a GPU runs a kernel"},
    [POP_KERNEL_MAX] = {"Kmax", "largest time in which a GPU runs a kernel"},
    [POP_ACTIVE_MAX] = {"Amax", "largest time in which a GPU runs a kernel or a transfer"},
    [POP_GPU_WINDOW] = {"Tgpu", "time for which the GPUs were watched"},
    [POP_HOST_OWN_AVG] = {"Havg", "a rank's mean time outside MPI and the GPU runtime"},
    [POP_HOST_OWN_MAX] = {"Hmax", "that time on the busiest rank"},
    [POP_HOST_OUTSIDE_MPI] = {"Oavg", "a rank's mean time outside MPI"},
    [POP_GPUS] = {"G", "GPUs"},
    [POP_HOSTS] = {"P", "ranks"},
};

// D4.1 turns from red-yellow to yellow-green at 75%.
static const struct {
    double floor;
    const char *sample;
} heat_bands[HEAT_STEPS] = {{0.95, "95+"}, {0.90, "90+"}, {0.80, "80+"}, {0.75, "75+"},
                            {0.60, "60+"}, {0.40, "40+"}, {0, "<40"}};

static const struct {
    const char *formula;
    PopQuantity inputs[4];
    size_t input_count;
} scalabilities[POP_FACTOR_COUNT] = {
    [POP_COMPUTATION] = {"k x (N0 x Uavg0) / (N x Uavg)", {POP_WORKERS, POP_USEFUL_AVG}, 2},
    [POP_INSTRUCTION_SCALING] = {"k x I0 / I", {POP_WORKERS, POP_INSTRUCTIONS}, 2},
    [POP_IPC_SCALING] = {"(I / C) / (I0 / C0)", {POP_INSTRUCTIONS, POP_CYCLES}, 2},
    [POP_FREQUENCY_SCALING] = {"(C / (N x Uavg)) / (C0 / (N0 x Uavg0))", {POP_WORKERS, POP_USEFUL_AVG, POP_CYCLES}, 3},
};

// From the source of DLB, whose default model is hybrid-v2.
static const char *const talp_formulas[POP_FACTOR_COUNT] = {
    [POP_PARALLEL] = "useful time / all time of the CPUs",
    [POP_LOAD_BALANCE] = "mean time outside MPI / that of the busiest rank",
    [POP_COMMUNICATION] = "the busiest rank's time outside MPI / elapsed time",
    [POP_MPI_PARALLEL] = "mean time outside MPI / elapsed time",
    [POP_MPI_LOAD_BALANCE] = "mean time outside MPI / that of the busiest rank",
    [POP_MPI_COMMUNICATION] = "the busiest rank's time outside MPI / elapsed time",
    [POP_MPI_BALANCE_IN] = "the busiest node's time outside MPI / that of the busiest rank",
    [POP_MPI_BALANCE_OUT] = "mean time outside MPI / that of the busiest node",
    [POP_OMP_PARALLEL] = "serialisation x load balance x scheduling",
    [POP_OMP_SERIALISATION] = "busy / (busy + idle outside parallel regions)",
    [POP_OMP_LOAD_BALANCE] = "(busy + idle outside parallel regions) / (that + imbalance inside them)",
    [POP_OMP_SCHEDULING] = "1 - scheduling time / all time of the CPUs",
    [POP_OFFLOAD] = "1 - time in the GPU runtime / the CPUs' time outside MPI",
    [POP_GPU_PARALLEL] = "mean kernel time of a GPU / elapsed time",
    [POP_GPU_LOAD_BALANCE] = "mean kernel time of a GPU / the largest",
    [POP_GPU_COMMUNICATION] = "largest kernel time / largest time in kernels or transfers",
    [POP_GPU_ORCHESTRATION] = "largest time in kernels or transfers / elapsed time",
};

static bool is_from_talp(const ScalePoint *point, PopFactor factor) {
    return point->reporters[factor] && text_equal(point->reporters[factor], "TALP");
}

const char *wording_loss(const ScalePoint *point, PopFactor factor) {
    if (is_from_talp(point, factor) && factor == POP_OMP_SERIALISATION)
        return "threads are idle outside parallel regions";
    if (is_from_talp(point, factor) && factor == POP_OMP_LOAD_BALANCE)
        return "uneven threads inside parallel regions";
    if (factor == POP_COMPUTATION && point->series->steps_change)
        return point->series->is_per_step ? "a step takes more useful time"
                                          : "the problem takes more useful time, in another number of steps";
    return pop_definition(factor)->loss;
}

void wording_unseen_waiting(Buffer *out, double unseen_wait_s, double runtime) {
    if (run_efficiency_misses_waiting(unseen_wait_s, runtime))
        buffer_format(out, ", but balance is not checked: about %s a worker may be waiting that counts as useful",
                      number_seconds(unseen_wait_s).text);
}

void wording_unsettled(Buffer *out, const ScalePoint *point) {
    if (speedup_is_unsettled(point))
        buffer_format(out, ". Two repeats disagree, so scaling may be from %s to %s efficient; add a third",
                      number_percent(point->speedup.judged.low).text, number_percent(point->speedup.judged.high).text);
}

const char *wording_condition(const ScalingSeries *series) {
    return !series->is_kind_open ? "" : series->is_weak ? " if the problem grew" : " if the problem is fixed";
}

const char *wording_short(PopFactor factor) {
    static const char *const words[POP_FACTOR_COUNT] = {
        [POP_GLOBAL] = "global",           [POP_PARALLEL] = "parallel",    [POP_LOAD_BALANCE] = "balance",
        [POP_COMMUNICATION] = "comm",      [POP_SERIALISATION] = "serial", [POP_TRANSFER] = "transfer",
        [POP_COMPUTATION] = "computation",
    };
    return words[pop_whole(factor)] ? words[pop_whole(factor)] : pop_definition(factor)->title;
}

Cell wording_efficiency(double value) {
    size_t step = 0;
    while (step + 1 < HEAT_STEPS && round(value * 1000) / 1000 < heat_bands[step].floor) // as it is printed
        step++;
    return cell_styled(cell_number(value), isnan(value) ? ROLE_PLAIN : look_heat(step));
}

Cell wording_factor_cell(const void *point, const Column *column, Arena *arena) {
    (void)arena;
    return wording_efficiency(((const ScalePoint *)point)->factors.of[column->at]);
}

void wording_add_heat_legend(Table *table) {
    table_add_legend(table, "", "efficiency in %:", ROLE_PLAIN);
    for (size_t step = 0; step < HEAT_STEPS; step++)
        table_add_legend(table, heat_bands[step].sample, "", look_heat(step));
}

static bool has_range(const ScalePoint *point, PopFactor factor) {
    return point->repeat_count > 1 && !isnan(point->spreads[factor].median);
}

static void add_range(Buffer *out, const ScalePoint *point, PopFactor factor) {
    buffer_format(out, "median of %zu, from %s to %s", point->repeat_count,
                  number_percent(point->spreads[factor].low).text, number_percent(point->spreads[factor].high).text);
}

static bool is_from_part(const ScalePoint *point, PopFactor factor) {
    return point->logged_share < 1 && !isnan(point->factors.of[factor]) &&
           (pop_uses(factor, POP_IDEAL) || pop_uses(factor, POP_PROCESS_PATH) || pop_uses(factor, POP_OMP_IDEAL));
}

static void describe_speedup(Buffer *out, const ScalePoint *point) {
    const Speedup *speedup = &point->speedup;
    buffer_format(out, "%s: %s", point->title, number_seconds(speedup->runtime.median).text);
    if (point->repeat_count > 1 && !isnan(speedup->runtime.median))
        buffer_format(out, " (%s to %s)", number_seconds(speedup->runtime.low).text,
                      number_seconds(speedup->runtime.high).text);
    if (!speedup->baseline)
        buffer_format(out, "; speed-up n/a: %s", speedup_reason(point));
    else if (speedup->baseline == point)
        buffer_add(out, "; this is the baseline");
    else
        buffer_format(out, "; speed-up %.2f of an ideal %.4g", speedup->actual, speedup->ideal);
}

static void explain_speedup(Buffer *out, const ScalePoint *point) {
    const ScalePoint *baseline = point->speedup.baseline;
    describe_speedup(out, point);
    buffer_add(out, ".\n\nspeed-up = k x T0 / T\nideal speed-up = N / N0\nideal runtime = k x T0 x N0 / N\n"
                    "efficiency = speed-up / ideal speed-up");
    if (!baseline)
        return;
    buffer_format(
        out, " = %s\n  T = %.7g s, T0 = %.7g s: %s\n  N = %s, N0 = %s: workers\n0 marks the baseline, %s. %s",
        number_percent(point->speedup.efficiency).text, point->speedup.runtime.median, baseline->speedup.runtime.median,
        point->series->is_by_wall ? "wall time" : "the measured window, normally from MPI_Init to MPI_Finalize",
        number_count(point->workers).text, number_count(baseline->workers).text, baseline->title,
        point->is_weak ? "Scaling is weak, so k = N / N0." : "Scaling is strong, so k = 1.");
    if (!isnan(point->speedup.step_efficiency))
        buffer_format(
            out,
            "\n\nefficiency per step = that of the measured window x steps / steps0 = %s\n  steps = %s, steps0 = %s",
            number_percent(point->speedup.step_efficiency).text, number_count(point->steps).text,
            number_count(baseline->steps).text);
    if (point->repeat_count > 1)
        buffer_format(out, "\n\nT is the median of %zu repeats.", point->repeat_count);
}

void wording_detail(Buffer *out, const ScalePoint *point, PopFactor factor) {
    if (factor == POP_FACTOR_COUNT) {
        describe_speedup(out, point);
        return;
    }
    const double value = point->factors.of[factor];
    if (isnan(value)) {
        buffer_format(out, "%s: n/a: %s", point->title, scaling_reason(point, factor));
        return;
    }
    buffer_format(out, "%s: %s %s", point->title, pop_definition(factor)->words, number_percent(value).text);
    if (has_range(point, factor)) {
        buffer_add(out, ", ");
        add_range(out, point, factor);
    } else if (is_from_part(point, factor)) {
        buffer_format(out, ", from the logged %s of the run", number_percent(point->logged_share).text);
    } else if (point->reporters[factor]) {
        buffer_format(out, ", as %s printed it", point->reporters[factor]);
    } else if (factor != POP_GLOBAL && pop_needs_baseline(factor) && point == point->series->baseline) {
        buffer_add(out, ", as this is the baseline");
    } else if (value < 0.95) {
        buffer_format(out, "; %s", wording_loss(point, factor));
    }
}

static void add_input(Buffer *out, const PopTimes *times, PopQuantity quantity, const char *suffix) {
    const double value = times->of[quantity];
    buffer_format(out, "%s%s = ", quantities[quantity].symbol, suffix);
    if ((quantity > POP_RUNTIME && quantity < POP_KERNEL_AVG) || quantity >= POP_GPUS || isnan(value))
        buffer_add(out, number_count(value).text);
    else
        buffer_format(out, "%.7g s", value);
}

static void explain_ratios(Buffer *out, const ScalePoint *point, PopFactor factor) {
    const PopDefinition *definition = pop_definition(factor);
    const bool is_product = definition->ratio_count > 1;
    for (size_t i = 0; i < definition->ratio_count; i++)
        buffer_format(out, "%s%s%s / %s%s", i ? " x " : "", is_product ? "(" : "",
                      quantities[definition->ratios[i].above].symbol, quantities[definition->ratios[i].below].symbol,
                      is_product ? ")" : "");
    for (PopQuantity quantity = 0; quantity < POP_QUANTITY_COUNT; quantity++) {
        if (!pop_uses(factor, quantity))
            continue;
        buffer_add(out, "\n  ");
        add_input(out, &point->times, quantity, "");
        buffer_format(out, ": %s", quantities[quantity].meaning);
    }
}

static void explain_scalability(Buffer *out, const ScalePoint *point, PopFactor factor) {
    const ScalePoint *baseline = point->series->baseline;
    buffer_add(out, scalabilities[factor].formula);
    if (!baseline)
        return;
    for (size_t i = 0; i < scalabilities[factor].input_count; i++) {
        const PopQuantity quantity = scalabilities[factor].inputs[i];
        buffer_add(out, "\n  ");
        add_input(out, &point->times, quantity, "");
        buffer_add(out, ", ");
        add_input(out, &baseline->times, quantity, "0");
        buffer_format(out, ": %s", quantities[quantity].meaning);
    }
    buffer_format(out, "\n0 marks the baseline, %s.", baseline->title);
    if (factor == POP_COMPUTATION || factor == POP_INSTRUCTION_SCALING)
        buffer_add(out, point->series->is_weak ? " Scaling is weak, so k = N / N0." : " Scaling is strong, so k = 1.");
    if ((factor == POP_COMPUTATION || factor == POP_INSTRUCTION_SCALING) && point->series->is_per_step)
        buffer_format(out, " It is multiplied by steps / steps0 = %.4g.", workload_step_growth(point, baseline));
}

void wording_explain(Buffer *out, const ScalePoint *point, PopFactor factor) {
    if (factor == POP_FACTOR_COUNT) {
        explain_speedup(out, point);
        return;
    }
    const double *factors = point->factors.of;
    const char *words = pop_definition(factor)->words;
    buffer_format(out, "%s: %s is %s", point->run.label, words, number_percent(factors[factor]).text);
    if (isnan(factors[factor]))
        buffer_format(out, ": %s", scaling_reason(point, factor));
    const bool is_foreign = point->reporters[factor] ? pop_is_extra(factor) || *point->series->model
                                                     : pop_is_extra(factor) && factor < POP_OFFLOAD;
    buffer_format(out, ".\nWhat lowers it: %s.\n\n%s = ", wording_loss(point, factor), words);
    if (is_from_talp(point, factor) && talp_formulas[factor])
        buffer_add(out, talp_formulas[factor]);
    else if (is_foreign)
        buffer_add(out, "a figure of another tool's model; see perfkin-metrics(7)");
    else if (factor == POP_GLOBAL && point->repeat_count > 1 && point->series->baseline &&
             !point->reporters[POP_PARALLEL])
        buffer_format(out, "parallel efficiency of the median times x computation scalability = %s x %s",
                      number_percent(pop_factors(&point->times).of[POP_PARALLEL]).text,
                      number_percent(factors[POP_COMPUTATION]).text);
    else if (factor == POP_GLOBAL)
        buffer_format(out, "parallel efficiency x computation scalability = %s x %s",
                      number_percent(factors[POP_PARALLEL]).text, number_percent(factors[POP_COMPUTATION]).text);
    else if (pop_needs_baseline(factor))
        explain_scalability(out, point, factor);
    else
        explain_ratios(out, point, factor);
    if (point->reporters[factor])
        buffer_format(out, "\n\nThe value is as %s printed it%s.", point->reporters[factor],
                      is_foreign ? "" : ", since the times are incomplete");
    if (is_from_part(point, factor))
        buffer_format(out, "\n\nThe critical path is estimated from the %s of the run that was logged.",
                      number_percent(point->logged_share).text);
    if (has_range(point, factor)) {
        buffer_add(out, "\n\nThe value is the ");
        add_range(out, point, factor);
        buffer_add(out, ". Each time is the median of its own.");
    }
    if (scaling_within_noise(scaling_previous(point), point, factor))
        buffer_format(out, "\n\nIts range overlaps that at %s, so their difference is within the repeats' noise.",
                      scaling_previous(point)->title);
}

typedef struct {
    const Table *table;
    const ScalePoint *points;
    PopFactor fallback;
} PointTable;

ScalingSpot wording_spot(const void *context, Spot spot) {
    const PointTable *of = context;
    const Column *column = &of->table->columns.items[spot.column];
    return (ScalingSpot){&of->points[spot.row],
                         column->get == wording_factor_cell ? (PopFactor)column->at : of->fallback};
}

static void describe_cell(const void *context, Spot spot, Buffer *out) {
    wording_detail(out, wording_spot(context, spot).point, wording_spot(context, spot).factor);
}

static void explain_cell(const void *context, Spot spot, Buffer *out) {
    wording_explain(out, wording_spot(context, spot).point, wording_spot(context, spot).factor);
}

void wording_add_points(Table *table, const ScalingStudy *study, PopFactor fallback, BlockLink *link) {
    table->has_cell_cursor = fallback != POP_FACTOR_COUNT;
    table->block->context =
        arena_copy(table->arena, &(PointTable){table, study->points.items, fallback}, 1, sizeof(PointTable));
    table->block->link = link;
    table->block->detail = describe_cell;
    table->block->explain = explain_cell;
    for (const ScalePoint *point = study->points.items; point < study->points.items + study->points.count; point++)
        series_add_row(table, point, point);
}

const ScalePoint *wording_subject(const ScalingStudy *study, PopFactor factor) {
    const ScalePoint *subject = study->series.items[0].largest;
    for (size_t i = 1; i < study->series.count; i++) {
        const ScalePoint *point = study->series.items[i].largest;
        const double known = subject->factors.of[factor];
        if (isnan(known) || point->factors.of[factor] < known)
            subject = point;
    }
    return subject;
}

void wording_trend(Buffer *out, const ScalingStudy *study, const ScalePoint *subject, PopFactor factor) {
    const ScalePoint *first = subject->series->smallest;
    const char *words = pop_definition(factor)->words,
               *title = factor == POP_PARALLEL ? pop_definition(factor)->title : words;
    const double value = subject->factors.of[factor];
    const double change = first ? value - first->factors.of[factor] : (double)NAN;
    if (isnan(value))
        buffer_format(out, "%s is unknown: %s", title, scaling_reason(subject, factor));
    else if (study->series.count > 1)
        buffer_format(out, "Of %zu series, %s ends lowest, with %s %s of %s", study->series.count, subject->run.label,
                      factor == POP_PARALLEL || factor == POP_GPU_PARALLEL ? "a" : "an", words,
                      number_percent(value).text);
    else if (first && fabs(change) >= 0.01)
        buffer_format(out, "%s %s from %s at %s to %s at %s%s", title, change < 0 ? "falls" : "rises",
                      number_percent(value - change).text, first->title, number_percent(value).text, subject->title,
                      scaling_within_noise(first, subject, factor) ? ", within the repeats' noise" : "");
    else
        buffer_format(out, "%s is %s%s%s", title, number_percent(value).text, study->points.count > 1 ? " at " : "",
                      study->points.count > 1 ? subject->title : "");
}
