#include "collectors/import/stacks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/map.h"
#include "base/mix.h"
#include "base/text.h"

typedef struct {
    Sink *sink;
    const Summary *extremes;
    double *totals, *spans; // by metric, and the time by location
    bool has_spans;
} StackSums;

size_t stacks_node(Sink *sink, size_t parent, Region region) {
    region.name += text_starts(region.name, "PMPI_");
    if (text_starts(region.name, "MPI_") ||
        (parent != NO_INDEX && text_equal(sink_outline(sink)->nodes.items[parent].paradigm, "mpi")))
        region.paradigm = "mpi";
    return sink_node(sink, parent, sink_region(sink, &region));
}

static void sum_row(void *context, size_t metric, size_t node, SparseRow *row) {
    StackSums *sums = context;
    const bool is_time = text_equal(sink_outline(sums->sink)->metrics.items[metric].name, "time");
    for (size_t i = 0; i < row->count; i++) {
        sums->totals[metric] += row->values[i];
        if (is_time && row->locations[i] != NO_INDEX) {
            sums->spans[row->locations[i]] += row->values[i];
            sums->has_spans = true;
        }
    }
    if (is_time && sums->extremes && row->locations[0] == NO_INDEX) {
        const Summary *range = &sums->extremes[node];
        sink_summary(sums->sink, metric, node, &(Summary){row->values[0], range->minimum, range->maximum});
        row->count = 0;
    }
}

static int count_ranks(const ProfileOutline *outline) {
    Map ranks = {0};
    for (size_t i = 0; i < outline->locations.count; i++)
        map_set(&ranks, mix(0, (uint64_t)outline->locations.items[i].rank), &outline->locations.items[i]);
    free(ranks.slots);
    return (int)ranks.count;
}

void stacks_end_run(Sink *sink, Run *run, const Summary *extremes) {
    const ProfileOutline *outline = sink_outline(sink);
    StackSums sums = {sink, extremes, memory_alloc(outline->metrics.count, sizeof(double)),
                      memory_alloc(outline->locations.count, sizeof(double))};
    sink_flush(sink, sum_row, &sums);
    const bool lacks_wall = isnan(run->wall_s) && sums.has_spans;
    for (size_t i = 0; lacks_wall && i < outline->locations.count; i++)
        run->wall_s = fmax(run->wall_s, sums.spans[i]);
    const int ranks = outline->locations.count ? count_ranks(outline) : MAX_OF(run->ranks, 1);
    for (size_t i = 0; i < outline->metrics.count; i++)
        if (text_equal(outline->metrics.items[i].unit, STACKS_EVENTS))
            sink_count(sink, outline->metrics.items[i].name, sums.totals[i] / ranks);
    sink_end_pass(sink, ORIGIN_MEASURED, "");
    free(sums.totals);
    free(sums.spans);
    sink_end_run(sink);
}

bool stacks_is_index(double number) {
    return number >= 0 && number < SINK_LOCATION_LIMIT && !(number > floor(number));
}

const char *stacks_program(Arena *arena, const char *command) {
    command += strspn(command, " [");
    return files_base_name(arena_slice(arena, command, strcspn(command, " ,]")));
}
