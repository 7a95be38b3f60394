#include "analysis/studies/waits/timeline.h"

#include <inttypes.h>
#include <math.h>

#include "base/task.h"
#include "store/datasets/replay.h"

// Overlaps below this share of a column are rounding, where an edge of a bin is an edge of a column too.
#define SLIVER 1e-9

enum { SLICE_LIMIT = 64 * 1024 * 1024 };

typedef LIST(TimelineRow) TimelineBins;

// Without those that make no sense.
static TimelineBins read_bins(Store *store, const Run *run, size_t location_count, Arena *arena) {
    TimelineBins all;
    DATASET_READ(store, arena, run->id, &timeline_dataset, &all);
    TimelineBins bins = {all.items};
    for (const TimelineRow *bin = all.items; bin < all.items + all.count; bin++)
        if (bin->location < location_count && isfinite(bin->end_s - bin->start_s) && bin->end_s > bin->start_s)
            bins.items[bins.count++] = *bin;
    return bins;
}

// Returns the row of each location, or NO_INDEX.
static size_t *choose_rows(const Locations *all, const TimelineBins *bins, double rank, Timeline *timeline,
                           Arena *arena) {
    bool *has_bins = ARENA_NEW(arena, bool, all->count);
    for (const TimelineRow *bin = bins->items; bin < bins->items + bins->count; bin++) {
        has_bins[bin->location] = true;
        timeline->start_s = fmin(timeline->start_s, bin->start_s);
        timeline->end_s = fmax(timeline->end_s, bin->end_s);
        timeline->bin_s = fmax(timeline->bin_s, bin->end_s - bin->start_s);
    }
    size_t *row_of = ARENA_NEW(arena, size_t, all->count);
    Location *shown = ARENA_NEW(arena, Location, all->count);
    timeline->locations.items = shown;
    for (size_t i = 0; i < all->count; i++) {
        const Location *location = &all->items[i];
        row_of[i] = has_bins[i] && (isnan(rank) || location->rank == rank) ? timeline->locations.count++ : NO_INDEX;
        if (row_of[i] == NO_INDEX)
            continue;
        shown[row_of[i]] = *location;
        timeline->locations.has_threads |= location->thread > 0;
    }
    if (!timeline->is_per_rank)
        return row_of;
    size_t *place_of = ARENA_NEW(arena, size_t, timeline->locations.count);
    timeline->locations = locations_by_rank(&timeline->locations, place_of, arena);
    for (size_t i = 0; i < all->count; i++)
        row_of[i] = row_of[i] == NO_INDEX ? NO_INDEX : place_of[row_of[i]];
    return row_of;
}

static bool choose_window(Timeline *timeline, int64_t run, TimelineChoice choice, Error *error) {
    if (timeline->locations.count == 0)
        return error_set(error, "the timeline of run %" PRId64 " %s", run,
                         isnan(timeline->bin_s) ? "is empty; record it again" : "has no such rank; leave out --rank");
    timeline->from_s = fmax(choice.from_s, timeline->start_s);
    timeline->to_s = fmin(choice.to_s, timeline->end_s);
    return (timeline->to_s - timeline->from_s) / timeline->bin_s > SLIVER ||
           error_usage(error, "--from and --to leave nothing of run %" PRId64 ", which goes from %s to %s s", run,
                       number_real(timeline->start_s).text, number_real(timeline->end_s).text);
}

double timeline_edge(const Timeline *timeline, size_t column) {
    return timeline->from_s + (timeline->to_s - timeline->from_s) * (double)column / (double)timeline->column_count;
}

double timeline_share(const TimeSlice *slice, TimelineState state) {
    return slice->covered_s > 0 ? slice->of[state] / slice->covered_s : (double)NAN;
}

static void add_slice(TimeSlice *sum, const TimeSlice *part) {
    for (TimelineState state = 0; state < STATE_COUNT; state++)
        sum->of[state] += part->of[state];
    sum->covered_s += part->covered_s;
}

// A bin's times are shared among the columns in proportion to their overlap with it.
static void add_bin(Timeline *timeline, size_t row, const TimelineRow *bin) {
    const double seconds[STATE_COUNT] = {bin->useful_s, bin->mpi_s, bin->openmp_s};
    const double start = bin->start_s, end = bin->end_s, count = (double)timeline->column_count;
    const double width = (timeline->to_s - timeline->from_s) / count;
    for (size_t column = (size_t)fmin(fmax((start - timeline->from_s) / width, 0), count);
         column < timeline->column_count && timeline_edge(timeline, column) < end; column++) {
        TimeSlice part = {.covered_s = fmin(end, timeline_edge(timeline, column + 1)) -
                                       fmax(start, timeline_edge(timeline, column))};
        if (part.covered_s <= SLIVER * width)
            continue;
        for (TimelineState state = 0; state < STATE_COUNT; state++)
            part.of[state] = seconds[state] * (part.covered_s / (end - start));
        add_slice(&timeline->slices[row * timeline->column_count + column], &part);
        add_slice(&timeline->sums[column], &part);
        add_slice(&timeline->total, &part);
    }
}

static void add_bins(Timeline *timeline, const TimelineBins *bins, const size_t *row_of, Arena *arena) {
    timeline->slices = ARENA_NEW(arena, TimeSlice, timeline->locations.count * timeline->column_count);
    timeline->sums = ARENA_NEW(arena, TimeSlice, timeline->column_count);
    for (const TimelineRow *bin = bins->items; bin < bins->items + bins->count && !task_cancelled(); bin++)
        if (row_of[bin->location] != NO_INDEX)
            add_bin(timeline, row_of[bin->location], bin);
}

const Timeline *timeline_read(const Analysis *analysis, const Run *run, TimelineChoice choice,
                              const size_t *column_counts, size_t count) {
    Arena scratch = {0};
    const Locations locations = locations_read(analysis, run);
    const TimelineBins bins = read_bins(analysis->store, run, locations.count, &scratch);
    Timeline empty = {.is_per_rank = choice.is_per_rank, .start_s = NAN, .end_s = NAN, .bin_s = NAN};
    const FigureList figures = read_figures(analysis->store, &scratch, run->id);
    empty.coverage = log_coverage_of(&figures);
    const size_t *row_of = choose_rows(&locations, &bins, choice.rank, &empty, analysis->arena);
    Timeline *all = ARENA_NEW(analysis->arena, Timeline, count);
    bool is_fine = choose_window(&empty, run->id, choice, analysis->error);
    for (size_t i = 0; i < count && is_fine; i++) {
        // More columns than bins would show detail that was never measured.
        const double bin_count = round((empty.to_s - empty.from_s) / empty.bin_s);
        all[i] = empty;
        all[i].column_count = (size_t)fmax(fmin((double)column_counts[i], bin_count), 1);
        if (i > 0 && all[i].column_count == all[i - 1].column_count)
            all[i] = all[i - 1];
        else if (empty.locations.count * all[i].column_count <= SLICE_LIMIT)
            add_bins(&all[i], &bins, row_of, analysis->arena);
        else
            is_fine =
                error_usage(analysis->error, "%zu rows of %zu columns are too many; give --rank, or fewer --columns",
                            empty.locations.count, all[i].column_count);
    }
    arena_free(&scratch);
    analysis_note_runs(analysis, run, 1, "pop");
    return is_fine ? all : NULL;
}
