#include "collectors/record/readers/marked.h"

#include <math.h>

#include "base/names.h"
#include "base/text.h"
#include "collectors/spool/markers.h"
#include "store/datasets/work.h"

static bool is_sound(const Section *section, size_t earlier_count) {
    return section->size > sizeof(MarkingPath) && ((const char *)section->bytes)[section->size - 1] == '\0' &&
           ((const MarkingPath *)section->bytes)->parent <= earlier_count;
}

MarkedPaths marked_paths(const Process *process, size_t thread, Arena *arena) {
    MarkedPaths paths = {0};
    const Section *head = spool_section(process, MARKING_THREAD, (int)thread);
    if (!head || head->size != sizeof(MarkingThread))
        return paths;
    for (const Section *section = head; section < process->sections.items + process->sections.count; section++) {
        if (section->kind != MARKING_PATH || section->thread != (int)thread)
            continue;
        if (!is_sound(section, paths.count))
            break;
        const MarkingPath *record = section->bytes;
        ARENA_PUSH(arena, &paths,
                   (MarkedPath){record->name, record->parent ? record->parent - 1 : NO_INDEX, (double)record->visits,
                                spool_seconds(process, 0, record->time.useful),
                                spool_seconds(process, 0, record->time.elapsed), record->work});
    }
    const MarkingThread *state = head->bytes;
    if (state->open_path && state->open_path <= paths.count) {
        MarkedPath *open = &paths.items[state->open_path - 1];
        const int64_t useful = spool_stopwatch(process->threads.items[thread]->useful, process->end);
        open->useful_s += spool_seconds(process, state->since.useful, (uint64_t)useful);
        open->elapsed_s += spool_seconds(process, state->since.elapsed, process->end);
    }
    return paths;
}

const char *marked_stored_name(const char *name) {
    return text_equal(name, REGION_ALL) ? WORK_MARKED_ALL : name;
}

bool marked_is_within_itself(const MarkedPaths *paths, size_t index) {
    for (size_t at = paths->items[index].parent; at != NO_INDEX; at = paths->items[at].parent)
        if (text_equal(paths->items[at].name, paths->items[index].name))
            return true;
    return false;
}

typedef struct {
    Arena *arena;
    size_t width;
    Names names;
    MarkedSums sums; // by name
} Summing;

static void add_paths(Summing *summing, MarkedPaths *paths, double *values, Arena *scratch) {
    const size_t width = summing->width;
    double *seconds = ARENA_NEW(scratch, double, summing->names.count + paths->count);
    for (size_t i = paths->count; i--;) {
        const MarkedPath *path = &paths->items[i];
        if (path->parent != NO_INDEX) {
            paths->items[path->parent].elapsed_s += path->elapsed_s;
            for (size_t k = 0; k < width; k++)
                values[path->parent * width + k] += values[i * width + k];
        }
        if (marked_is_within_itself(paths, i))
            continue;
        const size_t index = names_add(&summing->names, summing->arena, path->name);
        if (index == summing->sums.count)
            ARENA_PUSH(summing->arena, &summing->sums,
                       (MarkedSum){summing->names.items[index], 0, ARENA_NEW(summing->arena, double, width)});
        MarkedSum *sum = &summing->sums.items[index];
        seconds[index] += path->elapsed_s;
        sum->seconds = fmax(sum->seconds, seconds[index]);
        for (size_t k = 0; k < width; k++)
            sum->values[k] += values[i * width + k];
    }
}

MarkedSums marked_sums(const Spool *spool, size_t thread_limit, size_t width, MarkedValues *fill, Arena *arena) {
    Summing summing = {arena, width};
    EACH_PROCESS (process, spool) {
        for (size_t thread = 0; thread < MIN_OF(process->threads.count, thread_limit); thread++) {
            Arena scratch = {0};
            MarkedPaths paths = marked_paths(process, thread, &scratch);
            double *values = ARENA_NEW(&scratch, double, paths.count *width);
            fill(process, thread, &paths, width, values);
            add_paths(&summing, &paths, values, &scratch);
            arena_free(&scratch);
        }
    }
    return summing.sums;
}
