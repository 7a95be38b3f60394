// The cascade plot: each kernel's platforms from its best to its worst.
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "views/hardware/portability/portability.h"
#include "views/widgets/plot.h"

enum { LINE_LIMIT = 7, TICK_LIMIT = 20 };

typedef struct {
    const Contender *row;
    size_t platform, place;
    double value, pp; // pp is over the platforms up to this one
} CascadeStep;

typedef LIST(CascadeStep) CascadeSteps; // one for each point

static int compare_steps(const void *left, const void *right) {
    const CascadeStep *a = left, *b = right;
    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return a->row != b->row ? COMPARE(a->row, b->row) : COMPARE(a->platform, b->platform);
}

static void follow(const void *context, Spot spot, Link *link) {
    const CascadeStep *step = (const CascadeStep *)context + spot.column;
    portability_follow(step->row, step->platform, link);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const CascadeStep *step = (const CascadeStep *)context + spot.column;
    buffer_format(out, "PP of best %zu: %s; ", step->place, number_percent(step->pp).text);
    portability_describe_entry(step->row, step->platform, out);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    buffer_add(out,
               "Each line takes a kernel's platforms from its best to its worst, and falls to 0 at the first that it "
               "does not support. High, flat and long is portable.\n\n");
    portability_explain_score(((const CascadeStep *)context)[spot.column].row, out);
}

static void add_line(Build *build, Plot *plot, CascadeSteps *points, const Contender *row) {
    const PortabilityStudy *study = row->study;
    CascadeStep *steps = ARENA_NEW(build->arena, CascadeStep, study->counted);
    double *values = ARENA_NEW(build->arena, double, study->counted);
    size_t count = 0;
    for (size_t i = 0; i < study->platforms.count; i++)
        if (study->is_counted[i] && !isnan(row->entries[i].efficiency))
            steps[count++] = (CascadeStep){row, i, .value = row->entries[i].efficiency};
    qsort(steps, count, sizeof *steps, compare_steps);
    const size_t series =
        plot_add_series(plot, &(PlotSeries){portability_label(row, build->arena), (char)('A' + plot->series.count),
                                            look_series(plot->series.count), true});
    for (size_t i = 0; i < count && (i == 0 || values[i - 1] > 0); i++) {
        values[i] = steps[i].value;
        steps[i].place = i + 1;
        steps[i].pp = portability_of(values, i + 1).pp;
        ARENA_PUSH(build->arena, points, steps[i]);
        plot_add_point(plot, series, (double)i + 1,
                       options_given(build->options, "cascade-pp") ? steps[i].pp : values[i], NULL);
    }
}

Block *portability_add_cascade(Build *build, const PortabilityStudy *study) {
    CascadeSteps points = {0};
    CascadeStep *order = ARENA_NEW(build->arena, CascadeStep, study->rows.count);
    for (size_t i = 0; i < study->rows.count; i++) {
        const Portability *score = &study->rows.items[i].score;
        order[i] = (CascadeStep){&study->rows.items[i],
                                 .value = score->supported ? score->pp_supported * (double)score->supported : 0};
    }
    qsort(order, study->rows.count, sizeof *order, compare_steps);
    Plot *plot = plot_new(build->page);
    plot->x = (PlotAxis){"platforms, best first", FORMAT_INTEGER, .low = 1, .high = (double)MAX_OF(study->counted, 2U)};
    plot->y = (PlotAxis){options_given(build->options, "cascade-pp") ? "PP so far, %" : "efficiency, %", FORMAT_PERCENT,
                         .low = 0, .high = 1};
    for (size_t i = 1; i <= study->counted && study->counted <= TICK_LIMIT; i++)
        plot_add_tick(plot, &plot->x, (double)i, arena_format(build->arena, "%zu", i));
    // Too many lines hide each other, so an even choice from the best to the worst stands for all.
    const size_t count = study->rows.count, lines = MIN_OF(count, (size_t)LINE_LIMIT);
    for (size_t i = 0; i < lines; i++)
        add_line(build, plot, &points, order[lines > 1 ? i * (count - 1) / (lines - 1) : 0].row);
    if (lines < count)
        page_note(build->page, "These are %zu of the %zu kernels, evenly from best to worst.", lines, count);
    plot->block->context = points.items;
    plot->block->link = follow;
    plot->block->detail = describe;
    plot->block->explain = explain;
    return plot->block;
}
