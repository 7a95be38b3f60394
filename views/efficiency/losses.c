// The stacked and scaled inefficiency charts (POP3 deliverable D4.1, sections 2.1.3 and 2.1.4), lying on their side.
#include <math.h>

#include "base/text.h"
#include "views/efficiency/wording.h"
#include "views/widgets/table.h"

// From left to right, which is the report's order from the bottom up, in its colours.
static const struct {
    PopFactor factor;
    char mark;
    Style style;
    const char *title, *legend;
} bands[] = {
    {POP_PARALLEL, '=', ROLE_BLUE, "useful", "useful"},
    {POP_LOAD_BALANCE, 'L', ROLE_ORANGE, "load", "load imbalance"},
    {POP_MPI_LOAD_BALANCE, 'L', ROLE_ORANGE, "MPI load", "MPI load imbalance"},
    {POP_OMP_LOAD_BALANCE, 'l', ROLE_DARK_ORANGE, "OMP load", "OpenMP load imbalance"},
    {POP_COMMUNICATION, 'C', ROLE_TEAL, "comm", "communication"},
    {POP_MPI_COMMUNICATION, 'C', ROLE_TEAL, "MPI comm", "MPI communication"},
    {POP_OMP_COMMUNICATION, 'c', ROLE_GREY, "OMP comm", "OpenMP communication"},
    {POP_SERIALISATION, 'S', ROLE_GREEN, "serial", "serialisation"},
    {POP_MPI_SERIALISATION, 'S', ROLE_GREEN, "MPI serial", "MPI serialisation"},
    {POP_OMP_SERIALISATION, 's', ROLE_DARK_GREEN, "OMP serial", "OpenMP serialisation"},
    {POP_TRANSFER, 'T', ROLE_PURPLE, "trans", "transfer"},
    {POP_MPI_TRANSFER, 'T', ROLE_PURPLE, "MPI trans", "MPI transfer"},
    {POP_OMP_TRANSFER, 't', ROLE_DARK_PURPLE, "OMP trans", "OpenMP transfer"},
};

typedef struct {
    PopFactor parallel; // the efficiency that it breaks down
    bool is_scaled, is_in_seconds;
} LossPanel;

typedef struct {
    const ScalePoint *point;
    LossPanel panel;
    PopStack stack;
    PopFactors shares; // NaN for a factor that is no band here; POP_PARALLEL stands for the panel's
    size_t largest;    // that of the least efficient factor, as in `pop`, in `bands`; NO_INDEX if nothing is lost
} LossBar;

static LossBar make_bar(const ScalePoint *point, LossPanel panel, Arena *arena) {
    LossBar bar = {point, panel, scaling_stack(point, panel.parallel, arena), .largest = NO_INDEX};
    const PopStack *stack = &bar.stack;
    for (size_t i = 0; i < POP_FACTOR_COUNT; i++)
        bar.shares.of[i] = NAN;
    for (size_t i = 0; i < stack->count; i++)
        bar.shares.of[stack->factors[i]] =
            panel.is_scaled ? pop_scaled_band(stack, i) : stack->edges[i] - stack->edges[i + 1];
    bar.shares.of[POP_PARALLEL] = point->factors.of[panel.parallel];
    const PopFactor largest = scaling_largest_loss(point, panel.parallel);
    for (size_t i = 1; i < COUNT_OF(bands); i++)
        if (bands[i].factor == largest && !isnan(bar.shares.of[largest]))
            bar.largest = i;
    return bar;
}

static double share_of(const LossBar *bar, size_t band) {
    return bar->shares.of[bands[band].factor];
}

static void describe_bar(const void *context, Spot spot, Buffer *out) {
    const LossBar *bar = &((const LossBar *)context)[spot.row];
    if (bar->largest == NO_INDEX) {
        wording_detail(out, bar->point, bar->panel.parallel);
        return;
    }
    const double share = share_of(bar, bar->largest), runtime = bar->point->times.of[POP_RUNTIME];
    buffer_format(out, "%s: %s useful; %s takes %s", bar->point->title, number_percent(share_of(bar, 0)).text,
                  bands[bar->largest].legend, number_percent(share).text);
    if (!isnan(runtime) && bar->panel.parallel == POP_PARALLEL && !bar->panel.is_scaled)
        buffer_format(out, ", or %s", number_seconds(share * runtime).text);
}

static void explain_levels(const PopStack *stack, Buffer *out) {
    buffer_add(out, "from 100% down, each factor takes its loss from what those before it left.\n\n"
                    "band = level x (1 - efficiency)\n");
    for (size_t i = 0; i < stack->count; i++)
        buffer_format(out, "  %s: %s x (1 - %s) = %s\n", pop_definition(stack->factors[i])->words,
                      number_percent(stack->edges[i]).text, number_percent(stack->edges[i + 1] / stack->edges[i]).text,
                      number_percent(stack->edges[i] - stack->edges[i + 1]).text);
}

static void explain_logarithms(const PopStack *stack, Buffer *out) {
    double product = 1;
    for (size_t i = 0; i < stack->count; i++)
        product *= pop_band_efficiency(stack, i);
    buffer_add(out, "the factors share the whole loss by their logarithms, whatever their order.\n\n"
                    "band = whole loss x ln efficiency / ln (product of the efficiencies)\n");
    for (size_t i = 0; i < stack->count; i++)
        buffer_format(out, "  %s: %s x ln %.4f / ln %.4f = %s\n", pop_definition(stack->factors[i])->words,
                      number_percent(1 - stack->edges[stack->count]).text, pop_band_efficiency(stack, i), product,
                      number_percent(pop_scaled_band(stack, i)).text);
}

static void explain_bar(const void *context, Spot spot, Buffer *out) {
    const LossBar *bar = &((const LossBar *)context)[spot.row];
    if (bar->stack.count == 0) {
        wording_explain(out, bar->point, bar->panel.parallel);
        return;
    }
    buffer_format(out, "%s: ", bar->point->run.label);
    (bar->panel.is_scaled ? explain_logarithms : explain_levels)(&bar->stack, out);
    buffer_format(out, "What remains is %s, %s.", pop_definition(bar->panel.parallel)->words,
                  number_percent(share_of(bar, 0)).text);
    if (bar->point->repeat_count > 1)
        buffer_format(out, " Each level is the median of %zu repeats.", bar->point->repeat_count);
}

static void open_bar(const void *context, Spot spot, Link *link) {
    const LossBar *bar = &((const LossBar *)context)[spot.row];
    if (bar->largest != NO_INDEX && series_link_cause(link, bar->point, bands[bar->largest].factor))
        return;
    if (!series_link_regions(link, bar->point))
        series_link(link, "pop", bar->point->series);
}

static bool is_drawn(const LossBar *bars, size_t count, size_t band) {
    for (size_t i = 0; i < count; i++)
        if (!isnan(share_of(&bars[i], band)))
            return true;
    return false;
}

static bool is_split(const LossBar *bars, size_t count) {
    for (size_t i = 0; i < COUNT_OF(bands); i++)
        if (pop_is_part(bands[i].factor) && is_drawn(bars, count, i))
            return true;
    return false;
}

// The band is the factor's, or that of its MPI or OpenMP part.
static bool belongs_to(size_t band, PopFactor factor) {
    return bands[band].factor == factor || pop_whole(bands[band].factor) == factor;
}

static bool is_largest(const LossBar *bar, PopFactor factor) {
    return bar->largest != NO_INDEX && belongs_to(bar->largest, factor);
}

// The band, or the sum of its parts. Blank where this run's losses are split otherwise.
static Cell share_cell(const void *item, const Column *column, Arena *arena) {
    const LossBar *bar = item;
    const PopFactor factor = (PopFactor)column->at;
    (void)arena;
    double sum = NAN;
    for (size_t i = 0; i < COUNT_OF(bands); i++)
        if (belongs_to(i, factor) && !isnan(share_of(bar, i)))
            sum = share_of(bar, i) + (isnan(sum) ? 0 : sum);
    return (Cell){sum, isnan(sum) && factor != POP_PARALLEL ? "" : NULL,
                  is_largest(bar, factor) ? ROLE_STRONG : ROLE_PLAIN};
}

GETTER(place_cell, LossBar, cell_text(item->point->place))
GETTER(runtime_cell, LossBar, cell_number(item->point->runtime.median))

static Table *new_bar_table(Build *build, const ScalingStudy *study, const LossBar *bars) {
    const Column columns[] = {{"run", study->series.count > 1 ? "run" : "scale", FORMAT_TEXT, COLUMN_LABEL, place_cell},
                              {0}};
    Table *table = table_new(build->page, columns);
    table->block->context = bars;
    table->block->link = open_bar;
    table->block->detail = describe_bar;
    table->block->explain = explain_bar;
    return table;
}

// An MPI band has the mark of its whole, which serves both where both are drawn.
static void add_legend(Table *table, const LossBar *bars, size_t count) {
    char last = 0;
    for (size_t i = 0; i < COUNT_OF(bands); i++) {
        if (bands[i].mark == last || !is_drawn(bars, count, i) || (i == 0 && bars->panel.is_scaled))
            continue;
        last = bands[i].mark;
        table_add_legend(table, arena_format(table->arena, "%c", last), bands[i].legend, bands[i].style);
    }
}

static Column stack_column(const LossBar *bars, size_t count, Arena *arena) {
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, bars[i].point->runtime.median);
    if (!bars->panel.is_in_seconds || longest <= 0)
        return (Column){"stack", "", FORMAT_STACK};
    return (Column){"stack", arena_format(arena, "0 to %s", number_seconds(longest).text), FORMAT_STACK,
                    .full = longest};
}

// The scaled plot holds the losses alone, so that they all start from one line.
static double segment_length(const LossBar *bar, size_t band) {
    if (band == 0 && bar->panel.is_scaled)
        return NAN;
    return share_of(bar, band) * (bar->panel.is_in_seconds ? bar->point->runtime.median : 1);
}

GETTER(segment_cell, LossBar, cell_number(segment_length(item, column->at)))

// The numbers beside a bar are those of the wholes; its segments come from columns that are not shown.
static void add_chart(Build *build, const ScalingStudy *study, const LossBar *bars, const LossBar *subject) {
    Table *table = new_bar_table(build, study, bars);
    const Column stack = stack_column(bars, study->points.count, build->arena);
    table_add_column(table, &stack);
    table_add_column(table, &(Column){"runtime_s", "window", FORMAT_TIME, .get = runtime_cell});
    for (size_t i = 0; i < COUNT_OF(bands); i++) {
        const PopFactor factor = bands[i].factor;
        const char *name = pop_definition(factor)->name;
        if (!pop_is_part(factor))
            table_add_column(table,
                             &(Column){name, bands[i].title, FORMAT_PERCENT,
                                       i && !is_largest(subject, factor) ? COLUMN_OPTIONAL : 0, share_cell, factor});
        table_add_column(table, &(Column){arena_format(build->arena, "band.%s", name), NULL, FORMAT_PERCENT,
                                          COLUMN_EXPORT_ONLY, segment_cell, i, .mark = bands[i].mark,
                                          .style = bands[i].style});
    }
    for (const LossBar *bar = bars; bar < bars + study->points.count; bar++)
        series_add_row(table, bar->point, bar);
    add_legend(table, bars, study->points.count);
}

static void add_parts(Build *build, const ScalingStudy *study, const LossBar *bars) {
    Table *table = new_bar_table(build, study, bars);
    for (size_t i = 0; i < COUNT_OF(bands); i++)
        if (pop_is_part(bands[i].factor))
            table_add_column(table, &(Column){pop_definition(bands[i].factor)->name, bands[i].title, FORMAT_PERCENT,
                                              COLUMN_OPTIONAL, share_cell, bands[i].factor});
    for (const LossBar *bar = bars; bar < bars + study->points.count; bar++)
        series_add_row(table, bar->point, bar);
}

typedef struct {
    Run run; // first, for series_new_data
    const char *band;
    double share, runtime_s;
} LossRow;

static void add_data(Build *build, const ScalingStudy *study, const LossBar *bars) {
    static const Column columns[] = {
        {"band", MEMBER(LossRow, band)},
        {"share", .format = FORMAT_REAL, MEMBER(LossRow, share)},
        {"runtime_s", .format = FORMAT_SECONDS, MEMBER(LossRow, runtime_s)},
        {0},
    };
    Table *table = series_new_data(build->page, columns);
    for (const LossBar *bar = bars; bar < bars + study->points.count; bar++) {
        for (size_t i = 0; i < COUNT_OF(bands); i++) {
            const char *band = pop_definition(i ? bands[i].factor : bar->panel.parallel)->name;
            if (i == 0 || !isnan(share_of(bar, i)))
                table_add(table, table->rows.count,
                          &(LossRow){bar->point->run, band, share_of(bar, i), bar->point->runtime.median});
        }
    }
}

static void state_finding(Build *build, const ScalingStudy *study, const LossBar *bar) {
    Buffer text = {0};
    wording_trend(&text, study, bar->point, bar->panel.parallel);
    size_t widest = bar->largest;
    for (size_t i = 1; i < COUNT_OF(bands) && widest != NO_INDEX; i++)
        widest = share_of(bar, i) > share_of(bar, widest) + 0.001 ? i : widest;
    if (bar->largest != NO_INDEX)
        buffer_format(&text, "; the largest loss is %s", bands[bar->largest].legend);
    if (widest != bar->largest) {
        buffer_format(&text, " (%s efficient)",
                      number_percent(bar->point->factors.of[bands[bar->largest].factor]).text);
        page_note(build->page, "The band of %s is wider only because it is taken first; --scaled ignores the order.",
                  bands[widest].legend);
    } else if (bar->largest != NO_INDEX) {
        buffer_format(&text, ", with %s%s", number_percent(share_of(bar, bar->largest)).text,
                      bar->panel.is_scaled ? " as its scaled share" : " of the time");
    }
    wording_unseen_waiting(&text, bar->point->unseen_wait_s, bar->point->runtime.median);
    const PopFactor worst = scaling_worst_factor(bar->point);
    if (worst == POP_COMPUTATION || (worst >= POP_GPU_PARALLEL && worst != POP_FACTOR_COUNT))
        buffer_format(&text, ". Outside this chart, %s loses more (%s efficient)", pop_definition(worst)->words,
                      number_percent(bar->point->factors.of[worst]).text);
    page_finding(build->page, "%s.", buffer_text(&text));
    buffer_free(&text);
}

static void describe_panel(Page *page, LossPanel panel) {
    const char *words = panel.parallel == POP_MPI_PARALLEL   ? "MPI alone, %"
                        : panel.parallel == POP_OMP_PARALLEL ? "OpenMP alone, %"
                        : panel.is_in_seconds                ? "the window, and % of it"
                                                             : "% of the workers' time";
    page_context(page, "%s, %s%s", page->context, panel.is_scaled ? "scaled, " : "", words);
    if (panel.is_scaled)
        page_note(page, "Scaled: a bar is the whole loss, shared out by the logarithms of the efficiencies.");
}

static bool build_losses(Build *build) {
    const ScalingStudy *study = series_study(build, build->runs);
    if (!study)
        return false;
    const LossPanel panel = {series_level(build->options), options_given(build->options, "scaled"),
                             options_is(build->options, "panel", "runtime")};
    LossBar *bars = ARENA_NEW(build->arena, LossBar, study->points.count);
    for (size_t i = 0; i < study->points.count; i++)
        bars[i] = make_bar(&study->points.items[i], panel, build->arena);
    const LossBar *subject = &bars[wording_subject(study, panel.parallel) - study->points.items];
    add_chart(build, study, bars, subject);
    if (panel.parallel == POP_PARALLEL && study->series.count == 1 && is_split(bars, study->points.count))
        add_parts(build, study, bars);
    add_data(build, study, bars);
    state_finding(build, study, subject);
    scaling_note_factors(build->analysis, study);
    describe_panel(build->page, panel);
    return true;
}

const View losses_view = {
    .name = "losses",
    .summary = "chart where the workers' time is lost, at each scale",
    .manual =
        "One bar for each scale, with its measured window. The bar is all the workers' time: first the useful part, "
        "which "
        "is parallel efficiency, then what is lost to load imbalance, serialisation and transfer. In a hybrid "
        "run each loss has an MPI band and, in lower case, an OpenMP band; for one series a second table gives their "
        "shares. Without a critical path, "
        "serialisation and transfer are one band, communication. Repeats are shown as their median.\n\n"
        "The mpi and openmp panels show one level alone: its own three losses beside its own parallel efficiency, "
        "which is then the band mpi.parallel or omp.parallel. The runtime panel draws the hybrid bars in seconds.\n\n"
        "A band's width depends on its place in the stack, since each factor takes from what the others left. So the "
        "largest loss is that of the least efficient factor, as in pop. With "
        "--scaled the bar is the whole loss alone, shared out by the logarithms of the efficiencies, so that equally "
        "inefficient factors are equally wide.\n\n"
        "CSV and JSON hold run, ranks, threads, band, share and runtime_s; the shares of a run sum to 1. Timer "
        "noise can make a share slightly negative, and such a band is not drawn. The formulas are in "
        "perfkin-metrics(7).",
    .subject = VIEW_OF_RUNS,
    .needs = POP_KINDS,
    .lack = SERIES_LACK,
    .tab = '5',
    .is_of_series = true,
    .options =
        (const Option[]){{"panel", OPTION_CHOICE, "hybrid|mpi|openmp|runtime", "hybrid",
                          .help = "all losses, those of one level alone, or all in seconds", .key = 'p'},
                         {"scaled", OPTION_FLAG, .help = "share out the loss whatever the factors' order", .key = 's'},
                         SERIES_SCALING_OPTIONS,
                         {0}},
    .shared_options = series_options,
    .keys = (const ViewKey[]){{LINK_ENTER, "open",
                               "open the waits or ranks behind the largest loss, or else the regions or the hierarchy"},
                              {0}},
    .steps = "region",
    .build = build_losses,
};
