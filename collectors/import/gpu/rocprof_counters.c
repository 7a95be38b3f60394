#include "collectors/import/gpu/rocprof_counters.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum { NAME_LIMIT = 160, WAVE_LANES = 64, MATRIX_FLOPS = 512, LINE_BYTES = 64, HALF_LINE_BYTES = 32, KIB = 1024 };

#define MATRIX_OPERATIONS "SQ_INSTS_VALU_MFMA_MOPS_"

size_t rocprof_counter(GpuProfile *profile, const char *name) {
    char own[NAME_LIMIT + sizeof "_sum"] = "";
    size_t length = 0;
    for (; name[length] && name[length] != '[' && length < NAME_LIMIT; length++)
        own[length] = (char)(name[length] == ' ' ? '_' : text_upper(name[length]));
    if (name[length] == '[' || text_ends(own, "_SUM"))
        memcpy(own + length - (name[length] == '[' ? 0 : strlen("_SUM")), "_sum", sizeof "_sum");
    const size_t known = names_find(&profile->counters, own);
    return known != NO_INDEX                    ? known
           : gpu_profile_is_count(profile, own) ? names_add(&profile->counters, &profile->arena, own)
                                                : NO_INDEX;
}

// NAME or NAME_sum.
static double total(const GpuProfile *profile, const GpuRegion *region, const char *prefix, const char *event) {
    char name[NAME_LIMIT];
    snprintf(name, sizeof name, "%s%s_sum", prefix, event);
    size_t counter = names_find(&profile->counters, name);
    if (counter == NO_INDEX) {
        name[strlen(name) - strlen("_sum")] = '\0';
        counter = names_find(&profile->counters, name);
    }
    return gpu_profile_total(region, counter);
}

static double flops(const GpuProfile *profile, const GpuRegion *region, const char *type) {
    double sum = WAVE_LANES * (total(profile, region, "SQ_INSTS_VALU_ADD_", type) +
                               total(profile, region, "SQ_INSTS_VALU_MUL_", type) +
                               2 * total(profile, region, "SQ_INSTS_VALU_FMA_", type));
    if (!isnan(sum))
        gpu_profile_add(&sum, WAVE_LANES * total(profile, region, "SQ_INSTS_VALU_TRANS_", type));
    const double on_matrices = MATRIX_FLOPS * total(profile, region, MATRIX_OPERATIONS, type);
    if (on_matrices > 0)
        gpu_profile_add(&sum, on_matrices);
    return sum;
}

// If the matrix units ran and no FLOPs of theirs are counted, as with integers, the others would mislead.
static void derive_flops(GpuProfile *profile, GpuRegion *region) {
    static const struct {
        const char *type;
        WorkPrecision precision;
    } types[] = {{"F64", WORK_FP64},  {"F32", WORK_FP32}, {"XF32", WORK_TF32}, {"F16", WORK_FP16},
                 {"BF16", WORK_BF16}, {"F8", WORK_FP8},   {"F6F4", WORK_FP8}};
    bool has_matrix_flops = false, uses_matrices = false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        has_matrix_flops |= total(profile, region, MATRIX_OPERATIONS, types[i].type) > 0;
    for (size_t i = 0; i < profile->counters.count; i++)
        uses_matrices |= strstr(profile->counters.items[i], "_MFMA") && gpu_profile_total(region, i) > 0;
    if (uses_matrices && !has_matrix_flops) {
        gpu_profile_note(
            profile, "",
            "Kernels that use the matrix units have no FLOPs here, unless the file counts those as " MATRIX_OPERATIONS
            "* of a floating-point type.");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(types); i++)
        gpu_profile_add(&region->work.flops[types[i].precision], flops(profile, region, types[i].type));
}

// A request moves 32 or 64 bytes, and on the MI300 series also 128, which TCC_BUBBLE counts.
static double memory_bytes(const GpuProfile *profile, const GpuRegion *region, const char *port) {
    const double reads = total(profile, region, port, "RDREQ"), writes = total(profile, region, port, "WRREQ");
    return LINE_BYTES * reads - HALF_LINE_BYTES * total(profile, region, port, "RDREQ_32B") + HALF_LINE_BYTES * writes +
           HALF_LINE_BYTES * total(profile, region, port, "WRREQ_64B");
}

static void derive_bytes(const GpuProfile *profile, GpuRegion *region) {
    KernelWork *work = &region->work;

    const double choices[] = {
        KIB * (total(profile, region, "", "FETCH_SIZE") + total(profile, region, "", "WRITE_SIZE")),
        KIB * (total(profile, region, "", "FETCHSIZE") + total(profile, region, "", "WRITESIZE")),
        memory_bytes(profile, region, "TCC_EA_"),
        memory_bytes(profile, region, "TCC_EA0_") + LINE_BYTES * total(profile, region, "TCC_", "BUBBLE"),
    };
    for (size_t i = 0; i < COUNT_OF(choices) && isnan(work->bytes[WORK_DRAM]); i++)
        work->bytes[WORK_DRAM] = choices[i];
    // Lines are of 64 bytes up to the MI200 series, which these counters' names tell from later ones.
    if (isnan(total(profile, region, "TCC_EA_", "RDREQ")))
        return;
    work->bytes[WORK_L1] = LINE_BYTES * total(profile, region, "TCP_", "TOTAL_CACHE_ACCESSES");
    work->bytes[WORK_L2] =
        LINE_BYTES * (total(profile, region, "TCP_TCC_", "READ_REQ") + total(profile, region, "TCP_TCC_", "WRITE_REQ") +
                      total(profile, region, "TCP_TCC_", "ATOMIC_WITH_RET_REQ") +
                      total(profile, region, "TCP_TCC_", "ATOMIC_WITHOUT_RET_REQ"));
}

void rocprof_derive(GpuProfile *profile) {
    for (size_t i = 0; i < profile->regions.count; i++) {
        GpuRegion *region = &profile->regions.items[i];
        region->cycles = total(profile, region, "GRBM_", "GUI_ACTIVE");
        derive_flops(profile, region);
        derive_bytes(profile, region);
    }
    profile->work_note = "FLOPs count all 64 lanes of a wavefront, active or not, and include matrix instructions, in "
                         "the precisions that the file counts; the time is the kernels' own, under rocprof.";
}
