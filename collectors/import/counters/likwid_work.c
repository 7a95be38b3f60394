#include "collectors/import/counters/likwid_work.h"

#include <math.h>

#include "base/text.h"
#include "collectors/import/counters/counter_run.h"

// The slot counts through the precisions and then the levels.
static const struct {
    const char *metric;
    size_t slot;
} sources[] = {
    {"DP MFLOP/s", WORK_FP64},
    {"DP [MFLOP/s]", WORK_FP64},
    {"SP MFLOP/s", WORK_FP32},
    {"SP [MFLOP/s]", WORK_FP32},
    {"HP [MFLOP/s]", WORK_FP16},
    {"BF16 [MFLOP/s]", WORK_BF16},
    {"Memory bandwidth [MByte/s]", WORK_PRECISION_COUNT + WORK_DRAM},
    {"L2 bandwidth [MBytes/s]", WORK_PRECISION_COUNT + WORK_L2},
    {"L3 bandwidth [MBytes/s]", WORK_PRECISION_COUNT + WORK_L3},
    {"Memory bandwidth [MBytes/s]", WORK_PRECISION_COUNT + WORK_DRAM},
};

static double *amount_of(KernelWork *work, size_t slot) {
    return slot < WORK_PRECISION_COUNT ? &work->flops[slot] : &work->bytes[slot - WORK_PRECISION_COUNT];
}

void likwid_work_next_group(LikwidWork *work) {
    work->runtimes.count = 0;
    work->longest = 0;
    work->group++;
}

static void add_rate(LikwidWork *work, const char *name, size_t slot, double rate, Arena *arena) {
    const size_t index = names_add(&work->names, arena, name);
    if (index == work->regions.count)
        ARENA_PUSH(arena, &work->regions,
                   (LikwidRegion){work_blank(work->names.items[index], ORIGIN_REPORTED, "LIKWID")});
    LikwidRegion *region = &work->regions.items[index];
    double *amount = amount_of(&region->per_second, slot);
    if (!region->groups[slot]) {
        if (isnan(work_flops(&region->per_second)))
            region->per_second.seconds = work->longest;
        region->groups[slot] = work->group + 1;
        *amount = 0;
    }
    if (region->groups[slot] == work->group + 1)
        *amount += rate;
}

void likwid_work_add(LikwidWork *work, const char *region, const char *metric, size_t place, double value,
                     Arena *arena) {

    if (text_equal(metric, LIKWID_RUNTIME)) {
        while (work->runtimes.count <= place)
            ARENA_PUSH(arena, &work->runtimes, 0);
        work->runtimes.items[place] = value;
        work->longest = fmax(work->longest, value);
    }
    for (size_t i = 0; i < COUNT_OF(sources) && place < work->runtimes.count && work->longest > 0; i++)
        if (text_equal_nocase(metric, sources[i].metric) && work->runtimes.items[place] != 0) // else it has no rate
            add_rate(work, region ? region : REGION_ALL, sources[i].slot,
                     1e6 * value * work->runtimes.items[place] / work->longest, arena);
}

void likwid_work_write(const LikwidWork *work, Sink *sink) {
    for (size_t i = 0; i < work->regions.count; i++) {
        KernelWork total = work->regions.items[i].per_second;
        for (size_t k = 0; k < WORK_PRECISION_COUNT; k++)
            total.flops[k] *= total.seconds;
        bool has_bytes = false;
        for (size_t k = 0; k < WORK_LEVEL_COUNT; k++)
            has_bytes |= !isnan(total.bytes[k] *= total.seconds);
        if (has_bytes || !isnan(work_flops(&total)))
            work_write(sink, &total);
    }
}

const char *likwid_work_metric_name(const char *label, int group, Arena *arena) {
    return arena_format(arena, "likwid.%s%s", counter_run_slug(label, arena),
                        group > 1 ? arena_format(arena, "_group%d", group) : "");
}
