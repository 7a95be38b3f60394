#include "collectors/counters/region_counts.h"

#include <math.h>

#include "base/text.h"
#include "collectors/record/readers/marked.h"

static void fill_counts(const Process *process, size_t thread, const MarkedPaths *paths, size_t width, double *values) {
    for (size_t i = 0; i < paths->count * width; i++)
        values[i] = NAN;
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        const CountingRegion *record = section->bytes;
        if (section->kind != COUNTING_SPOOL_REGION || section->thread != (int)thread ||
            section->size != sizeof *record + width * sizeof *record->counts || !record->path ||
            record->path > paths->count)
            continue;
        for (size_t k = 0; k < width; k++)
            if (record->counts[k] >= 0 && record->counts[k] < COUNTING_IMPLAUSIBLE)
                values[(record->path - 1) * width + k] = (double)record->counts[k];
    }
}

void region_counts_add(RegionCounts *table, const Spool *spool, const CountedEvent *events, size_t event_count,
                       Arena *arena) {
    const size_t width = COUNTING_FIRST_EVENT_LINE + event_count;
    const MarkedSums sums = marked_sums(spool, 1, width, fill_counts, arena);
    for (size_t i = 0; i < sums.count; i++) {
        const MarkedSum *sum = &sums.items[i];
        for (size_t line = COUNTING_CYCLES_LINE; line < width; line++) {
            const CountedEvent *event = &events[line];
            const bool repeats_cycles =
                line > COUNTING_CYCLES_LINE && text_equal(event->name, events[COUNTING_CYCLES_LINE].name);
            if (!event_totals_is_exact(event) || repeats_cycles || isnan(sum->values[line]))
                continue;
            ARENA_PUSH(arena, &table->rows,
                       (RegionCount){marked_stored_name(sum->name), event->name, sum->values[line], table->pass_count,
                                     sum->seconds});
        }
    }
    table->pass_count++;
}

void region_counts_store(const RegionCounts *table, Sink *sink) {
    if (table->rows.count)
        dataset_write(sink, &region_counts_dataset, table->rows.items, table->rows.count);
}
