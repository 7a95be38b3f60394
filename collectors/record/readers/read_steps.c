// The dataset "steps": the time of each marked time step, or of each run of steps in a long series.
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"

typedef struct {
    const Process *process;
    const MarkingSteps *steps;
} Series;

typedef LIST(Series) SeriesList;

// That of the thread with the most steps.
static const MarkingSteps *steps_of(const Process *process) {
    const MarkingSteps *found = NULL;
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        const MarkingSteps *steps = section->bytes;
        if (section->kind == MARKING_STEPS && section->size == sizeof *steps && steps->shift < 48 &&
            steps->count > (found ? found->count : 0) && (steps->count - 1) >> steps->shift < MARKING_STEP_BINS)
            found = steps;
    }
    return found;
}

static MarkingTime time_of_row(const MarkingSteps *steps, size_t row, uint32_t shift) {
    MarkingTime sum = {0};
    const size_t width = (size_t)1 << (shift - steps->shift);
    for (size_t bin = row * width; bin < (row + 1) * width && bin < MARKING_STEP_BINS; bin++) {
        sum.elapsed += steps->bins[bin].elapsed;
        sum.useful += steps->bins[bin].useful;
    }
    return sum;
}

static void store_series(const Reading *reading, const SeriesList *list, const MarkingSteps *longest) {
    const uint32_t shift = longest->shift;
    const size_t rows = (size_t)((longest->count - 1) >> shift) + 1;
    double *first = ARENA_NEW(reading->arena, double, 5 * rows), *count = first + rows, *time = count + rows;
    double *useful_avg = time + rows, *useful_max = useful_avg + rows;
    for (size_t row = 0; row < rows; row++) {
        const uint64_t before = (uint64_t)row << shift;
        first[row] = (double)before + 1;
        count[row] = (double)MIN_OF(longest->count - before, UINT64_C(1) << shift);
        for (const Series *series = list->items; series < list->items + list->count; series++) {
            const MarkingTime sum = time_of_row(series->steps, row, MAX_OF(shift, series->steps->shift));
            const double useful_s = spool_seconds(series->process, 0, sum.useful);
            time[row] = MAX_OF(time[row], spool_seconds(series->process, 0, sum.elapsed));
            useful_max[row] = MAX_OF(useful_max[row], useful_s);
            useful_avg[row] += useful_s / (double)list->count;
        }
    }
    const DataColumn columns[] = {{"step", first},
                                  {"steps", count},
                                  {"time_s", time},
                                  {"useful_avg_s", useful_avg},
                                  {"useful_max_s", useful_max}};
    sink_dataset(reading->sink, "steps", &(Dataset){columns, COUNT_OF(columns), rows});
    sink_set(reading->sink, "steps", arena_format(reading->arena, "%.0f", (double)longest->count));
}

void readers_steps(const Reading *reading) {
    SeriesList list = {0};
    const MarkingSteps *longest = NULL;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const Process *process = &reading->spool->processes.items[i];
        const MarkingSteps *steps = steps_of(process);
        if (!steps)
            continue;
        ARENA_PUSH(reading->arena, &list, (Series){process, steps});
        longest = !longest || steps->count > longest->count ? steps : longest;
        fewest = MIN_OF(fewest, steps->count);
    }
    if (!longest)
        return;
    store_series(reading, &list, longest);
    if (fewest < longest->count)
        readers_warn(reading, "The ranks marked different numbers of time steps, from %.0f to %.0f.", (double)fewest,
                     (double)longest->count);
}
