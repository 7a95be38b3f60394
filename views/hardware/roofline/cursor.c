// What the plot and the table say about the kernel under the cursor.
#include <math.h>

#include "base/number.h"
#include "base/text.h"
#include "views/hardware/roofline/roofline.h"

typedef struct {
    const RooflinePoints *kernels;
    bool is_by_column;
} RooflineCursor;

static const RooflinePoint *point_at(const RooflineCursor *cursor, Spot spot) {
    return cursor->kernels->items[cursor->is_by_column ? spot.column : spot.row];
}

static NumberText giga(double value) {
    return number_real(value / 1e9);
}

// The outermost cache whose roof is above a point that is above its own, or WORK_ANY.
static WorkLevel sheltering_cache(const Kernel *kernel) {
    for (int level = (int)kernel->level - 1; level >= 0 && kernel->rate <= kernel->peak; level--)
        if (kernel->rate <= kernel->own_roofs->bandwidth[level] * kernel->intensity)
            return (WorkLevel)level;
    return WORK_ANY;
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const RooflinePoint *point = point_at(context, spot);
    const Kernel *kernel = &point->kernel;
    buffer_format(out, "%s%s: %s GFLOP/s", point->label, point->where, giga(kernel->rate).text);
    if (kernel->obstacle) {
        buffer_format(out, "; %s", kernel->obstacle);
        return;
    }
    Arena scratch = {0};
    buffer_format(out, ", %s of the %s roof", kernels_efficiency_words(kernel, &scratch),
                  kernel->bound == BOUND_MEMORY    ? kernels_level_title(kernel->level)
                  : kernel->bound == BOUND_COMPUTE ? "compute"
                                                   : "lower");
    arena_free(&scratch);
    if (kernel->efficiency > 1 && sheltering_cache(kernel) != WORK_ANY)
        buffer_format(out, ", but under that of %s", kernels_level_title(sheltering_cache(kernel)));
    else if (kernel->work.seconds > 0)
        buffer_format(out, ", for %s", number_seconds(kernel->work.seconds).text);
}

static void explain_inputs(const Kernel *kernel, Buffer *out) {
    const KernelWork *work = &kernel->work;
    if (isnan(kernel->flops))
        buffer_format(out, "rate = %s GFLOP/s, as given\n", giga(kernel->rate).text);
    else
        buffer_format(out, "rate = FLOPs / time = %s / %s = %s GFLOP/s\n", number_count(kernel->flops).text,
                      number_seconds(work->seconds).text, giga(kernel->rate).text);
    if (!isnan(kernel->bytes))
        buffer_format(out, "intensity = FLOPs / %s bytes = %s / %s = %s FLOP/byte\n",
                      kernels_level_title(kernel->counted_at), number_count(kernel->flops).text,
                      number_count(kernel->bytes).text, number_real(kernel->intensity).text);
    else if (!isnan(kernel->intensity))
        buffer_format(out, "intensity = %s FLOP/byte, as given\n", number_real(kernel->intensity).text);
    if (work->source && *work->source)
        buffer_format(out, "These are from %s.\n", work->source);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const RooflinePoint *point = point_at(context, spot);
    const Kernel *kernel = &point->kernel;
    buffer_format(out, "%s in run %lld, under the roofs of %s\n\n", kernel->name, (long long)kernel->run->id,
                  kernel->own_roofs->label);
    if (kernel->own_roofs->how)
        buffer_format(out, "%s\n\n", kernel->own_roofs->how);
    explain_inputs(kernel, out);
    if (kernel->obstacle) {
        buffer_format(out, "\nIt has no efficiency: %s.", kernel->obstacle);
        return;
    }
    buffer_format(out, "\nattainable = min(peak, %s bandwidth x intensity) = min(%s, %s x %s) = %s GFLOP/s\n",
                  kernels_level_title(kernel->level), giga(kernel->peak).text, giga(kernel->bandwidth).text,
                  number_real(kernel->intensity).text, giga(kernel->attainable).text);
    buffer_format(out, "efficiency = %s = %s\n",
                  kernel->attainable > 0 ? "rate / attainable" : "bytes / time / bandwidth, as it has no FLOPs",
                  number_percent(kernel->efficiency).text);
    if (kernel->baseline)
        buffer_format(out, "relative = that / %s on %s = %s\n", number_percent(kernel->baseline->efficiency).text,
                      kernel->baseline->roofs->label, number_fixed(kernel->relative, 2).text);
    if (kernel->least_efficiency < kernel->most_efficiency)
        buffer_format(out, "The counts are inexact, and allow %s to %s.\n",
                      number_percent(kernel->least_efficiency).text, number_percent(kernel->most_efficiency).text);
    if (kernel->bound == BOUND_UNKNOWN) {
        buffer_add(out, "\nThey also allow either bound. Declare its work with perfkin_work to tell which.");
        return;
    }
    buffer_format(out, "\nThe roofs meet at %s FLOP/byte, so it is %s bound. ",
                  number_real(kernel->peak / kernel->bandwidth).text, kernels_bound_name(kernel->bound));
    buffer_add(out, kernel->efficiency > 1 ? "It is above its roof: its data may stay in a cache, or the counts or the "
                                             "ceilings are wrong."
                    : kernel->bound == BOUND_MEMORY
                        ? "To raise its roof, move fewer bytes. A gap below it points to latency or scattered accesses."
                        : "A gap below the roof points to scalar code, few FMAs, divisions or dependent operations.");
}

static void follow(const void *context, Spot spot, Link *link) {
    const Kernel *kernel = &point_at(context, spot)->kernel;
    if (link->key == ROOFLINE_BASELINE_KEY) {
        const char *present = options_text(&link->from->options, "baseline");
        link_change(link);
        link_set(link, "baseline",
                 present && text_equal_nocase(present, kernel->roofs->machine) ? NULL : kernel->roofs->machine);
    } else {
        link_open(link, run_has(kernel->run, "profile") ? "regions" : "summary");
        link_add_run(link, kernel->run->id);
    }
}

void roofline_serve_cursor(Page *page, Block *block, const RooflinePoints *kernels, bool is_by_column) {
    block->context = arena_copy(&page->arena, &(RooflineCursor){kernels, is_by_column}, 1, sizeof(RooflineCursor));
    block->detail = describe;
    block->explain = explain;
    block->link = follow;
}
