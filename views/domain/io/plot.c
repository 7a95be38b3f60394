// The plot of each axis of the io view.
#include <math.h>

#include "views/domain/io/io.h"
#include "views/widgets/plot.h"

enum { MARKED_LEVELS = 10, FEW_TICKS = 8 };

typedef struct {
    IoBlock block;
    Plot *plot;
    double unit;
} IoPlot;

static void add_point(IoPlot *drawing, size_t series, const IoSum *sum, double value) {
    plot_add_point(drawing->plot, series, sum->key, value / drawing->unit, NULL);
    ARENA_PUSH(drawing->plot->arena, &drawing->block.points, sum);
}

// Ticks are round in the axis's own unit.
static void choose_unit(IoPlot *drawing, const IoSumList *sums) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
    const IoStudy *study = drawing->block.study;
    const bool accumulates = study->choice.axis == IO_CUMULATIVE;
    double top = 1;
    for (size_t i = 0; i < sums->count; i++)
        top = fmax(top, accumulates ? sums->items[i].cumulative : sums->items[i].bytes);
    const size_t power = MIN_OF((size_t)(log2(top) / 10), COUNT_OF(units) - 1);
    drawing->unit = pow(1024, (double)power);
    drawing->plot->y.title =
        arena_format(drawing->plot->arena, "%s %s", units[power], accumulates ? "so far" : "of data");
    drawing->plot->y.low = 0;
}

// One level's part of each sum, or with NO_INDEX that of the selected ranks.
static void add_part(IoPlot *drawing, const PlotSeries *look, size_t level) {
    const IoStudy *study = drawing->block.study;
    const size_t series = plot_add_series(drawing->plot, look);
    double before = 0;
    for (const IoSum *sum = study->sums.items; sum < study->sums.items + study->sums.count; sum++) {
        const double value = before + (level == NO_INDEX ? sum->selected : sum->levels[level]);
        before = study->choice.axis == IO_CUMULATIVE ? value : 0;
        if (level != NO_INDEX ? value > 0
                              : study->choice.axis != IO_RANK || study->choice.is_selected[(size_t)sum->key])
            add_point(drawing, series, sum, value);
    }
}

static void add_guide(IoPlot *drawing, const IoSumList *sums) {
    const IoStudy *study = drawing->block.study;
    const bool is_fit = study->choice.axis == IO_STEP || study->choice.axis == IO_FIT;
    if (is_fit ? study->dumps.count < 2 : study->choice.axis != IO_RANK)
        return;
    const size_t series = plot_add_series(drawing->plot, &(PlotSeries){is_fit ? "fit" : "mean", .style = ROLE_DIM});
    for (const IoSum *sum = sums->items; sum < sums->items + sums->count; sum++) {
        const double value = is_fit ? sum->fitted : study->whole.bytes / (double)study->rank_count;
        if (!isnan(value))
            add_point(drawing, series, sum, study->choice.axis == IO_FIT ? 0 : value);
    }
}

void io_add_plot(Page *page, const IoStudy *study, const Selection *selection) {
    const IoSumList *sums = &study->sums;
    const bool is_fit = study->choice.axis == IO_FIT;
    if (sums->count < 2 || study->choice.axis == IO_LEVEL || (is_fit && study->dumps.count < 3))
        return;
    IoPlot *drawing = ARENA_NEW(&page->arena, IoPlot, 1);
    Plot *plot = plot_new(page);
    *drawing = (IoPlot){{study, selection, true}, plot, 1};
    plot->share = is_fit ? 0.55 : study->choice.axis == IO_STEP ? 0.7 : 0.62; // the command fits below it on 24 lines
    plot->x.title = io_key_word(study);
    plot->x.format = FORMAT_COUNT;
    const bool is_short = sums->items[sums->count - 1].key - sums->items[0].key < 2 * FEW_TICKS;
    for (size_t i = 0; is_short && i < sums->count; i++) // steps and ranks have no halves
        plot_add_tick(plot, &plot->x, sums->items[i].key, arena_format(&page->arena, "%.0f", sums->items[i].key));
    io_attach(plot->block, &drawing->block);
    if (is_fit)
        plot->y = (PlotAxis){"error of the fit, %", FORMAT_PERCENT, false, -0.01, 0.01};
    else
        choose_unit(drawing, sums);
    const size_t series = plot_add_series(plot, &(PlotSeries){is_fit ? "dump" : "all", 'o', look_series(0),
                                                              .is_line = study->choice.axis == IO_CUMULATIVE});
    for (const IoSum *sum = sums->items; sum < sums->items + sums->count; sum++)
        add_point(drawing, series, sum,
                  is_fit                                ? sum->error
                  : study->choice.axis == IO_CUMULATIVE ? sum->cumulative
                                                        : sum->bytes);
    const size_t levels = !is_fit && study->level_count > 1 ? MIN_OF(study->level_count, (size_t)MARKED_LEVELS) : 0;
    for (size_t level = 0; level < levels; level++)
        add_part(
            drawing,
            &(PlotSeries){arena_format(&page->arena, "level %zu", level), (char)('0' + level), look_series(level + 1)},
            level);
    if (!is_fit && selection->count && study->has_ranks)
        add_part(drawing, &(PlotSeries){"selected ranks", SELECTION_MARK, SELECTION_STYLE}, NO_INDEX);
    add_guide(drawing, sums);
}
