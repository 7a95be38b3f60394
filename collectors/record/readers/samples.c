#include "collectors/record/readers/samples.h"

Samples samples_of(const Process *process, uint32_t kind, size_t thread, Arena *arena) {
    Samples found = {0};
    for (size_t i = 0; i < process->sections.count; i++) {
        const Section *section = &process->sections.items[i];
        const SpoolSample *samples = section->bytes;
        if (section->kind != kind || section->thread != (int)thread)
            continue;
        for (size_t j = 0; j < section->size / sizeof *samples; j++)
            if (samples[j].periods)
                ARENA_PUSH(arena, &found, samples[j]);
    }
    return found;
}
