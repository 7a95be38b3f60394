// How many time steps the program marked. Their values are in read_series.c.
#include "collectors/record/readers/readers.h"
#include "collectors/spool/markers.h"

// Those of the thread with the most.
static uint64_t steps_of(const Process *process) {
    uint64_t most = 0;
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        if (section->kind == MARKING_STEPS && section->size >= sizeof most)
            most = MAX_OF(most, *(const uint64_t *)section->bytes);
    }
    return most;
}

void readers_steps(const Reading *reading) {
    uint64_t fewest = UINT64_MAX, most = 0;
    for (size_t i = 0; i < reading->spool->processes.count; i++) {
        const uint64_t count = steps_of(&reading->spool->processes.items[i]);
        most = MAX_OF(most, count);
        fewest = count ? MIN_OF(fewest, count) : fewest;
    }
    if (most)
        sink_set(reading->sink, "steps", arena_format(reading->arena, "%.0f", (double)most));
    if (fewest < most)
        readers_warn(reading, "The ranks marked different numbers of time steps, from %.0f to %.0f.", (double)fewest,
                     (double)most);
}
