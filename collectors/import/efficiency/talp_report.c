#include "collectors/import/efficiency/talp_report.h"

#include <math.h>

#include "base/number.h"
#include "base/parse/sheet.h"
#include "base/text.h"
#include "store/datasets/pop_times.h"

#define MODEL "TALP"
#define CONTRADICTS "The TALP file contradicts itself"
#define NANOSECONDS 1e9

static const struct {
    const char *key, *metric;
} fields[TALP_FIELD_COUNT] = {
    [TALP_CPUS] = {.key = "numCpus"},
    [TALP_RANKS] = {.key = "numMpiRanks"},
    [TALP_NODES] = {.key = "numNodes"},
    [TALP_GPUS] = {.key = "numGpus"},
    [TALP_CYCLES] = {.key = "cycles"},
    [TALP_INSTRUCTIONS] = {.key = "instructions"},
    [TALP_ELAPSED] = {.key = "elapsedTime"},
    [TALP_USEFUL] = {.key = "usefulTime"},
    [TALP_MPI] = {.key = "mpiTime"},
    [TALP_IMBALANCE] = {.key = "ompLoadImbalanceTime"},
    [TALP_SCHEDULING] = {.key = "ompSchedulingTime"},
    [TALP_SERIAL] = {.key = "ompSerializationTime"},
    [TALP_GPU_RUNTIME] = {.key = "gpuRuntimeTime"},
    [TALP_MAX_USEFUL] = {.key = "maxUsefulNormdProc"},
    [TALP_MIN_MPI] = {.key = "minMpiNormdProc"},
    [TALP_KERNELS] = {.key = "gpuUsefulTime"},
    [TALP_MAX_KERNELS] = {.key = "maxGpuUsefulTime"},
    [TALP_MAX_ACTIVE] = {.key = "maxGpuActiveTime"},
    [TALP_PARALLEL] = {"parallelEfficiency", "parallel"},
    [TALP_MPI_PARALLEL] = {"mpiParallelEfficiency", "mpi.parallel"},
    [TALP_MPI_COMMUNICATION] = {"mpiCommunicationEfficiency", "mpi.communication"},
    [TALP_MPI_BALANCE] = {"mpiLoadBalance", "mpi.load_balance"},
    [TALP_MPI_BALANCE_IN] = {"mpiLoadBalanceIn", "mpi.load_balance_in"},
    [TALP_MPI_BALANCE_OUT] = {"mpiLoadBalanceOut", "mpi.load_balance_out"},
    [TALP_OMP_PARALLEL] = {"ompParallelEfficiency", "omp.parallel"},
    [TALP_OMP_BALANCE] = {"ompLoadBalance", "omp.load_balance"},
    [TALP_OMP_SCHEDULING] = {"ompSchedulingEfficiency", "omp.scheduling"},
    [TALP_OMP_SERIALISATION] = {"ompSerializationEfficiency", "omp.serialisation"},
    [TALP_OFFLOAD] = {"deviceOffloadEfficiency", "offload"},
    [TALP_GPU_PARALLEL] = {"gpuParallelEfficiency", "gpu.parallel"},
    [TALP_GPU_BALANCE] = {"gpuLoadBalance", "gpu.load_balance"},
    [TALP_GPU_COMMUNICATION] = {"gpuCommunicationEfficiency", "gpu.communication"},
    [TALP_GPU_ORCHESTRATION] = {"gpuOrchestrationEfficiency", "gpu.orchestration"},
};

const char *talp_report_key(TalpField field) {
    return fields[field].key;
}

TalpField talp_report_field(TalpReport *report, const char *key) {
    static const char *const keys_of_3_4[TALP_FIELD_COUNT] = {
        [TALP_RANKS] = "numRanks",           [TALP_USEFUL] = "usefulCpuTotal",
        [TALP_MAX_USEFUL] = "elapsedUseful", [TALP_MPI_COMMUNICATION] = "communicationEfficiency",
        [TALP_MPI_BALANCE] = "loadBalance",  [TALP_MPI_BALANCE_IN] = "lbIn",
        [TALP_MPI_BALANCE_OUT] = "lbOut",
    };
    for (TalpField field = 0; field < TALP_FIELD_COUNT; field++)
        if (text_equal_nocase(key, fields[field].key) ||
            (keys_of_3_4[field] && text_equal_nocase(key, keys_of_3_4[field])))
            return field;
    if (!sheet_is_named(key, "name"))
        doubts_unread(report->doubts, key);
    return TALP_FIELD_COUNT;
}

TalpRegion talp_report_blank(void) {
    TalpRegion region;
    for (size_t i = 0; i < TALP_FIELD_COUNT; i++)
        region.of[i] = NAN;
    return region;
}

bool talp_report_is_whole(const char *name) {
    return text_equal_nocase(name, "Global") || text_equal_nocase(name, "Application") ||
           text_equal_nocase(name, "MPI Execution");
}

static double if_positive(double value) {
    return value > 0 ? value : (double)NAN;
}

static double sum_times(const double *of, TalpField first) {
    double sum = 0;
    for (TalpField field = first; field <= TALP_GPU_RUNTIME; field++)
        sum += isnan(of[field]) ? 0 : of[field];
    return sum;
}

// Only then are TALP's MPI rows those of the whole run.
static bool is_mpi_alone(const double *of) {
    if (isnan(of[TALP_USEFUL]))
        return isnan(of[TALP_OMP_PARALLEL]) && isnan(of[TALP_OFFLOAD]);
    return sum_times(of, TALP_IMBALANCE) <= 0 && of[TALP_CPUS] <= of[TALP_RANKS];
}

static void take_devices(const double *of, PopTimes *times) {
    const double outside_mpi = of[TALP_USEFUL] + sum_times(of, TALP_IMBALANCE);
    times->of[POP_GPUS] = of[TALP_GPUS];
    times->of[POP_GPU_WINDOW] = times->of[POP_RUNTIME];
    times->of[POP_KERNEL_AVG] = of[TALP_KERNELS] / NANOSECONDS / of[TALP_GPUS];
    times->of[POP_KERNEL_MAX] = of[TALP_MAX_KERNELS] / NANOSECONDS;
    times->of[POP_ACTIVE_MAX] = of[TALP_MAX_ACTIVE] / NANOSECONDS;
    times->of[POP_HOSTS] = of[TALP_RANKS] < 1 ? 1 : of[TALP_RANKS];
    times->of[POP_HOST_OUTSIDE_MPI] = outside_mpi / NANOSECONDS / times->of[POP_WORKERS];
    times->of[POP_HOST_OWN_AVG] = (outside_mpi - of[TALP_GPU_RUNTIME]) / NANOSECONDS / times->of[POP_WORKERS];
    if (of[TALP_RANKS] <= 1)
        times->of[POP_HOST_OWN_MAX] = times->of[POP_HOST_OWN_AVG];
}

static void store_region(Sink *sink, const char *region, const double *of) {
    PopTimes times = pop_times_blank();
    times.origin = ORIGIN_REPORTED;
    times.of[POP_RUNTIME] = of[TALP_ELAPSED] / NANOSECONDS;
    times.of[POP_WORKERS] = if_positive(of[TALP_CPUS]);
    times.of[POP_USEFUL_AVG] = of[TALP_USEFUL] / NANOSECONDS / times.of[POP_WORKERS];
    times.of[POP_INSTRUCTIONS] = if_positive(of[TALP_INSTRUCTIONS]); // 0 means not measured
    times.of[POP_CYCLES] = if_positive(of[TALP_CYCLES]);
    if (is_mpi_alone(of)) {
        const double most = isnan(of[TALP_MAX_USEFUL]) ? of[TALP_ELAPSED] - of[TALP_MIN_MPI] : of[TALP_MAX_USEFUL];
        times.of[POP_USEFUL_MAX] = if_positive(most) / NANOSECONDS;
        pop_times_write_reported(sink, region, "load_balance", of[TALP_MPI_BALANCE], MODEL);
        pop_times_write_reported(sink, region, "communication", of[TALP_MPI_COMMUNICATION], MODEL);
    }
    if (of[TALP_GPUS] > 0 && !isnan(of[TALP_KERNELS]))
        take_devices(of, &times);
    pop_times_write(sink, region, &times, MODEL);
    // TALP fills in the device's rows even where there is none.
    const bool lacks_device = of[TALP_GPUS] < 1 && !(of[TALP_GPU_RUNTIME] > 0);
    for (TalpField field = TALP_PARALLEL; field < (lacks_device ? TALP_OFFLOAD : TALP_FIELD_COUNT); field++)
        pop_times_write_reported(sink, region, fields[field].metric, of[field], MODEL);
}

// TALP prints two decimals, so rounding explains this much in a product of up to three.
static bool differs(double left, double right) {
    return fabs(left - right) > 0.021;
}

static void note_rows(Sink *sink, const double *of) {
    static const struct {
        TalpField whole, first, last;
    } products[] = {{TALP_MPI_PARALLEL, TALP_MPI_COMMUNICATION, TALP_MPI_BALANCE},
                    {TALP_MPI_BALANCE, TALP_MPI_BALANCE_IN, TALP_MPI_BALANCE_OUT},
                    {TALP_OMP_PARALLEL, TALP_OMP_BALANCE, TALP_OMP_SERIALISATION},
                    {TALP_GPU_PARALLEL, TALP_GPU_BALANCE, TALP_GPU_ORCHESTRATION}};
    for (size_t i = 0; i < COUNT_OF(products); i++) {
        double product = 1;
        for (TalpField part = products[i].first; part <= products[i].last; part++)
            product *= of[part];
        if (differs(product, of[products[i].whole])) {
            sink_note(sink, "pop", CONTRADICTS ": its %s, %g, is not the product of its parts, %.2f.",
                      fields[products[i].whole].key, of[products[i].whole], product);
            return;
        }
    }
}

// Of the whole run only: ranks may enter any other region unequally, so its times need not add up.
static void note_contradiction(Sink *sink, const TalpReport *report, const double *of) {
    const double total = sum_times(of, TALP_USEFUL), parallel = of[TALP_USEFUL] / total;
    const double covered = total / if_positive(of[TALP_CPUS] * of[TALP_ELAPSED]);
    const double by_process = report->process_useful / if_positive(report->process_total);
    const bool is_copy =
        of[TALP_SERIAL] > 0 && !(fabs(of[TALP_SERIAL] - of[TALP_SCHEDULING]) > 0) && !isnan(of[TALP_SCHEDULING]);
    const bool has_all_times = !isnan(of[TALP_MPI]) && !report->has_lost_times;
    if (has_all_times && !isnan(parallel) && fabs(covered - 1) > 0.05)
        sink_note(sink, "pop", CONTRADICTS ": its times add up to %s of CPUs x elapsed time%s.",
                  number_percent(covered).text,
                  is_copy ? ", and its OpenMP serialisation time is a copy of the scheduling time" : "");
    else if (has_all_times && differs(parallel, of[TALP_PARALLEL]))
        sink_note(sink, "pop", CONTRADICTS ": it prints a parallel efficiency of %g, but its times give %.4f.",
                  of[TALP_PARALLEL], parallel);
    else
        note_rows(sink, of);
    const double on_devices = of[TALP_KERNELS] / if_positive(of[TALP_GPUS] * of[TALP_ELAPSED]);
    if (differs(on_devices, of[TALP_GPU_PARALLEL]))
        sink_note(sink, "pop", CONTRADICTS ": it prints a GPU parallel efficiency of %g, but its times give %.4f.",
                  of[TALP_GPU_PARALLEL], on_devices);
    if (differs(by_process, of[TALP_PARALLEL]))
        sink_note(sink, "pop", "TALP's per-process records give a parallel efficiency of %.4f, not the %g it prints.",
                  by_process, of[TALP_PARALLEL]);
}

static size_t find_whole(const TalpReport *report) {
    size_t whole = NO_INDEX;
    for (size_t i = 0; i < report->names.count; i++)
        if (text_equal(report->names.items[i], "Global") ||
            (whole == NO_INDEX && talp_report_is_whole(report->names.items[i])))
            whole = i;
    return whole;
}

static void describe_run(Sink *sink, Run *run, const TalpReport *report, const double *of) {
    if (of[TALP_RANKS] >= 0) {
        run->ranks = (int)fmax(of[TALP_RANKS], 1); // 0 without MPI
        run->threads = of[TALP_CPUS] > 0 ? (int)ceil(of[TALP_CPUS] / run->ranks) : 0;
    }
    if (of[TALP_NODES] > 0)
        sink_set(sink, "nodes", number_exact(of[TALP_NODES]).text);
    if (of[TALP_GPUS] > 0)
        sink_set(sink, "gpus", number_exact(of[TALP_GPUS]).text);
    if (report->dlb_version && *report->dlb_version)
        sink_set(sink, "dlb_version", report->dlb_version);
}

// The times are added and divided before the sink sees them.
static void check_values(TalpReport *report, double *of, Sink *sink) {
    const double noise = 0.01 * of[TALP_ELAPSED] * fmax(of[TALP_CPUS], 1);
    for (TalpField field = 0; field < TALP_FIELD_COUNT; field++) {
        const double given = of[field];
        if (field >= TALP_IMBALANCE && field <= TALP_SERIAL && given < 0 && given > -noise)
            continue; // TALP takes these as differences, which timer noise can push below 0
        const bool is_counter = field == TALP_CYCLES || field == TALP_INSTRUCTIONS;
        of[field] = field <= TALP_GPUS
                        ? doubts_whole(sink_doubts(sink), fields[field].key, given)
                        : (is_counter ? doubts_total : doubts_amount)(sink_doubts(sink), fields[field].key, 0, given);
        report->has_lost_times |=
            field >= TALP_USEFUL && field <= TALP_GPU_RUNTIME && isnan(of[field]) && !isnan(given);
    }
}

bool talp_report_store(TalpReport *report, Sink *sink, Error *error) {
    if (report->regions.count == 0)
        return true;
    const size_t whole = find_whole(report);
    const double *of = report->regions.items[whole == NO_INDEX ? 0 : whole].of;
    Run *run = sink_begin_run(sink, "talp");
    for (size_t i = 0; i < report->regions.count; i++)
        check_values(report, report->regions.items[i].of, sink);
    describe_run(sink, run, report, of);
    for (size_t i = 0; i < report->regions.count; i++) {
        const char *name = report->names.items[i], *own = text_equal(name, REGION_ALL) ? "all (region)" : name;
        store_region(sink, i == whole ? REGION_ALL : own, report->regions.items[i].of);
    }
    if (whole == NO_INDEX) {
        sink_note(sink, "pop", "TALP reported no Global region; name one of its others with --region.");
    } else {
        run->wall_s = of[TALP_ELAPSED] / NANOSECONDS;
        note_contradiction(sink, report, of);
    }
    sink_end_run(sink);
    *report = (TalpReport){.arena = report->arena, .doubts = report->doubts};
    return sink_check(sink, error);
}

bool talp_report_add(TalpReport *report, const char *name, const TalpRegion *region, Sink *sink, Error *error) {
    if (!*name)
        return error_set(error, "a region has no name; copy all of TALP's output");
    if (isnan(region->of[TALP_PARALLEL]) && isnan(region->of[TALP_USEFUL]))
        return error_set(error, "region %.60s has no parallel efficiency or useful time; copy all of TALP's output",
                         name);
    name = text_equal_nocase(name, "Global") ? "Global" : name;
    if (names_add(&report->names, report->arena, name) < report->regions.count) {
        if (!talp_report_store(report, sink, error))
            return false;
        names_add(&report->names, report->arena, name);
    }
    ARENA_PUSH(report->arena, &report->regions, *region);
    return true;
}

bool talp_report_complete(TalpReport *report, const char *name, const TalpRegion *region, Sink *sink, Error *error) {
    const size_t index = names_find(&report->names, name);
    if (index == NO_INDEX || !isnan(report->regions.items[index].of[TALP_USEFUL]))
        return talp_report_add(report, name, region, sink, error);
    for (TalpField field = 0; field < TALP_FIELD_COUNT; field++)
        if (!isnan(region->of[field]))
            report->regions.items[index].of[field] = region->of[field];
    return true;
}
