#include <math.h>
#include <string.h>

#include "views/hardware/roofline/roofline.h"
#include "views/widgets/plot.h"

enum { ROOFS_LIMIT = 8 }; // sets of them in one plot

typedef struct {
    Plot *plot;
    double unit;               // of the y axis, in FLOP/s
    double left, right, floor; // in FLOP/byte and FLOP/s
    RooflinePoints kernels;    // the plot's first points
} RooflineDrawing;

static int compare_intensities(const void *left, const void *right, const void *context) {
    (void)context;
    return COMPARE((*(RooflinePoint *const *)left)->kernel.intensity,
                   (*(RooflinePoint *const *)right)->kernel.intensity);
}

// Wide enough for every kernel, and for where its roofs meet.
static void frame(RooflineDrawing *drawing) {
    drawing->left = drawing->right = drawing->floor = NAN;
    for (size_t i = 0; i < drawing->kernels.count; i++) {
        const Kernel *kernel = &drawing->kernels.items[i]->kernel;
        const double ridge = kernel->peak / kernel->bandwidth;
        drawing->left = fmin(drawing->left, fmin(kernel->intensity / 2, ridge / 8));
        drawing->right = fmax(drawing->right, fmax(kernel->intensity * 2, ridge * 4));
        drawing->floor = fmin(drawing->floor, fmin(kernel->rate, kernel->attainable) / 1.3);
    }
}

static const char *name_roof(Arena *arena, const char *name, double value, const char *unit) {
    return arena_format(arena, value < 1e11 ? "%s %.3g%s" : "%s %.0f%s", name, value / 1e9, unit);
}

// The label stands at `along`, a share of the line's length.
static void add_line(RooflineDrawing *drawing, Style style, const double from[2], const double to[2], double along,
                     const char *label) {
    if (!(from[0] < to[0]))
        return;
    Plot *plot = drawing->plot;
    const size_t series = plot_add_series(plot, &(PlotSeries){.style = style, .is_minor = style == ROLE_DIM});
    const double shares[] = {0, along, 1};
    for (size_t i = 0; i < COUNT_OF(shares); i++)
        plot_add_point(plot, series, from[0] * pow(to[0] / from[0], shares[i]),
                       from[1] * pow(to[1] / from[1], shares[i]) / drawing->unit, i == 1 ? label : NULL);
}

static void add_slope(RooflineDrawing *drawing, double bandwidth, double peak, Style style, double along,
                      const char *label) {
    const double start = fmax(drawing->left, drawing->floor / bandwidth);
    add_line(drawing, style, (double[]){start, start * bandwidth}, (double[]){peak / bandwidth, peak}, along, label);
}

static void add_flat(RooflineDrawing *drawing, double bandwidth, double peak, Style style, const char *label) {
    const double start = bandwidth > 0 ? fmax(drawing->left, peak / bandwidth) : drawing->left;
    add_line(drawing, style, (double[]){start, peak}, (double[]){drawing->right, peak}, 1, label);
}

// Alone, a machine shows its caches too, dimly, under the roofs that bound its kernels.
static void add_roofs(RooflineDrawing *drawing, const Roofs *roofs, bool is_alone) {
    Arena *arena = drawing->plot->arena;
    static const char *const titles[WORK_PRECISION_COUNT] = {"FP64", "FP32", "TF32", "FP16", "BF16", "FP8"};
    bool has_level[WORK_ANY] = {0}, has_peak[WORK_PRECISION_COUNT] = {0};
    Style style = ROLE_ACCENT;
    double top = NAN, steepest = NAN, bounding = NAN;
    for (size_t i = 0; i < drawing->kernels.count; i++) {
        const Kernel *kernel = &drawing->kernels.items[i]->kernel;
        if (kernel->roofs != roofs)
            continue;
        has_level[kernel->level] = true;
        for (WorkPrecision precision = 0; precision < WORK_PRECISION_COUNT; precision++)
            has_peak[precision] |= kernel->uses[precision];
        style = is_alone ? style : drawing->kernels.items[i]->style;
    }
    for (WorkPrecision precision = 0; precision < WORK_PRECISION_COUNT; precision++)
        top = has_peak[precision] ? fmax(top, roofs->peak[precision]) : top;
    for (WorkLevel level = 0; level < WORK_ANY; level++) {
        steepest = fmax(steepest, roofs->bandwidth[level]);
        bounding = has_level[level] ? fmax(bounding, roofs->bandwidth[level]) : bounding;
    }
    if (is_alone && steepest > bounding)
        add_line(drawing, ROLE_DIM, (double[]){fmax(drawing->left, top / steepest), top},
                 (double[]){top / bounding, top}, 0, NULL);
    for (int is_bounding = 0; is_bounding <= 1; is_bounding++)
        for (WorkLevel level = 0; level < WORK_ANY; level++)
            if (has_level[level] == is_bounding && (is_bounding || is_alone))
                add_slope(drawing, roofs->bandwidth[level], top, is_bounding ? style : ROLE_DIM, 0.5,
                          is_alone ? name_roof(arena, kernels_level_title(level), roofs->bandwidth[level],
                                               is_bounding ? " GB/s" : "")
                                   : NULL);
    for (WorkPrecision precision = 0; precision < WORK_PRECISION_COUNT; precision++)
        if (has_peak[precision])
            add_flat(drawing, bounding, roofs->peak[precision], style,
                     is_alone ? name_roof(arena, titles[precision], roofs->peak[precision], " GFLOP/s") : roofs->label);
}

void roofline_add_plot(Page *page, const Roofline *roofline, const RooflinePoint *subject) {
    RooflineDrawing *drawing = ARENA_NEW(&page->arena, RooflineDrawing, 1);
    for (size_t i = 0; i < roofline->shown.count; i++)
        if (roofline->shown.items[i]->mark)
            ARENA_PUSH(&page->arena, &drawing->kernels, roofline->shown.items[i]);
    if (!drawing->kernels.count)
        return;
    memory_sort((void *)drawing->kernels.items, drawing->kernels.count, sizeof(RooflinePoint *), compare_intensities,
                NULL);
    frame(drawing);
    Plot *plot = drawing->plot = plot_new(page);
    const Kernel *baseline = roofline->baseline;
    drawing->unit = baseline ? baseline->peak : 1e9;
    plot->x = (PlotAxis){"FLOP/byte", FORMAT_REAL, true, drawing->left, drawing->right};
    plot->y = (PlotAxis){baseline ? arena_format(&page->arena, "rate / peak of %s", baseline->roofs->label) : "GFLOP/s",
                         FORMAT_REAL, true, drawing->floor / drawing->unit, NAN};
    plot->share = 0.75;
    roofline_serve_cursor(page, plot->block, &drawing->kernels, true);
    for (size_t i = 0; i < drawing->kernels.count; i++) {
        const RooflinePoint *point = drawing->kernels.items[i];
        plot->start = point == subject ? i : plot->start;
        const size_t series =
            plot_add_series(plot, &(PlotSeries){.mark = point->mark, .style = point->style, .has_dim_labels = true});
        plot_add_point(plot, series, point->kernel.intensity, point->kernel.rate / drawing->unit,
                       roofline->roofs.count == 1 ? point->label : NULL);
    }
    for (size_t i = 0; i < MIN_OF(roofline->roofs.count, (size_t)ROOFS_LIMIT); i++)
        add_roofs(drawing, roofline->roofs.items[i], roofline->roofs.count == 1);
}
