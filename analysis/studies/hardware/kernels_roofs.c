#include "analysis/studies/hardware/kernels.h"

#include <math.h>

#include "analysis/studies/host_count.h"
#include "base/text.h"

typedef struct {
    const CeilingList *ceilings;
    double units;                       // hosts or devices
    int threads;                        // on each; 0 for all of it
    bool is_between, is_wider, is_over; // how some ceiling's threads differ
    bool is_typed;
} RoofScaling;

// More threads give no more than in proportion, and no more than yet more threads do. So this stays an upper bound.
static double scaled(RoofScaling *scaling, const char *name) {
    const CeilingList *all = scaling->ceilings;
    const Ceiling *above = ceilings_choose(all, name, scaling->threads), *below = NULL;
    double value = above ? above->value : (double)NAN;
    if (above && scaling->threads && above->threads != scaling->threads) {
        for (const Ceiling *other = all->items; other < all->items + all->count; other++)
            if (text_equal(other->name, name) && other->threads && other->threads < scaling->threads &&
                (!below || other->threads > below->threads))
                below = other;
        if (above->threads && above->threads < scaling->threads)
            scaling->is_over = true;
        else if (below)
            value = fmin(value, below->value * scaling->threads / below->threads);
        scaling->is_between |= below && below->threads != above->threads;
        scaling->is_wider |= !below;
    }
    scaling->is_typed |= above && above->origin == ORIGIN_TYPED;
    return value > 0 ? value * 1e9 * scaling->units : (double)NAN;
}

static const char *describe(const RoofScaling *scaling, const char *label, const char *unit, Arena *arena) {
    const char *times = scaling->units > 1 ? arena_format(arena, ", times %.0f %ss", scaling->units, unit) : "";
    if (scaling->is_over)
        return arena_format(arena,
                            "%s: that is more threads than any ceiling has, so the roofs are a whole node's%s. If the "
                            "run had more nodes, set nodes=N.",
                            label, times);
    if (scaling->is_wider)
        return arena_format(arena, "%s: the roofs are a whole node's%s, so too high if the run used less of it.", label,
                            times);
    if (scaling->is_between)
        return arena_format(arena, "%s: the roofs are those of fewer threads in proportion, capped by those of more%s.",
                            label, times);
    return *times ? arena_format(arena, "%s: the roofs are one %s's%s.", label, unit, times) : NULL;
}

Roofs kernels_roofs(const Analysis *analysis, const Run *run, const char *machine, const CeilingList *ceilings,
                    double devices) {
    Arena *arena = analysis->arena;
    const bool is_gpu = devices >= 1;
    RoofScaling scaling = {ceilings, is_gpu ? devices : fmax(host_count_of(analysis->store, run), 1)};
    if (!is_gpu && run->ranks > 0)
        scaling.units = fmin(scaling.units, run->ranks);
    if (!is_gpu && (run->ranks || run->threads))
        scaling.threads = (int)fmin(ceil((double)MAX_OF(run->ranks, 1) * MAX_OF(run->threads, 1) / scaling.units), 1e9);
    Roofs roofs = {.machine = machine, .label = *machine ? machine : "unnamed machine"};
    // The narrow formats run on AMD's matrix units, whose ceilings have these names.
    static const char *const on_matrix_units[WORK_PRECISION_COUNT] = {
        [WORK_TF32] = "mfma_xf32", "mfma_f16", "mfma_bf16", "mfma_f8"};
    for (WorkPrecision precision = 0; precision < WORK_PRECISION_COUNT; precision++)
        roofs.peak[precision] =
            fmax(scaled(&scaling, work_precision_name(precision)),
                 on_matrix_units[precision] ? scaled(&scaling, on_matrix_units[precision]) : (double)NAN);
    for (WorkLevel level = 0; level < WORK_ANY; level++)
        roofs.bandwidth[level] = scaled(&scaling, work_level_name(level));
    const char *unit = is_gpu ? "device" : "node";
    if (scaling.threads)
        roofs.label = arena_format(arena, "%s, %s%d thread%s", roofs.label,
                                   scaling.units > 1 ? arena_format(arena, "%.0f x ", scaling.units) : "",
                                   scaling.threads, text_plural((size_t)scaling.threads));
    else if (scaling.units > 1)
        roofs.label = arena_format(arena, "%s, %.0f %ss", roofs.label, scaling.units, unit);
    roofs.how = ceilings->count ? describe(&scaling, roofs.label, unit, arena) : NULL;
    roofs.is_typed = scaling.is_typed;
    return roofs;
}
