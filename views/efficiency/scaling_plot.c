#include "views/efficiency/scaling_plot.h"

#include <math.h>

#include "views/efficiency/wording.h"
#include "views/widgets/plot.h"

typedef struct {
    Plot *plot;
    LIST(ScalingSpot) spots; // for each point of the plot
    bool is_overview;
} ScalingDiagram;

// The colours are those of the bands in `losses`.
static const struct {
    char mark;
    Style style;
} lines[POP_FACTOR_COUNT] = {
    [POP_GLOBAL] = {'G', ROLE_PINK},         [POP_PARALLEL] = {'P', ROLE_BLUE},
    [POP_LOAD_BALANCE] = {'L', ROLE_ORANGE}, [POP_COMMUNICATION] = {'C', ROLE_TEAL},
    [POP_SERIALISATION] = {'S', ROLE_GREEN}, [POP_TRANSFER] = {'T', ROLE_PURPLE},
    [POP_COMPUTATION] = {'W', ROLE_GREY},
};

static void open_details(Link *link, const ScalePoint *point) {
    if (run_has(&point->run, POP_KINDS)) {
        series_link(link, "pop", point->series);
        return;
    }
    link_open(link, "summary");
    link_add_run(link, point->run.id);
}

void scaling_plot_link(Link *link, ScalingSpot spot, bool is_overview) {
    const ScalePoint *point = spot.point;
    if (link->key == SERIES_BASELINE_KEY && is_overview) {
        buffer_add(&link->message, "Open a series with Enter, and choose its baseline there.");
    } else if (link->key == SERIES_BASELINE_KEY && !point->speedup.baseline) {
        buffer_format(&link->message, "This cannot be the baseline: %s.", speedup_reason(point));
    } else if (link->key == SERIES_BASELINE_KEY) {
        series_link_baseline(link, point);
    } else if (is_overview) {
        series_link(link, "scaling", point->series);
        link_keep(link, "panel");
        link_keep(link, "clock");
    } else if (!series_link_cause(link, point, spot.factor)) {
        open_details(link, point);
    }
}

static void describe_point(const void *context, Spot spot, Buffer *out) {
    const ScalingSpot *at = &((const ScalingDiagram *)context)->spots.items[spot.column];
    wording_detail(out, at->point, at->factor);
}

static void explain_point(const void *context, Spot spot, Buffer *out) {
    const ScalingSpot *at = &((const ScalingDiagram *)context)->spots.items[spot.column];
    wording_explain(out, at->point, at->factor);
}

static void open_point(const void *context, Spot spot, Link *link) {
    const ScalingDiagram *diagram = context;
    scaling_plot_link(link, diagram->spots.items[spot.column], diagram->is_overview);
}

static ScalingDiagram *new_diagram(Page *page, const char *title, Format format) {
    ScalingDiagram *diagram = ARENA_NEW(&page->arena, ScalingDiagram, 1);
    Plot *plot = diagram->plot = plot_new(page);
    plot->share = 0.7;
    plot->x.title = "workers";
    plot->x.format = FORMAT_INTEGER;
    plot->x.is_log = true;
    plot->y.title = title;
    plot->y.format = format;
    if (format == FORMAT_PERCENT) {
        plot->y.low = 0;
        plot->y.high = 1;
    }
    plot->block->context = diagram;
    plot->block->detail = describe_point;
    plot->block->explain = explain_point;
    plot->block->link = open_point;
    plot->block->is_hidden = true; // until it has a point
    return diagram;
}

// A run that did not complete is left out, and the line passes over it.
static bool is_drawn(const ScalePoint *point) {
    return point->workers > 0 && point->run.status == RUN_COMPLETE;
}

static void add_point(ScalingDiagram *diagram, size_t line, ScalingSpot spot, double value) {
    Plot *plot = diagram->plot;
    if (isnan(value) || !is_drawn(spot.point) || (plot->y.is_log && value <= 0))
        return;
    plot_add_point(plot, line, spot.point->workers, value, NULL);
    ARENA_PUSH(plot->arena, &diagram->spots, spot);
    plot->block->is_hidden = false;
}

static ScalingDiagram *new_series_diagram(Page *page, const char *title, Format format, const ScalingSeries *series) {
    ScalingDiagram *diagram = new_diagram(page, title, format);
    Plot *plot = diagram->plot;
    plot->x.title = "scale";
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        if (is_drawn(point))
            plot_add_tick(plot, &plot->x, point->workers, run_scale(&point->run, plot->arena));
    return diagram;
}

// On two logarithmic axes the ideal is a straight line.
void scaling_plot_times(Page *page, const ScalingSeries *series, bool is_runtime) {
    const char *name = is_runtime ? "runtime" : "speed-up";
    ScalingDiagram *diagram = new_series_diagram(page, series->is_weak && !is_runtime ? "scaled speed-up" : name,
                                                 is_runtime ? FORMAT_TIME : FORMAT_REAL, series);
    if (is_runtime && series->is_weak)
        diagram->plot->y.low = 0;
    else
        diagram->plot->y.is_log = true;
    const size_t ideal = plot_add_series(diagram->plot, &(PlotSeries){"ideal", .style = ROLE_GREY});
    const size_t actual = plot_add_series(diagram->plot, &(PlotSeries){name, 'o', ROLE_BLUE, true});
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++) {
        const ScalingSpot spot = {point, POP_FACTOR_COUNT};
        add_point(diagram, ideal, spot, is_runtime ? point->speedup.ideal_runtime : point->speedup.ideal);
        add_point(diagram, actual, spot, is_runtime ? point->speedup.runtime.median : point->speedup.actual);
    }
}

static void add_factor_line(ScalingDiagram *diagram, size_t line, PopFactor factor, const ScalingSeries *series) {
    Plot *plot = diagram->plot;
    const size_t before = plot->points.count;
    for (const ScalePoint *point = series->points; point < series->points + series->count; point++)
        add_point(diagram, line, (ScalingSpot){point, factor}, point->factors.of[factor]);
    if (plot->points.count > before)
        plot->series.items[line].name = wording_short(factor);
}

void scaling_plot_factors(Page *page, const ScalingSeries *series, const PopFactor *factors) {
    ScalingDiagram *diagram = new_series_diagram(page, "efficiency in %", FORMAT_PERCENT, series);
    diagram->plot->share = 0.95; // its many lines need the height
    size_t line = 0;
    for (; factors[line] != POP_FACTOR_COUNT; line++) {
        const PopFactor whole = pop_whole(factors[line]);
        plot_add_series(diagram->plot, &(PlotSeries){NULL, lines[whole].mark, lines[whole].style, true});
    }
    while (line-- > 0) // where marks coincide, that of the parent lies on top
        add_factor_line(diagram, line, factors[line], series);
}

static const char *series_name(const ScalePoint *point, Arena *arena) {
    const Run *run = &point->run;
    return arena_format(arena, "%s%s%s%s%s%s%s%s", run->app, *run->version ? " " : "", run->version,
                        *point->curve ? " " : "", point->curve, point->is_weak ? " (weak)" : "",
                        *run->machine ? " on " : "", run->machine);
}

void scaling_plot_overview(Page *page, const ScalingStudy *study, PopFactor factor) {
    const bool is_speedup = factor == POP_FACTOR_COUNT;
    const char *title = is_speedup ? "speed-up in % of the ideal"
                                   : arena_format(&page->arena, "%s in %%", pop_definition(factor)->words);
    ScalingDiagram *diagram = new_diagram(page, title, FORMAT_PERCENT);
    Plot *plot = diagram->plot;
    diagram->is_overview = true;
    for (const ScalingSeries *series = study->series.items; series < study->series.items + study->series.count;
         series++) {
        size_t known = 0;
        for (size_t i = 0; i < series->count; i++)
            known += series->points[i].speedup.baseline && (is_speedup || !isnan(series->points[i].factors.of[factor]));
        if (known < 2)
            continue;
        const size_t line = plot->series.count;
        if (line == SERIES_COLOURS) {
            page_note(page, "Only the first %d series are drawn; the table has them all.", SERIES_COLOURS);
            return;
        }
        plot_add_series(
            plot, &(PlotSeries){series_name(series->points, plot->arena), (char)('a' + line), look_series(line), true});
        for (size_t i = 0; i < series->count; i++)
            add_point(diagram, line, (ScalingSpot){&series->points[i], factor},
                      is_speedup ? series->points[i].speedup.efficiency : series->points[i].factors.of[factor]);
    }
}
