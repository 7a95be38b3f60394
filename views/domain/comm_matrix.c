// The window of the matrix, binned to several resolutions, of which the screen shows the finest that fits.
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "views/domain/comm.h"
#include "views/widgets/matrix.h"

enum { LEAST_SPAN = 8, NUMBERED_SIDE = 10 };

static const int sides[] = {4, 8, 10, 11, 13, 15, 16, 22, 26, 32, 43, 52, 64};

typedef struct {
    const CommPage *comm;
    int bin, side;      // ranks in a cell each way, and cells each way
    TrafficEdge *cells; // by row; src counts the pairs that talk
} BinnedMatrix;

typedef struct {
    int first, end;
} RankRange;

static RankRange range_of(const BinnedMatrix *grid, int origin, size_t index) {
    const int first = origin + (int)index * grid->bin;
    return (RankRange){first, MIN_OF(first + grid->bin, origin + grid->comm->window.span)};
}

static const TrafficEdge *cell_at(const BinnedMatrix *grid, Spot spot) {
    return &grid->cells[spot.row * (size_t)grid->side + spot.column];
}

static double value_of(const BinnedMatrix *grid, const TrafficEdge *cell) {
    return cell->src ? comm_amount(cell, grid->comm->amount) : (double)NAN;
}

static void fill(const void *context, size_t row, size_t first_column, size_t count, double *values) {
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(context, cell_at(context, (Spot){row, first_column + i}));
}

static BinnedMatrix *bin_edges(const CommPage *comm, int bin, Arena *arena) {
    const CommWindow window = comm->window;
    const TrafficEdges *edges = &comm->traffic.edges;
    BinnedMatrix *grid = ARENA_NEW(arena, BinnedMatrix, 1);
    *grid = (BinnedMatrix){comm, bin, (window.span + bin - 1) / bin};
    grid->cells = ARENA_NEW(arena, TrafficEdge, (size_t)grid->side * (size_t)grid->side);
    for (size_t row = 0; row < (size_t)grid->side; row++) {
        const RankRange senders = range_of(grid, window.src, row);
        const size_t end = traffic_seek(edges, senders.end, 0);
        for (size_t i = traffic_seek(edges, senders.first, 0); i < end; i++) {
            const int column = edges->items[i].dst - window.dst;
            if (column < 0 || column >= window.span)
                continue;
            TrafficEdge *cell = &grid->cells[row * (size_t)grid->side + (size_t)(column / bin)];
            cell->src++;
            cell->bytes += edges->items[i].bytes;
            cell->messages += edges->items[i].messages;
        }
    }
    return grid;
}

// ---- Words

static NumberText in_short(double value, double base, const char *prefixes) {
    NumberText text;
    size_t power = 0;
    for (; value >= 999.5 && prefixes[power + 1]; power++)
        value /= base;
    snprintf(text.text, sizeof text.text, "%.*f%.*s", power > 0 && value<9.95, value, power> 0, &prefixes[power]);
    return text;
}

static NumberText short_bytes(double bytes) {
    return in_short(bytes, 1024, " KMGTPE");
}

static NumberText short_count(double count) {
    return in_short(count, 1000, " kMGTPE");
}

static void add_ranks(RankRange range, Buffer *out) {
    if (range.end - range.first == 1)
        buffer_format(out, "%d", range.first);
    else
        buffer_format(out, "%d-%d", range.first, range.end - 1);
}

static void describe(const void *context, Spot spot, Buffer *out) {
    const BinnedMatrix *grid = context;
    const TrafficEdge *cell = cell_at(grid, spot);
    Arena scratch = {0};
    buffer_add(out, grid->bin > 1 ? "ranks " : "rank ");
    add_ranks(range_of(grid, grid->comm->window.src, spot.row), out);
    buffer_add(out, " to ");
    add_ranks(range_of(grid, grid->comm->window.dst, spot.column), out);
    buffer_format(out, ": %s", cell->src ? comm_amount_words(cell, &scratch) : "nothing");
    if (!isnan(comm_amount(cell, COMM_SIZE)))
        buffer_format(out, " of %s", number_bytes(comm_amount(cell, COMM_SIZE)).text);
    arena_free(&scratch);
}

static void explain(const void *context, Spot spot, Buffer *out) {
    const BinnedMatrix *grid = context;
    const Pattern *pattern = &grid->comm->pattern;
    const int pairs = cell_at(grid, spot)->src;
    describe(context, spot, out);
    buffer_format(out,
                  "\n\nThat is the sum over the %d pair%s of ranks in this cell that talk.\n"
                  "mean size = bytes / messages\n\n"
                  "A pattern is named when its pairs carry 90%% of the bytes between different ranks, and 75%% of each "
                  "kind of its pairs talk. ",
                  pairs, text_plural((size_t)pairs));
    if (pattern->kind == PATTERN_NONE)
        buffer_add(out, "None does here, with the ranks in their present order.");
    else
        buffer_format(out, "Here they carry %s, and %s talk.", number_percent(pattern->share).text,
                      number_percent(pattern->coverage).text);
    if (pattern->axis_count > 1 && pattern->size[0] * pattern->size[1] * pattern->size[2] == 1 << pattern->axis_count)
        buffer_add(out, " A butterfly on so few ranks has the same pairs.");
}

// ---- Keys

static void set_window(const CommPage *comm, CommWindow window, Link *link) {
    const int ranks = comm->traffic.ranks;
    const bool is_whole = window.span >= ranks;
    link_set(link, "src", is_whole ? NULL : number_fixed(CLAMP(window.src, 0, ranks - window.span), 0).text);
    link_set(link, "dst", is_whole ? NULL : number_fixed(CLAMP(window.dst, 0, ranks - window.span), 0).text);
    link_set(link, "span", is_whole ? NULL : number_fixed(window.span, 0).text);
}

// The cell under the cursor keeps its place on the screen.
static void zoom(const BinnedMatrix *grid, Spot spot, int span, Link *link) {
    const CommWindow old = grid->comm->window;
    span = MIN_OF(span, grid->comm->traffic.ranks);
    if (span == old.span || (span < old.span && grid->bin == 1)) {
        buffer_add(&link->message, link->key == '+' ? "Each cell is one pair of ranks." : "This is the whole matrix.");
        return;
    }
    const double shift = (double)(old.span - span) / grid->side;
    link_change(link);
    set_window(grid->comm,
               (CommWindow){old.src + (int)lround(shift * ((double)spot.row + 0.5)),
                            old.dst + (int)lround(shift * ((double)spot.column + 0.5)), span},
               link);
}

static void follow(const void *context, Spot spot, Link *link) {
    const BinnedMatrix *grid = context;
    const CommPage *comm = grid->comm;
    const RankRange senders = range_of(grid, comm->window.src, spot.row);
    const int span = comm->window.span;
    if (selection_link_range(&comm->selection, link, (size_t)senders.first, (size_t)senders.end) ||
        comm_link(comm, link))
        return;
    if (link->key != LINK_ENTER) {
        zoom(grid, spot, link->key == '+' ? (span + 1) / 2 : link->key == '-' ? 2 * span : comm->traffic.ranks, link);
    } else if (grid->bin == 1) {
        selection_hop(&comm->selection, link, "domain");
    } else {
        const int block = MAX_OF(grid->bin, MIN_OF(LEAST_SPAN, span / 2));
        link_open_here(link);
        set_window(comm, (CommWindow){senders.first, range_of(grid, comm->window.dst, spot.column).first, block}, link);
    }
}

// ---- Looks

// Equal ratios from the least value to the greatest; the cursor starts on that.
static void use_bands(Matrix *matrix, const BinnedMatrix *grid, Arena *arena) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < matrix->row_count * matrix->row_count; i++) {
        const double value = value_of(grid, &grid->cells[i]);
        least = value > 0 ? fmin(least, value) : least;
        if (value > most) {
            most = value;
            matrix->start_row = i / matrix->row_count;
            matrix->start_column = i % matrix->row_count;
        }
    }
    MatrixBand *bands = ARENA_NEW(arena, MatrixBand, HEAT_STEPS);
    const bool is_flat = !(most > least * 1.01);
    matrix->band_count = is_flat ? 1 : HEAT_STEPS;
    for (size_t i = 0; i < matrix->band_count; i++) {
        const size_t step = is_flat ? HEAT_STEPS / 2 : i;
        const double limit = is_flat ? most : least * pow(most / least, (double)(i + 1) / HEAT_STEPS);
        bands[i] = (MatrixBand){limit, (char)(matrix->is_dense ? '1' + step : 0), look_heat(step),
                                arena_text(arena, matrix->shorten(limit).text)};
    }
    matrix->bands = bands;
}

static const char *const *label_ranks(const BinnedMatrix *grid, int origin, Arena *arena) {
    const char **labels = ARENA_NEW(arena, const char *, (size_t)grid->side);
    for (size_t i = 0; i < (size_t)grid->side; i++) {
        const RankRange range = range_of(grid, origin, i);
        const bool is_selected = selection_count_in(&grid->comm->selection, (size_t)range.first, (size_t)range.end);
        labels[i] = arena_format(arena, "%d%s", range.first, is_selected ? SELECTION_MARK_TEXT : "");
    }
    return labels;
}

static Matrix *add_grid(Page *page, const BinnedMatrix *grid) {
    static const char *const legends[COMM_AMOUNTS] = {"bytes up to", "messages up to", "mean size up to"};
    const CommPage *comm = grid->comm;
    Matrix *matrix = matrix_new(page);
    uint64_t *keys = ARENA_NEW(&page->arena, uint64_t, (size_t)grid->side);
    for (size_t i = 0; i < (size_t)grid->side; i++)
        keys[i] = i;
    matrix->row_keys = keys;
    matrix->row_count = matrix->column_count = (size_t)grid->side;
    matrix->row_labels = label_ranks(grid, comm->window.src, &page->arena);
    matrix->column_labels = label_ranks(grid, comm->window.dst, &page->arena);
    matrix->corner = "from\\to";
    matrix->fill = fill;
    matrix->format = comm->amount == COMM_MESSAGES ? FORMAT_COUNT : FORMAT_BYTES;
    matrix->shorten = comm->amount == COMM_MESSAGES ? short_count : short_bytes;
    matrix->widest = 999e3;
    matrix->is_sparse = true;
    matrix->is_dense = grid->side > NUMBERED_SIDE;
    matrix->legend = legends[comm->amount];
    use_bands(matrix, grid, &page->arena);
    *matrix->block =
        (Block){matrix->block->widget, matrix, .context = grid, .link = follow, .detail = describe, .explain = explain};
    return matrix;
}

// Rounds up to three binary digits, so that blocks tend to begin where the rows and planes of a grid do.
static int round_bin(int bin) {
    int unit = 1;
    while (bin > 8 * unit)
        unit *= 2;
    return (bin + unit - 1) / unit * unit;
}

void comm_add_matrix(Page *page, const CommPage *comm) {
    Matrix **sizes = ARENA_NEW(&page->arena, Matrix *, COUNT_OF(sides));
    size_t count = 0;
    for (size_t i = 0, last = 0; i < COUNT_OF(sides); i++) {
        const int bin = round_bin((comm->window.span + sides[i] - 1) / sides[i]);
        if ((size_t)bin != last)
            sizes[count++] = add_grid(page, bin_edges(comm, bin, &page->arena));
        last = (size_t)bin;
    }
    matrix_sizes_join(page, sizes, count);
}
