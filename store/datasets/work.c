#include "store/datasets/work.h"

#include <math.h>

#include "base/text.h"

static const struct {
    const char *figure;
    size_t offset;
} quantities[] = {
    {"work.flops.fp64", offsetof(KernelWork, flops[WORK_FP64])},
    {"work.flops.fp32", offsetof(KernelWork, flops[WORK_FP32])},
    {"work.flops.tf32", offsetof(KernelWork, flops[WORK_TF32])},
    {"work.flops.fp16", offsetof(KernelWork, flops[WORK_FP16])},
    {"work.flops.bf16", offsetof(KernelWork, flops[WORK_BF16])},
    {"work.flops.fp8", offsetof(KernelWork, flops[WORK_FP8])},
    {"work.bytes.l1", offsetof(KernelWork, bytes[WORK_L1])},
    {"work.bytes.l2", offsetof(KernelWork, bytes[WORK_L2])},
    {"work.bytes.l3", offsetof(KernelWork, bytes[WORK_L3])},
    {"work.bytes.dram", offsetof(KernelWork, bytes[WORK_DRAM])},
    {"work.bytes", offsetof(KernelWork, bytes[WORK_ANY])},
    {"work.seconds", offsetof(KernelWork, seconds)},
    {"work.intensity", offsetof(KernelWork, intensity)},
    {"work.rate", offsetof(KernelWork, rate)},
    {"work.devices", offsetof(KernelWork, devices)},
};

static double *quantity_of(KernelWork *work, size_t index) {
    return (double *)((char *)work + quantities[index].offset);
}

KernelWork work_blank(const char *region, Origin origin, const char *source) {
    KernelWork work = {.region = region, .origin = origin, .source = source};
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        *quantity_of(&work, i) = NAN;
    return work;
}

void work_write(Sink *sink, const KernelWork *work) {
    KernelWork copy = *work;
    for (size_t i = 0; i < COUNT_OF(quantities); i++)
        sink_figure(sink,
                    &(Figure){work->region, quantities[i].figure, *quantity_of(&copy, i), work->origin, work->source});
}

WorkList work_read(Store *store, Arena *arena, int64_t run) {
    WorkList works = {0};
    const FigureList figures = read_figures(store, arena, run);
    for (size_t i = 0; i < figures.count; i++) {
        const Figure *figure = &figures.items[i];
        for (size_t j = 0; j < COUNT_OF(quantities); j++) {
            if (!text_equal(figure->name, quantities[j].figure))
                continue;
            if (!works.count || !text_equal(works.items[works.count - 1].region, figure->region))
                ARENA_PUSH(arena, &works, work_blank(figure->region, figure->origin, figure->model));
            *quantity_of(&works.items[works.count - 1], j) = figure->value;
        }
    }
    return works;
}

const KernelWork *work_find(const WorkList *works, const char *region) {
    for (size_t i = 0; i < works->count; i++)
        if (text_equal(works->items[i].region, region))
            return &works->items[i];
    return NULL;
}

double work_flops(const KernelWork *work) {
    double sum = NAN;
    for (size_t i = 0; i < WORK_PRECISION_COUNT; i++)
        sum = run_join(AGGREGATE_SUM, sum, work->flops[i]);
    return sum;
}

double work_rate(const KernelWork *work) {
    const double flops = work_flops(work);
    return !isnan(flops) && work->seconds > 0 ? flops / work->seconds : work->rate;
}

const char *work_precision_name(WorkPrecision precision) {
    static const char *const names[WORK_PRECISION_COUNT] = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8"};
    return names[precision];
}

const char *work_level_name(WorkLevel level) {
    static const char *const names[WORK_LEVEL_COUNT] = {"l1", "l2", "l3", "dram", "any"};
    return names[level];
}
