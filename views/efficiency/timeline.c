#include <math.h>

#include "analysis/studies/waits/timeline.h"
#include "base/order.h"
#include "base/task.h"
#include "base/text.h"
#include "store/datasets/replay.h"
#include "views/view.h"
#include "views/widgets/matrix.h"
#include "views/widgets/widget.h"

// Shares of a cell from which waiting shows, and from which it fills the cell.
#define SOME 0.1
#define MOST 0.5

enum { FEWEST_BINS = 16, MIX = STATE_COUNT };

typedef enum { MARK_USEFUL, MARK_SOME_MPI, MARK_MPI, MARK_SOME_OPENMP, MARK_OPENMP, MARK_IDLE } TimelineMark;

static const char *const state_names[] = {"useful", "mpi", "openmp", "mix"};
static const char *const state_words[] = {"useful", "MPI", "OpenMP"};

static const MatrixBand mix_bands[] = {
    {MARK_USEFUL, '=', ROLE_BLUE, "useful"},
    {MARK_SOME_MPI, 'm', ROLE_ORANGE, "MPI 10%+"},
    {MARK_MPI, 'M', ROLE_DARK_ORANGE, "MPI 50%+"},
    {MARK_SOME_OPENMP, 'o', ROLE_GREEN, "OpenMP 10%+"},
    {MARK_OPENMP, 'O', ROLE_DARK_GREEN, "OpenMP 50%+"},
    {MARK_IDLE, '.', ROLE_GREY, "idle"},
};

typedef struct {
    const Run *run;
    const Timeline *timeline;
    size_t state;     // a TimelineState, or MIX
    size_t first_row; // 1 if the sum of the rows comes before them
} TimelinePage;

static const TimeSlice *slice_at(const TimelinePage *page, Spot spot) {
    const Timeline *timeline = page->timeline;
    return spot.row < page->first_row
               ? &timeline->sums[spot.column]
               : &timeline->slices[(spot.row - page->first_row) * timeline->column_count + spot.column];
}

static double mark_of(const TimeSlice *slice) {
    const double useful = timeline_share(slice, STATE_USEFUL);
    const double mpi = fmax(timeline_share(slice, STATE_MPI), 0), openmp = fmax(timeline_share(slice, STATE_OPENMP), 0);
    if (isnan(useful))
        return NAN;
    if (useful + mpi + openmp < MOST)
        return MARK_IDLE;
    if (mpi + openmp < SOME)
        return MARK_USEFUL;
    if (mpi >= openmp)
        return mpi + openmp >= MOST ? MARK_MPI : MARK_SOME_MPI;
    return mpi + openmp >= MOST ? MARK_OPENMP : MARK_SOME_OPENMP;
}

static void fill(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    const TimelinePage *page = context;
    for (size_t i = 0; i < count; i++) {
        const TimeSlice *slice = slice_at(page, (Spot){row, first_column + i});
        values[i] = page->state == MIX ? mark_of(slice) : timeline_share(slice, (TimelineState)page->state);
    }
}

// With the digits that tell one column from the next.
static NumberText edge_text(const Timeline *timeline, size_t column) {
    const double width = (timeline->to_s - timeline->from_s) / (double)timeline->column_count;
    return number_fixed(timeline_edge(timeline, column), (int)fmin(fmax(ceil(-log10(width)), 0), 9));
}

static void add_cell_name(const TimelinePage *page, Spot spot, Buffer *out) {
    if (spot.row < page->first_row)
        buffer_add(out, "all");
    else
        locations_add_name(&page->timeline->locations, spot.row - page->first_row, out);
    buffer_format(out, ", %s to %s s", edge_text(page->timeline, spot.column).text,
                  edge_text(page->timeline, spot.column + 1).text);
}

static double seconds_at(const void *slice, size_t state) {
    return ((const TimeSlice *)slice)->of[state];
}

// The largest first.
static void add_shares(const TimeSlice *slice, Buffer *out) {
    size_t order[STATE_COUNT] = {STATE_USEFUL, STATE_MPI, STATE_OPENMP};
    order_by_number(order, STATE_COUNT, seconds_at, slice, true);
    for (size_t i = 0; i < STATE_COUNT; i++)
        if (i == 0 || order[i] == STATE_USEFUL || slice->of[order[i]] > 0)
            buffer_format(out, "%s%s %s", i ? ", " : "",
                          number_percent(timeline_share(slice, (TimelineState)order[i])).text, state_words[order[i]]);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    add_cell_name(context, spot, out);
    buffer_add(out, ": ");
    add_shares(slice_at(context, spot), out);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const TimelinePage *page = context;
    const TimeSlice *slice = slice_at(page, spot);
    add_cell_name(page, spot, out);
    buffer_add(out, "\n\nshare = time in the state / time covered, both summed over the row's threads\n");
    for (TimelineState state = 0; state < STATE_COUNT; state++)
        buffer_format(out, "%s = %s / %s = %s\n", state_words[state], number_seconds(slice->of[state]).text,
                      number_seconds(slice->covered_s).text, number_percent(timeline_share(slice, state)).text);
    buffer_format(out,
                  "\nThe run is stored in bins of %s, which the columns share in proportion to their overlap. In the "
                  "mix, a cell shows the larger of MPI and OpenMP once they fill 10%% of it together, and as a capital "
                  "from 50%%. It is idle if the three states fill less than half.",
                  number_seconds(page->timeline->bin_s).text);
}

// Moves the window inside the run, if need be.
static void link_window(const Timeline *timeline, double from, double length, Link *link) {
    const double whole = timeline->end_s - timeline->start_s, slack = timeline->bin_s / 100;
    length = fmin(fmax(length, FEWEST_BINS * timeline->bin_s), whole);
    from = fmax(fmin(from, timeline->end_s - length), timeline->start_s);
    if (fabs(from - timeline->from_s) < slack && fabs(from + length - timeline->to_s) < slack) {
        buffer_add(&link->message, link->key == '+' ? "The stored bins are no finer." : "The run goes no further.");
        return;
    }
    const int decimals = (int)fmin(fmax(ceil(-log10(slack / 4)), 0), 15);
    link_change(link);
    link_set(link, "from", from < timeline->start_s + slack ? NULL : number_fixed(from, decimals).text);
    link_set(link, "to", from + length > timeline->end_s - slack ? NULL : number_fixed(from + length, decimals).text);
}

static void open_waits(const TimelinePage *page, Spot spot, Link *link) {
    if (!run_has(page->run, waits_dataset.name)) {
        buffer_add(&link->message, "This run has no record of who waited for whom.");
        return;
    }
    link_open(link, "waits");
    link_add_run(link, page->run->id);
    if (spot.row >= page->first_row)
        link_set(link, "waiter", locations_short_name(&page->timeline->locations, spot.row - page->first_row).text);
}

static void follow(const void *context, Spot spot, Link *link) {
    const Timeline *timeline = ((const TimelinePage *)context)->timeline;
    const double length = timeline->to_s - timeline->from_s;
    if (link->key == LINK_ENTER) {
        open_waits(context, spot, link);
    } else if (link->key == ',' || link->key == '.') {
        link_window(timeline, timeline->from_s + (link->key == ',' ? -length : length) / 2, length, link);
    } else { // the time under the cursor keeps its place in the window
        const double place = ((double)spot.column + 0.5) / (double)timeline->column_count;
        const double zoomed = link->key == '+'   ? fmax(length / 2, FEWEST_BINS * timeline->bin_s)
                              : link->key == '-' ? length * 2
                                                 : timeline->end_s - timeline->start_s;
        link_window(timeline, timeline->from_s + (length - zoomed) * place, zoomed, link);
    }
}

// Each digit is the share in tenths, rounded down.
static void use_share_bands(Matrix *matrix, TimelineState state, Arena *arena) {
    enum { TENTHS = 10 };
    MatrixBand *bands = ARENA_NEW(arena, MatrixBand, TENTHS);
    for (size_t i = 0; i < TENTHS; i++) {
        const size_t badness = state == STATE_USEFUL ? TENTHS - 1 - i : i;
        bands[i] =
            (MatrixBand){(double)(i + 1) / TENTHS - 1e-9, (char)('0' + i), look_heat(badness * HEAT_STEPS / TENTHS),
                         i % 3 ? NULL : arena_format(arena, "%zu-%zu%%", i * TENTHS, (i + 1) * TENTHS)};
    }
    matrix->bands = bands;
    matrix->band_count = TENTHS;
    matrix->legend = arena_format(arena, "%s time in tenths:", state_words[state]);
    matrix->format = FORMAT_PERCENT;
}

static Matrix *add_matrix(Build *build, const TimelinePage *page) {
    const Timeline *timeline = page->timeline;
    Matrix *matrix = matrix_new(build->page);
    matrix->row_count = page->first_row + timeline->locations.count;
    matrix->column_count = timeline->column_count;
    const char **rows = ARENA_NEW(build->arena, const char *, matrix->row_count);
    const char **columns = ARENA_NEW(build->arena, const char *, matrix->column_count);
    rows[0] = "all";
    for (size_t i = 0; i < timeline->locations.count; i++)
        rows[page->first_row + i] = arena_text(build->arena, locations_short_name(&timeline->locations, i).text);
    for (size_t i = 0; i < timeline->column_count; i++)
        columns[i] = arena_format(build->arena, "|%ss", edge_text(timeline, i).text);
    matrix->row_labels = rows;
    matrix->column_labels = columns;
    matrix->corner = timeline->locations.has_threads ? "rank.thread" : "rank";
    matrix->fill = fill;
    matrix->is_dense = true;
    matrix->bands = mix_bands;
    matrix->band_count = COUNT_OF(mix_bands);
    if (page->state != MIX)
        use_share_bands(matrix, (TimelineState)page->state, build->arena);
    *matrix->block =
        (Block){matrix->block->widget, matrix, .context = page, .link = follow, .detail = describe, .explain = explain};
    return matrix;
}

static void export_slices(const Pane *pane, Export *export) {
    static const char *const names[] = {"rank", "thread", "start_s", "end_s", "useful_s", "mpi_s", "openmp_s"};
    static const bool is_text[COUNT_OF(names)] = {false};
    const Timeline *timeline = pane->block->context;
    export_header(export, names, is_text, COUNT_OF(names));
    for (size_t i = 0; i < timeline->locations.count * timeline->column_count && !task_cancelled(); i++) {
        const Location *place = &timeline->locations.items[i / timeline->column_count];
        const TimeSlice *slice = &timeline->slices[i];
        const size_t column = i % timeline->column_count;
        if (slice->covered_s > 0)
            export_row(export, (const Cell[]){{place->rank},
                                              {timeline->is_per_rank ? (double)NAN : place->thread},
                                              {timeline_edge(timeline, column)},
                                              {timeline_edge(timeline, column + 1)},
                                              {slice->of[STATE_USEFUL]},
                                              {slice->of[STATE_MPI]},
                                              {slice->of[STATE_OPENMP]}});
    }
}

static void show_nothing(Pane *pane) {
    pane->row_count = 0;
}

// Written row by row, since there may be millions.
static void add_data(const Timeline *timeline, Page *page) {
    static const Widget widget = {.open = show_nothing, .layout = show_nothing, .export = export_slices};
    Block *block = page_add_block(page, &widget, NULL);
    block->context = timeline;
    block->is_hidden = true;
    page->data = block;
}

static void state_finding(Build *build, const Timeline *timeline) {
    size_t worst = 0;
    for (size_t i = 0; i < timeline->column_count; i++)
        if (isnan(timeline_share(&timeline->sums[worst], STATE_USEFUL)) ||
            timeline_share(&timeline->sums[i], STATE_USEFUL) < timeline_share(&timeline->sums[worst], STATE_USEFUL))
            worst = i;
    Buffer text = {0};
    if (timeline->coverage.is_only_start)
        buffer_format(&text, "Only the first %s of the run was logged. ",
                      number_percent(timeline->coverage.share).text);
    buffer_format(&text, "%s %s are ", timeline->coverage.windows > 1 ? "The logged parts of these" : "These",
                  number_seconds(timeline->to_s - timeline->from_s).text);
    add_shares(&timeline->total, &text);
    const double lowest = timeline_share(&timeline->sums[worst], STATE_USEFUL);
    if (lowest < timeline_share(&timeline->total, STATE_USEFUL) - SOME)
        buffer_format(&text, "; useful time falls to %s at %s s", number_percent(lowest).text,
                      edge_text(timeline, worst).text);
    page_finding(build->page, "%s.", buffer_into_arena(&text, build->arena));
}

static bool build_timeline(Build *build) {
    size_t column_counts[] = {60, 120, 180};
    const bool is_fixed = options_given(build->options, "columns");
    const size_t size_count = is_fixed ? 1 : COUNT_OF(column_counts);
    if (is_fixed)
        column_counts[0] = (size_t)options_number(build->options, "columns");
    const TimelineChoice choice = {options_number(build->options, "from"), options_number(build->options, "to"),
                                   options_number(build->options, "rank"), options_given(build->options, "per-rank")};
    const Timeline *timeline = timeline_read(build->analysis, build->runs.items, choice, column_counts, size_count);
    if (!timeline)
        return false;
    TimelinePage page = {&build->runs.items[0], timeline, MIX, timeline->locations.count > 1};
    page_add_step(build->page, "state", state_names[MIX]);
    for (TimelineState state = 0; state < STATE_COUNT; state++) {
        page_add_step(build->page, "state", state_names[state]);
        if (options_is(build->options, "state", state_names[state]))
            page.state = state;
    }
    state_finding(build, timeline);
    Matrix **sizes = ARENA_NEW(build->arena, Matrix *, size_count);
    for (size_t i = 0; i < size_count; i++) {
        page.timeline = &timeline[i];
        sizes[i] = add_matrix(build, arena_copy(build->arena, &page, 1, sizeof page));
    }
    matrix_sizes_join(build->page, sizes, size_count);
    add_data(timeline, build->page);
    return true;
}

const View timeline_view = {
    .name = "timeline",
    .summary = "show useful, MPI and OpenMP time of each rank over the run",
    .manual =
        "One row for each rank and thread, below one for them all, with time running to the right. A cell is = for "
        "useful time. Once MPI and OpenMP fill 10% of it, it is m or o after the larger, and from 50% M or O. A dot "
        "means that the three states fill less than half, and a blank that nothing is known. With --state each cell "
        "is a digit: that state's share in tenths, rounded down.\n\n"
        "Times are seconds from the start of the measured window. The run is stored in bins, and there are never more "
        "columns than bins.\n\n"
        "CSV has 60 rows for each rank and thread, with the columns rank, thread, start_s, end_s, useful_s, mpi_s and "
        "openmp_s; "
        "--columns 4096 gives the stored bins. Markdown numbers the marks = m M o O and dot from 0 to 5.",
    .subject = VIEW_OF_ONE_RUN,
    .needs = "timeline",
    .lack = "a timeline. It comes from the event log of a recorded MPI or threaded program; if a run has none, "
            "`perfkin pop` says why",
    .options =
        (const Option[]){
            {"state", OPTION_CHOICE, "mix|useful|mpi|openmp", "mix", "show this state's share of each cell"},
            {"from", OPTION_REAL, "SECONDS", .help = "start at this time"},
            {"to", OPTION_REAL, "SECONDS", .help = "end at this time"},
            {"columns", OPTION_INTEGER, "N", NULL,
             "divide the time into this many columns, not 60, 120 or 180 as the width allows", 'c', 1, 4096},
            {"rank", OPTION_INTEGER, "N", .help = "show only this rank", .maximum = INT32_MAX},
            {"per-rank", OPTION_FLAG, .help = "add up each rank's threads", .key = 'p'},
            {0},
        },
    .keys = (const ViewKey[]){{'+', "in", "zoom in on the time under the cursor"},
                              {'-', "out", "zoom out"},
                              {',', "earlier", "move the window back by half"},
                              {'.', "later", "move the window on by half"},
                              {'0', "whole", "show the whole run"},
                              {LINK_ENTER, "waits", "show whom this rank waited for, over the whole run"},
                              {0}},
    .steps = "state",
    .build = build_timeline,
};
