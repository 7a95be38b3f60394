// Times, work and peaks from the metrics of Nsight Compute that ncu.rules lets in.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "collectors/import/gpu/ncu.h"

enum { NAME_LIMIT = 160, SECTOR_BYTES = 32 };

#define TENSOR "sm__ops_path_tensor_src_"
#define SM_CLOCK "sm__cycles_elapsed.avg.per_second"
#define DRAM_CLOCK "dram__cycles_elapsed.avg.per_second"
#define OPERATION "__sass_thread_inst_executed_op_"

// A peak is so many operations or bytes a cycle, on a clock.
static const struct {
    const char *name, *per_cycle, *clock;
    double factor;
    bool is_compute;
} peaks[] = {
    {"fp64", "sm" OPERATION "dfma_pred_on.sum.peak_sustained", SM_CLOCK, 2, true},
    {"fp32", "sm" OPERATION "ffma_pred_on.sum.peak_sustained", SM_CLOCK, 2, true},
    {"fp16", TENSOR "fp16_dst_fp32.sum.peak_sustained", SM_CLOCK, 1, true},
    {"bf16", TENSOR "bf16_dst_fp32.sum.peak_sustained", SM_CLOCK, 1, true},
    {"tf32", TENSOR "tf32_dst_fp32.sum.peak_sustained", SM_CLOCK, 1, true},
    {"fp8", TENSOR "fp8.sum.peak_sustained", SM_CLOCK, 1, true},
    {"l1", "l1tex__t_bytes.sum.peak_sustained", "l1tex__cycles_elapsed.avg.per_second", 1},
    {"l2", "lts__t_bytes.sum.peak_sustained", "lts__cycles_elapsed.avg.per_second", 1},
    {"dram", "dram__bytes.sum.peak_sustained", DRAM_CLOCK, 1},
};

static double value(const Ncu *ncu, const NcuLaunch *launch, const char *name) {
    const size_t index = names_find(&ncu->metrics, name);
    return index < launch->values.count ? launch->values.items[index] : (double)NAN;
}

static double either(double first, double second) {
    return isnan(first) ? second : first;
}

static double rollup(const Ncu *ncu, const NcuLaunch *launch, const char *counter, const char *suffix) {
    char name[NAME_LIMIT];
    snprintf(name, sizeof name, "%s%s", counter, suffix);
    return value(ncu, launch, name);
}

// There is one GPU, so all rollups of its time are the same.
static double duration(const Ncu *ncu, const NcuLaunch *launch) {
    static const char *const clocks[] = {"gpu__time_duration", "gpu__time_active"};
    static const char *const rollups[] = {".sum", ".avg", ".max", ".min"};
    double seconds = NAN;
    for (size_t i = 0; i < COUNT_OF(clocks) * COUNT_OF(rollups) && isnan(seconds); i++)
        seconds = rollup(ncu, launch, clocks[i / COUNT_OF(rollups)], rollups[i % COUNT_OF(rollups)]);
    return seconds;
}

// The roofline sections collect rates only, from which the count follows.
static double total(const Ncu *ncu, const NcuLaunch *launch, const char *counter) {
    const double clock =
        either(value(ncu, launch, "smsp__cycles_elapsed.avg.per_second"), value(ncu, launch, SM_CLOCK));
    const double per_cycle = text_starts(counter, "sm") ? rollup(ncu, launch, counter, ".sum.per_cycle_elapsed") : NAN;
    const double rate = either(rollup(ncu, launch, counter, ".sum.per_second"), per_cycle * clock);
    return either(rollup(ncu, launch, counter, ".sum"), rate * duration(ncu, launch));
}

static double operations(const Ncu *ncu, const NcuLaunch *launch, char precision, const char *kind) {
    char by_sm[NAME_LIMIT / 2], by_partition[NAME_LIMIT / 2];
    snprintf(by_sm, sizeof by_sm, "sm" OPERATION "%c%s_pred_on", precision, kind);
    snprintf(by_partition, sizeof by_partition, "smsp" OPERATION "%c%s_pred_on", precision, kind);
    return either(total(ncu, launch, by_sm), total(ncu, launch, by_partition));
}

static double flops(const Ncu *ncu, const NcuLaunch *launch, char precision) {
    return operations(ncu, launch, precision, "add") + operations(ncu, launch, precision, "mul") +
           2 * operations(ncu, launch, precision, "fma");
}

// A path's count contains those for each type of result, and those the dense and the sparse ones.
static double tensor_flops(const Ncu *ncu, const NcuLaunch *launch, const char *path, int depth) {
    static const char *const parts[][2] = {{"_dst_fp16", "_dst_fp32"}, {"_sparsity_off", "_sparsity_on"}};
    double sum = total(ncu, launch, path);
    for (int level = depth; level < 2 && isnan(sum); level++)
        for (size_t i = 0; i < 2; i++) {
            char part[NAME_LIMIT / 2];
            snprintf(part, sizeof part, "%s%s", path, parts[level][i]);
            gpu_profile_add(&sum, tensor_flops(ncu, launch, part, level + 1));
        }
    return sum;
}

// False if the tensor cores ran and the file does not say how many FLOPs they did. An instruction in half precision
// works on two values, as in ncu's own roofline.
static bool add_flops(const Ncu *ncu, const NcuLaunch *launch, KernelWork *work) {
    double own[WORK_PRECISION_COUNT] = {
        flops(ncu, launch, 'd'), flops(ncu, launch, 'f'), NAN, 2 * flops(ncu, launch, 'h'), NAN, NAN};
    bool has_tensor_flops = false, uses_tensors = false;
    for (WorkPrecision i = 0; i < WORK_PRECISION_COUNT; i++) {
        char path[NAME_LIMIT / 4];
        snprintf(path, sizeof path, TENSOR "%s", work_precision_name(i));
        const double on_tensors = ncu->has_tensors ? tensor_flops(ncu, launch, path, 0) : (double)NAN;
        has_tensor_flops |= on_tensors > 0;
        if (on_tensors > 0)
            gpu_profile_add(&own[i], on_tensors);
    }
    for (size_t i = 0; i < launch->values.count && ncu->has_tensors; i++)
        uses_tensors |= launch->values.items[i] > 0 && strstr(ncu->metrics.items[i], "_tensor") &&
                        !strstr(ncu->metrics.items[i], ".peak_");
    for (size_t i = 0; i < WORK_PRECISION_COUNT; i++)
        work->flops[i] += uses_tensors && !has_tensor_flops ? (double)NAN : launch->count * gpu_profile_flops(own, i);
    return !uses_tensors || has_tensor_flops;
}

static double sectors(const Ncu *ncu, const NcuLaunch *launch, const char *read, const char *written) {
    return SECTOR_BYTES * (total(ncu, launch, read) + total(ncu, launch, written));
}

static void add_work(Ncu *ncu, const NcuLaunch *launch, bool is_first, KernelWork *work) {
    const double dram = either(total(ncu, launch, "dram__bytes_read") + total(ncu, launch, "dram__bytes_write"),
                               sectors(ncu, launch, "dram__sectors_read", "dram__sectors_write"));
    const double l2 = SECTOR_BYTES * total(ncu, launch, "lts__t_sectors");
    const double l1 = SECTOR_BYTES * total(ncu, launch, "l1tex__t_sectors");
    // What one launch lacks is unknown for the kernel, since its time counts.
    for (size_t i = 0; is_first && i < WORK_PRECISION_COUNT; i++)
        work->flops[i] = 0;
    if (is_first)
        work->bytes[WORK_DRAM] = work->bytes[WORK_L2] = work->bytes[WORK_L1] = 0;
    if (!add_flops(ncu, launch, work))
        gpu_profile_note(&ncu->profile, "",
                         "Kernels that use tensor cores have no FLOPs here, unless the file counts those; add "
                         "--metrics regex:" TENSOR ".* to ncu's options.");
    work->bytes[WORK_DRAM] += launch->count * either(total(ncu, launch, "dram__bytes"), dram);
    work->bytes[WORK_L2] += launch->count * either(total(ncu, launch, "lts__t_bytes"), l2);
    work->bytes[WORK_L1] += launch->count * either(total(ncu, launch, "l1tex__t_bytes"), l1);
}

// A count's sum and mean over the GPU's units say the same, so one is kept: the sum, but for active cycles the mean,
// which is all that the details page has.
static bool is_in_fingerprint(const Ncu *ncu, const char *name) {
    if (!gpu_profile_is_count(&ncu->profile, name))
        return false;
    const char *preferred = strstr(name, "__cycles_active.") ? "avg" : "sum";
    char twin[NAME_LIMIT];
    snprintf(twin, sizeof twin, "%.*s%s", (int)(strlen(name) - strlen(preferred)), name, preferred);
    return text_ends(name, preferred) || names_find(&ncu->metrics, twin) == NO_INDEX;
}

// The clocks vary, so each launch counts by its duration.
static void add_ceilings(Ncu *ncu) {
    GpuProfile *profile = &ncu->profile;
    for (size_t i = 0; i < COUNT_OF(peaks); i++) {
        double amount = 0, seconds = 0;
        for (size_t k = 0; k < ncu->launches.count; k++) {
            const NcuLaunch *launch = &ncu->launches.items[k];
            const double peak = value(ncu, launch, peaks[i].per_cycle) * value(ncu, launch, peaks[i].clock);
            const double weight = launch->count * either(duration(ncu, launch), 1);
            amount += peak > 0 ? peaks[i].factor * peak * weight : 0;
            seconds += peak > 0 ? weight : 0;
        }
        if (seconds > 0)
            ARENA_PUSH(&profile->arena, &profile->ceilings,
                       (Ceiling){peaks[i].name, 0, amount / seconds * 1e-9, peaks[i].is_compute, ORIGIN_REPORTED,
                                 "Nsight Compute's peak, at the clock of the profile"});
    }
    if (profile->ceilings.count && !profile->device_name)
        profile->device_name =
            ncu->capability ? arena_format(&profile->arena, "NVIDIA CC %s", ncu->capability) : "NVIDIA GPU";
}

void ncu_finish(Ncu *ncu) {
    GpuProfile *profile = &ncu->profile;
    size_t *counters = ARENA_NEW(&profile->arena, size_t, ncu->metrics.count + 1);
    for (size_t i = 0; i < ncu->metrics.count; i++)
        counters[i] = is_in_fingerprint(ncu, ncu->metrics.items[i])
                          ? names_add(&profile->counters, &profile->arena, ncu->metrics.items[i])
                          : NO_INDEX;
    for (size_t i = 0; i < ncu->metrics.count; i++)
        ncu->has_tensors |= strstr(ncu->metrics.items[i], "_tensor") != NULL;
    for (size_t k = 0; k < ncu->launches.count; k++) {
        const NcuLaunch *launch = &ncu->launches.items[k];
        GpuRegion *region = &profile->regions.items[launch->region];
        const double cycles =
            either(value(ncu, launch, "gpc__cycles_elapsed.max"),
                   either(value(ncu, launch, "sm__cycles_elapsed.max"), value(ncu, launch, "sm__cycles_elapsed.avg")));
        const double seconds = either(duration(ncu, launch), cycles / value(ncu, launch, SM_CLOCK));
        add_work(ncu, launch, !region->time_report, &region->work);
        gpu_profile_time(region, 1, launch->count, isfinite(seconds) ? launch->count * seconds : (double)NAN);
        gpu_profile_add(&region->cycles, launch->count * cycles);
        for (size_t i = 0; i < launch->values.count; i++)
            if (counters[i] != NO_INDEX)
                gpu_profile_count(region, counters[i], k, launch->count, launch->count * launch->values.items[i]);
    }
    add_ceilings(ncu);
    if (ncu->metrics.count == 0)
        gpu_profile_note(profile, "", "No time or count is among the file's metrics; use ncu's --page raw, unchanged.");
    profile->work_note = "FLOPs are additions, multiplications, fused multiply-adds and tensor operations, in the "
                         "precisions that the file counts; the time is the kernels' own, under Nsight Compute.";
    gpu_profile_note(profile, "profile",
                     "Nsight Compute runs kernels one at a time, by default with cold caches and a fixed clock.");
}
