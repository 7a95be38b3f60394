#include "views/efficiency/lanes.h"

#include <inttypes.h>
#include <math.h>

#include "base/task.h"
#include "views/widgets/widget.h"

// Overlaps below this share of a column are rounding, where an edge of a bin is an edge of a column too.
#define SLIVER 1e-9

enum { SLICE_LIMIT = 64 * 1024 * 1024 };

typedef struct {
    const double *location, *start, *end, *of[STATE_COUNT];
    size_t count;
    Places places;
} Bins;

static Bins read_bins(Build *build, Arena *scratch) {
    const Dataset data = read_dataset(build->store, scratch, build->runs.items[0].id, "timeline");
    Bins bins = {run_dataset_numbers(&data, "location"),
                 run_dataset_numbers(&data, "start_s"),
                 run_dataset_numbers(&data, "end_s"),
                 {run_dataset_numbers(&data, "useful_s"), run_dataset_numbers(&data, "mpi_s"),
                  run_dataset_numbers(&data, "openmp_s")},
                 .places = places_read(build)};
    bins.count = bins.location && bins.start && bins.end ? data.row_count : 0;
    return bins;
}

// NO_INDEX for a bin that makes no sense.
static size_t location_of(const Bins *bins, size_t bin) {
    const double length = bins->end[bin] - bins->start[bin];
    return isfinite(length) && length > 0 ? places_index(&bins->places, bins->location[bin]) : NO_INDEX;
}

// Returns the lane of each location, or NO_INDEX.
static size_t *choose_lanes(Build *build, const Bins *bins, Lanes *lanes, Arena *scratch) {
    bool *has_bins = ARENA_NEW(scratch, bool, bins->places.count);
    for (size_t bin = 0; bin < bins->count; bin++) {
        const size_t location = location_of(bins, bin);
        if (location == NO_INDEX)
            continue;
        has_bins[location] = true;
        lanes->start_s = fmin(lanes->start_s, bins->start[bin]);
        lanes->end_s = fmax(lanes->end_s, bins->end[bin]);
        lanes->bin_s = fmax(lanes->bin_s, bins->end[bin] - bins->start[bin]);
    }
    const double rank = options_number(build->options, "rank");
    size_t *lane_of = ARENA_NEW(scratch, size_t, bins->places.count);
    Location *shown = ARENA_NEW(build->arena, Location, bins->places.count);
    lanes->places.items = shown;
    for (size_t i = 0; i < bins->places.count; i++) {
        const Location *location = &bins->places.items[i];
        lane_of[i] = has_bins[i] && (isnan(rank) || location->rank == rank) ? lanes->places.count++ : NO_INDEX;
        if (lane_of[i] == NO_INDEX)
            continue;
        shown[lane_of[i]] = *location;
        lanes->places.has_threads |= location->thread > 0;
    }
    if (!lanes->is_per_rank)
        return lane_of;
    size_t *place_of = ARENA_NEW(scratch, size_t, lanes->places.count);
    lanes->places = places_by_rank(&lanes->places, place_of, build->arena);
    for (size_t i = 0; i < bins->places.count; i++)
        lane_of[i] = lane_of[i] == NO_INDEX ? NO_INDEX : place_of[lane_of[i]];
    return lane_of;
}

static bool choose_window(Build *build, Lanes *lanes) {
    const int64_t run = build->runs.items[0].id;
    if (lanes->places.count == 0)
        return error_set(build->error, "the timeline of run %" PRId64 " %s", run,
                         isnan(lanes->bin_s) ? "is empty; record it again" : "has no such rank; leave out --rank");
    lanes->from_s = fmax(options_number(build->options, "from"), lanes->start_s);
    lanes->to_s = fmin(options_number(build->options, "to"), lanes->end_s);
    return (lanes->to_s - lanes->from_s) / lanes->bin_s > SLIVER ||
           error_usage(build->error, "--from and --to leave nothing of run %" PRId64 ", which goes from %s to %s s",
                       run, number_real(lanes->start_s).text, number_real(lanes->end_s).text);
}

double lanes_edge(const Lanes *lanes, size_t column) {
    return lanes->from_s + (lanes->to_s - lanes->from_s) * (double)column / (double)lanes->column_count;
}

double lanes_share(const Slice *slice, State state) {
    return slice->covered_s > 0 ? slice->of[state] / slice->covered_s : (double)NAN;
}

static void add_slice(Slice *sum, const Slice *part) {
    for (State state = 0; state < STATE_COUNT; state++)
        sum->of[state] += part->of[state];
    sum->covered_s += part->covered_s;
}

// A bin's times are shared among the columns in proportion to their overlap with it.
static void add_bin(Lanes *lanes, size_t lane, const Bins *bins, size_t bin) {
    const double start = bins->start[bin], end = bins->end[bin], count = (double)lanes->column_count;
    const double width = (lanes->to_s - lanes->from_s) / count;
    for (size_t column = (size_t)fmin(fmax((start - lanes->from_s) / width, 0), count);
         column < lanes->column_count && lanes_edge(lanes, column) < end; column++) {
        Slice part = {.covered_s = fmin(end, lanes_edge(lanes, column + 1)) - fmax(start, lanes_edge(lanes, column))};
        if (part.covered_s <= SLIVER * width)
            continue;
        for (State state = 0; state < STATE_COUNT; state++)
            part.of[state] = bins->of[state] ? bins->of[state][bin] * (part.covered_s / (end - start)) : (double)NAN;
        add_slice(&lanes->slices[lane * lanes->column_count + column], &part);
        add_slice(&lanes->sums[column], &part);
        add_slice(&lanes->total, &part);
    }
}

static void add_bins(Lanes *lanes, const Bins *bins, const size_t *lane_of, Arena *arena) {
    lanes->slices = ARENA_NEW(arena, Slice, lanes->places.count * lanes->column_count);
    lanes->sums = ARENA_NEW(arena, Slice, lanes->column_count);
    for (size_t bin = 0; bin < bins->count && !task_cancelled(); bin++) {
        const size_t location = location_of(bins, bin);
        if (location != NO_INDEX && lane_of[location] != NO_INDEX)
            add_bin(lanes, lane_of[location], bins, bin);
    }
}

Lanes *lanes_read(Build *build, const size_t *column_counts, size_t count) {
    Arena scratch = {0};
    const Bins bins = read_bins(build, &scratch);
    Lanes empty = {
        .is_per_rank = options_given(build->options, "per-rank"), .start_s = NAN, .end_s = NAN, .bin_s = NAN};
    const size_t *lane_of = choose_lanes(build, &bins, &empty, &scratch);
    Lanes *all = ARENA_NEW(build->arena, Lanes, count);
    bool is_fine = choose_window(build, &empty);
    for (size_t i = 0; i < count && is_fine; i++) {
        // More columns than bins would show detail that was never measured.
        const double bin_count = round((empty.to_s - empty.from_s) / empty.bin_s);
        all[i] = empty;
        all[i].column_count = (size_t)fmax(fmin((double)column_counts[i], bin_count), 1);
        if (i > 0 && all[i].column_count == all[i - 1].column_count)
            all[i] = all[i - 1];
        else if (empty.places.count * all[i].column_count <= SLICE_LIMIT)
            add_bins(&all[i], &bins, lane_of, build->arena);
        else
            is_fine = error_usage(build->error, "%zu rows of %zu columns are too many; give --rank, or fewer --columns",
                                  empty.places.count, all[i].column_count);
    }
    arena_free(&scratch);
    return is_fine ? all : NULL;
}

static void export_slices(const Pane *pane, Export *export) {
    static const char *const names[] = {"rank", "thread", "start_s", "end_s", "useful_s", "mpi_s", "openmp_s"};
    static const bool is_text[COUNT_OF(names)] = {false};
    const Lanes *lanes = pane->block->context;
    export_header(export, names, is_text, COUNT_OF(names));
    for (size_t i = 0; i < lanes->places.count * lanes->column_count && !task_cancelled(); i++) {
        const Location *place = &lanes->places.items[i / lanes->column_count];
        const Slice *slice = &lanes->slices[i];
        const size_t column = i % lanes->column_count;
        if (slice->covered_s > 0)
            export_row(export, (const Cell[]){{place->rank},
                                              {lanes->is_per_rank ? (double)NAN : place->thread},
                                              {lanes_edge(lanes, column)},
                                              {lanes_edge(lanes, column + 1)},
                                              {slice->of[STATE_USEFUL]},
                                              {slice->of[STATE_MPI]},
                                              {slice->of[STATE_OPENMP]}});
    }
}

static void show_nothing(Pane *pane) {
    pane->row_count = 0;
}

void lanes_add_data(const Lanes *lanes, Page *page) {
    static const Widget widget = {.open = show_nothing, .layout = show_nothing, .export = export_slices};
    Block *block = page_add_block(page, &widget, NULL);
    block->context = lanes;
    block->is_hidden = true;
    page->data = block;
}
